"""One CSV, TSV or Excel file, as people save them, into a DataFrame indexed by line."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from analysis.reading import otree
from analysis.reading.cells import MISSING, refuse_where
from analysis.reading.exports import Export
from analysis.reading.kind import Kind
from kstep import Refusal, catalogue
from kstep.files import WORKBOOKS, sheets_of
from kstep.games.sheets import SUMMARY, Header, column_name, find_table, ungrouped
from kstep.tables import SCHEMA_VERSION

SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOKS)
MAX_BYTES = 2**30
LABELS = ("session", "participant", "partner", "game")  # 007 and 7 are different people
COMMA_NUMBER = "[-+\u2212]?" r"\d*,\d+(?:[eE][-+]?\d+)?"
GROUPED = "[-+\u2212]?" r"[1-9]\d{0,2}%s\d{3}"
UNCLEAR = "that could be thousands or decimals; save numbers without thousands separators"


def load(
    path: Path, columns: Mapping[str, str], kinds: Sequence[Kind], export: Export
) -> pd.DataFrame:
    """`columns` maps our name for a column to the file's, which may be of any of `kinds`."""
    if path.stat().st_size > MAX_BYTES:
        raise Refusal("the file is larger than 1 GB")
    wanted = {column_name(name) for name in columns.values()}
    text, header = find_table(sheets_of(path), partial(is_known, wanted, kinds))
    # In an export, treatments 1.1 and 1.10 differ too, and a recruiter's ID keeps its zeros.
    possible = [export.described(path.stem), *(catalogue.table(kind.name) for kind in kinds)]
    tables = [declared] if (declared := export.declared(path.stem)) else filter(None, possible)
    typed = [column for table in tables for column in table.columns]
    texts = {c.name for c in typed} - {c.name for c in typed if c.type is not str}
    data = otree.tidy(parse(text, header, texts), wanted, kinds)
    if len(data) < (rows := export.rows.get(path.name, 0)):  # it was cut at the end of a line
        raise Refusal(
            f"it has {len(data):,} rows but {rows:,} were exported, so it was cut short; "
            "if you removed rows on purpose, delete manifest.json"
        )
    data = renamed(data, columns)
    if "schema_version" in data:
        newer = pd.to_numeric(data["schema_version"], errors="coerce") > SCHEMA_VERSION
        refuse_where(data, newer, "schema_version", "this kstep is older; please upgrade it")
    return data


def is_known(wanted: set[str], kinds: Sequence[Kind], name: str) -> bool:
    last = name.rpartition(".")[2]
    if not wanted.isdisjoint((name, last)) or name in (*LABELS, *otree.RENAMES):
        return True
    return last[:1].isalpha() and any(kind.knows(last) for kind in kinds)


def parse(text: str, header: Header, texts: set[str]) -> pd.DataFrame:
    if not text.strip():
        raise Refusal("the file is empty")
    _, start, separator, names = header
    if twice := next((name for name in names if name and names.count(name) > 1), None):
        raise Refusal(f"there are two columns called {twice}")
    body = "".join(text.split("\n", start + 1)[start + 1 :])
    check_widths(body, separator, names, start + 2)
    check_thousands(body, separator, start + 2)
    labels = {*LABELS, *otree.CODES, *(texts if "schema_version" in names else ())}
    try:
        data = pd.read_csv(
            io.StringIO(separator * (len(names) - 1) + "\n" + body),
            sep=separator,
            header=0,
            names=[name or f"unnamed_{i}" for i, name in enumerate(names)],
            usecols=range(len(names)),
            dtype=dict.fromkeys(labels, str),
            na_values=[""],
            keep_default_na=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        raise Refusal(f"the table cannot be read: {str(error).strip()}") from None
    data.index = pd.RangeIndex(start + 2, start + 2 + len(data), name="line")
    return tidy_cells(data, separator, labels)


def check_widths(body: str, separator: str, names: list[str], first: int) -> None:
    """pandas would pad a row that was cut short, and drop what spills past the header."""
    rows = csv.reader(io.StringIO(body), delimiter=separator, skipinitialspace=True)
    width, short = len(names), 0
    try:
        for row in rows:
            if len(row) > width and any(map(str.strip, row[width:])):
                raise Refusal(
                    f"line {first + rows.line_num - 1} has {len(row)} cells but the header has "
                    f"{width}; look for a decimal comma or a missing quotation mark"
                )
            short = len(row) if any(names[len(row) :]) and any(map(str.strip, row)) else 0
    except csv.Error as error:
        raise Refusal(f"line {first + rows.line_num - 1} cannot be read: {error}") from None
    if short and (not body.endswith("\n") or "schema_version" in names):
        raise Refusal(f"the last line has {short} of {width} cells: the file was cut short")


def check_thousands(body: str, separator: str, first: int) -> None:
    """Among decimal commas, 1.000 is probably a thousand, and pandas would read it as one."""

    def cell(pattern: str) -> re.Match[str] | None:
        edge = re.escape(separator)
        return re.search(f'(?m)(?:^|{edge})[ "]*({pattern})[ "]*(?={edge}|$)', body)

    comma = f'"{COMMA_NUMBER}"' if separator == "," else COMMA_NUMBER
    suspect = ('"' if separator == "," else ",") in body
    if suspect and cell(comma) and (found := cell(GROUPED % r"\.")):
        line = first + body.count("\n", 0, found.start())
        raise Refusal(f"line {line} has {found[1]}, but {UNCLEAR}")


def tidy_cells(data: pd.DataFrame, separator: str, labels: set[str]) -> pd.DataFrame:
    """Drops stray spaces, empty rows and repeated headers; reads decimal commas."""
    texts = list(data.select_dtypes(exclude=["number", "bool"]).columns)
    for name in texts:
        codes, distinct = pd.factorize(data[name])
        cells = [re.sub(r"^'(?=[=+\-@])", "", str(cell).strip()) or None for cell in distinct]
        data[name] = pd.Series([*cells, None], dtype=object).to_numpy()[codes]
    data = data.dropna(how="all")
    if len(texts) == data.shape[1]:  # exports pasted end to end
        first = data.iloc[:, 0].map(column_name) == data.columns[0]
        data = data[~first]
    if len(data) and SUMMARY.fullmatch(str(data.iloc[-1, 0])):
        raise Refusal(f"line {data.index[-1]} is a summary, not a decision; delete it")
    data = data.drop(
        columns=[c for c in data.columns if re.match("unnamed_", c) and data[c].isna().all()]
    )
    numeric = {c: as_numbers(data, c, separator) for c in texts if c in data and c not in labels}
    return data.assign(**numeric).dropna(how="all")


def as_numbers(data: pd.DataFrame, name: str, separator: str) -> pd.Series:
    """The column as numbers if that is all that it holds."""
    cells = data[name].mask(data[name].isin(MISSING))
    distinct = pd.Series(cells.dropna().unique(), dtype="string")
    commas = distinct[distinct.str.fullmatch(COMMA_NUMBER)]
    parsed = pd.to_numeric([ungrouped(cell).replace(",", ".") for cell in distinct], "coerce")
    if pd.isna(parsed).any():
        return data[name]
    if separator != ";" and commas.str.fullmatch(GROUPED % ",").all():
        refuse_where(data, cells.isin(commas), name, UNCLEAR)
    return cells.map(dict(zip(distinct, parsed, strict=True))).astype(float)


def renamed(data: pd.DataFrame, columns: Mapping[str, str]) -> pd.DataFrame:
    """Copies each named column into its role."""
    roles = {}
    for role, written in columns.items():
        name = column_name(written)
        found = next((n for n in (name, otree.short_name(name)) if n in data), None)
        if found is None:
            raise Refusal(
                f"there is no column {written!r}; there are {', '.join(data.columns[:40])}"
            )
        roles[column_name(role)] = data[found]
    return data.assign(**roles) if roles else data
