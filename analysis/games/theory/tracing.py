"""Follows the principal branch of logit equilibria of an m x n game by predictor and corrector.

A point is (w, precision), with w both players' logits; on the branch w = precision U softmax(w).
No action is a reference for the others, so nothing depends on how they are labelled.
"""

import math

import numpy as np

from analysis.estimation.vectorised import compiled

LARGEST_MOVE = 0.15  # of any probability, in one step
LARGEST_CORRECTION = 0.015
SHORTEST_STEP = 1e-6  # a change of orientation within so short a step is a true bifurcation
FIRST_STEP = math.sqrt(0.2)  # irrational, because bifurcations sit at round numbers
MOST_STEPS = 5000
SETTLED = 1e3  # far along, ties among payoffs can make a branch too stiff to follow any further


@compiled
def softmax(point: np.ndarray, m: int, shares: np.ndarray) -> None:
    for first, end in ((0, m), (m, len(shares))):
        top, total = -math.inf, 0.0
        for i in range(first, end):
            top = max(top, point[i])
        for i in range(first, end):
            shares[i] = math.exp(point[i] - top)
            total += shares[i]
        for i in range(first, end):
            shares[i] /= total


@compiled
def linearise(
    payoffs: np.ndarray, m: int, point: np.ndarray, shares: np.ndarray, system: np.ndarray
) -> None:
    """Fills all but the last row: the Jacobian, minus the residual, and zeros for the tangent."""
    size, precision = len(shares), point[len(shares)]
    for i in range(size):
        expected = 0.0
        for j in range(size):
            expected += payoffs[i, j] * shares[j]
        for j in range(size):
            facing = (i < m) != (j < m)
            system[i, j] = -precision * shares[j] * (payoffs[i, j] - expected) if facing else 0.0
        system[i, i], system[i, size] = 1.0, -expected
        system[i, size + 1], system[i, size + 2] = precision * expected - point[i], 0.0


@compiled
def eliminate(system: np.ndarray, tiny: float) -> float:
    """Solves for the last two columns in place. Returns the sign of the determinant."""
    size, width = system.shape
    sign = 1.0
    for k in range(size):
        pivot = k
        for i in range(k + 1, size):
            if abs(system[i, k]) > abs(system[pivot, k]):
                pivot = i
        if pivot != k:
            sign = -sign
            for j in range(k, width):
                system[k, j], system[pivot, j] = system[pivot, j], system[k, j]
        if abs(system[k, k]) < tiny:  # on a bifurcation: make no move along the other branch
            system[k, k] = math.copysign(tiny, system[k, k])
        sign *= math.copysign(1.0, system[k, k])
        for i in range(k + 1, size):
            factor = system[i, k] / system[k, k]
            if factor != 0:
                for j in range(k + 1, width):
                    system[i, j] -= factor * system[k, j]
    for column in range(size, width):
        for i in range(size - 1, -1, -1):
            for j in range(i + 1, size):
                system[i, column] -= system[i, j] * system[j, column]
            system[i, column] /= system[i, i]
    return sign


@compiled
def distance(first: np.ndarray, second: np.ndarray) -> float:
    largest = 0.0
    for i in range(len(first)):
        largest = max(largest, abs(first[i] - second[i]))
    return largest


@compiled
def follow(payoffs: np.ndarray, m: int, state: np.ndarray, target: float, now: np.ndarray) -> bool:
    """Moves `state` to where the branch first reaches `target`, and puts its shares in `now`.

    The rows of `state` are the point, the tangent, and (orientation, step length).
    """
    size = len(now)
    point, tangent = state[0], state[1]
    trial, system = np.empty(size + 1), np.empty((size + 1, size + 3))
    predicted, shares = np.empty(size), np.empty(size)
    softmax(point, m, now)
    for _ in range(MOST_STEPS):
        if point[size] >= target:
            return True
        reach = 1 + point[size]
        step = min(state[2, 1], reach)
        landing = point[size] + step * tangent[size] >= target
        if landing:
            step = (target - point[size]) / tangent[size]
        for i in range(size + 1):
            trial[i] = point[i] + step * tangent[i]
        if landing:
            trial[size] = target
        softmax(trial, m, predicted)
        good, sign, last = False, 0.0, math.inf
        for _ in range(8 if distance(predicted, now) < LARGEST_MOVE else 0):
            softmax(trial, m, shares)
            linearise(payoffs, m, trial, shares, system)
            for j in range(size):  # correct across the tangent, or else at a fixed precision
                system[size, j] = 0.0 if landing else tangent[j]
            system[size, size] = 1.0 if landing else tangent[size]
            system[size, size + 1], system[size, size + 2] = 0.0, 1.0
            sign, change = eliminate(system, 1e-9 / reach**2), 0.0
            for i in range(size + 1):
                trial[i] += system[i, size + 1]
                change += abs(system[i, size + 1])
            good = change < (1e-7 if landing else 1e-5) + 1e-13 * reach * reach
            if good or not change < last / 2:
                break
            last = change
        length, turn, correction = 0.0, 0.0, 1.0
        if good:
            softmax(trial, m, shares)
            correction = distance(shares, predicted)
            for i in range(size + 1):
                length += system[i, size + 2] ** 2
                turn += system[i, size + 2] * tangent[i]
            length = math.sqrt(length)
        short = step < SHORTEST_STEP * math.sqrt(reach)
        steady = good and sign == state[2, 0] and turn > 0.95 * length
        if not (good and (steady or short)) or correction > LARGEST_CORRECTION:
            state[2, 1] = step / 2
            if step < 1e-13 * reach:
                break
        elif not landing and trial[size] > target:
            state[2, 1] = step / 2
        else:
            for i in range(size + 1):
                point[i] = trial[i]
                if turn > 0.95 * length:  # on a bifurcation itself, keep straight on
                    tangent[i] = system[i, size + 2] / length
            for i in range(size):
                now[i] = shares[i]
            state[2, 0] = sign
            if landing:
                point[size] = target
            elif correction < LARGEST_CORRECTION / 3:
                state[2, 1] = step * 2
    return point[size] > SETTLED


@compiled
def advance(
    payoffs: np.ndarray, sizes: np.ndarray, states: np.ndarray, targets: np.ndarray, most: int
) -> np.ndarray:
    """Follows many games. Returns [player, action, game], with nan where a branch was lost."""
    result = np.zeros((2, most, len(payoffs)))
    for game in range(len(payoffs)):
        m, n = sizes[0, game], sizes[1, game]
        shares = np.empty(m + n)
        found = follow(payoffs[game], m, states[game], targets[game], shares)
        for i in range(m + n):
            result[int(i >= m), i if i < m else i - m, game] = shares[i] if found else math.nan
    return result


@compiled
def centroids(payoffs: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each game as one matrix over both players' actions, and its state at precision 0."""
    _, most, _, games = payoffs.shape
    joint, states = np.zeros((games, 2 * most, 2 * most)), np.zeros((games, 3, 2 * most + 1))
    for game in range(games):
        m, n = sizes[0, game], sizes[1, game]
        length = 1.0
        for player, own, other, row, column in ((0, m, n, 0, m), (1, n, m, m, 0)):
            for j in range(other):
                mean = 0.0
                for i in range(own):
                    mean += payoffs[player, i, j, game] / own
                for i in range(own):
                    joint[game, row + i, column + j] = payoffs[player, i, j, game] - mean
                    states[game, 1, row + i] += joint[game, row + i, column + j] / other
        for i in range(m + n):
            length += states[game, 1, i] ** 2
        states[game, 1, m + n] = 1.0
        for i in range(m + n + 1):
            states[game, 1, i] /= math.sqrt(length)
        states[game, 2, 0], states[game, 2, 1] = 1.0, FIRST_STEP
    return joint, states
