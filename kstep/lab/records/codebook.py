"""The codebook of an export, made from the same definitions as its tables."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

from kstep.tables import Column, Table

TYPES = {bool: "0 or 1", int: "integer", float: "number", str: "text"}
ADDED = "Added by this study's own code."


def rows(headers: Mapping[str, Sequence[str]], tables: Mapping[str, Table]) -> Iterator[list[str]]:
    yield ["table", "column", "type", "unit", "meaning"]
    for table, names in headers.items():
        for name in names:
            column: Column | None = tables[table].column(name) if table in tables else None
            details = (
                [TYPES[column.type], column.unit, column.meaning] if column else ["", "", ADDED]
            )
            yield [table, name, *details]


def markdown(headers: Mapping[str, Sequence[str]], tables: Mapping[str, Table]) -> str:
    lines = ["# Codebook", "", "An empty cell means no value, never 0."]
    for table, columns in itertools.groupby(
        list(rows(headers, tables))[1:], key=lambda row: row[0]
    ):
        lines += ["", f"## {table}.csv", ""]
        lines += [f"A row is {tables[table].row}.", ""] if table in tables else []
        lines += ["| Column | Type | Unit | Meaning |", "|---|---|---|---|"]
        lines += [f"| `{name}` | {' | '.join(details)} |" for _, name, *details in columns]
    return "\n".join(lines) + "\n"
