"""Logit QRE for one game given as matrices, with no table to check."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.estimation.clusters import Clusters
from analysis.estimation.likelihood import TINY, Likelihood, Surface
from analysis.estimation.results import Result
from analysis.estimation.search import along_line
from analysis.games.base import precision_for
from analysis.games.theory.bimatrix import Bimatrix
from analysis.games.theory.equilibria import Branch
from kstep import Refusal

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class GameEstimate(Result):
    """The precision that fits one game, and each player's chance of each action there."""

    precision: float
    loglik: float
    rows: np.ndarray
    columns: np.ndarray

    def tabulate(self) -> pd.DataFrame:
        players = {"row": self.rows, "column": self.columns}
        cells = [(who, *cell) for who, play in players.items() for cell in enumerate(play, 1)]
        return pd.DataFrame(cells, columns=["player", "action", "p"])

    def lines(self) -> list[str]:
        title = f"Logit QRE: precision {self.precision:.5g}, log-likelihood {self.loglik:.2f}"
        return [title, "", self.tabulate().to_string(index=False)]

    def plot(self) -> "Figure":
        from analysis.output.style import panels

        figure, axes = panels(2, height=2.6)
        for ax, (who, play) in zip(axes, self.tabulate().groupby("player"), strict=True):
            ax.bar(play["action"].astype(str), play["p"])
            ax.set(xlabel=f"The {who} player's action", ylabel="Chance", ylim=(0, 1))
        return figure


def qre_of_game(
    own: ArrayLike, other: ArrayLike, row_counts: ArrayLike, column_counts: ArrayLike
) -> GameEstimate:
    """Fits logit QRE to one game, by the search of `QRE.fit`.

    Args:
        own: The row player's m x n payoffs.
        other: The column player's.
        row_counts: How often each row was chosen.
        column_counts: How often each column was.

    Example:
        >>> analysis.qre_of_game([[2, 0], [0, 1]], [[0, 1], [1, 0]], [30, 20], [20, 30]).precision
    """
    first, second, *counts = (np.asarray(a, float) for a in (own, other, row_counts, column_counts))
    shape = (*counts[0].shape, *counts[1].shape)
    if not (first.shape == second.shape == shape and counts[0].ndim == counts[1].ndim == 1):
        raise Refusal("give two m x n matrices, then m counts and n counts")
    weights = np.concatenate(counts)
    finite = np.isfinite([first, second]).all() and np.isfinite(weights).all()
    if not (finite and first.size and weights.min() >= 0 and weights.any()):
        raise Refusal("payoffs and counts must be finite, and counts 0 or more and not all 0")
    games, (m, n) = Bimatrix.of(first[None], second[None]), shape
    branch, legal = Branch(games), np.flatnonzero(games.legal)

    def terms(values: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(branch.at(values[0]).take(legal), TINY))

    surface = Surface(Likelihood((precision_for(games.spread),), terms, Clusters(), weights), {})
    peak = along_line(surface)
    precision = float(surface.values(peak.point)[0])
    shares = branch.at(precision)[..., 0]
    return GameEstimate(precision, peak.height, shares[0, :m], shares[1, :n])
