"""The log posterior of a diffusion model in which every participant has their own coefficients.

Coefficient k of each person is Normal(mean[k], sd[k]). Sampled as they stand, the coefficients form
a funnel when data are few, and their z-scores form one when data are many. So we sample neither:
given the group's means and SDs, a normal approximation to a person's likelihood says roughly what
their posterior is, and the sampler moves in standard units of that. This is a change of variables
with its Jacobian, so the posterior is exact: only speed depends on the approximation.

A point is the means, the SDs, then the standard units by coefficient and person. People come last
in every array, so that the small matrix algebra runs on several of them at once.
"""

import math
from typing import NamedTuple

import numpy as np

from analysis.diffusion.theory.likelihood import Trials, cell_terms
from analysis.diffusion.theory.wiener import Array
from analysis.estimation import vectorised
from analysis.estimation.vectorised import compiled, summing


class Hierarchy(NamedTuple):
    trials: Trials  # in cells by level, then by person
    loadings: Array  # level, parameter, coefficient: the parameters on their link scales
    offsets: Array  # level, parameter
    priors: Array  # rows: the centre and SD of each group mean, and the scale of each group SD
    precision: Array  # coefficient, coefficient, person: of the approximate likelihood
    pull: Array  # coefficient, person: that precision times the approximate likelihood's peak


@compiled
def parameters(model: Hierarchy, coefficients: Array) -> tuple[Array, Array]:
    """Each cell's parameters, and their slopes on the link scales."""
    levels, count, size = model.loadings.shape
    people = coefficients.shape[1]
    values, slopes = np.empty((count, levels, people)), np.ones((count, levels, people))
    for p in range(count):
        for level in range(levels):
            for i in range(people):
                values[p, level, i] = model.offsets[level, p]
            for k in range(size):
                loading = model.loadings[level, p, k]
                if loading != 0:
                    for i in range(people):
                        values[p, level, i] += loading * coefficients[k, i]
            if p < count - 4:
                continue
            share = (count - p) % 2  # boundary and time take logs; start and contaminants, logits
            for i in range(people):
                x = values[p, level, i]
                x = vectorised.exp(min(x, 30.0), -700.0) if x > -math.inf else 0.0
                values[p, level, i] = x / (1 + x) if share else x
                slopes[p, level, i] = x / (1 + x) ** 2 if share else x
    return values.reshape(count, -1), slopes.reshape(count, -1)


@compiled
def person_terms(model: Hierarchy, coefficients: Array) -> tuple[Array, Array]:
    """Each person's log-likelihood, and its gradient in their coefficients."""
    levels, count, size = model.loadings.shape
    people = coefficients.shape[1]
    values, slopes = parameters(model, coefficients)
    sums = cell_terms(model.trials, values)
    loglik, gradient = np.zeros(people), np.zeros((size, people))
    for level in range(levels):
        cells = slice(level * people, (level + 1) * people)
        for i, term in enumerate(sums[0, cells]):
            loglik[i] += term
        for p in range(count):
            by_value, slope = sums[1 + p, cells], slopes[p, cells]
            for k in range(size):
                loading = model.loadings[level, p, k]
                if loading != 0:
                    for i in range(people):
                        gradient[k, i] += loading * by_value[i] * slope[i]
    return loglik, gradient


@compiled
def _inverse_root(precision: Array, point: Array) -> Array:
    """The inverse of the Cholesky factor of each person's approximate posterior precision."""
    size, _, people = precision.shape
    root, inverse = precision.copy(), np.zeros((size, size, people))
    for j in range(size):
        prior = 1 / point[size + j] ** 2
        for i in range(people):
            inverse[j, j, i] = 1 / math.sqrt(root[j, j, i] + prior)
        for c in range(j):
            for i in range(people):
                inverse[j, c, i] *= inverse[j, j, i]
        for r in range(j + 1, size):
            for i in range(people):
                root[r, j, i] *= inverse[j, j, i]
            for c in range(j + 1, r + 1):
                for i in range(people):
                    root[r, c, i] -= root[r, j, i] * root[c, j, i]
            for c in range(j + 1):
                for i in range(people):
                    inverse[r, c, i] -= root[r, j, i] * inverse[j, c, i]
    return inverse


@compiled
def _times(lower: Array, x: Array, transposed: bool) -> Array:
    out = np.zeros(x.shape)
    for r in range(len(x)):
        for c in range(r + 1):
            target, source = (c, r) if transposed else (r, c)
            for i in range(x.shape[1]):
                out[target, i] += lower[r, c, i] * x[source, i]
    return out


@compiled
def _unfold(model: Hierarchy, point: Array) -> tuple[Array, Array, Array]:
    """The coefficients, the inverse root, and the standard units."""
    size, people = model.pull.shape
    inverse, pull = _inverse_root(model.precision, point), model.pull.copy()
    for k in range(size):
        for i in range(people):
            pull[k, i] += point[k] / point[size + k] ** 2
    units, standard = _times(inverse, pull, False), point[2 * size :].reshape(size, people)
    for k in range(size):
        for i in range(people):
            units[k, i] += standard[k, i]
    return _times(inverse, units, True), inverse, standard


@compiled
def coefficients_at(model: Hierarchy, points: Array) -> Array:
    """By point, coefficient and person."""
    out = np.empty((len(points), model.pull.size))
    for n in range(len(points)):
        for i, value in enumerate(_unfold(model, points[n])[0].ravel()):
            out[n, i] = value
    return out.reshape((len(points), *model.pull.shape))


@summing
def log_posterior(model: Hierarchy, point: Array) -> tuple[float, Array]:
    """With its gradient. An SD enters only as its square, so it may take either sign."""
    size, people = model.pull.shape
    coefficients, inverse, standard = _unfold(model, point)
    loglik, uphill = person_terms(model, coefficients)
    total, gradient = loglik.sum(), np.empty(point.size)
    for k in range(size):
        prior = 1 / point[size + k] ** 2
        for i in range(people):
            uphill[k, i] -= prior * (coefficients[k, i] - point[k])
    by_standard = _times(inverse, uphill, False)
    by_pull, noise = _times(inverse, by_standard, True), _times(inverse, standard, True)

    running = np.empty(people)
    for k in range(size):
        mean, sd = point[k], point[size + k]
        prior = 1 / (sd * sd)
        by_mean = by_prior = 0.0
        for i in range(people):
            gap = coefficients[k, i] - mean
            total += 0.5 * (vectorised.log(inverse[k, k, i] ** 2 * prior) - prior * gap * gap)
            by_mean += prior * (gap + by_pull[k, i])
            by_prior += 0.5 * (sd * sd - gap * gap) - by_pull[k, i] * (gap - noise[k, i])
            gradient[2 * size + k * people + i] = by_standard[k, i]
            running[i] = 0.0
        # How the Cholesky factor, and so the Jacobian, moves with this coefficient's prior.
        for r in range(k, size):
            for i in range(people):
                c = inverse[r, k, i]
                step = c * by_standard[r, i]
                by_prior -= c * (0.5 * c + standard[r, i] * (running[i] + 0.5 * step))
                running[i] += step
        centre, width, scale = model.priors[0, k], model.priors[1, k], model.priors[2, k]
        total -= 0.5 * (((mean - centre) / width) ** 2 + (sd / scale) ** 2)
        gradient[k] = by_mean - (mean - centre) / width**2
        gradient[size + k] = -2 * by_prior * prior / sd - sd / scale**2
    return total, gradient
