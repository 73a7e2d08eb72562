"""What could be known of a bargain at each moment. No feature looks beyond its own time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.bargaining.kinds import CURSOR_BARGAINING
from analysis.bargaining.traces import Cursors, expand, setting, trials
from analysis.reading.cells import require
from analysis.reading.screening import exclusion_notes, screen
from kstep import Refusal
from kstep.games.cursor_bargaining import SAMPLE_MS

BATCH = 1000  # trials expanded at once, which bounds the memory
RATE = 1000 // SAMPLE_MS
KEYS = ["file", "session", "round", "participant", "partner"]
WITH_PIE = ("demand_share", "offer_share", "gap_share", "demand_exceeds_pie")


def traced_trials(data: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """One row for each trial that both sides played to its end, and notes on the rest."""
    kind = CURSOR_BARGAINING
    data, excluded = screen(trials(kind.typed(data)), kind)
    if missing := [name for name in ("trace", "duration") if name not in data]:
        raise Refusal(f"predicting strikes needs the column {missing[0]}")
    traced = (kind.checked(data)["trace"].fillna("") != "").to_numpy()
    if not traced.any():
        raise Refusal("there is no trial with a trace; it is on the informed player's row")
    require(data[traced], "duration", 0)
    excluded["no trace"] = int((~traced).sum())
    notes = exclusion_notes(excluded, "trials")
    if "source" in data and (data["source"] == "bot").all():
        notes.append("Simulated data: every trial was played by bots.")
    return data[traced], notes


def trace_features(data: pd.DataFrame, times: Sequence[float] | None = None) -> pd.DataFrame:
    """One row for each time and each trial still running then. `trial` numbers the trials from 0.

    By default, the times are the whole seconds at which a new match could still become a deal.

    Example:
        >>> analysis.trace_features(data.cursor_bargaining, times=[2.5, 5])
    """
    data = traced_trials(data)[0]
    length = setting(data, "bargaining_seconds")
    if times is None:
        times = range(int(last_chance(data).max()) + 1)
    if not len(times) or not all(0 <= time < length.max() for time in times):
        raise Refusal(f"times must be from 0 to below {length.max():g} s")
    samples = np.unique([int(time * RATE + 1e-9) for time in times])
    starts = range(0, len(data), BATCH)
    parts = [features(expand(data.iloc[at : at + BATCH]), samples, at) for at in starts]
    table = pd.concat(parts, ignore_index=True)
    names = data.filter(KEYS).iloc[table["trial"]].reset_index(drop=True)
    return pd.concat([names, table], axis=1)


def features(cursors: Cursors, samples: np.ndarray, first: int) -> pd.DataFrame:
    samples = samples[samples < len(cursors.time)]
    duration = cursors.trials["duration"].to_numpy(float)
    trial, place = np.nonzero(duration[:, None] > cursors.time[samples])
    now = samples[place]

    def since(events: np.ndarray) -> np.ndarray:
        """The sample of the latest event so far, or 0. Events are changes between samples."""
        marks = np.zeros(cursors.informed.shape, np.int16)
        marks[:, 1:] = events * np.arange(1, len(cursors.time), dtype=np.int16)
        return np.maximum.accumulate(marks, axis=1)

    found: dict[str, np.ndarray] = {}
    for name, path, sign in (("offer", cursors.informed, 1), ("demand", cursors.uninformed, -1)):
        moves = sign * np.diff(path, axis=1)
        gave = moves > 0
        # One concession is a drag over several samples: it ends with a pause of a quarter second.
        latest = since(gave)
        before = latest[:, :-1]
        begins = gave & ((before == 0) | (before < np.arange(1, path.shape[1]) - RATE // 4))
        last, began = latest[trial, now], since(begins)[trial, now]
        here = path[trial, now]
        size = sign * (path[trial, last] - path[trial, np.maximum(began - 1, 0)])
        found |= {
            name: here,
            f"{name}_opening": path[trial, 0],
            f"{name}_conceded": sign * (here - path[trial, 0]),
            f"{name}_speed": sign * (here - path[trial, np.maximum(now - RATE, 0)]),
            f"{name}_concessions": counted(begins)[trial, now],
            f"{name}_retreated": since(moves < 0)[trial, now] > 0,
            f"{name}_last_size": size,
            f"{name}_still_for": (now - last) / RATE,
            f"{name}_size_x_still": size * (now - last) / RATE,
        }
    gap = found["demand"] - found["offer"]
    matched = cursors.informed == cursors.uninformed
    met = since(matched[:, 1:] & ~matched[:, :-1])[trial, now]
    left = last_chance(cursors.trials)[trial] - now / RATE
    pie = cursors.trials["pie"].to_numpy(float)[trial]
    found |= {
        "gap": gap,
        "gap_opening": found["demand_opening"] - found["offer_opening"],
        "matched": gap == 0,
        "matched_for": (gap == 0) * (now - met) / RATE,
        "matches_broken": counted(matched[:, :-1] & ~matched[:, 1:])[trial, now],
        "gap_x_offer_still": gap * found["offer_still_for"],
        "gap_x_demand_still": gap * found["demand_still_for"],
        "both_still_for": np.minimum(found["offer_still_for"], found["demand_still_for"]),
        "gap_per_second_left": gap / (1 + np.maximum(left, 0)),
        "pie": pie,
        "demand_share": found["demand"] / pie,
        "offer_share": found["offer"] / pie,
        "gap_share": gap / pie,
        "demand_exceeds_pie": found["demand"] > pie,
    }
    strike = 1 - cursors.trials["deal"].to_numpy(int)[trial]
    keys = {"trial": first + trial, "time": now / RATE, "strike": strike}
    return pd.DataFrame(keys | {name: values.astype(np.float32) for name, values in found.items()})


def counted(events: np.ndarray) -> np.ndarray:
    return np.pad(events.cumsum(axis=1, dtype=np.int16), ((0, 0), (1, 0)))


def last_chance(data: pd.DataFrame) -> np.ndarray:
    return np.maximum(setting(data, "bargaining_seconds") - setting(data, "hold_seconds"), 0)
