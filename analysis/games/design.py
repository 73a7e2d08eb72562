"""What a table says about its design: which rows share a game, and which came after feedback."""

import numpy as np
import pandas as pd

from analysis.estimation.clusters import Clusters, clusters
from analysis.games import matrices
from analysis.reading.cells import filled
from analysis.reading.people import codes, people
from kstep import catalogue

SETTINGS = {
    "beauty_contest": ("p", "statistic", "group_size", "max_guess"),
    "entry_game": ("capacity", "group_size"),
}


def game_numbers(data: pd.DataFrame, kind: str) -> np.ndarray:
    """Each row's game. The two roles of a matrix game are one game."""
    if kind in SETTINGS:
        return codes(data, *SETTINGS[kind])
    return matrices.game_numbers(data)


def after_feedback(data: pd.DataFrame, kind: str) -> np.ndarray:
    """Whether each decision was made after seeing the result of an earlier round.

    Exports say whether there was feedback. Without that column, a second round of the same beauty
    contest has followed one, and so has a second round of a matrix game with `other_action`.
    """
    if "round" not in data:
        return np.zeros(len(data), bool)
    rounds = filled(data, "round", 1)
    feedback = filled(data, "feedback", np.nan)
    later = (feedback == 1) & (rounds > min(1, rounds.min()))
    if np.isnan(feedback).any() and (kind == "beauty_contest" or "other_action" in data):
        who = people(data) if "participant" in data else codes(data, "file", "session")
        first = pd.Series(rounds).groupby([who, game_numbers(data, kind)]).transform("min")
        later |= np.isnan(feedback) & (rounds > first.to_numpy())
    return later & ~played_by(data, learners=False) if later.any() else later


def played_by(data: pd.DataFrame, *, learners: bool) -> np.ndarray:
    """Whether each row is of a bot that learns or, if not `learners`, of one that does not."""
    if "bot_model" not in data:
        return np.zeros(len(data), bool)
    names = {text: str(text).partition(" ")[0] for text in data["bot_model"].dropna().unique()}
    known = {
        text: catalogue.MODELS[name] for text, name in names.items() if name in catalogue.MODELS
    }
    return data["bot_model"].isin([t for t in known if known[t].learns == learners]).to_numpy()


def without_learning_bots(data: pd.DataFrame) -> pd.DataFrame:
    """A simulation's other rows, if it has any: learners' first rounds follow no one-shot model."""
    others = ~played_by(data, learners=True)
    return data[others] if others.any() and not others.all() else data


def first_responses(data: pd.DataFrame, kind: str) -> tuple[pd.DataFrame, list[str]]:
    later = after_feedback(data, kind)
    if not later.any():
        return data, []
    notes = []
    if later.all():
        rounds = filled(data, "round", 1)
        later = rounds > rounds.min()
        notes.append(
            f"Round {rounds.min():g} came after feedback, so these are not first responses."
        )
    if later.any():
        notes.append(
            f"First responses only: left out {later.sum():,} decisions of later rounds, which may "
            "reflect learning (fit and compare keep them with --rounds all)."
        )
    return data[~later], notes


def dependence(data: pd.DataFrame, kind: str) -> Clusters:
    counted = kind == "matrix_games" and "participant" not in data
    return clusters(
        data,
        interacted=bool(after_feedback(data, kind).any()),
        games=game_numbers(data, kind) if counted else None,
    )
