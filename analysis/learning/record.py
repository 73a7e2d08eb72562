"""From a table to its histories, even after rows were set aside.

Folds and `by` hand a model some of the rows, and these must still be explained by everything that
came before them. So each checked row carries the whole table, and its own place in it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.games.design import SETTINGS
from analysis.learning.choices import EntryHistories, MatrixHistories
from analysis.learning.guesses import GuessHistories
from analysis.learning.histories import MEETING, Histories
from analysis.reading.cells import filled, numbers, refuse_where, require
from analysis.reading.kind import Kind, kind_named, lacks
from analysis.reading.people import codes
from kstep import Refusal

HISTORIES: dict[str, type[Histories]] = {
    "matrix_games": MatrixHistories,
    "beauty_contest": GuessHistories,
    "entry_game": EntryHistories,
}
CARRIED = ["_record", "_place"]


@dataclass(frozen=True, eq=False, repr=False)
class Record:
    table: pd.DataFrame
    kind: str

    @cached_property
    def histories(self) -> Histories:
        return HISTORIES[self.kind](self.table)

    def __reduce__(self) -> tuple[type, tuple[pd.DataFrame, str]]:
        return Record, (self.table, self.kind)  # another process works the rest out again


def placed(data: pd.DataFrame, kind: str) -> pd.DataFrame:
    """Checks that each row says whose it is and when, and adds each session's last round."""
    if missing := [name for name in ("participant", "round") if name not in data]:
        raise Refusal(f"to follow learning, {lacks(kind_named(kind), missing)}")
    refuse_where(data, data["participant"].isna(), "participant", "learning needs a name for each")
    require(data, "round")
    if "last_round" in data:
        data = data.assign(last_round=numbers(data, "last_round"))
        require(data, "last_round", data["round"].to_numpy(float))
        return data
    last = data["round"].groupby(codes(data, "file", "session")).transform("max")
    return data.assign(last_round=last.to_numpy())


def with_outcomes(data: pd.DataFrame, kind: str) -> tuple[pd.DataFrame, list[str]]:
    """Where a table does not say what a group's people were told, their choices do."""
    cls = HISTORIES[kind]
    choices = filled(data, cls.choice, np.nan)
    if cls.outcome in data or np.isnan(choices).all():
        return data, []
    if kind in SETTINGS:
        groups = codes(data, *MEETING, *SETTINGS[kind])
        if (np.bincount(groups)[groups] <= filled(data, "group_size", np.inf)).all():
            who = "group" if "group" in data else "session" if "session" in data else "file"
            note = (
                f"There is no {cls.outcome} column, so it was worked out for each {who} and round."
            )
            return data.assign(**{cls.outcome: cls.outcomes_in(data, choices, groups)}), [note]
    wanted = cls.outcome + " or group" * (kind in SETTINGS and "group" not in data)
    raise Refusal(f"to follow learning, {lacks(kind_named(kind), [wanted])}")


def recorded(data: pd.DataFrame, kind: str) -> tuple[pd.DataFrame, list[str]]:
    """`data` is typed and checked."""
    if record_of(data):
        return data, []
    table, notes = with_outcomes(placed(bare(data), kind), kind)
    carried = np.full(len(table), Record(table, kind), object)
    return table.assign(_record=carried, _place=np.arange(len(table))), notes


def bare(data: pd.DataFrame) -> pd.DataFrame:
    return data.drop(columns=CARRIED, errors="ignore")


def record_of(data: pd.DataFrame) -> Record | None:
    """The record that these rows carry, unless they were edited or mixed with others since."""
    if not set(CARRIED) <= set(data) or data.empty:
        return None
    record, places = data["_record"].iloc[0], data["_place"].to_numpy()
    if not isinstance(record, Record) or not (data["_record"].to_numpy() == record).all():
        return None
    return (
        record
        if data.reindex(columns=record.table.columns).equals(record.table.iloc[places])
        else None
    )


def histories(data: pd.DataFrame) -> tuple[Histories, np.ndarray]:
    """For recorded rows: their people's histories so far, and where in them each row is."""
    record, places = data["_record"].iloc[0], data["_place"].to_numpy()
    whole = record.histories
    who, rounds = whole.who[whole.place], whole.rounds[whole.place]
    needed = np.isin(who, who[places]) & (rounds <= rounds[places].max())
    if needed.all():
        return whole, whole.place[places]
    past = type(whole)(record.table[needed])
    return past, past.place[(needed.cumsum() - 1)[places]]


def typed(data: pd.DataFrame, kind: Kind) -> pd.DataFrame:
    """A checked table in which any choice may be missing, as the one to predict is."""
    table, choice = kind.typed(data), HISTORIES[kind.name].choice
    kind.designed(table)
    if choice not in table:
        return table.assign(**{choice: np.nan})
    if (answered := table[choice].notna().to_numpy()).any():
        kind.checked(table[answered])
    return table
