"""Cursor traces, from the changes that are stored to a sample every 25 ms."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.bargaining.kinds import roles
from analysis.reading.cells import filled, refuse_where
from kstep import Refusal
from kstep.games.cursor_bargaining import SAMPLE_MS, CursorBargaining

CLOCKS = ("server", "browser")
CHANGE = r":\d{1,4}:-?\d{1,8}:-?\d{1,8}"
TRACE = re.compile(rf"0{CHANGE} 1{CHANGE}(?: [01]{CHANGE})*+", re.ASCII)  # both starts come first


@dataclass(frozen=True)
class Cursors:
    """Arrays of [trial, sample], in points. A trial is nan once it has ended."""

    trials: pd.DataFrame  # one row a trial, in the arrays' order
    time: np.ndarray  # s from the start of bargaining
    informed: np.ndarray  # the offer
    uninformed: np.ndarray  # the demand

    def to_frame(self) -> pd.DataFrame:
        """One row a sample, with the columns that say which trial it belongs to."""
        trial, sample = np.nonzero(~np.isnan(self.informed))
        keys = self.trials.filter(["session", "cohort", "round", "pair", "pie", "deal"])
        return (
            keys.iloc[trial]
            .reset_index(drop=True)
            .assign(
                time=self.time[sample],
                informed=self.informed[trial, sample],
                uninformed=self.uninformed[trial, sample],
            )
        )


def trials(data: pd.DataFrame) -> pd.DataFrame:
    """One row a trial: the informed player's, which holds the trace."""
    if "role" not in data:
        return data
    return data[roles(data).isin(["informed"])]


def setting(data: pd.DataFrame, name: str) -> np.ndarray:
    return filled(data, name, float(getattr(CursorBargaining, name)))


def changes(data: pd.DataFrame) -> np.ndarray:
    """Five rows: each change's trial (by position), who, place, server time and browser time."""
    traces = [str(trace).strip() for trace in data["trace"].tolist()]
    damaged = np.array([not TRACE.fullmatch(trace) for trace in traces], bool)
    shortened = data.assign(trace=[trace[:30] for trace in traces])
    refuse_where(shortened, damaged, "trace", "must be a list of who:place:server:browser")
    numbers = np.fromstring(" ".join(traces).replace(":", " "), np.int32, sep=" ")
    trial = np.repeat(np.arange(len(traces), dtype=np.int32), [t.count(" ") + 1 for t in traces])
    return np.vstack([trial, numbers.reshape(-1, 4).T])


def expand(data: pd.DataFrame, clock: str = "server", opening: bool = False) -> Cursors:
    """Where both cursors were at every multiple of 25 ms, in each trial that has a trace.

    The server's clock decided the outcome; the browsers' clocks leave out the network's delay.
    With `opening`, the grid starts before time 0, when the cursors were still hidden.
    """
    if clock not in CLOCKS:
        raise Refusal(f"clock must be server or browser, not {clock!r}")
    if "trace" not in data or (data := data[data["trace"].fillna("") != ""]).empty:
        raise Refusal("there is no trace here; it is on the informed player's row")
    trial, who, place, *times = changes(data)
    longest = setting(data, "bargaining_seconds").max()
    first = -round(1000 * setting(data, "opening_seconds").max()) // SAMPLE_MS if opening else 0
    grid = np.arange(first, round(1000 * longest) // SAMPLE_MS + 1) * SAMPLE_MS

    # Each sample takes the latest change at or before it. A spare last one takes any later.
    sample = np.clip(-(-times[CLOCKS.index(clock)] // SAMPLE_MS) - first, 0, len(grid))
    latest = np.full((2, len(data), len(grid) + 1), -1, np.int32)
    np.maximum.at(latest, (who, trial, sample), np.arange(len(trial), dtype=np.int32))
    latest = np.maximum.accumulate(latest[..., :-1], axis=2)

    points = np.append((place * setting(data, "step")[trial]).round(9), np.nan)[latest]
    points[:, grid > np.round(1000 * filled(data, "duration", longest))[:, None]] = np.nan
    return Cursors(data, grid / 1000, *points)
