"""A table's 2x2 games, each once."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from analysis.games import matrices
from analysis.reading.people import distinct
from kstep import Refusal


def is_two_by_two(data: pd.DataFrame) -> np.ndarray:
    return (np.array(matrices.shapes(matrices.payoffs(data))) == 2).all(axis=0)


@dataclass(frozen=True, eq=False)
class TwoByTwo:
    """The two roles of a game count as two games here."""

    payoffs: np.ndarray  # [game, own or other, i, j]
    counts: np.ndarray  # [action, game]
    game: np.ndarray  # each row's game

    @classmethod
    def of(cls, checked: pd.DataFrame) -> Self:
        if not (fits := is_two_by_two(checked)).all():
            place = "line" if checked.index.name == "line" else "row"
            raise Refusal(
                f"{place} {checked.index[~fits][0]}: the game is not 2x2, which the networks "
                "and the complexity index need; --where can leave it out"
            )
        payoffs = matrices.payoffs(checked)[:, :, :2, :2]
        game, first = distinct(payoffs)
        counts = [np.bincount(game, column) for column in matrices.counts(checked, 2).T]
        return cls(payoffs[first], np.array(counts), game)

    def played(self, among: np.ndarray | bool = True) -> tuple[np.ndarray, np.ndarray]:
        """The payoffs and counts of the games in which someone chose."""
        kept = self.counts.any(axis=0) & among
        return self.payoffs[kept], self.counts[:, kept]
