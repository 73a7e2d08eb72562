"""One seller's offers under one model of the non-decision time. Times are in hours."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.diffusion.theory.field import Offers, offer_terms, pointwise
from analysis.estimation.clusters import Clusters
from analysis.estimation.likelihood import Likelihood, Parameter, Surface
from analysis.estimation.sampling import RESAMPLED, importance_sample, sample, waic_terms
from analysis.estimation.search import maximise

HOUR = 3600.0
# Each model's coefficients of the Gamma's log shape.
MODELS = {
    "constant": (),
    "gamma": ("log_shape",),
    "time_of_day": ("log_shape", "shape_clock", "shape_clock2"),
    "offer": ("log_shape", "shape_clock", "shape_clock2", "shape_ratio", "shape_ratio2"),
}
# SDs of normal priors around 0, for a point as `diffusion_field` lays it out. Covariates are made
# orthonormal, and the seller's median response is the unit of time.
DIFFUSION_PRIOR = (2.0, 2.0, 1.5, 0.5, 1.5)
SHAPE_PRIOR = (1.0, 0.5, 0.5, 0.5, 0.5)


def shape_covariates(offers: pd.DataFrame) -> np.ndarray:
    clock = np.cos(2 * np.pi * offers["hour"].to_numpy(float) / 24)
    ratio = offers["ratio"].to_numpy(float)
    return np.column_stack([np.ones(len(offers)), clock, clock**2, ratio, ratio**2])


def orthonormaliser(x: np.ndarray) -> np.ndarray:
    """Triangular, so each model's columns stay those of the one before it, and more."""
    return np.linalg.inv(np.linalg.cholesky(x.T @ x / len(x) + 1e-10 * np.eye(x.shape[1]))).T


@dataclass(frozen=True)
class SellerFit:
    draws: pd.DataFrame  # a column a parameter
    elpd: np.ndarray  # each offer's share of WAIC, on the scale of a log density
    method: str
    converged: bool


@dataclass(frozen=True)
class Seller:
    model: str
    offers: Offers
    unit: float  # hours
    to_drift: np.ndarray  # from coefficients of orthonormal covariates to those of the plain ones
    to_shape: np.ndarray
    prior: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame, model: str) -> Self:
        side = np.nan_to_num(2 * table["accepted"].to_numpy(float) - 1)
        rt = np.where(side == 0, table["deadline"], table["rt"]) / HOUR
        unit, size = float(np.median(rt[side != 0])), len(MODELS[model])
        every = shape_covariates(table)
        drift, shape = every[:, [0, 3]], every[:, :size]
        to_drift, to_shape = orthonormaliser(drift), orthonormaliser(shape)
        fastest = float(rt[side != 0].min() / unit)
        offers = Offers(rt / unit, side, drift @ to_drift, shape @ to_shape, fastest)
        prior = np.array(DIFFUSION_PRIOR + SHAPE_PRIOR[:size])
        return cls(model, offers, unit, to_drift, to_shape, prior)

    def log_posterior(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        loglik, gradient = offer_terms(self.offers, point)
        pull = point / self.prior**2
        return loglik.sum() - pull @ point / 2, gradient - pull

    def laplace(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The posterior's peak, and a square root of its covariance there."""
        parameters = tuple(
            Parameter(str(k), -6 * sd, 6 * sd, typical=(-sd, sd)) for k, sd in enumerate(self.prior)
        )
        likelihood = Likelihood(
            parameters,
            terms=lambda point: offer_terms(self.offers, point)[0],
            clusters=Clusters(),
            total=self.log_posterior,
        )
        surface = Surface(likelihood, {})
        peak = maximise(surface, rng).point
        curvature = -surface.derivative(lambda u: surface.with_gradient(u)[1], peak, 1e-4)
        sizes, axes = np.linalg.eigh((curvature + curvature.T) / 2)
        # The search's unit is two prior SDs, in which the prior alone has a curvature of 4.
        root = surface.slopes(peak)[:, None] * axes / np.sqrt(np.fmax(sizes, 4))
        return surface.values(peak), root

    def named(self, points: np.ndarray) -> pd.DataFrame:
        boundary = np.exp(points[:, 2]) * np.sqrt(self.unit)
        drift = self.to_drift @ points[:, :2].T / boundary
        values = {"drift_intercept": drift[0], "drift_ratio": drift[1], "boundary": boundary}
        values["start"] = expit(points[:, 3])
        if self.model == "constant":
            values["non_decision"] = expit(points[:, 4]) * self.offers.fastest * self.unit
            return pd.DataFrame(values)
        rate = np.exp(points[:, 5] - points[:, 4]) / self.unit
        values["non_decision"] = np.exp(self.offers.shape @ points[:, 5:].T).mean(axis=0) / rate
        shape = dict(zip(MODELS[self.model], self.to_shape @ points[:, 5:].T, strict=True))
        return pd.DataFrame({**values, "rate": rate, **shape})

    def fit(self, seed: int) -> SellerFit:
        """By importance sampling where its diagnostics pass, and otherwise by NUTS."""
        rng = np.random.default_rng(seed)
        peak, root = self.laplace(rng)

        def placed(units: np.ndarray) -> np.ndarray:
            return peak + units @ root.T

        def heights(units: np.ndarray) -> np.ndarray:
            points = placed(units)
            return pointwise(self.offers, points).sum(axis=1) - points**2 @ self.prior**-2 / 2

        def climb(units: np.ndarray) -> tuple[float, np.ndarray]:
            height, gradient = self.log_posterior(placed(units))
            return height, gradient @ root

        method, converged = "importance sampling", True
        if (units := importance_sample(heights, peak.size, rng)) is None:
            run = sample(climb, 0 * peak, np.ones(peak.size), seed, draws=400)
            units = run.values.reshape(-1, peak.size)
            units = units[:: len(units) // RESAMPLED]
            method, converged = "NUTS", not run.problems
        # The density is by the hour, whatever this seller's unit.
        loglik = pointwise(self.offers, placed(units)) - abs(self.offers.side) * np.log(self.unit)
        return SellerFit(self.named(placed(units)), waic_terms(loglik)[0], method, converged)
