"""The rows of a small table, from its text as people save it."""

import csv
import io
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from kstep import Refusal
from kstep.games.settings import exact

SEPARATORS = ";,\t|"  # the first wins a tie, so a lone column may have decimal commas
TITLE_LINES = 50  # how far down the header may be
SUMMARY = re.compile(r"(grand )?(totals?|sum|average):?", re.IGNORECASE)
# Thousands are beyond doubt if they are marked by spaces, twice, or unlike the decimals.
THOUSANDS = re.compile(
    r"-?[1-9]\d{0,2}(?:([,.])\d{3}(?=[,.])|([ '\u2019\u202f])\d{3})"
    r"(?:\1\d{3}|\2\d{3})*(?:(?!\1)[,.]\d+)?"
)


def ungrouped(text: str) -> str:
    """1,200.5 or 1 200,5 as 1200.5; other text as it is, but for a typeset minus sign."""
    text = text.replace("\N{MINUS SIGN}", "-")
    match = THOUSANDS.fullmatch(text)
    return text.replace(match[1] or match[2], "").replace(",", ".") if match else text


@dataclass(frozen=True)
class Row:
    place: str  # file and line, for messages
    cells: dict[str, str]
    decimal_commas: bool

    def number(self, column: str) -> Fraction:
        text = ungrouped(self.cells[column])
        if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text) or (
            self.decimal_commas and re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text)
        ):
            raise Refusal(
                f"{self.place}: {column} is {text}, which may be a decimal or thousands; "
                "write it with no thousands separator, or with a fourth decimal"
            )
        try:
            return exact(text.replace(",", "."))
        except (ValueError, ZeroDivisionError):
            raise Refusal(f"{self.place}: {column} is {text!r}, not a number") from None


def column_name(written: object) -> str:
    """`Group Size ` is group_size."""
    return re.sub(r"[\s-]+", "_", str(written).replace("\ufeff", "").strip().lower())


# Opens a file and gives the rows under the header that names a column: `kstep.files.read_rows`.
Reader = Callable[[Path, str], list[Row]]


def rows_in(sheets: Mapping[str, str], path: Path, key: str) -> list[Row]:
    """The rows under the line that names the column `key`. Empty rows are passed over."""
    try:
        text, (known, start, separator, _) = find_table(sheets, lambda name: name == key)
        if not known:
            raise Refusal(f"there is no column named {key}")
        lines = io.StringIO(text).readlines()
        reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
        header = [column_name(name) for name in next(reader)]
        filled = [(start + reader.line_num, row) for row in reader if "".join(row).strip()]
    except (Refusal, csv.Error) as error:
        raise Refusal(f"{path.name}: {error}") from None
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise Refusal(f"{path.name} has two columns named {twice[0]}")
    if filled and SUMMARY.fullmatch(filled[-1][1][0].strip()):
        raise Refusal(f"{path.name}, line {filled[-1][0]}: this row is a summary; delete it")
    commas = separator == ";" or any(
        re.fullmatch(r"-?\d+,\d+", cell.strip()) for _, row in filled for cell in row
    )
    rows = []
    for line, row in filled:
        place = f"{path.name}, line {line}"
        if "".join(row[len(header) :]).strip():
            raise Refusal(f"{place}: more cells than the header has names")
        cells = dict.fromkeys(header, "") | dict(zip(header, map(str.strip, row), strict=False))
        rows.append(Row(place, cells, decimal_commas=commas))
    return rows


class Header(NamedTuple):
    known: int  # how many of its names were recognised
    line: int  # from 0
    separator: str
    names: list[str]


def find_header(text: str, is_known: Callable[[str], bool]) -> Header:
    """The line and separator that give the most known names, and then the most names."""
    headers: list[Header] = []
    for index, line in enumerate(text.split("\n", TITLE_LINES)[:TITLE_LINES]):
        for separator in SEPARATORS:
            cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
            names = [column_name(cell) for cell in cells]
            known = sum(is_known(name) for name in set(names) if 0 < len(name) < 80)
            headers.append(Header(known, index, separator, names))
        if max(headers).known >= 4:
            break
    return max(headers, key=lambda header: (header.known, sum(map(bool, header.names))))


def find_table(sheets: Mapping[str, str], is_known: Callable[[str], bool]) -> tuple[str, Header]:
    """The text and header of the one sheet that holds a table, or else of the first."""
    headers = {name: find_header(text, is_known) for name, text in sheets.items()}
    found = [name for name, header in headers.items() if header.known]
    if len(found) > 1:
        raise Refusal(f"sheets {' and '.join(found)} each hold a table; save one a file")
    name = (found or list(sheets))[0]
    return sheets[name], headers[name]
