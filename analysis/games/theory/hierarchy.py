"""Steps of thinking, for any game in which a player can respond to a belief."""

import math
from typing import Protocol

import numpy as np

TAIL = 1e-10  # steps rarer than this are counted with the last one kept


class Game(Protocol):
    """A strategy is any array in which a mixture of players is the weighted mean."""

    def uniform(self) -> np.ndarray: ...

    def respond(self, belief: np.ndarray, precision: float | None) -> np.ndarray: ...


def poisson(tau: float) -> np.ndarray:
    """The share of people at each step."""
    shares = [math.exp(-tau)]
    left = 1 - shares[0]
    while left > TAIL:
        shares.append(shares[-1] * tau / len(shares))
        left -= shares[-1]
    shares[-1] += left
    return np.array(shares)


def climb(
    game: Game, shares: np.ndarray, precision: float | None, level_k: bool
) -> list[np.ndarray]:
    """Each step's strategy. Step k responds to all lower steps, or in level-k to step k - 1."""
    steps = [game.uniform()]
    belief = np.zeros_like(steps[0])
    for newest in (shares / shares.cumsum())[:-1].tolist():
        if level_k:
            belief = steps[-1]
        else:
            belief += newest * (steps[-1] - belief)
        steps.append(game.respond(belief, precision))
    return steps
