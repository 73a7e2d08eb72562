"""Logit equilibria on the principal branch, and the Nash equilibrium at its end."""

import bisect

import numpy as np

from analysis.games.theory import tracing, two_by_two
from analysis.games.theory.bimatrix import Bimatrix
from kstep import Refusal

FAR = 1e6  # precision times the spread of payoffs, at which the branch has all but ended
UNUSED = 1e-4  # an action played less than this there is not played in the limit
REMEMBERED = 24  # points on each branch


class Branch:
    """The branch that starts from uniform play at precision 0, for many games at once.

    Where it folds back, a precision means the first point at which the branch reaches it. Where it
    bifurcates, which takes an exact symmetry, it keeps straight on and so keeps that symmetry.
    """

    def __init__(self, games: Bimatrix) -> None:
        self.games = games
        self.binary = games.payoffs.shape[1] == 2 and bool((games.sizes == 2).all())
        if self.binary:
            self.terms = two_by_two.coefficients(games.payoffs)
        else:
            self.joint, start = tracing.centroids(games.payoffs / games.spread, games.sizes)
            self.precisions, self.states = [0.0], [start]

    def at(self, precision: float) -> np.ndarray:
        """[player, action, game]."""
        precisions = np.minimum(precision, FAR / self.games.spread)
        if self.binary:
            shares = two_by_two.solve(self.terms, precisions)
            if (unsure := np.flatnonzero(np.isnan(shares[0, 0]))).size:
                shares[:, :, unsure] = traced(self.games.take(unsure), precisions[unsure])
            return shares
        nearest = bisect.bisect_right(self.precisions, precision)
        states = self.states[nearest - 1].copy()
        shares = advanced(self.games, self.joint, states, precisions)
        if len(self.states) < REMEMBERED:
            self.precisions.insert(nearest, precision)
            self.states.insert(nearest, states)
        return shares

    def limit(self) -> np.ndarray:
        """The Nash equilibrium that the branch selects: its far end, made exact."""
        shares = self.at(np.inf)
        shares[shares < UNUSED] = 0
        shares /= shares.sum(axis=1, keepdims=True)
        mixed = np.flatnonzero(((shares > 0).sum(axis=1) > 1).all(axis=0))
        near = shares[:, :, mixed].transpose(0, 2, 1)  # [player, game, action]
        payoffs = (self.games.payoffs / self.games.spread)[..., mixed].transpose(0, 3, 1, 2)[::-1]
        # The least change to each mix that leaves the other player indifferent among theirs.
        used, faced = near[:, :, None] > 0, near[::-1, :, :, None] > 0
        gaps = (payoffs - (payoffs * near[::-1, :, :, None]).sum(axis=2, keepdims=True)) * faced
        system = np.concatenate([gaps * used, used], axis=2)
        miss = system @ near[..., None]
        miss[:, :, -1] = 0
        change = (np.linalg.pinv(system, 1e-9) @ miss)[..., 0] * used[:, :, 0]
        small = np.abs(change).max(axis=2, keepdims=True) < 0.02
        shares[:, :, mixed] = np.maximum(near - change * small, 0).transpose(0, 2, 1)
        return shares / shares.sum(axis=1, keepdims=True)


def traced(games: Bimatrix, precisions: np.ndarray) -> np.ndarray:
    """By following the path, whatever the size of the games."""
    joint, states = tracing.centroids(games.payoffs / games.spread, games.sizes)
    return advanced(games, joint, states, precisions)


def advanced(
    games: Bimatrix, joint: np.ndarray, states: np.ndarray, precisions: np.ndarray
) -> np.ndarray:
    most = games.payoffs.shape[1]
    shares = tracing.advance(joint, games.sizes, states, precisions * games.spread, most)
    if (lost := np.isnan(shares[0, 0])).any():
        m, n = games.sizes[:, lost.argmax()]
        raise Refusal(f"the branch of logit equilibria of a {m}x{n} game could not be followed")
    return shares
