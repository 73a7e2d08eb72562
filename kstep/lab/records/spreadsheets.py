"""CSV files that a spreadsheet opens as data, and that are never half written."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

FORMULA = re.compile(r"\s*(?!-[\d.]+(e[-+]?\d+)?\Z)[-=+@]")  # a negative number is none


def as_text(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe leads."""
    if isinstance(cell, str) and FORMULA.match(cell):
        return f"'{cell}"
    return int(cell) if isinstance(cell, bool) else cell


def from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and as_text(cell[1:]) == cell else cell


def write(path: Path, rows: Iterable[Iterable[Any]]) -> None:
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(map(as_text, row) for row in rows)
    partial.replace(path)
