"""Two-player games of up to 9 x 9 actions. Smaller games in the same file leave cells empty."""

import re

import numpy as np
import pandas as pd

from analysis.reading.cells import filled, refuse_where, require
from analysis.reading.people import codes, distinct
from kstep import Refusal

LARGEST_PAYOFF = 1e15


def payoffs(data: pd.DataFrame) -> np.ndarray:
    """[row, own or other, i, j], with nan outside each row's game."""
    found = [re.fullmatch(r"(own|other)_([1-9])([1-9])", name) for name in data.columns.tolist()]
    cells = {m[0]: (int(m[1] == "other"), int(m[2]) - 1, int(m[3]) - 1) for m in found if m}
    table = np.full((len(data), 2, *(np.max(list(cells.values()), axis=0)[1:] + 1)), np.nan)
    side, i, j = zip(*cells.values(), strict=True)
    table[:, side, i, j] = data.take([k for k, m in enumerate(found) if m], axis=1).to_numpy(float)
    return table


def shapes(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many actions each row's decider and opponent have."""
    given = ~np.isnan(table[:, 0]) | ~np.isnan(table[:, 1])
    count, m, n = given.shape
    if given.all():
        return np.full(count, m), np.full(count, n)
    last_i, last_j = given.any(axis=2)[:, ::-1].argmax(1), given.any(axis=1)[:, ::-1].argmax(1)
    return m - last_i, n - last_j


def counts(data: pd.DataFrame, actions: int) -> np.ndarray:
    """[row, action]: how many people chose it. A single decision counts as one."""
    table = np.column_stack([filled(data, f"count_{i + 1}", 0) for i in range(actions)])
    action = filled(data, "action", 0).astype(int)
    single = np.flatnonzero(action)
    table[single, action[single] - 1] = 1
    return table


def check(data: pd.DataFrame) -> None:
    table = payoffs(data)
    m, n = shapes(table)
    inside = (np.arange(table.shape[2])[:, None] < m[:, None, None]) & (
        np.arange(table.shape[3]) < n[:, None, None]
    )
    bad = inside[:, None] & ~(np.abs(table) <= LARGEST_PAYOFF)
    if bad.any():
        _, side, i, j = np.argwhere(bad)[0]
        name = f"{('own', 'other')[side]}_{i + 1}{j + 1}"
        if name not in data:
            raise Refusal(f"the payoff column {name} is missing")
        refuse_where(data, bad[:, side, i, j], name, "each cell of a game needs both payoffs")
    require(data, "action", 1, m, whole=True, optional=True)
    require(data, "other_action", 1, n, whole=True, optional=True)
    if "count_1" not in data:
        return
    counted = ~np.isnan(data["count_1"].to_numpy(float))
    if "action" in data:
        both = counted & data["action"].notna()
        refuse_where(data, both, "action", "the row has counts too; give one or the other")
    for i in range(1, 10):
        if (name := f"count_{i}") in data:
            require(data, name, 0, 1e12, optional=True)
            values = data[name].to_numpy(float)
            refuse_where(data, (values > 0) & (i > m), name, f"the game has no action {i}")
            refuse_where(data, counted & np.isnan(values) & (i <= m), name, "needs a count, if 0")
        elif (counted & (i <= m)).any():
            raise Refusal(f"the column {name} is missing")


def game_numbers(data: pd.DataFrame) -> np.ndarray:
    """Each row's game, of which the two roles are one."""
    named = "game" in data and data["game"].notna().all()
    if named and "schema_version" not in data:
        return codes(data, "file", "game")
    # Two sessions may each have a file of games, with the same names for different ones.
    cells = np.sort(payoffs(data).reshape(len(data), -1))
    return distinct(np.column_stack([cells, codes(data, *["game"] * bool(named))]))[0]


def observed(data: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """For each game and role that someone played: each action's share, and how many chose."""
    table = payoffs(data)
    game, first = distinct(table)
    chosen = np.array([np.bincount(game, column) for column in counts(data, table.shape[2]).T]).T
    totals = chosen.sum(axis=1)
    played = totals > 0
    shares = chosen[played] / totals[played, None]
    shares[np.arange(shares.shape[1]) >= shapes(table)[0][first[played], None]] = np.nan
    return shares, totals[played]
