"""Sophisticated play in games with a few actions, compiled.

`own` and `theirs` are [row, that player's action, the other's], and `sizes` is [row, player].
`reach` is one's own share in what another player faces: 1 in a pair, 1/(N - 1) in a market.
"""

import math

import numpy as np

from analysis.estimation.vectorised import compiled, inlined

SETTLED = 1e-12
MOST_STEPS = 200


@inlined
def logit(levels: np.ndarray, size: int, precision: float, out: np.ndarray) -> None:
    if size == 2:  # one exponential is enough
        odds = math.exp(-precision * abs(levels[0] - levels[1]))
        best = int(levels[1] > levels[0])
        out[best] = 1 / (1 + odds)
        out[1 - best] = odds * out[best]
        return
    top, total = -math.inf, 0.0
    for a in range(size):
        top = max(top, levels[a])
    for a in range(size):
        out[a] = math.exp(precision * (levels[a] - top))
        total += out[a]
    for a in range(size):
        out[a] /= total


@inlined
def implicit_step(
    slopes: np.ndarray, gap: np.ndarray, step: float, size: int, system: np.ndarray, out: np.ndarray
) -> bool:
    """Solves (1 + 1/step - slopes) out = gap. False if so long a step would run backwards."""
    for b in range(size):
        for c in range(size):
            system[b, c] = (b == c) * (1 + 1 / step) - slopes[b, c]
        system[b, size] = gap[b]
    sign = 1.0
    for c in range(size):
        sign *= system[c, c]
        for b in range(size):
            factor = (b != c) * system[b, c] / system[c, c]
            for k in range(c, size + 1):
                system[b, k] -= factor * system[c, k]
    for b in range(size):
        out[b] = system[b, size] / system[b, b]
    return sign > 0 or step < SETTLED


@compiled
def teaching_values(
    own: np.ndarray,
    theirs: np.ndarray,
    sizes: np.ndarray,
    reach: np.ndarray,
    ahead: np.ndarray,
    attractions: np.ndarray,
    experience: np.ndarray,
    values: tuple[float, float, float, float, float],
    out: np.ndarray,
) -> None:
    """Sets `out` to the discounted pay, over the rounds `ahead`, of taking each action now and
    then keeping to the best single action, while a learner's attractions move as expected."""
    delta, phi, kappa, precision, horizon = values
    work = np.zeros((3, own.shape[1]))
    levels, play, present = work[0], work[1], work[2]
    for row in range(len(own)):
        m, size = sizes[row, 0], sizes[row, 1]
        logit(attractions[row], size, precision, present)
        for now in range(m):
            best = -math.inf
            for then in range(m):
                n, weight, worth, action = experience[row], 1.0, 0.0, now
                for b in range(size):
                    levels[b], play[b] = attractions[row, b] * n, present[b]
                for _ in range(ahead[row]):
                    for b in range(size):
                        pay = reach[row] * theirs[row, b, action]
                        for c in range(size if reach[row] < 1 else 0):
                            pay += (1 - reach[row]) * theirs[row, b, c] * play[c]
                        levels[b] = phi * levels[b] + (delta + (1 - delta) * play[b]) * pay
                    n, weight, action = phi * (1 - kappa) * n + 1, weight * horizon, then
                    logit(levels, size, precision / n, play)
                    for b in range(size):
                        worth += weight * own[row, then, b] * play[b]
                best = max(best, worth)
            out[row, now] = best


@compiled
def sophisticated_play(
    own: np.ndarray,
    theirs: np.ndarray,
    sizes: np.ndarray,
    reach: np.ndarray,
    as_learner: np.ndarray,
    learners: np.ndarray,
    bonus: np.ndarray,
    perceived: float,
    precision: float,
    out: np.ndarray,
) -> None:
    """Sets `out` to the logit response to a forecast that is part learners, part sophisticates,
    who in turn forecast a mix of this response and of oneself `as_learner`.

    The forecast starts from the learners' play and drifts toward its image, by implicit steps
    that lengthen into Newton's as they settle. A step that lands far from its linear forecast is
    taken again, shorter.
    """
    most = own.shape[1]
    work, system, slopes = np.zeros((8, most)), np.zeros((most, most + 1)), np.zeros((most, most))
    forecast, levels, mine, reply = work[0], work[1], work[2], work[3]
    gap, base, base_gap, move = work[4], work[5], work[6], work[7]
    for row in range(len(own)):
        m, size, share = sizes[row, 0], sizes[row, 1], reach[row]
        for b in range(size):
            forecast[b] = learners[row, b]
        step, before = 1.0, 0.0
        for turn in range(MOST_STEPS):
            for a in range(m):
                levels[a] = bonus[row, a]
                for b in range(size):
                    levels[a] += own[row, a, b] * forecast[b]
            logit(levels, m, precision, mine)
            for b in range(size):
                levels[b] = 0.0
                for a in range(m):
                    faced = perceived * mine[a] + (1 - perceived) * as_learner[row, a]
                    levels[b] += theirs[row, b, a] * (share * faced + (1 - share) * forecast[a])
            logit(levels, size, precision, reply)
            length = surprise = 0.0
            for b in range(size):
                gap[b] = perceived * reply[b] + (1 - perceived) * learners[row, b] - forecast[b]
                length += gap[b] ** 2
                surprise += (gap[b] - move[b] / step) ** 2
            if length < SETTLED**2:
                break
            if turn and surprise > before / 4:
                step /= 4
            else:
                step, before = step * (4 if turn == 0 or surprise < before / 32 else 1.3), length
                for c in range(size):  # how the image moves with the forecast of action c
                    base[c], base_gap[c], mean, replied = forecast[c], gap[c], 0.0, 0.0
                    for a in range(m):
                        mean += mine[a] * own[row, a, c]
                    for b in range(size):
                        levels[b] = (1 - share) * theirs[row, b, c]
                        for a in range(m):
                            moved = perceived * precision * mine[a] * (own[row, a, c] - mean)
                            levels[b] += share * theirs[row, b, a] * moved
                        replied += reply[b] * levels[b]
                    for b in range(size):
                        slopes[b, c] = perceived * precision * reply[b] * (levels[b] - replied)
            while not implicit_step(slopes, base_gap, step, size, system, move):
                step /= 2
            for b in range(size):
                forecast[b] = base[b] + move[b]
        for a in range(m):
            out[row, a] = mine[a]
