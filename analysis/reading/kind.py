"""A kind of table: how to recognise it, type its columns and check its rows."""

import functools
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.reading.cells import numbers, require
from analysis.reading.people import codes, people
from kstep import Refusal, catalogue
from kstep.games.sheets import column_name
from kstep.tables import Status

PLAIN = (np.dtype(float), np.dtype(np.int64))
WORDS = ("status", "source", "matching", "rt_check")  # compared in lower case


Parts = list[tuple[Path, pd.DataFrame]]  # the files of one table


@dataclass(frozen=True, eq=False)
class Kind:
    """A kind of table, which a game gets unasked. One in an extension adds to, or replaces, that.

    The game of the same name gives the columns their types.

    Example:
        >>> BIDS = Kind("auctions", design=("value",), choices=("bid",), numbers=("value", "bid"))
    """

    name: str
    design: tuple[str, ...] = ()  # the columns needed to predict
    choices: tuple[str, ...] = ()  # to fit, one of these is needed too
    numbers: tuple[str, ...] = ()  # more columns of numbers, as regular expressions
    flags: tuple[str, ...] = ()  # more columns of 1 and 0
    check: Callable[[pd.DataFrame], None] | None = None  # must allow the choices to be absent
    statuses: tuple[str, ...] = (Status.ANSWERED,)  # rows with any other status are excluded
    words: tuple[str, ...] = ()  # more columns that are compared in lower case

    def missing(self, columns: Iterable[str], *, choices: bool = True) -> list[str]:
        columns = set(columns)
        missing = [name for name in self.design if name not in columns]
        if choices and self.choices and columns.isdisjoint(self.choices):
            missing.append(" or ".join(self.choices))
        return missing

    @functools.cache  # noqa: B019  (kinds live as long as the program)
    def type_of(self, name: str) -> type | None:
        if name in self.flags:
            return bool
        if any(re.fullmatch(pattern, name) for pattern in (*self.numbers, "round")):
            return float
        table = catalogue.table(self.name)
        column = table.column(name) if table else None
        return column.type if column else None

    def knows(self, name: str) -> bool:
        return name in self.design or name in self.choices or self.type_of(name) is not None

    def typed(self, data: pd.DataFrame) -> pd.DataFrame:
        """The table with standard names and numbers as numbers. Flags are 1, 0 or nan."""
        names = [column_name(name) for name in data.columns.tolist()]
        if names != data.columns.tolist():
            data = data.set_axis(names, axis=1)
        if data.columns.has_duplicates:
            raise Refusal(
                f"there are two columns called {data.columns[data.columns.duplicated()][0]}"
            )
        changed = {}
        for name, dtype in zip(names, data.dtypes.tolist(), strict=True):
            wanted = self.type_of(name)
            if wanted in (int, float, bool) and dtype not in PLAIN:
                changed[name] = numbers(data, name, flag=wanted is bool)
            elif name in WORDS or name in self.words:
                changed[name] = data[name].astype("string").str.strip().str.lower().fillna("")
        return data.assign(**changed) if changed else data

    def checked(self, typed: pd.DataFrame, *, choices: bool = True) -> pd.DataFrame:
        """Without `choices` this checks a design, and drops any choices that it has."""
        if missing := self.missing(typed.columns, choices=choices):
            raise Refusal(lacks(self, missing))
        if not choices:
            typed = typed.drop(columns=list(self.choices), errors="ignore")
        for name in typed.columns.tolist():
            if self.type_of(name) is bool:
                require(typed, name, 0, 1, whole=True, optional=True)
        if self.check:
            self.check(typed)
        return typed

    def designed(self, design: pd.DataFrame) -> pd.DataFrame:
        """A typed and checked design, for predicting and simulating."""
        if design.empty:
            raise Refusal("the table has no rows")
        return self.checked(self.typed(design), choices=False)

    def from_otree(self, data: pd.DataFrame) -> pd.DataFrame:
        """Adds the columns that oTree's own export of the game's app holds in another form."""
        return data

    def empty_rows(self, data: pd.DataFrame) -> dict[str, np.ndarray]:
        """By reason, the rows that hold no decision although their choice is not empty."""
        return {}

    def refers(self, data: pd.DataFrame) -> bool:
        """Whether these are decisions whose design is in another file, which `join` finds."""
        return False

    def join(self, path: Path, data: pd.DataFrame, parts: Parts) -> str:
        """Puts such decisions in the place of that file among `parts`, and says so."""
        raise NotImplementedError

    def held_out(self, data: pd.DataFrame, column: str) -> tuple[np.ndarray, str]:
        """Numbers the units that a comparison holds out together, and says what they are."""
        if column in ("", "participant"):
            return people(data), "participants" if "participant" in data else "decisions"
        return codes(data, column), f"values of {column}"

    def squared_errors(self, data: pd.DataFrame, predict: Callable) -> np.ndarray:
        """The errors of a model's `predict`, if this kind of table has a measure of them."""
        return np.empty(0)

    def error_range(self, data: pd.DataFrame, unit: str) -> tuple[float, float]:
        """Their mean under random choice and under sampling noise alone, with `unit` held out."""
        return 0.0, np.nan


def kind_named(name: str) -> Kind:
    """The kind that was declared, or else what follows from the game of that name, if any."""
    if name in catalogue.KINDS:
        return catalogue.KINDS[name]
    return undeclared_kind(name, catalogue.GAMES.own().get(name))


@functools.cache
def undeclared_kind(name: str, game: Any) -> Kind:
    return Kind(name, choices=(game.choice,) if game and game.choice else ())


def kinds_among(names: Iterable[str] | None) -> tuple[Kind, ...]:
    """The kinds of those names or, given none, every kind that holds choices."""
    kinds = tuple(map(kind_named, names or {**catalogue.KINDS, **catalogue.GAMES.own()}))
    if names and (unknown := [kind.name for kind in kinds if not kind.choices]):
        catalogue.game(unknown[0])
        raise Refusal(f"the game {unknown[0]} does not name its choice; declare its columns")
    return tuple(kind for kind in kinds if kind.choices)


def recognise(data: pd.DataFrame, among: Iterable[str] | None = None) -> Kind:
    """The kind that explains the most columns, among those whose needs are met."""
    if not isinstance(data, pd.DataFrame):
        raise Refusal(
            f"expected a DataFrame, such as one table of read(), not {type(data).__name__}"
        )
    return kind_of(tuple(data.columns.tolist()), kinds_among(among))


@functools.lru_cache(64)
def kind_of(written: tuple[str, ...], candidates: tuple[Kind, ...]) -> Kind:
    columns = [column_name(name) for name in written]
    columns_of = {kind.name: set(filter(kind.knows, columns)) for kind in candidates}
    shared = set.intersection(*columns_of.values())

    def evidence(kind: Kind) -> tuple[bool, bool, int]:
        designed = bool(kind.design) and not kind.missing(columns, choices=False)
        return not kind.missing(columns), designed, len(columns_of[kind.name] - shared)

    best = max(candidates, key=evidence)
    if any(evidence(best)) or len(candidates) == 1:
        return best
    # A design may name only people and rounds, if its game has a default for everything else.
    plain = [kind for kind in candidates if not kind.design]
    if len(plain) == 1 and shared == set(columns):
        return plain[0]
    needs = "; ".join(f"{k.name}: {', '.join(k.missing(()))}" for k in candidates)
    raise Refusal(
        f"the columns ({', '.join(columns[:8])}{', ...' * (len(columns) > 8)}) are of no table "
        f"that can be used here ({needs}); --column ROLE=NAME renames one"
    )


def lacks(kind: Kind, missing: list[str]) -> str:
    return (
        f"the {kind.name} table needs the column{'s' * (len(missing) > 1)} {', '.join(missing)}; "
        "--column ROLE=NAME says which of yours that is"
    )
