"""The tables of the three one-shot games."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.games import matrices
from analysis.reading.cells import filled, refuse_where, require
from analysis.reading.kind import Kind, Parts
from analysis.reading.people import distinct
from kstep import Refusal
from kstep.games.matrix import Game

FEWEST_GAMES = 4  # to hold out; with fewer, people are held out instead


def check_beauty_contest(data: pd.DataFrame) -> None:
    require(data, "p", 0.001, 100, optional=True)
    require(data, "group_size", 2, whole=True, optional=True)
    require(data, "max_guess", 1, 1e9, optional=True)
    require(data, "decimals", 0, 6, whole=True, optional=True)
    require(data, "guess", 0, filled(data, "max_guess", 100))
    if "statistic" in data:
        unknown = ~data["statistic"].fillna("").isin(["mean", "median", ""])
        refuse_where(data, unknown, "statistic", "must be mean or median")


def check_entry_game(data: pd.DataFrame) -> None:
    require(data, "group_size", 2, whole=True)
    require(data, "capacity", 0, data["group_size"].to_numpy(float))
    require(data, "entry_slope", 0.001, optional=True)


class GuessKind(Kind):
    def from_otree(self, data: pd.DataFrame) -> pd.DataFrame:
        if {"guess", "target", "group"} <= set(data) and "p" not in data:
            means = data.groupby(["session", "round", "group"])["guess"].transform("mean")
            if ((data["target"] - means * 2 / 3).abs() > 1e-6).any():
                raise Refusal(
                    "a per-app export does not hold p, and the targets are not 2/3 of the mean; "
                    "use the wide export, the custom one, or kstep export"
                )
        return data


class MatrixKind(Kind):
    def from_otree(self, data: pd.DataFrame) -> pd.DataFrame:
        if not {"payoffs", "game_role"} <= set(data):
            return data
        which, games = pd.factorize(data["payoffs"])
        try:
            cells = [Game.from_lists("", *json.loads(game)).columns() for game in games]
        except (ValueError, TypeError):
            raise Refusal("the payoffs column is not as oTree exported it") from None
        payoffs = pd.DataFrame([*cells, {}]).iloc[which].set_axis(data.index)
        return data.assign(
            role=data["game_role"], **{c: payoffs[c].to_numpy() for c in payoffs.columns}
        )

    def empty_rows(self, data: pd.DataFrame) -> dict[str, np.ndarray]:
        if "count_1" not in data:
            return {}
        counts = data.filter(regex=r"^count_\d$").to_numpy(float)
        return {"every count is 0": (counts[:, 0] == 0) & ~np.nan_to_num(counts).any(axis=1)}

    def refers(self, data: pd.DataFrame) -> bool:
        return "own_11" not in data and {"game", "action"} <= set(data)

    def join(self, path: Path, data: pd.DataFrame, parts: Parts) -> str:
        data = self.typed(data)
        keys = [key for key in ("game", "role") if key in data]
        for index, (source, games) in enumerate(parts):
            if set(keys) <= set(games) and data["game"].isin(games["game"]).all():
                cells = (
                    games.filter(regex=r"^(own|other)_\d\d$").join(games[keys]).drop_duplicates()
                )
                refuse_where(cells, cells.duplicated(keys), "game", f"{source} gives it twice")
                parts[index] = path, data.join(cells.set_index(keys), on=keys)
                return f"{source.name} gave the payoffs for {path.name}; its choices were not used."
        raise Refusal(
            "there are no payoffs (own_11 and so on); give the file of games beside this one"
        )

    def held_out(self, data: pd.DataFrame, column: str) -> tuple[np.ndarray, str]:
        if column in ("", "game"):
            games = matrices.game_numbers(data)
            if column or games.max() + 1 >= FEWEST_GAMES or "count_1" in data:
                return games, "games"
        return super().held_out(data, column)

    def squared_errors(self, data: pd.DataFrame, predict: Callable) -> np.ndarray:
        """For each game and role, the mean squared gap between predicted and observed shares."""
        if "p_1" not in (predicted := predict(data)):
            return np.empty(0)
        table = matrices.payoffs(data)
        counts, game = matrices.counts(data, table.shape[2]), distinct(table)[0]
        actions = [f"p_{i + 1}" for i in range(counts.shape[1])]  # a table may have unused columns
        gaps = predicted.reindex(columns=actions).to_numpy() * counts.sum(axis=1)[:, None] - counts
        totals = np.bincount(game, counts.sum(axis=1))
        sums = np.array([np.bincount(game, column) for column in gaps.T])[:, totals > 0]
        return np.nanmean((sums / totals[totals > 0]) ** 2, axis=0)

    def error_range(self, data: pd.DataFrame, unit: str) -> tuple[float, float]:
        if unit != "games":
            return super().error_range(data, unit)
        shares, totals = matrices.observed(data)
        variances = np.nanmean(shares * (1 - shares), axis=1)
        noise = (variances / (totals - 1)).mean() if (totals > 1).all() else np.nan
        return np.nanvar(shares, axis=1).mean(), noise


BEAUTY_CONTEST = GuessKind(
    "beauty_contest", (), ("guess",), check=check_beauty_contest, words=("statistic",)
)
ENTRY_GAME = Kind("entry_game", ("capacity", "group_size"), ("entered",), check=check_entry_game)
MATRIX_GAMES = MatrixKind(
    "matrix_games",
    ("own_11", "other_11"),
    ("action", "count_1"),
    (r"count_\d",),
    check=matrices.check,
)
