"""Many two-player games at once, and how a player responds to a belief in each."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

TIE = 1e-12  # of a game's spread of payoffs


@dataclass(frozen=True, eq=False)
class Bimatrix:
    """Strategies and beliefs are arrays [player, action, game]."""

    payoffs: np.ndarray  # [player, own action, other's action, game]; square, padded with zeros
    sizes: np.ndarray  # [player, game]: how many actions

    @classmethod
    def of(cls, own: np.ndarray, other: np.ndarray) -> Self:
        """From [game, i, j] arrays with nan outside a game; the first player picks i."""
        games, m, n = own.shape
        given = ~np.isnan(own)
        sizes = np.array([given[:, :, 0].sum(axis=1), given[:, 0].sum(axis=1)])
        most = max(m, n)
        payoffs = np.full((2, most, most, games), np.nan)
        payoffs[0, :m, :n], payoffs[1, :n, :m] = own.transpose(1, 2, 0), other.transpose(2, 1, 0)
        # Only differences between one's own actions matter, and these keep their digits.
        payoffs -= np.fmin.reduce(payoffs, axis=1, keepdims=True)
        payoffs[np.isnan(payoffs)] = 0
        return cls(payoffs, sizes)

    def take(self, games: np.ndarray) -> "Bimatrix":
        """The games with those numbers, padded no more than they need."""
        sizes = self.sizes.take(games, axis=1)
        return Bimatrix(self.payoffs[:, : sizes.max(), : sizes.max()].take(games, axis=3), sizes)

    @cached_property
    def spread(self) -> np.ndarray:
        """The most that a choice can cost either player; 1 if no choice matters."""
        spread = self.payoffs.max(axis=(0, 1, 2))
        return np.where(spread > 0, spread, 1.0)

    @cached_property
    def legal(self) -> np.ndarray:
        return np.arange(self.payoffs.shape[1])[:, None] < self.sizes[:, None]

    @cached_property
    def barred(self) -> np.ndarray:
        return np.where(self.legal, 0, -np.inf)

    def uniform(self) -> np.ndarray:
        return self.legal / self.sizes[:, None]

    def respond(self, belief: np.ndarray, precision: float | None) -> np.ndarray:
        """The logit response, or with no precision the best response with ties split evenly."""
        expected = np.einsum("pijg,pjg->pig", self.payoffs, belief[::-1]) + self.barred
        expected -= expected.max(axis=1, keepdims=True)
        if precision is None:
            weights = expected >= -TIE * self.spread
        else:
            weights = np.exp(max(precision, 1e-300) * expected)
        return weights / weights.sum(axis=1, keepdims=True)


class Binary:
    """2x2 games, several times faster. A strategy is [player, game]: P(first) - P(second)."""

    def __init__(self, games: Bimatrix) -> None:
        gains = games.payoffs[:, 0] - games.payoffs[:, 1]
        self.lean, self.pull = (gains[:, 0] + gains[:, 1]) / 4, (gains[:, 0] - gains[:, 1]) / 4
        self.tie = np.tile(TIE * games.spread / 2, (2, 1))

    def uniform(self) -> np.ndarray:
        return np.zeros_like(self.lean)

    def respond(self, belief: np.ndarray, precision: float | None) -> np.ndarray:
        gain = self.pull * belief[::-1]
        gain += self.lean
        if precision is None:
            return ((gain > self.tie).view(np.int8) - (gain < -self.tie).view(np.int8)).astype(
                float
            )
        return np.tanh(precision * gain)
