"""Experience-weighted attraction, compiled. Arrays are [row, action] unless they say otherwise.

With S = N A, the update is S' = phi S + gain and N' = phi (1 - kappa) N + 1, so the derivatives
follow recursions of the same shape and one pass gives the likelihood with its gradient.
"""

import math

import numpy as np

from analysis.estimation.vectorised import compiled, exp, log

FLOOR = -600.0  # of the log odds against the best action, short of underflow
BLOCK = 512  # rows at a time, which stay in the processor's cache


@compiled
def advance(
    rows: np.ndarray,
    previous: np.ndarray,
    informed: np.ndarray,
    gains: np.ndarray,
    phi: np.ndarray,
    kappa: float,
    levels: np.ndarray,
    experience: np.ndarray,
) -> None:
    """Sets A and N at `rows`. `gains` and `phi` hold what each one's previous round taught."""
    for i, row in enumerate(rows):
        last = previous[row]
        if last < 0:
            continue
        kept, heard = (phi[i], 1.0) if informed[last] else (1.0, 0.0)
        experience[row] = kept * (1 - heard * kappa) * experience[last] + heard
        old, new = kept * experience[last] / experience[row], heard / experience[row]
        for a in range(levels.shape[1]):
            levels[row, a] = old * levels[last, a] + new * gains[i, a]


@compiled
def logits(levels: np.ndarray, sizes: np.ndarray, precision: float, out: np.ndarray) -> None:
    """Sets `out` to the logit chances of each row's first `sizes` actions."""
    for row in range(len(levels)):
        top, total = -math.inf, 0.0
        for a in range(sizes[row]):
            top = max(top, levels[row, a])
        for a in range(sizes[row]):
            out[row, a] = exp(precision * (levels[row, a] - top), FLOOR)
        for a in range(sizes[row]):
            total += out[row, a]
        for a in range(sizes[row]):
            out[row, a] /= total


@compiled
def many_actions(
    order: np.ndarray,
    previous: np.ndarray,
    informed: np.ndarray,
    sizes: np.ndarray,
    first: np.ndarray,
    chosen: np.ndarray,
    paid: np.ndarray,
    covers: np.ndarray,
    values: tuple[float, float, float, float, float],
    out: np.ndarray,
) -> None:
    """Adds to `out`, [5, way, row], the chances of the actions weighted by `covers`, [way, row,
    action], and that sum's derivatives in delta, phi, kappa and precision."""
    delta, phi, kappa, precision, prior = values
    work = np.empty((4, first.shape[1]))
    sums, by_delta, by_phi, odds = work[0], work[1], work[2], work[3]
    n, n_by_rho, rho = prior, 0.0, phi * (1 - kappa)
    for row in order:
        size = sizes[row]
        if previous[row] < 0:
            n, n_by_rho = prior, 0.0
            for a in range(size):
                sums[a], by_delta[a], by_phi[a] = prior * first[row, a], 0.0, 0.0
        top, scale = -math.inf, precision / n
        for a in range(size):
            top = max(top, sums[a])
        for a in range(size):
            odds[a] = exp(scale * (sums[a] - top), FLOOR)
        total = mean = mean_delta = mean_phi = 0.0
        for a in range(size):
            total += odds[a]
            mean += odds[a] * sums[a]
            mean_delta += odds[a] * by_delta[a]
            mean_phi += odds[a] * by_phi[a]
        for way in range(len(covers)):
            for a in range(size):
                if covers[way, row, a]:
                    chance = covers[way, row, a] * odds[a] / total
                    lead = (sums[a] - mean / total) / n
                    by_rho = -precision * lead * n_by_rho / n
                    decay = scale * (by_phi[a] - mean_phi / total) + (1 - kappa) * by_rho
                    out[0, way, row] += chance
                    out[1, way, row] += chance * scale * (by_delta[a] - mean_delta / total)
                    out[2, way, row] += chance * decay
                    out[3, way, row] -= chance * phi * by_rho
                    out[4, way, row] += chance * lead
        if informed[row]:
            for a in range(size):
                forgone = (1 - chosen[row, a]) * paid[row, a]
                by_delta[a] = phi * by_delta[a] + forgone
                by_phi[a] = phi * by_phi[a] + sums[a]
                sums[a] = phi * sums[a] + paid[row, a] - (1 - delta) * forgone
            n, n_by_rho = rho * n + 1, rho * n_by_rho + n


@compiled
def few_actions(
    fresh: np.ndarray,
    informed: np.ndarray,
    gaps: np.ndarray,
    values: tuple[float, float, float, float, float],
    out: np.ndarray,
) -> None:
    """Sets `out`, [5, row], to the log chance of each choice and its four derivatives.

    Each history's rows are consecutive. `gaps` is [action after the first, 5, row]: its lead over
    the first action in first attraction, pay received and pay forgone; whether it was chosen; and
    whether it exists. Every loop runs along rows, so that all but the recursions run in vectorised.
    """
    delta, phi, kappa, precision, prior = values
    rho, n, n_by_rho = phi * (1 - kappa), prior, 0.0
    carried, work = np.zeros((len(gaps), 3)), np.empty((len(gaps) + 1, 4, BLOCK))
    inverse, drift, top, total = work[-1, 0], work[-1, 1], work[-1, 2], work[-1, 3]
    for start in range(0, len(fresh), BLOCK):
        block = slice(start, start + BLOCK)
        new, heard = fresh[block], informed[block]
        terms, d_delta, d_phi = out[0, block], out[1, block], out[2, block]
        d_kappa, leads, rows = out[3, block], out[4, block], len(new)
        for i in range(rows):
            if new[i]:
                n, n_by_rho = prior, 0.0
            inverse[i], drift[i] = 1 / n, n_by_rho
            top[i] = terms[i] = d_delta[i] = d_phi[i] = leads[i] = 0.0
            if heard[i]:
                n, n_by_rho = rho * n + 1, rho * n_by_rho + n
        for a in range(len(gaps)):
            first, received, forgone = gaps[a, 0, block], gaps[a, 1, block], gaps[a, 2, block]
            gap, by_delta, by_phi = carried[a, 0], carried[a, 1], carried[a, 2]
            for i in range(rows):
                if new[i]:
                    gap, by_delta, by_phi = prior * first[i], 0.0, 0.0
                work[a, 0, i], work[a, 1, i], work[a, 2, i] = gap, by_delta, by_phi
                top[i] = max(top[i], gap)
                if heard[i]:
                    by_delta, by_phi = phi * by_delta + forgone[i], phi * by_phi + gap
                    gap = phi * gap + (received[i] + delta * forgone[i])
            carried[a, 0], carried[a, 1], carried[a, 2] = gap, by_delta, by_phi
        for i in range(rows):
            total[i] = exp(-precision * inverse[i] * top[i], FLOOR)
        for a in range(len(gaps)):
            sums, odds, exists = work[a, 0], work[a, 3], gaps[a, 4, block]
            for i in range(rows):
                odds[i] = exists[i] * exp(precision * inverse[i] * (sums[i] - top[i]), FLOOR)
                total[i] += odds[i]
        for a in range(len(gaps)):
            sums, odds, chosen = work[a, 0], work[a, 3], gaps[a, 3, block]
            for i in range(rows):
                odds[i] = (chosen[i] - odds[i] / total[i]) * inverse[i]
                terms[i] += chosen[i] * sums[i]
            for k, sink in enumerate((leads, d_delta, d_phi)):
                for i in range(rows):
                    sink[i] += odds[i] * work[a, k, i]
        for i in range(rows):
            terms[i] = precision * inverse[i] * (terms[i] - top[i]) - log(total[i])
        for i in range(rows):
            by_rho = -precision * leads[i] * drift[i] * inverse[i]
            d_delta[i] *= precision
            d_phi[i], d_kappa[i] = precision * d_phi[i] + (1 - kappa) * by_rho, -phi * by_rho
