"""The likelihood of choices and response times, with contaminants and deadlines.

Trials are sorted into cells that share their parameters: conditions, or people by conditions.
`values` has a column a cell, and as rows the drift's coefficients, then boundary, start,
non-decision time and the share of contaminants.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.diffusion.theory.wiener import Array, density
from analysis.diffusion.theory.wiener_survival import survival
from analysis.estimation import vectorised
from analysis.estimation.vectorised import compiled, summing

# Rows of per-trial arrays. Row 0 of the terms is the log-likelihood; the rest are its derivatives.
DRIFT, BOUNDARY, START, NON_DECISION, CONTAMINANTS = range(1, 6)
_FLOOR = -300.0


class Trials(NamedTuple):
    rt: Array  # the deadline, for a trial that was not answered
    side: Array  # +1 accepted, -1 rejected, 0 not answered
    covariates: Array  # a row each, beginning with the intercept's ones
    window: Array  # contaminants are uniform from 0 to this
    cutoff: Array  # slower trials were removed from the data; empty if none were
    edges: NDArray[np.uint64]  # cell c is trials edges[c] to edges[c + 1]


@compiled
def _spread(trials: Trials, values: Array) -> Array:
    """Each trial's own parameters."""
    slopes = len(trials.covariates)
    own = np.empty((6, trials.rt.size))
    for cell in range(values.shape[1]):
        first, last = trials.edges[cell], trials.edges[cell + 1]
        for row in range(DRIFT, 6):
            value = values[0 if row == DRIFT else slopes + row - BOUNDARY, cell]
            for i in range(first, last):
                own[row, i] = value
        for k in range(1, slopes):
            value = values[k, cell]
            for i in range(first, last):
                own[DRIFT, i] += value * trials.covariates[k, i]
    return own


@compiled
def _unanswered(
    deadline: float, window: float, own: Array, i: int
) -> tuple[float, float, float, float, float, float]:
    """The log chance that trial i outlasts the deadline, and its derivatives."""
    share, late = own[CONTAMINANTS, i], max(1 - deadline / window, 0.0)
    log_s, by_t, by_v, by_a, by_z = survival(
        deadline - own[NON_DECISION, i], own[DRIFT, i], own[BOUNDARY, i], own[START, i]
    )
    undecided = math.exp(max(log_s, _FLOOR))
    total = (1 - share) * undecided + share * late
    weight = (1 - share) * undecided / total
    return (
        math.log(total) + (min(log_s - _FLOOR, 0.0) if share == 0 else 0.0),
        weight * by_v,
        weight * by_a,
        weight * by_z,
        -weight * by_t,
        (late - undecided) / total,
    )


@compiled
def trial_terms(trials: Trials, values: Array) -> Array:
    """Each trial's log-likelihood, and its derivatives by that trial's own parameters."""
    own = _spread(trials, values)
    rt, side, window = trials.rt, trials.side, trials.window
    terms = np.empty((6, rt.size))
    for i in range(rt.size):
        t, share = rt[i] - own[NON_DECISION, i], own[CONTAMINANTS, i]
        amplitude, exponent, by_t, by_v, by_a, by_z = density(
            t if t > 0 else 1.0, side[i], own[DRIFT, i], own[BOUNDARY, i], own[START, i]
        )
        exponent = exponent if t > 0 else -math.inf
        decided, guessed = amplitude * vectorised.exp(exponent, _FLOOR), 0.5 / window[i]
        total = (1 - share) * decided + share * guessed
        per_total = 1 / total
        weight = (1 - share) * decided * per_total
        terms[0, i] = vectorised.log(total) + (min(exponent - _FLOOR, 0.0) if share == 0 else 0.0)
        terms[DRIFT, i], terms[BOUNDARY, i] = weight * by_v, weight * by_a
        terms[START, i], terms[NON_DECISION, i] = weight * by_z, -weight * by_t
        terms[CONTAMINANTS, i] = (guessed - decided) * per_total

    for i in range(rt.size):
        if side[i] == 0:
            for row, term in enumerate(_unanswered(rt[i], window[i], own, i)):
                terms[row, i] = term
    for i in range(trials.cutoff.size):
        if trials.cutoff[i] < math.inf:
            lost = _unanswered(trials.cutoff[i], window[i], own, i)
            kept = max(-math.expm1(lost[0]), 1e-9)  # any less is rounding error
            terms[0, i] -= math.log(kept)
            for row in range(1, 6):
                terms[row, i] += lost[row] * (1 - kept) / kept
    return terms


@summing
def _gather(trials: Trials, terms: Array) -> Array:
    slopes = len(trials.covariates)
    sums = np.empty((1 + slopes + 4, trials.edges.size - 1))
    for cell in range(sums.shape[1]):
        first, last = trials.edges[cell], trials.edges[cell + 1]
        loglik = by_a = by_z = by_delay = by_share = 0.0
        for i in range(first, last):
            loglik += terms[0, i]
            by_a, by_z = by_a + terms[BOUNDARY, i], by_z + terms[START, i]
            by_delay += terms[NON_DECISION, i]
            by_share += terms[CONTAMINANTS, i]
        sums[0, cell] = loglik
        for row, total in enumerate((by_a, by_z, by_delay, by_share)):
            sums[1 + slopes + row, cell] = total
        for k in range(slopes):
            total = 0.0
            for i in range(first, last):
                total += terms[DRIFT, i] * trials.covariates[k, i]
            sums[1 + k, cell] = total
    return sums


@compiled
def cell_terms(trials: Trials, values: Array) -> Array:
    """Each cell's log-likelihood in row 0, then its derivatives by each row of `values`."""
    return _gather(trials, trial_terms(trials, values))


def pieces(trials: Trials, size: int = 4096) -> list[Trials]:
    """Runs of trials that fit in the processor's cache. Their cell terms add up to the whole's."""
    return [
        Trials._make(
            [
                *(
                    np.ascontiguousarray(column[..., first : first + size])
                    for column in trials[:-1]
                ),
                np.clip(trials.edges, first, first + size) - np.uint64(first),
            ]
        )
        for first in range(0, trials.rt.size, size)
    ]


def scores(trials: Trials, values: Array) -> tuple[Array, Array]:
    """Each trial's log-likelihood, and its derivatives by each row of `values`."""
    terms = trial_terms(trials, values)
    return terms[0], np.vstack([terms[DRIFT] * trials.covariates, terms[BOUNDARY:]])
