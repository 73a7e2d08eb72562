"""Files into checked DataFrames."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis.reading.cells import refuse_where
from analysis.reading.files import SUFFIXES, exported_rows, load
from analysis.reading.kind import Kind, all_kinds, recognise
from analysis.reading.merging import merged
from analysis.reading.screening import screen
from analysis.reading.where import where as filtered
from kstep import Refusal, catalogue

Place = str | os.PathLike[str]
Paths = Place | Iterable[Place]
NOT_DATA = ("codebook", "readme")


@dataclass(frozen=True)
class Data:
    """One checked DataFrame a table, as `data.matrix_games`, and what was left out."""

    tables: Mapping[str, pd.DataFrame]
    exclusions: pd.DataFrame  # table, reason, rows
    files: tuple[Path, ...]
    notes: tuple[str, ...] = ()

    def __getattr__(self, name: str) -> pd.DataFrame:
        tables = vars(self).get("tables", {})
        if name not in tables:
            raise AttributeError(f"there is no {name} table; there are {', '.join(tables)}")
        return tables[name]

    def __contains__(self, name: str) -> bool:
        """Whether that table has any rows to analyse."""
        return name in self.tables and not self.tables[name].empty

    def __repr__(self) -> str:
        return f"Data({', '.join(f'{k}: {len(v):,} rows' for k, v in self.tables.items())})"


def read(*paths: Paths, columns: Mapping[str, str] | None = None, where: str | None = None) -> Data:
    """Reads and merges export folders and single files.

    `columns` maps our name for a column to yours. `where` filters the tables of decisions.
    """
    tables, files, notes = gather(paths, columns or {}, None)
    exclusions = []
    for name, table in tables.items():
        kind = kind_named(name)
        if where and kind.choices:
            tables[name] = filtered(table, where)
            exclusions.append((name, f"not {where}", len(table) - len(tables[name])))
        if name in all_kinds() or "status" in table:
            tables[name], excluded = screen(tables[name], kind)
            exclusions += [(name, reason, rows) for reason, rows in excluded.items()]
            with naming(name):
                kind.checked(tables[name])
    log = pd.DataFrame([row for row in exclusions if row[2]], columns=["table", "reason", "rows"])
    return Data(tables, log, tuple(files), tuple(notes))


def read_table(
    *paths: Paths,
    among: Iterable[str] | None = None,
    columns: Mapping[str, str] | None = None,
    where: str | None = None,
) -> pd.DataFrame:
    """Every row of the one table, of the kinds `among`, that the paths hold. None is excluded."""
    names = tuple(among or all_kinds())
    tables = gather(paths, columns or {}, names)[0]
    if len(tables) > 1:
        raise Refusal(f"there are {' and '.join(tables)} tables here; name the file to use")
    (table,) = tables.values()
    return filtered(table, where) if where else table


def kind_named(name: str) -> Kind:
    return all_kinds().get(name) or Kind(name)


@contextlib.contextmanager
def naming(subject: object) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise Refusal(f"{subject}: {refusal}") from None


def listed(paths: Iterable[Paths]) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether it was asked for by name."""
    for given in paths:
        if not isinstance(given, str | os.PathLike):
            yield from listed(given)
        elif (path := Path(given)).is_dir():
            for file in sorted(path.iterdir()):
                hidden = file.name.startswith((".", "~$")) or file.stem.lower() in NOT_DATA
                if file.suffix.lower() in SUFFIXES and not hidden:
                    yield file, False
        elif path.exists():
            yield path, True
        else:
            raise Refusal(f"there is no file or folder {path}")


def gather(
    paths: Iterable[Paths], columns: Mapping[str, str], among: tuple[str, ...] | None
) -> tuple[dict[str, pd.DataFrame], list[Path], list[str]]:
    parts: dict[str, list[tuple[Path, pd.DataFrame]]] = {}
    loose: dict[Path, pd.DataFrame] = {}
    notes, given = [], list(listed(paths))
    for path, named in given:
        exported = path.stem in catalogue.tables()
        if among and exported and not named and path.stem not in among:
            continue
        with naming(path):
            decisions = named or not exported or path.stem in all_kinds()
            table = load(path, columns if decisions else {})
            if exported and "schema_version" in table and (not among or path.stem in among):
                kind = kind_named(path.stem)
            elif "own_11" not in table and {"game", "action"} <= set(table):
                loose[path] = table
                continue
            else:
                try:
                    kind = recognise(table, among)
                    if not named and (missing := kind.missing(table.columns)):
                        raise Refusal(f"it has no column {missing[0]}")
                except Refusal:
                    if named:
                        raise
                    notes.append(f"{path.name} was skipped: it is not a table of decisions.")
                    continue
            parts.setdefault(kind.name, []).append((path, kind.typed(table)))
    for path, table in loose.items():
        with naming(path):
            notes.append(add_payoffs(path, table, parts.get("matrix_games", [])))
    if not parts:
        raise Refusal("found no table of decisions there")
    files = [path for found in parts.values() for path, _ in found]
    for folder in dict.fromkeys(path.parent for path, named in given if not named):
        gone = [name for name in exported_rows(folder) if Path(name).stem not in parts]
        if gone and not among:
            notes.append(f"{folder} lacks {' and '.join(gone)}, which the export wrote.")
    return {name: merged(name, found) for name, found in parts.items()}, files, notes


def add_payoffs(path: Path, table: pd.DataFrame, parts: list[tuple[Path, pd.DataFrame]]) -> str:
    """Decisions that only name their game take the place of the file that describes the games."""
    kind = all_kinds()["matrix_games"]
    table = kind.typed(table)
    keys = [key for key in ("game", "role") if key in table]
    for index, (source, games) in enumerate(parts):
        if set(keys) <= set(games) and table["game"].isin(games["game"]).all():
            payoffs = games.filter(regex=r"^(own|other)_\d\d$").join(games[keys]).drop_duplicates()
            refuse_where(payoffs, payoffs.duplicated(keys), "game", f"{source} gives it twice")
            parts[index] = path, table.join(payoffs.set_index(keys), on=keys)
            return f"{source.name} gave the payoffs for {path.name}; its own choices were not used."
    raise Refusal("there are no payoffs (own_11 and so on); give the file of games beside this one")
