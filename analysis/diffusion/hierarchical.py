"""Setting up and sampling the model with parameters by participant."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numba import typeof
from scipy.special import logit

from analysis.diffusion.pooled import first_guess
from analysis.diffusion.predictors import Predictors, parameter_names
from analysis.diffusion.theory.hierarchy import (
    Hierarchy,
    coefficients_at,
    log_posterior,
    parameters,
    person_terms,
)
from analysis.diffusion.theory.likelihood import scores
from analysis.estimation.sampling import Chains, LogDensity, sample
from analysis.estimation.shrinkage import shrink
from analysis.reading.cells import refuse_where
from analysis.reading.people import people
from kstep import Refusal

# The centre and SD of a group mean's normal prior, and the scale of a group SD's half-normal one.
# They apply on the link scale, to standardised covariates, with the median response as time's unit.
DRIFT_PRIOR = (0.0, 2.0, 1.0)
PRIORS = {
    "boundary": (np.log(2), 1.0, 0.5),
    "start": (0.0, 1.0, 0.5),
    "non_decision": (np.log(0.3), 1.0, 0.5),
    "contaminants": (float(logit(0.02)), 1.0, 0.5),
}
EFFECT_SCALE = 0.5  # a condition's effect has priors this much narrower, centred on 0
DRAWS = 1000  # a chain, at the first attempt
LINKS = (np.log, logit, np.log, logit)


def linked(values: np.ndarray) -> np.ndarray:
    """Parameters by row, on their link scales."""
    with np.errstate(divide="ignore"):
        return np.array([*values[:-4], *(f(x) for f, x in zip(LINKS, values[-4:], strict=True))])


def structure(
    design: Predictors, names: list[str], fixed: Mapping[str, float], unit: float
) -> tuple[list[str], np.ndarray, np.ndarray, np.ndarray]:
    """The coefficients' names, loadings, offsets and priors. `unit` is in seconds."""
    levels, slopes = len(design.levels), len(design.covariates)
    if partly := [name for name in fixed if name not in names]:
        raise Refusal(
            f"a hierarchical model fixes a parameter at every level or none, not {partly[0]}"
        )
    offsets = linked(np.array([fixed.get(name, np.nan) for name in names]))
    units = np.r_[np.zeros(slopes), np.log(unit) / 2, 0, np.log(unit), 0]
    offsets = np.where(np.isnan(offsets), units, offsets)
    # An effect is the difference of a later level from the first, around their average.
    codes = np.column_stack([np.ones(levels), np.eye(levels)[:, 1:] - 1 / levels])
    labels, loadings, priors = [], [], []
    for row, name in enumerate(names):
        if name in fixed:
            continue
        direction = np.eye(len(names))[row]
        if 0 < row < slopes:
            x = design.covariates[row]
            direction[0] = -x.mean() * (names[0] not in fixed)
            direction /= x.std() or 1.0
        if row < slopes:
            direction /= np.sqrt(unit)
        centre, width, scale = PRIORS.get(name, DRIFT_PRIOR)
        for k in range(len(set(design.labels[row]))):
            labels.append(f"{name}[{design.levels[k]} - {design.levels[0]}]" if k else name)
            loadings.append(np.outer(codes[:, k], direction))
            priors.append(
                (0, width * EFFECT_SCALE, scale * EFFECT_SCALE) if k else (centre, width, scale)
            )
    if not labels:
        raise Refusal("every parameter is fixed, so there is nothing to sample")
    return (
        labels,
        np.stack(loadings, axis=2),
        np.tile(offsets, (levels, 1)),
        np.array(priors).T.copy(),
    )


def information(model: Hierarchy, coefficients: np.ndarray) -> np.ndarray:
    """By person, the outer product of their trials' scores."""
    size, count = coefficients.shape
    values, slopes = parameters(model, coefficients)
    each, edges = scores(model.trials, values)[1], model.trials.edges
    out = np.zeros((count, size, size))
    for cell in range(values.shape[1]):
        own = (model.loadings[cell // count].T * slopes[:, cell]) @ each[
            :, edges[cell] : edges[cell + 1]
        ]
        out[cell % count] += own @ own.T
    return out


def approximated(model: Hierarchy) -> tuple[Hierarchy, np.ndarray, np.ndarray]:
    """Adds each person's normal approximation, found by EM. Also gives the group means and SDs."""
    guess = linked(first_guess(model.trials, model.offsets[0, -1] > -np.inf)) - model.offsets
    free = model.loadings.any(axis=2)
    mean = np.linalg.lstsq(model.loadings[free], guess[free], rcond=None)[0]
    start = np.tile(mean, (model.pull.shape[1], 1))
    if not np.isfinite(person_terms(model, start.T.copy())[0]).all():
        raise Refusal("some responses come before the fixed non-decision time")
    own, mean, sd = shrink(
        lambda values: person_terms(model, values.T.copy())[0],
        lambda values: person_terms(model, values.T.copy())[1].T,
        lambda values: information(model, values.T.copy()),
        start,
        model.priors[2] / 2,
        prior=model.priors,
    )
    theta = own.T.copy()
    precision = information(model, theta)
    pull = np.einsum("ijk,ki->ji", precision, theta) + person_terms(model, theta)[1]
    return model._replace(precision=precision.transpose(1, 2, 0).copy(), pull=pull.copy()), mean, sd


@dataclass(frozen=True)
class Problem:
    model: Hierarchy
    design: Predictors
    coefficients: list[str]
    person: np.ndarray  # each row's, from 0
    order: np.ndarray  # the row that each trial came from
    centre: np.ndarray  # where chains start
    spread: np.ndarray

    @classmethod
    def of(
        cls,
        data: pd.DataFrame,
        options: Mapping[str, Any],
        fixed: Mapping[str, float],
        unit: float | None = None,
    ) -> Self:
        """The priors' `unit` of time is the median response, unless given in seconds."""
        if "participant" not in data:
            raise Refusal(
                "a hierarchical model needs the column participant; "
                "--column participant=NAME says which of yours that is"
            )
        refuse_where(data, data["participant"].isna(), "participant", "every trial needs one")
        design, person = Predictors.of(data, options, fixed), people(data)
        count = int(person.max()) + 1
        cells = design.level * count + person
        trials, order = design.trials(data, options, cells, len(design.levels) * count)
        unit = unit or float(np.median(trials.rt))
        names, loadings, offsets, priors = structure(design, parameter_names(options), fixed, unit)
        blank = np.zeros((len(names), len(names), count))
        model, mean, sd = approximated(
            Hierarchy(trials, loadings, offsets, priors, blank, blank[0])
        )
        centre = np.r_[mean, sd, np.zeros(model.pull.size)]
        spread = np.r_[sd / np.sqrt(count), sd / 5, np.full(model.pull.size, 0.3)]
        return cls(model, design, names, person, order, centre, spread)

    def quantities(self, points: np.ndarray) -> np.ndarray:
        """For each point: the group means, the group SDs, then everyone's coefficients."""
        size = len(self.coefficients)
        own = coefficients_at(self.model, np.ascontiguousarray(points)).reshape(len(points), -1)
        return np.hstack([points[:, :size], abs(points[:, size : 2 * size]), own])

    def log_density(self) -> LogDensity:
        """Compiled for these types, which spares numba from working them out at every call."""
        return partial(log_posterior.compile((typeof(self.model), typeof(self.centre))), self.model)

    def sample(self, seed: int) -> Chains:
        density = self.log_density()
        group, shown = len(self.coefficients), sys.stderr.isatty()
        return sample(density, self.centre, self.spread, seed, DRAWS, self.quantities, group, shown)
