"""Who meets whom in a simulation."""

import numpy as np
import pandas as pd

from analysis.games.design import SETTINGS
from analysis.learning.choices import squared
from analysis.learning.histories import MEETING
from analysis.reading.cells import filled
from analysis.reading.people import codes, distinct, people


def seated(design: pd.DataFrame, kind: str) -> tuple[pd.DataFrame, np.ndarray]:
    """The design, then rows for any stand-ins; and a number for each row's group in its round.

    Unless the design gives groups, people form fixed ones in order of appearance, and a group
    that is short of people is filled with stand-ins, who learn like everyone else.
    """
    paired = kind == "matrix_games"
    size = np.full(len(design), 2.0) if paired else filled(design, "group_size", np.inf)
    game, side = roles(design) if paired else (codes(design, *SETTINGS[kind]), np.zeros(len(size)))
    if "group" in design and design["group"].notna().all():
        groups = codes(design.assign(_game=game), *MEETING, "_game")
        if (np.bincount(groups)[groups] <= size).all():
            return design, groups

    table = design.assign(participant=people(design), _game=game, _side=side)
    table["_pool"] = codes(table, "file", "session", "treatment", "_game")
    rank = table.groupby(["_pool", "_side"])["participant"].rank(method="dense").to_numpy() - 1
    table["_team"] = rank // np.where(side == 0, size, 1)
    table["_team"] = team = codes(table, "_pool", "_team")
    members = table["participant"].groupby(team).transform("nunique").to_numpy()
    short = np.where(np.isfinite(size), size - members, 0).astype(int)
    short *= ~table.duplicated(["_team", "round"]).to_numpy()
    if short.any():
        extra = table.iloc[np.repeat(np.arange(len(table)), short)].copy()
        seat = extra.groupby(["_team", "round"]).cumcount().to_numpy()
        extra["participant"] = -1 - extra["_team"].to_numpy() * short.max() - seat
        table = pd.concat([table, mirrored(extra) if paired else extra])
    return table, codes(table, "_team", "round")


def roles(design: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each row's game, whichever side it is seen from; and that side: 1, -1, or 0 if alike."""
    payoffs = squared(design)
    own, mirror = distinct(np.hstack([payoffs, payoffs[::-1]]).swapaxes(0, 1))[0].reshape(2, -1)
    return np.minimum(own, mirror), np.sign(own - mirror)


def mirrored(rows: pd.DataFrame) -> pd.DataFrame:
    """The same games from the opponent's side."""
    sides = {"own": "other", "other": "own"}
    cells = rows.filter(regex=r"^(own|other)_[1-9][1-9]$").columns
    return rows.rename(columns={c: f"{sides[c[:-3]]}_{c[-1]}{c[-2]}" for c in cells})
