"""What an export folder says of its own tables, in its manifest and codebook."""

import csv
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from kstep import catalogue
from kstep.tables import Column, Table
from kstep.tables.schema import GROUP_DECISION

TYPES = {"0 or 1": bool, "integer": int, "number": float, "text": str}


@dataclass(frozen=True)
class Export:
    """Empty for any other folder."""

    rows: dict[str, int]  # by file
    games: dict[str, str]  # by app
    codebook: dict[str, list[Column]]  # by table

    @classmethod
    def of(cls, folder: Path) -> Self:
        export = cls({}, {}, {})
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):  # not ours
            manifest = json.loads((folder / "manifest.json").read_bytes())
            export.rows.update({name: int(rows) for name, rows in manifest["rows"].items()})
            export.games.update({app: str(game) for app, game in manifest["games"].items()})
        with suppress(OSError, ValueError, csv.Error):
            lines = (folder / "codebook.csv").read_text("utf-8-sig").splitlines(keepends=True)
            for table, name, kind, unit, meaning in csv.reader(lines):
                described = [Column(name, TYPES[kind], meaning, unit)] if kind in TYPES else []
                export.codebook.setdefault(table, []).extend(described)
        return export

    def holds(self, stem: str) -> bool:
        return f"{stem}.csv" in self.rows or stem in self.codebook

    def declared(self, stem: str) -> Table | None:
        """The catalogue's table for a file, which may be of a game's app under another name."""
        names = [game + stem[len(app) :] for app, game in self.games.items() if is_of(stem, app)]
        return next(filter(None, map(catalogue.table, [stem, *names])), None)

    def described(self, stem: str) -> Table:
        """A table that the catalogue does not know."""
        return Table(stem, "", (*self.codebook.get(stem, ()), *GROUP_DECISION))


def is_of(stem: str, app: str) -> bool:
    return f"{stem}_".startswith(f"{app}_")
