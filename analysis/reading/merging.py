"""Several files of one table as one, with no decision counted twice."""

from pathlib import Path

import numpy as np
import pandas as pd

from analysis.reading.kind import Kind, Parts
from kstep import Refusal

BY_CHANCE = 20  # fewer rows than this might be alike in two different files


def merged(kind: Kind, parts: Parts) -> pd.DataFrame:
    holders: dict[str, Path] = {}
    for index, (path, part) in enumerate(parts):
        if kind.choices:
            check_rows(path, part)
        if from_otree(part):
            sessions = set(part["session"].dropna())
            if "app" in part and kind.choices:  # two copies of a game may share a session
                sessions = {f"{session} of {part['app'].iloc[0]}" for session in sessions}
            if shared := sessions & holders.keys():
                twice = f"session {min(shared)} is in both {holders[min(shared)]} and {path}"
                raise Refusal(f"{twice}; give it once")
            holders |= dict.fromkeys(sessions, path)
            continue
        for earlier, other in parts[:index]:
            if is_copy(part, other):
                raise Refusal(f"{earlier} and {path} hold the same rows; give them once")
    if len(parts) == 1:
        return parts[0][1]
    # Outside files each number their own people and games from 1.
    unique = len({path.name for path, _ in parts}) == len(parts)
    table = pd.concat(
        part if "schema_version" in part else part.assign(file=path.name if unique else str(path))
        for path, part in parts
    )
    mixed = [c for c in table.columns if pd.api.types.infer_dtype(table[c]).startswith("mixed")]
    return table.assign(**{c: table[c].map(as_label, na_action="ignore") for c in mixed})


def as_label(cell: object) -> str:
    """Treatment 1 of one file must sort beside treatment `high` of another."""
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def from_otree(table: pd.DataFrame) -> bool:
    """Its session codes are then random, and so the same on no two servers."""
    return "session" in table and ("schema_version" in table or "participant.visited" in table)


def check_rows(path: Path, table: pd.DataFrame) -> None:
    """Catches an export pasted under itself, or under an earlier state of itself."""
    half = len(table) // 2
    if from_otree(table) and {"participant", "round"} <= set(table):
        again = table.duplicated(["session", "participant", "round"]).to_numpy()
        if again.any():
            raise Refusal(
                f"{path}: line {table.index[again][0]}: this participant's round came "
                f"earlier too ({again.sum():,} rows in all)"
            )
    elif half >= BY_CHANCE and len(table) == 2 * half and "participant" in table:
        several = table["participant"].nunique() > 1
        if several and is_copy(table.iloc[:half], table.iloc[half:]):
            raise Refusal(f"{path}: from line {table.index[half]}, every row came earlier too")


def is_copy(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    """Whether one is the other, or its beginning, in whatever form each was saved."""
    rows = min(len(first), len(second))
    if set(first) != set(second) or rows < (1 if len(first) == len(second) else BY_CHANCE):
        return False
    for name in first:
        a, b = first[name].iloc[:rows].to_numpy(), second[name].iloc[:rows].to_numpy()
        if a.dtype.kind in "if" and b.dtype.kind in "if":
            alike = np.isclose(a, b, 1e-12, 0, equal_nan=True)
        else:
            alike = np.equal(*(pd.Series(x).astype("string").fillna("").to_numpy() for x in (a, b)))
        if not np.all(alike):
            return False
    return True
