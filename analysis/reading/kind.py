"""A kind of table: how to recognise it, type its columns and check its rows."""

import functools
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis import registry
from analysis.reading.cells import column_name, numbers, require
from kstep import Refusal, catalogue
from kstep.tables import Status

PLAIN = (np.dtype(float), np.dtype(np.int64))
WORDS = ("status", "source", "statistic", "matching", "rt_check")  # compared in lower case


@dataclass(frozen=True)
class Kind:
    """Columns of the exported table of the same name get their types from `kstep.tables`."""

    name: str
    design: tuple[str, ...] = ()  # the columns needed to predict
    choices: tuple[str, ...] = ()  # to fit, one of these is needed too
    numbers: tuple[str, ...] = ()  # more columns of numbers, as regular expressions
    flags: tuple[str, ...] = ()  # more columns of 1 and 0
    check: Callable[[pd.DataFrame], None] | None = None  # must allow the choices to be absent
    statuses: tuple[str, ...] = (Status.ANSWERED,)  # rows with any other status are excluded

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
        column = (
            catalogue.tables()[self.name].column(name) if self.name in catalogue.tables() else None
        )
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
            elif name in WORDS:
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


@functools.cache
def all_kinds() -> dict[str, Kind]:
    return {kind.name: kind for kind in registry.instances("analysis.reading.kinds", Kind)}


def recognise(data: pd.DataFrame, among: Iterable[str] | None = None) -> Kind:
    """The kind that explains the most columns, among those whose needs are met."""
    if not isinstance(data, pd.DataFrame):
        raise Refusal(f"expected a DataFrame, such as data.matrix_games, not {type(data).__name__}")
    return kind_of(tuple(data.columns.tolist()), tuple(among or all_kinds()))


@functools.lru_cache(64)
def kind_of(written: tuple[str, ...], among: tuple[str, ...]) -> Kind:
    columns = [column_name(name) for name in written]
    candidates = [all_kinds()[name] for name in among]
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
