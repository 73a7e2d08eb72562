"""Features of 2x2 games, from [..., own or other, i, j] arrays of payoffs from 1 to about 50."""

import numpy as np

CELL = (-2, -1)


def labellings(payoffs: np.ndarray) -> np.ndarray:
    """[game, labelling, ...]: as given, columns swapped, rows swapped, and both."""
    rows = payoffs[..., ::-1, :]
    return np.stack([payoffs, payoffs[..., ::-1], rows, rows[..., ::-1]], axis=1)


def gaps(table: np.ndarray) -> np.ndarray:
    """Row 1 less row 2: in each column, on average, at worst and at best."""
    left, right = table[..., 0], table[..., 1]
    rows = [left, right, (left + right) / 2, np.minimum(left, right), np.maximum(left, right)]
    return np.array([row[..., 0] - row[..., 1] for row in rows]).round(9)  # so that ties stay ties


def squashed(values: np.ndarray) -> np.ndarray:
    return np.sign(values) * np.log1p(np.abs(values))


def logistic(values: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(values / 2)) / 2


def equilibria(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    return (own >= own[..., ::-1, :]) & (other >= other[..., ::-1])


def best_for_both(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    return (own == own.max(CELL, keepdims=True)) & (other == other.max(CELL, keepdims=True))


def network_inputs(payoffs: np.ndarray) -> np.ndarray:
    """[game, labelling, feature]. Changing these means retraining the bundled network."""
    views = labellings(payoffs)
    own, other = views[:, :, 0], views[:, :, 1]
    sides = own, other.swapaxes(*CELL)  # each with its owner's actions as rows
    product, least = np.log1p(own) + np.log1p(other), np.minimum(own, other)
    found = []
    for table in sides:
        plain, logs = gaps(table), gaps(np.log1p(table))
        found += [*squashed(plain), *np.sign(plain), *logs]
        found += [(g[0] + g[1]) / (np.abs(g[0]) + np.abs(g[1]) + 1) for g in (plain, logs)]
        across = [table[..., i, 0] - table[..., k, 1] for i in (0, 1) for k in (0, 1)]
        found += [*squashed(np.array(across))]
        found += [np.log1p(table).mean(CELL), np.log1p(np.ptp(table, axis=CELL))]

    # What the two players could achieve together, and how equally.
    for table in (own + other, least, -np.abs(own - other), other):
        found += [*squashed(gaps(table)[[2, 4]])]
    found += [gaps(product)[4], gaps(product.swapaxes(*CELL))[4]]
    for flags in (equilibria(own, other), best_for_both(own, other)):
        found += [flags[..., i, j] for i in (0, 1) for j in (0, 1)]
    # Where the eye may be drawn: the row and the column of the cell that is best by each measure.
    measures = 3 * product, (own + other) / 5, 5 * np.log1p(least), own / 5, other / 5
    for appeal in (*measures, -3 * np.log1p(own)):
        shares = np.exp(appeal - appeal.max(CELL, keepdims=True))
        shares /= shares.sum(CELL, keepdims=True)
        found += [shares[..., 0, :].sum(-1), shares[..., 0].sum(-1)]
    return np.stack([*found, *thinking(*sides)], axis=-1)


def thinking(own: np.ndarray, other: np.ndarray) -> list[np.ndarray]:
    """What a few steps of noisy, risk-averse thinking would conclude."""

    def gain(table: np.ndarray, belief: np.ndarray | float) -> np.ndarray:
        rows = table[..., 0, :] - table[..., 1, :]
        return belief * rows[..., 0] + (1 - belief) * rows[..., 1]

    mine, theirs = np.sqrt(own), np.sqrt(other)
    p, q = logistic(2.5 * gain(mine, 0.5)), logistic(2.5 * gain(theirs, 0.5))
    unsure, deeper = 0.25 + q / 2, logistic(2.5 * gain(theirs, p))
    utilities = [gain(mine, q), gain(theirs, p), gain(mine, deeper), 2 * gain(mine, unsure)]
    return [p, q, *np.tanh(utilities), squashed(gain(own, q)), squashed(gain(own, unsure))]


def interpretable(payoffs: np.ndarray) -> dict[str, np.ndarray]:
    """What might make a game hard, one value a game. None depends on the labelling."""
    own, other = payoffs[:, 0], payoffs[:, 1]
    mine, theirs = gaps(own), gaps(other.swapaxes(*CELL))
    dominant, they_dominant = ((g[0] * g[1] >= 0) & (g[2] != 0) for g in (mine, theirs))
    stable = equilibria(own, other)
    # The action that two steps of thinking favour, and other reasons for or against it.
    belief = logistic(theirs[2] / 5)
    favoured = np.sign((belief * mine[0] + (1 - belief) * mine[1]).round(9))
    reasons = {
        "safest": mine[3],
        "boldest": mine[4],
        "kindest": gaps(other)[2],
        "fairest": gaps(np.minimum(own, other))[4],
        "joint_best": gaps(own + other)[4],
    }
    found = {
        "payoff_dominant_equilibrium": (stable & best_for_both(own, other)).any(CELL),
        "several_equilibria": stable.sum(CELL) > 1,
        "own_dominant_action": dominant,
        "other_dominant_action": they_dominant,
        "depth_of_reasoning": np.select([dominant, they_dominant], [1, 2], 3),
        "arithmetic_difficulty": np.log1p(np.abs(mine[:2]).mean(axis=0) - np.abs(mine[2])),
        "two_digit_payoffs": (own >= 10).mean(CELL),
        "own_spread": np.log1p(own.std(CELL)),
        "other_spread": np.log1p(other.std(CELL)),
        "own_maximum": np.log(own.max(CELL)),
        "other_maximum": np.log(other.max(CELL)),
        "own_minimum": np.log(own.min(CELL)),
        "payoff_inequality": np.log1p(np.abs(own - other).mean(CELL)),
        "own_ties": (mine[:2] == 0).any(axis=0),
        "average_stake": np.log1p(np.abs(mine[2])),
        "largest_stake": np.log1p(np.abs(mine[:2]).max(axis=0)),
        **{f"{name}_action_agrees": np.sign(gap) * favoured for name, gap in reasons.items()},
    }
    return {name: values.astype(float) for name, values in found.items()}
