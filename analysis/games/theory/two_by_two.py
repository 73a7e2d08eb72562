"""The principal logit equilibrium of a 2x2 game, without following a path.

With u and v half the log odds of each player's first action, an equilibrium solves

    u = a1 + b1 tanh(v),    v = a2 + b2 tanh(u),

where a and b carry the precision. Putting one in the other gives a map with a single inflection,
so there are at most three solutions, and the signs of a and b say which is on the principal branch.
"""

import math

import numpy as np

from analysis.estimation.vectorised import compiled, exp, inlined

SWEEPS = 5
CLOSE = 1e-7  # a Newton step this short leaves an error of about its square
SAME = 1e-11  # relative differences below this are rounding


@inlined
def tanh(x: float) -> float:
    small = exp(-2 * abs(x), -700.0)
    return math.copysign((1 - small) / (1 + small), x)


@compiled
def root(a1: float, b1: float, a2: float, b2: float, u: float, unique: bool) -> float:
    """The first solution met on walking from u. Newton's method cannot step over it."""
    low, high = a1 - abs(b1), a1 + abs(b1)
    last, side = math.inf, 0.0
    for _ in range(300):
        x = tanh(u)
        y = tanh(a2 + b2 * x)
        gap, slope = a1 + b1 * y - u, 1 - b1 * b2 * (1 - x * x) * (1 - y * y)
        if gap > 0:
            low = u
        elif gap < 0:
            high = u
        else:
            break
        step = gap / slope
        if slope > 0 and abs(gap) + abs(step) < CLOSE:
            return u + step
        unique, side = unique or gap * side < 0, gap
        if slope <= 0 or not low <= u + step <= high or (unique and abs(step) > last / 2):
            step = (low + high) / 2 - u
        if u + step == u:
            break
        u, last = u + step, abs(step)
    return u


@compiled
def hump(end: float) -> tuple[float, float]:
    """Where atanh(x) (end - x) peaks between 0 and `end`, and how high."""
    x = end / 2
    for _ in range(4):
        w = 1 / (1 - x * x)
        x -= ((end - x) * w - math.atanh(x)) / (2 * w * (x * (end - x) * w - 1))
    return x, math.atanh(x) * (end - x)


@compiled
def opposed(a1: float, b1: float, a2: float, b2: float) -> float:
    """u when the players want to match (b > 0) but lean opposite ways (a1 > 0 > a2)."""
    if abs(a1 + a2) < SAME * a1 and abs(b1 - b2) < SAME * b1:
        # Neither gives way, so the branch stays symmetric: u = a1 - b1 tanh(u).
        u = 0.0
        for _ in range(100):
            x = tanh(u)
            step = (a1 - b1 * x - u) / (1 + b1 * (1 - x * x))
            u += step
            if abs(step) < 1e-9:
                break
        return u
    if a1 > b1 or -a2 > b2:  # a dominant action: a unique solution, or else trace the path
        least, most = root(a1, b1, a2, b2, a1 - b1, False), root(a1, b1, a2, b2, a1 + b1, False)
        return most if most - least < 1e-7 * (1 + abs(most)) else math.nan
    # Along the branch, b2 atanh(x) (x* - x) = b1 atanh|y| (y* - |y|). The player with the lower
    # hump crosses it, and the other turns back before the top of theirs.
    x_top, x_height = hump(-a2 / b2)
    y_top, y_height = hump(a1 / b1)
    if b2 * x_height < b1 * y_height:
        start = math.atanh(max(0.0, (-math.atanh(y_top) - a2) / b2))
        return root(a1, b1, a2, b2, start, False)
    start = math.atanh(max(0.0, (a1 - math.atanh(x_top)) / b1))
    v = -root(-a2, b2, -a1, b1, start, False)
    return a1 + b1 * tanh(v)


@compiled
def principal(a1: float, b1: float, a2: float, b2: float) -> float:
    if b1 * b2 <= 1:
        return root(a1, b1, a2, b2, a1 + b1 * a2 / (1 + abs(a2)), True)
    if b1 < 0:  # relabel the second player's actions
        b1, a2, b2 = -b1, -a2, -b2
    if a1 == 0 and a2 == 0:
        return 0.0
    sign = -1.0 if a1 < 0 or (a1 == 0 and a2 < 0) else 1.0  # relabel both players' actions
    a1, a2 = sign * a1, sign * a2
    return sign * (root(a1, b1, a2, b2, a1 + b1, False) if a2 >= 0 else opposed(a1, b1, a2, b2))


@compiled
def sweep(terms: np.ndarray, scale: np.ndarray, u: np.ndarray, moved: np.ndarray) -> None:
    """One unguarded Newton step in every game. With no branches, it runs on several at once."""
    for game in range(len(u)):
        a1, b1 = scale[game] * terms[0, game], scale[game] * terms[1, game]
        a2, b2 = scale[game] * terms[2, game], scale[game] * terms[3, game]
        x = tanh(u[game])
        y = tanh(a2 + b2 * x)
        gap = a1 + b1 * y - u[game]
        step = gap / (1 - b1 * b2 * (1 - x * x) * (1 - y * y))
        u[game] += step
        moved[game] = abs(gap) + abs(step)


@compiled
def logistic(halves: np.ndarray, first: np.ndarray, second: np.ndarray) -> None:
    for game in range(len(halves)):
        odds = exp(-2 * abs(halves[game]), -700.0)  # the small share keeps its digits
        likely = 1 / (1 + odds) + 0 * halves[game]  # nan stays nan
        first[game] = likely if halves[game] >= 0 else odds * likely
        second[game] = odds * likely if halves[game] >= 0 else likely


@compiled
def solve(terms: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """[player, action, game] at each game's precision; nan where only tracing can tell."""
    count = len(scale)
    u, moved, shares = np.empty(count), np.empty(count), np.empty((2, 2, count))
    for game in range(count):
        u[game] = scale[game] * terms[0, game]
    for _ in range(SWEEPS):
        sweep(terms, scale, u, moved)
    for game in range(count):
        a1, b1 = scale[game] * terms[0, game], scale[game] * terms[1, game]
        a2, b2 = scale[game] * terms[2, game], scale[game] * terms[3, game]
        # A dominant action keeps |u| or |v| above this, which flattens the map by its cosh^2.
        sure = max(abs(a1) - abs(b1), abs(a2) - abs(b2), 0.0)
        unique = b1 * b2 <= 1 + sure**2 + sure**4 / 3
        if not (unique and moved[game] < CLOSE):
            u[game] = principal(a1, b1, a2, b2)
    logistic(u, shares[0, 0], shares[0, 1])
    for game in range(count):
        x = shares[0, 0, game] - shares[0, 1, game]
        u[game] = scale[game] * terms[2, game] + scale[game] * terms[3, game] * x
    logistic(u, shares[1, 0], shares[1, 1])
    return shares


def coefficients(payoffs: np.ndarray) -> np.ndarray:
    """Rows a1, b1, a2, b2 at precision 1, from [player, own action, other's action, game]."""
    gains = payoffs[:, 0] - payoffs[:, 1]
    lean, pull = (gains[:, 0] + gains[:, 1]) / 4, (gains[:, 0] - gains[:, 1]) / 4
    lean[np.abs(lean) < SAME * np.abs(pull)] = 0
    return np.array([lean[0], pull[0], lean[1], pull[1]])
