"""Files into checked DataFrames."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from analysis.reading.exports import Export
from analysis.reading.files import SUFFIXES, load
from analysis.reading.kind import Kind, Parts, kind_named, kinds_among, recognise
from analysis.reading.merging import merged
from analysis.reading.screening import screen
from analysis.reading.where import where as filtered
from kstep import Refusal, catalogue
from kstep.tables import Table

Place = str | os.PathLike[str]
Paths = Place | Iterable[Place]
NOT_DATA = ("codebook", "readme")


@dataclass(frozen=True)
class Data:
    """One checked DataFrame a table, as an attribute of its name, and what was left out."""

    tables: Mapping[str, pd.DataFrame]
    exclusions: pd.DataFrame  # table, reason, rows
    files: tuple[Path, ...]
    notes: tuple[str, ...] = ()
    codebook: Mapping[str, Table] = field(default_factory=dict)  # of the exported tables
    apps: Mapping[str, str] = field(default_factory=dict)  # the table that each app's rows are in

    def __getattr__(self, name: str) -> pd.DataFrame:
        tables = vars(self).get("tables", {})
        if name not in tables and name in vars(self).get("apps", {}):
            rows = tables[self.apps[name]]
            return rows[rows["app"] == name] if "app" in rows else rows
        if name not in tables:
            raise AttributeError(f"there is no {name} table; there are {', '.join(tables)}")
        return tables[name]

    def __contains__(self, name: str) -> bool:
        """Whether that table has any rows to analyse."""
        return name in self.tables and not self.tables[name].empty

    def __repr__(self) -> str:
        return f"Data({', '.join(f'{k}: {len(v):,} rows' for k, v in self.tables.items())})"

    def is_own_game(self, name: str) -> bool:
        """Whether that table holds the decisions of a game that is not one of kstep's."""
        unknown = catalogue.table(name) is None and name in self.codebook
        return name in catalogue.GAMES.own() or (unknown and "status" in self.tables[name])


def read(*paths: Paths, columns: Mapping[str, str] | None = None, where: str | None = None) -> Data:
    """Reads and merges export folders and single files, and leaves out what is not a decision.

    Args:
        paths: Folders, and CSV, TSV or Excel files.
        columns: Maps our name for a column to yours.
        where: Keeps some rows of the tables of decisions, as in `"round <= 5"`.

    Example:
        >>> data = analysis.read("data", columns={"participant": "subject"})
        >>> data.tables, data.exclusions
    """
    data = gather(paths, columns or {})
    tables, exclusions = dict(data.tables), []
    for name, table in tables.items():
        kind = kind_named(name)
        if where and (kind.choices or data.is_own_game(name)):
            tables[name] = filtered(table, where)
            exclusions.append((name, f"not {where}", len(table) - len(tables[name])))
        if kind.choices or "status" in table:
            tables[name], excluded = screen(tables[name], kind)
            exclusions += [(name, reason, rows) for reason, rows in excluded.items()]
            with naming(name):
                kind.checked(tables[name])
    log = pd.DataFrame([row for row in exclusions if row[2]], columns=["table", "reason", "rows"])
    return replace(data, tables=tables, exclusions=log)


def read_table(
    *paths: Paths,
    among: Iterable[str] | None = None,
    columns: Mapping[str, str] | None = None,
    where: str | None = None,
) -> pd.DataFrame:
    """Every row of the one table that the paths hold. Its arguments are `read`'s, and `among`.

    Args:
        among: The kinds of table to look for; by default, all.

    Example:
        >>> table = analysis.read_table("data", among=analysis.QRE.kinds)
    """
    tables = gather(paths, columns or {}, tuple(among or ()), decisions=True).tables
    if len(tables) > 1:
        raise Refusal(f"there are {' and '.join(tables)} tables here; name the file to use")
    (table,) = tables.values()
    return filtered(table, where) if where else table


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
    paths: Iterable[Paths],
    columns: Mapping[str, str],
    among: tuple[str, ...] = (),
    *,
    decisions: bool = False,
    by_app: bool = False,
) -> Data:
    """Every row. `decisions` keeps only tables of choices; `by_app` keeps an app's copies apart."""
    kinds, given = kinds_among(among), list(listed(paths))
    exports = {folder: Export.of(folder) for folder in {path.parent for path, _ in given}}
    parts: dict[str, Parts] = {}
    notes, referring, codebook, apps = [], [], {}, {}
    for path, named in given:
        export, stem = exports[path.parent], path.stem
        declared = export.declared(stem)
        if decisions and declared and not named and kind_named(declared.name) not in kinds:
            continue
        with naming(path):
            renames = columns if named or not declared or kind_named(declared.name).choices else {}
            table = load(path, renames, kinds, export)
            exported = "schema_version" in table
            kind = exported_kind(table, stem, export, kinds) if exported else None
            if kind and decisions and kind not in kinds:
                if not named:
                    continue
                kind = None if among else kind  # the user says that their model explains this file
            if not kind and (referred := [each for each in kinds if each.refers(table)]):
                referring.append((referred[0], path, table))
                continue
            if not (kind := kind or outside_kind(table, among, named)):
                notes.append(f"{path.name} was skipped: it is not a table of decisions.")
                continue
            app = stem if export.holds(stem) else kind.name
            name, apps[path] = app if by_app else kind.name, app
            if known := catalogue.table(kind.name) or (exported and export.described(stem)):
                codebook[name] = known
            parts.setdefault(name, []).append((path, kind.typed(table)))
    for kind, path, table in referring:
        with naming(path):
            notes.append(kind.join(path, table, parts.get(kind.name, [])))
    if not parts:
        raise Refusal("found no table of decisions there")
    for folder in dict.fromkeys(path.parent for path, named in given if not (named or decisions)):
        if gone := [name for name in exports[folder].rows if not (folder / name).exists()]:
            notes.append(f"{folder} lacks {' and '.join(gone)}, which the export wrote.")
    tables = {}
    homes: dict[str, str] = {}
    for name, found in parts.items():
        own_apps = [apps.get(path, name) for path, _ in found]
        homes |= dict.fromkeys(own_apps, name)
        if len(set(own_apps)) > 1:
            found = [(p, rows.assign(app=apps.get(p, name))) for p, rows in found]
        tables[name] = merged(kind_named(codebook[name].name if name in codebook else name), found)
    files = tuple(path for found in parts.values() for path, _ in found)
    return Data(tables, pd.DataFrame(), files, tuple(notes), codebook, homes)


def outside_kind(table: pd.DataFrame, among: tuple[str, ...], named: bool) -> Kind | None:
    """By its columns. A file that was not asked for by name must have all that its kind needs."""
    if named:
        return recognise(table, among)
    with contextlib.suppress(Refusal):
        if not (kind := recognise(table, among)).missing(table.columns):
            return kind
    return None


def exported_kind(
    table: pd.DataFrame, stem: str, export: Export, kinds: Iterable[Kind]
) -> Kind | None:
    """By its name. None if it is one of `kinds` under another name, for its columns to decide."""
    if (declared := export.declared(stem)) or stem in export.games:
        return kind_named(declared.name if declared else stem)
    for kind in kinds:
        if export.holds(stem):  # any game may have one of its columns, so it must have them all
            known = catalogue.table(kind.name)
            if known and all(any(map(column.covers, table.columns)) for column in known.columns):
                return None
        elif not kind.missing(table.columns, choices=not kind.design):
            return None
    return kind_named(stem)
