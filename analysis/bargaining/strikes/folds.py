"""Folds in which nobody who is tested on was trained on, on either side of the table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.estimation.folds import split
from analysis.reading.people import codes, people
from kstep import Refusal

MOST_SESSION_FOLDS, FEWEST_SESSIONS, GROUPS_A_SIDE = 5, 3, 3


@dataclass(frozen=True)
class Folds:
    test: np.ndarray  # each trial's fold
    train: dict[int, np.ndarray]  # for each fold, which trials may be trained on
    sides: np.ndarray  # [informed or uninformed, trial]: who played
    description: str


def make_folds(trials: pd.DataFrame, hold_out: str | None, rng: np.random.Generator) -> Folds:
    if hold_out not in (None, "session", "participant"):
        raise Refusal(f"hold_out must be session or participant, not {hold_out!r}")
    sessions = codes(trials, "file", "session")
    count, named = sessions.max() + 1, {"participant", "partner"} <= set(trials)
    sides = np.array([sessions, sessions + count])
    if named:
        keys = trials.filter(["file", "session"])
        both = [keys.assign(participant=trials[c].to_numpy()) for c in ("participant", "partner")]
        sides = people(pd.concat(both)).reshape(2, -1)
    if hold_out == "session" or (not hold_out and (count >= FEWEST_SESSIONS or not named)):
        if count < 2:
            raise Refusal("holding out takes two sessions, or the columns participant and partner")
        test = split(rng.permutation(count), MOST_SESSION_FOLDS)[sessions]
        train = {fold: test != fold for fold in np.unique(test)}
        return Folds(test, train, sides, f"{count:,} sessions, in {len(train)} folds")
    if not named:
        raise Refusal("holding out participants needs the columns participant and partner")

    # Each side's people form three groups. A fold is the trials between two groups, and it is
    # predicted from the trials in which no member of either took part.
    group = np.zeros(sides.max() + 1, int)
    for side in (1, 0):
        members = np.unique(sides[side])
        group[members] = side * GROUPS_A_SIDE + split(rng.permutation(len(members)), GROUPS_A_SIDE)
    groups = group[sides]
    test = groups[0] * 2 * GROUPS_A_SIDE + groups[1]
    train = {
        fold: ~np.isin(groups, divmod(fold, 2 * GROUPS_A_SIDE)).any(axis=0)
        for fold in np.unique(test)
    }
    return Folds(test, train, sides, f"{len(group):,} participants, in {len(train)} folds")
