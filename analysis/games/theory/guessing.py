"""Responses in the beauty contest, where a player aims at the target that they expect."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

GRID = np.linspace(0, 1, 1001)  # of the range of guesses, for the median of a belief


@dataclass(frozen=True, eq=False)
class Contest:
    """Many contests at once. A strategy is [contest, (aim, mean, distribution function...)]."""

    p: np.ndarray
    size: np.ndarray  # infinite if one's own guess does not move the target
    median: np.ndarray
    top: np.ndarray

    @cached_property
    def equilibrium(self) -> np.ndarray:
        """At p = 1 any common guess is an equilibrium; chance leads to the midpoint."""
        return self.top * (1 + np.sign(self.p - 1)) / 2

    @cached_property
    def factor(self) -> np.ndarray:
        """x = p (x + (n - 1) m) / n gives x = factor times m. Of two, the extreme guess wins."""
        own = np.where(self.median, 0, 1 / self.size)
        factor = self.p * (1 - own) / np.maximum(1 - self.p * own, 1e-12)
        return np.where(self.size == 2, np.select([self.p < 1, self.p > 1], [0, 1e12], 1), factor)

    @cached_property
    def grid(self) -> np.ndarray:
        return self.top[:, None] * (GRID if self.median.any() else GRID[:0])

    def uniform(self) -> np.ndarray:
        return np.column_stack([self.top / 2, self.top / 2, self.grid / self.top[:, None]])

    def aim(self, belief: np.ndarray) -> np.ndarray:
        centre = belief[:, 1]
        if self.grid.size:
            # One's own guess lies to one side, so the group's median is another quantile of others.
            centre = centre.copy()
            for i in np.flatnonzero(self.median):
                quantile = (1 + np.sign(self.p[i] - 1) / self.size[i]) / 2
                centre[i] = np.interp(quantile, belief[i, 2:], self.grid[i])
        return np.minimum(self.factor * centre, self.top)

    def around(self, aim: np.ndarray, precision: float | None) -> np.ndarray:
        """The strategy of guessing `aim`, exactly or with logit errors."""
        strategy = np.empty((len(aim), 2 + self.grid.shape[1]))
        strategy[:, 0] = aim
        strategy[:, 1] = aim if precision is None else logit_mean(aim, precision, self.top)
        if self.grid.size:
            aims, tops = aim[:, None], self.top[:, None]
            strategy[:, 2:] = (
                np.clip((self.grid - aims) / (tops * GRID[1]) + 0.5, 0, 1)
                if precision is None
                else logit_mass(0, self.grid, aims, precision, tops)
            )
        return strategy

    def respond(self, belief: np.ndarray, precision: float | None) -> np.ndarray:
        return self.around(self.aim(belief), precision)

    def logit_equilibrium(self, precision: float) -> np.ndarray:
        """The aim that is the response to itself. It lies between the midpoint and equilibrium."""
        low = np.minimum(self.top / 2, self.equilibrium)
        width = np.abs(self.top / 2 - self.equilibrium)

        def gap(aim: np.ndarray) -> np.ndarray:
            return self.aim(self.around(aim, precision)) - aim

        for _ in range(20):  # bisection, then one secant step
            width = width / 2
            low = low + width * (gap(low + width) > 0)
        left, right = gap(low), gap(low + width)
        return low + width * np.clip(left / np.maximum(left - right, 1e-300), 0, 1)


def logit_mass(
    low: np.ndarray | float, high: np.ndarray, aim: np.ndarray, precision: float, top: np.ndarray
) -> np.ndarray:
    """The chance of a guess from low to high, if its density falls as exp(-precision * miss)."""
    rate = max(precision, 1e-30)

    def side(near: np.ndarray, far: np.ndarray) -> np.ndarray:
        near, far = np.maximum(near, 0), np.maximum(far, 0)
        return np.exp(-rate * near) * np.expm1(rate * (near - far))

    low, high = np.clip(low, 0, top), np.clip(high, 0, top)
    whole = np.expm1(-rate * aim) + np.expm1(rate * (aim - top))
    return (side(low - aim, high - aim) + side(aim - high, aim - low)) / whole


def logit_mean(aim: np.ndarray, precision: float, top: np.ndarray) -> np.ndarray:
    rate = max(precision, 1e-30)
    below, above = rate * aim, rate * (top - aim)
    pull = special.gammainc(2, below) - special.gammainc(2, above)
    return aim + pull / (rate * (np.expm1(-below) + np.expm1(-above)))


def logit_quantile(
    share: np.ndarray, aim: np.ndarray, precision: float, top: np.ndarray
) -> np.ndarray:
    rate = max(precision, 1e-30)
    below, above = -np.expm1(-rate * aim), -np.expm1(rate * (aim - top))
    mass = share * (below + above) - below
    return aim - np.sign(mass) * np.log1p(-np.abs(mass)) / rate


def normal_mass(low: np.ndarray, high: np.ndarray, aim: np.ndarray, noise: float) -> np.ndarray:
    """The chance of a guess from low up to high. With no noise, whether the aim is there."""
    if noise == 0:
        return ((low <= aim) & (aim < high)).astype(float)
    return special.ndtr((high - aim) / noise) - special.ndtr((low - aim) / noise)
