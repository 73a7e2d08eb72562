"""95% intervals that respect clusters. Everything here is on the search scale."""

from typing import NamedTuple

import numpy as np
from scipy import special

from analysis.estimation.clusters import Clusters
from analysis.estimation.likelihood import Surface
from analysis.estimation.search import Optimum, ascend

DRAWS = 999
MOST_BLOCKS = 1000
TIE = 1e-9  # log-likelihoods this close are equal


class Sandwich(NamedTuple):
    covariance: np.ndarray  # nan on a bound, where the parameter is held, and in a flat direction
    inflation: np.ndarray  # the factor by which clustering raises the variance of each score
    regular: np.ndarray  # whether a parabola describes the peak along each parameter


def critical(clusters: Clusters) -> float:
    """Student's t on one fewer degrees of freedom than there are clusters."""
    count = clusters.count
    return float(special.stdtrit(count - 1, 0.975) if count > 1 else special.ndtri(0.975))


def on_bound(surface: Surface, point: np.ndarray) -> np.ndarray:
    return (point - surface.low < 1e-6) | (surface.high - point < 1e-6)


def score_variances(surface: Surface, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With clustering, and as if decisions were independent."""
    clusters, scores = surface.likelihood.clusters, surface.scores(point)
    weighted = surface.weighted(scores)
    meat = independent = scores.T @ weighted
    if clusters.codes is not None and (count := clusters.count) > 1:
        sums = np.array([np.bincount(clusters.codes, column) for column in weighted.T])
        meat = np.atleast_2d(np.cov(sums)) * count
    return meat, independent


def design_effects(meat: np.ndarray, independent: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.fmax(np.diag(meat) / np.diag(independent), 1)


def sandwich(surface: Surface, point: np.ndarray) -> Sandwich:
    meat, independent = score_variances(surface, point)
    covariance = np.full(meat.shape, np.nan)
    regular = np.zeros(len(point), bool)
    inside = np.flatnonzero(~on_bound(surface, point) & (np.diag(independent) > 1e-8))
    if len(inside):
        block = np.ix_(inside, inside)
        curvature = -surface.derivative(lambda u: surface.with_gradient(u)[1], point, 1e-4)[block]
        sizes, axes = np.linalg.eigh((curvature + curvature.T) / 2)
        firm = sizes > 1e-4
        bread = (axes[:, firm] / sizes[firm]) @ axes[:, firm].T
        flat = (axes[:, ~firm] ** 2).sum(axis=1) > 1e-6
        covariance[block] = np.where(flat | flat[:, None], np.nan, bread @ meat[block] @ bread)
        # Where the prediction turns back on itself, the scores vanish although the peak is wide.
        regular[inside] = np.diag(bread @ independent[block] @ bread) > np.diag(bread) / 2
    # An error near half the search scale is too wide for any approximation made at the peak.
    regular &= (np.diag(covariance) > 1e-14) & (np.diag(covariance) < 0.5**2)
    return Sandwich(covariance, design_effects(meat, independent), regular)


def profile(surface: Surface, peak: Optimum, index: int, inflation: float) -> tuple[float, float]:
    """The values that a likelihood ratio test, scaled for clustering, does not reject."""
    centre, clusters = peak.point[index], surface.likelihood.clusters
    others, cutoff = np.delete(peak.point, index), critical(clusters) ** 2 / 2

    def excess(value: float) -> float:
        """In square roots, which makes it nearly linear."""
        best, scale = ascend(surface.holding(index, value), others, 1e-8), inflation
        if surface.free[index].rugged and clusters.codes is not None:
            # A peak that fits the quirks of this sample also hides how alike its clusters are.
            there = score_variances(surface, np.insert(best.point, index, value))
            scale = max(scale, design_effects(*there)[index])
        return float(np.sqrt(max(peak.height - best.height, 0) / (cutoff * scale))) - 1

    def end(bound: float) -> float:
        reach = min(abs(bound - centre), 100)
        side, near, below, far = np.sign(bound - centre), 0.0, -1.0, min(0.05, reach)
        if reach < 1e-6:
            return bound
        while (above := excess(centre + side * far)) < 0:
            if far == reach:
                return bound
            near, below, far = far, above, min(far * 4, reach)
        for _ in range(20):  # false position, kept away from the ends of the bracket
            middle = near + (far - near) * np.clip(below / (below - above), 0.1, 0.9)
            if abs(miss := excess(centre + side * middle)) < 0.005:
                break
            if miss < 0:
                near, below = middle, miss
            else:
                far, above = middle, miss
        return float(centre + side * middle)

    return end(surface.low[index]), end(surface.high[index])


class Bootstrap:
    """Resamples clusters over a fixed set of candidate values, which is one matrix product."""

    def __init__(self, surface: Surface, rng: np.random.Generator) -> None:
        self.rng = rng
        self.clusters, self.weights = surface.likelihood.clusters, surface.likelihood.weights
        blocks = self.clusters.codes
        if blocks is None:
            blocks = np.arange(len(surface.terms(surface.low)))
        self.by_cell = self.clusters.codes is None and self.weights is not None
        if (count := blocks.max() + 1) > MOST_BLOCKS:
            # Random unions of clusters are clusters too, and they keep memory bounded.
            blocks, self.by_cell = rng.permutation(count)[blocks] % MOST_BLOCKS, False
        self.blocks = blocks

    def sums(self, terms: np.ndarray) -> np.ndarray:
        return np.bincount(self.blocks, terms)

    def interval(self, points: np.ndarray, sums: np.ndarray) -> tuple[float, float]:
        """Percentiles of the resampled peaks, widened for few clusters as a t interval is."""
        count, tail = sums.shape[1], 0.025
        if self.by_cell and self.weights is not None:
            draws = self.rng.poisson(self.weights, (DRAWS, count)) / self.weights
        elif count == 1:
            return points[0], points[-1]
        else:
            draws = self.rng.multinomial(count, np.full(count, 1 / count), DRAWS).astype(float)
            tail = special.ndtr(special.stdtrit(count - 1, 0.025) * np.sqrt(count / (count - 1)))
        heights = draws @ sums.T
        tops = heights >= heights.max(axis=1, keepdims=True) - TIE
        first, last = tops.argmax(axis=1), len(points) - 1 - tops[:, ::-1].argmax(axis=1)
        low = int(np.quantile(first, tail, method="lower"))
        high = int(np.quantile(last, 1 - tail, method="higher"))
        # The true peak of a resample lies anywhere between a grid point's neighbours.
        return points[max(low - 1, 0)], points[min(high + 1, len(points) - 1)]
