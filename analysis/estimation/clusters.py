"""Which decisions may depend on each other."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.reading.cells import filled
from analysis.reading.people import codes, people

FEWEST = 5  # with fewer clusters, their spread says almost nothing
ENOUGH = 20


@dataclass(frozen=True)
class Clusters:
    codes: np.ndarray | None = None  # each term's cluster, from 0; None if terms are independent
    unit: str = "decision"
    notes: tuple[str, ...] = ()
    met: bool = False  # whether a cluster is several people who could meet

    @property
    def count(self) -> int:
        return 0 if self.codes is None else int(self.codes.max()) + 1

    def take(self, rows: np.ndarray) -> "Clusters":
        """For a likelihood whose terms are not one a row: `rows` gives each term's row."""
        if self.codes is None:
            return self
        return replace(self, codes=pd.factorize(self.codes[rows])[0])

    def __str__(self) -> str:
        if self.codes is None:
            return "decisions taken as independent"
        return f"clustered by {self.unit} ({self.count:,} clusters)"


def clusters(
    data: pd.DataFrame, *, interacted: bool = False, games: np.ndarray | None = None
) -> Clusters:
    """The widest unit that the design calls for and that the data has enough of.

    `interacted` says that people saw the results of each other's choices before some of these
    decisions. `games` numbers each row's game, for counts that do not say who chose.
    """
    wanted = {}
    if interacted and (columns := [c for c in ("session", "cohort") if c in data]):
        wanted[" and ".join(columns)] = codes(data, "file", *columns)
    if "participant" in data:
        wanted["participant"] = people(data)
    elif games is not None:
        wanted["game"] = pd.factorize(games)[0]
    notes = []
    for unit, members in wanted.items():
        count = members.max() + 1
        if count >= FEWEST:
            if count < ENOUGH:
                notes.append(f"Only {count} clusters: the intervals are approximate.")
            return Clusters(members, unit, tuple(notes), unit not in ("participant", "game"))
        notes.append(
            f"Too few clusters ({count}) to cluster by {unit}: the intervals ignore dependence "
            "at that level and may be too narrow."
        )
    return Clusters(notes=tuple(notes))


def clusters_by_round(data: pd.DataFrame) -> Clusters:
    """From the second round on, people who get feedback have seen each other's play."""
    later = (filled(data, "round", 1) > 1) & (filled(data, "feedback", 1) == 1)
    return clusters(data, interacted=bool(later.any()))
