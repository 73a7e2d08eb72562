"""An export as labelled Stata files."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from analysis.output.saving import write_stata
from analysis.reading import Paths, Place, gather
from kstep.tables import Table


def to_stata(paths: Paths, out: Place, columns: Mapping[str, str] | None = None) -> list[Path]:
    """Writes every row of every table, labelled from the codebook, and returns the files.

    Args:
        paths: Export folders or files, which are merged.
        out: The folder to write to.
        columns: Maps our name for a column to yours.

    Example:
        >>> analysis.to_stata("data", "stata")
    """
    data = gather([paths], columns or {}, by_app=True)
    Path(out).mkdir(parents=True, exist_ok=True)
    written = [Path(out) / f"{name}.dta" for name in data.tables]
    for path, (name, rows) in zip(written, data.tables.items(), strict=True):
        described = data.codebook.get(name, Table(name, "", ()))
        title = f"One row: {described.row}" if described.row else name
        write_stata(rows, path, title, partial(meaning, described))
    return written


def meaning(described: Table, name: str) -> str:
    if (column := described.column(name)) is None:
        return name
    return f"({column.unit}) {column.meaning}" if column.unit else column.meaning
