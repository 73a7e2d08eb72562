"""Which rows count as decisions."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.reading.cells import filled, refuse_where
from analysis.reading.kind import Kind
from kstep.tables import Status


def screen(data: pd.DataFrame, kind: Kind) -> tuple[pd.DataFrame, dict[str, int]]:
    """The rows to analyse, and how many were excluded for each reason."""
    keep = np.ones(len(data), bool)
    excluded = {}

    def exclude(rows: pd.Series | np.ndarray, reason: str) -> None:
        if count := int((keep & np.asarray(rows, bool)).sum()):
            excluded[reason] = count
            keep[np.asarray(rows, bool)] = False

    exclude(filled(data, "participant.visited", 1) == 0, "seat never used")
    # Without statuses, an empty choice is the only sign of a time-out.
    answered = np.full(len(data), Status.TIMED_OUT not in kind.statuses)
    if "status" in data:
        status = data["status"].astype("string").fillna("")
        known = status.isin([*Status, ""])
        if known.any():  # otherwise it is somebody else's column of that name
            refuse_where(data, ~known, "status", f"must be one of {', '.join(Status)}")
            for value in status.unique():
                if value and value not in kind.statuses:
                    exclude(status == value, value)
            answered = status.isin([Status.ANSWERED, ""]).to_numpy(bool)
    if choices := [name for name in kind.choices if name in data]:
        exclude(answered & np.all([data[name].isna() for name in choices], axis=0), "no answer")
    for reason, rows in kind.empty_rows(data).items():
        exclude(rows, reason)
    if "source" in data:
        bots = data["source"].isin(["bot"]).to_numpy(bool)
        if bots.any():  # otherwise it may be somebody else's column of that name
            unclear = ~data["source"].isin(["bot", "human", ""]) & data["source"].notna()
            refuse_where(data, unclear, "source", "must be human or bot")
        if (keep & ~bots).any():
            exclude(bots, "bot among humans")
    return (data[keep] if excluded else data), excluded


def exclusion_notes(excluded: Mapping[str, int], of: str = "rows") -> list[str]:
    return [f"Excluded {count:,} of the {of}: {why}." for why, count in excluded.items() if count]
