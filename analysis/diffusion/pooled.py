"""The likelihood with one set of parameters for everyone, and contrasts between conditions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.diffusion.predictors import Predictors
from analysis.diffusion.theory.likelihood import Trials, cell_terms, pieces, scores, trial_terms
from analysis.estimation.clusters import clusters
from analysis.estimation.fits import Fit
from analysis.estimation.intervals import critical
from analysis.estimation.likelihood import Likelihood, Parameter
from kstep import Refusal

# An estimated share of contaminants is never quite 0, so that the search meets no cliff there.
LEAST_SHARE = 1e-13


def first_guess(trials: Trials, mixture: bool) -> np.ndarray:
    """From the moments of a diffusion that starts in the middle."""
    answered = trials.side != 0
    rt, side, x = trials.rt[answered], trials.side[answered], trials.covariates[:, answered]
    early, median = np.quantile(rt, [0.05 * mixture, 0.5])
    delay = 0.75 * early
    boundary = 2.4 * np.sqrt(median - delay)
    drift = np.linalg.lstsq(x.T, side, rcond=None)[0] * 2.5 / boundary
    return np.r_[drift, boundary, 0.5, delay, 0.01]


def ranges(trials: Trials, guess: np.ndarray, mixture: bool) -> list[dict[str, Any]]:
    """Where to search, in the data's own scale: seconds and hours are the same problem."""
    rt = trials.rt[trials.side != 0]
    boundary, delay = guess[-4], guess[-2]
    spreads = trials.covariates.std(axis=1)
    steps = 1.5 / boundary / np.where(spreads > 0, spreads, 1)
    latest = float(np.median(rt) if mixture else rt.min()) * (1 - 1e-4)
    return [
        *(
            {"low": b - 200 * step, "high": b + 200 * step, "typical": (b - step, b + step)}
            for b, step in zip(guess, steps, strict=False)
        ),
        {
            "low": boundary / 100,
            "high": boundary * 100,
            "typical": (boundary / 2, boundary * 1.5),
            "unit": boundary / 10,
        },
        {"low": 0.005, "high": 0.995, "typical": (0.3, 0.7)},
        {"low": 0.0, "high": latest, "typical": (0.5 * delay, 1.3 * delay)},
        {"low": 0.0, "high": 0.5, "typical": (0.002, 0.1), "unit": 0.02},
    ]


def check_identified(design: Predictors, fixed: Mapping[str, float]) -> None:
    """A covariate that does not vary, or that copies others, has no coefficient of its own."""
    columns: list[np.ndarray] = []
    for x, labels in zip(design.covariates, design.labels, strict=False):
        for label in (label for label in dict.fromkeys(labels) if label not in fixed):
            column = x * (labels == label)[design.level]
            columns.append(column / (np.linalg.norm(column) or 1))
            if np.linalg.matrix_rank(np.inner(columns, columns), tol=1e-12) < len(columns):
                raise Refusal(
                    f"{label} cannot be estimated: its column is constant or follows from the "
                    "others; fix it, or leave it out of --drift"
                )


def likelihood(
    data: pd.DataFrame, options: Mapping[str, Any], fixed: Mapping[str, float]
) -> Likelihood:
    design = Predictors.of(data, options, fixed)
    check_identified(design, fixed)
    trials, order = design.trials(data, options, design.level, len(design.levels))
    names, rows = design.names, np.argsort(order)
    place = np.array([[names.index(label) for label in row] for row in design.labels])
    shares = [fixed.get(label) for label in design.labels[-1]]
    mixture = 0 not in shares
    guess = first_guess(trials, mixture)
    boxes = ranges(trials, guess, mixture)
    row_of = {label: row for row, labels in enumerate(design.labels) for label in labels}
    floor = np.full(place.shape, -np.inf)
    floor[-1] = [LEAST_SHARE * (share is None) for share in shares]

    first, *rest = pieces(trials)

    def table(values: np.ndarray) -> np.ndarray:
        return np.maximum(values[place], floor)

    def total(values: np.ndarray) -> tuple[float, np.ndarray]:
        own = table(values)
        sums = sum((cell_terms(piece, own) for piece in rest), cell_terms(first, own))
        return sums[0].sum(), np.bincount(place.ravel(), sums[1:].ravel())

    def each(values: np.ndarray) -> np.ndarray:
        by_name = np.zeros((len(names), len(rows)))
        by_name[place[:, design.level], np.arange(len(rows))] = scores(trials, table(values))[1][
            :, rows
        ]
        return by_name.T

    return Likelihood(
        parameters=tuple(Parameter(name, **boxes[row_of[name]]) for name in names),
        terms=lambda values: trial_terms(trials, table(values))[0, rows],
        clusters=clusters(data),
        scores=each,
        total=total,
        guess={name: guess[row_of[name]] for name in names},
    )


def contrast_pairs(design: Predictors) -> dict[str, tuple[str, str]]:
    """Each later level's parameter against the first level's."""
    return {
        f"{later} - {first}": (later, first)
        for first, *rest in design.labels
        for later in rest
        if later != first
    }


def contrasts(fit: Fit) -> dict[str, dict[str, Any]]:
    """With clustered intervals, which allow for the same people appearing at both levels."""
    design = Predictors.of(fit.data, fit.model.options, fit.model.fixed)
    t = critical(clusters(fit.data))
    found: dict[str, dict[str, Any]] = {}
    for name, (later, first) in contrast_pairs(design).items():
        estimate = fit.params[later] - fit.params[first]
        found[name] = {"estimate": estimate}
        free = [label for label in (later, first) if label in fit.free]
        if fit.covariance is not None and free and set(free) <= set(fit.errors):
            signs = np.array([1, -1][: len(free)])
            error = float(np.sqrt(signs @ fit.covariance.loc[free, free].to_numpy() @ signs))
            found[name] |= {
                "error": error,
                "interval": (estimate - t * error, estimate + t * error),
            }
    return found
