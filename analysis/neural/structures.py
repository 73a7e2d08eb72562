"""How a network's outputs become the chance of the first action.

Each works on NumPy arrays, to predict, and on JAX arrays, to train. A network reads a game under
its four labellings, and its outputs are combined so that relabelling cannot change the answer.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Array = Any  # of either library
OUTPUTS = 5


@dataclass(frozen=True)
class Readout:
    """Three [game, output] arrays, and one number for all games."""

    level: Array  # unchanged by any relabelling
    own: Array  # changes sign when the decider's actions are swapped
    other: Array  # changes sign when the opponent's are
    curvature: Array  # the log of utility's power, over 0.7

    @property
    def xp(self) -> Any:
        return self.level.__array_namespace__()

    def logistic(self, x: Array) -> Array:
        return (1 + self.xp.tanh(x / 2)) / 2

    def gains(self, payoffs: Array) -> tuple[Array, Array]:
        """For each player, [game, the other's action]: the utility of action 1 less action 2."""
        utility = (payoffs / 10) ** (0.7 * self.xp.exp(self.curvature))
        return utility[:, 0, 0] - utility[:, 0, 1], utility[:, 1, :, 0] - utility[:, 1, :, 1]

    def precisions(self) -> tuple[Array, Array]:
        """The decider's own, and the one that they ascribe to the opponent."""
        return 3 * self.xp.exp(self.level[:, 0]), 3 * self.xp.exp(self.level[:, 1])


def expected(gains: Array, belief: Array) -> Array:
    return belief * gains[:, 0] + (1 - belief) * gains[:, 1]


def level_two(out: Readout, payoffs: Array) -> Array:
    """A noisy response to a noisy response to random play. The network gives only the noise."""
    (own, other), (precision, believed) = out.gains(payoffs), out.precisions()
    return out.logistic(precision * expected(own, out.logistic(believed * expected(other, 0.5))))


def equilibrium(out: Readout, payoffs: Array) -> Array:
    """Logit equilibrium on the principal branch, with each player's precision from the network."""
    own, other = (p[:, None] * g for p, g in zip(out.precisions(), out.gains(payoffs), strict=True))
    if out.xp is np:
        return principal(own, other)
    import jax

    fixed = jax.lax.stop_gradient((own, other))
    p = jax.pure_callback(principal, jax.ShapeDtypeStruct(own.shape[:1], own.dtype), *fixed)
    # One Newton step from the solution changes nothing, but has the solution's derivative.
    q = out.logistic(expected(other, p))
    pull = p * (1 - p) * q * (1 - q) * (own[:, 0] - own[:, 1]) * (other[:, 0] - other[:, 1])
    slope = jax.lax.stop_gradient(out.xp.maximum(1 - pull, 0.1))
    return p + (out.logistic(expected(own, q)) - p) / slope


def principal(own: Array, other: Array) -> np.ndarray:
    from analysis.games.theory.bimatrix import Bimatrix
    from analysis.games.theory.equilibria import Branch  # numba is slow to import

    payoffs = np.zeros((2, len(own), 2, 2))
    payoffs[0, :, 0], payoffs[1, :, :, 0] = own, other
    return Branch(Bimatrix.of(*payoffs)).at(1.0)[0, 0].astype(own.dtype)


def free(out: Readout, payoffs: Array) -> Array:
    """The network gives a belief, a precision, a share of lapses and a bias. The bias alone makes
    any prediction possible; the rest saves it from having to learn what expected utility is."""
    (own, other), (precision, believed) = out.gains(payoffs), out.precisions()
    belief = out.logistic(out.other[:, 2] + believed * expected(other, 0.5) / 3)
    chance = out.logistic(out.own[:, 3] + precision * expected(own, belief))
    return 0.5 + out.logistic(out.level[:, 4] + 3) * (chance - 0.5)


STRUCTURES: dict[str, Callable[[Readout, Array], Array]] = {
    "neural": free,
    "neural-qlk": level_two,
    "neural-qre": equilibrium,
}


def read(weights: dict[str, Array], features: Array) -> Readout:
    """One network's outputs, from features [game, labelling, feature]."""
    xp = features.__array_namespace__()
    hidden = features.reshape(-1, features.shape[-1])
    for layer in "12":
        hidden = hidden @ weights[f"w{layer}"] + weights[f"b{layer}"]
        hidden = hidden * (1 + xp.tanh(hidden / 2)) / 2  # SiLU
    outputs = (hidden @ weights["w3"] + weights["b3"]).reshape(-1, 4, OUTPUTS)
    same, columns, rows, both = (outputs[:, i] for i in range(4))
    return Readout(
        ((same + columns) + (rows + both)) / 4,
        ((same + columns) - (rows + both)) / 2,
        ((same + rows) - (columns + both)) / 2,
        weights["curvature"],
    )
