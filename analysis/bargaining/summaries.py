"""Means and slopes with clustered intervals, and the timing quality of a real-time table."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.estimation.clusters import clusters
from analysis.estimation.regression import Estimate, regress
from analysis.reporting.document import Html, heading, table

CLUSTERING = (
    "Intervals in the bargaining summaries are 95% t intervals from a sandwich estimator, "
    "clustered by cohort where there are five or more, and otherwise by participant."
)
SHARES = ("deal", "accepted", "accepted2")
# column: (name, the value above which a trial deserves a look)
QUALITY = {
    "round_trip": ("Median round trip (ms)", 100),
    "round_trip_max": ("Slowest round trip (ms)", 250),
    "clock_tick": ("Step of the browser's clock (ms)", 20),
    "longest_gap": ("Longest gap between samples (ms)", 100),
    "unfocused": ("Out of focus (ms)", 0),
    "reconnects": ("Reloads and reconnections", 0),
    "server_lag": ("Server's lag (ms)", 100),
}


def coefficient(data: pd.DataFrame, outcome: str, *predictors: str) -> Estimate:
    """The least-squares coefficient of the first predictor or, without any, the mean."""
    if (data := data.dropna(subset=[outcome, *predictors])).empty:
        return Estimate(np.nan)
    columns = (data[name].to_numpy(float) for name in predictors)
    found = regress(data[outcome].to_numpy(float), clusters(data, interacted=True), *columns)
    if found.interval and outcome in SHARES and not predictors:
        return Estimate(found.value, (max(found.interval[0], 0.0), min(found.interval[1], 1.0)))
    return found


def designs(data: pd.DataFrame, *columns: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """The rows of each design, and what sets it apart; nothing if there is only one."""
    differing = [name for name in columns if name in data and data[name].nunique(dropna=False) > 1]
    if not differing:
        yield "", data
        return
    for values, rows in data.groupby(differing, dropna=False):
        named = zip(differing, values, strict=True)
        yield "; ".join(f"{k}: {'none' if pd.isna(v) else v}" for k, v in named), rows


def timing(data: pd.DataFrame) -> Iterator[Html]:
    rows = [
        (title, values.median(), values.quantile(0.99), limit, int((values > limit).sum()))
        for name, (title, limit) in QUALITY.items()
        if name in data and len(values := data[name].dropna())
    ]
    if rows:
        columns = ["Measure", "Median", "99th percentile", "Threshold", "Rows above it"]
        yield heading("Timing quality")
        yield table(
            pd.DataFrame(rows, columns=columns),
            "For each person and trial. No row was excluded for these; --where can do that.",
            places={"Median": 1, "99th percentile": 1},
        )
