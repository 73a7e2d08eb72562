"""Who chose what and was told what, in order."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from analysis.estimation.model import Values
from analysis.games.base import Games
from analysis.reading.cells import filled, refuse_where
from analysis.reading.people import codes, people

MEETING = ("file", "app", "session", "round", "group")  # shared by people who played each other


class Histories(ABC):
    """A history is one person's rounds in one game. Rows are sorted by person, then by round."""

    choice: ClassVar[str]  # the column of choices
    outcome: ClassVar[str]  # the column of what a person was told afterwards

    games: Games  # the same rows as one-shot games
    sizes: np.ndarray  # [row, player]: how many actions
    chosen: np.ndarray  # [row, action]: 1 for the action chosen
    paid: np.ndarray  # [row, action]: what each would have paid
    others: np.ndarray  # [row, action]: the share of the others who chose it

    def __init__(self, table: pd.DataFrame) -> None:
        who, rounds = people(table), table["round"].to_numpy(float)
        order = np.lexsort((rounds, who))
        self.place = np.argsort(order)  # where each row of `table` is here
        self.data = data = table.iloc[order]
        self.who, self.rounds, self.rows = who[order], rounds[order], np.arange(len(data))
        self.choices = filled(data, self.choice, np.nan)
        self.outcomes = filled(data, self.outcome, np.nan)
        self.feedback = filled(data, "feedback", 1) == 1

        topics = self.prepare()
        self.history = pd.factorize(self.who * (topics.max() + 1) + topics)[0]
        self.order = order = np.argsort(self.history, kind="stable")  # history by history
        self.previous = np.full(len(data), -1)
        self.previous[order[1:]] = np.where(np.diff(self.history[order]) == 0, order[:-1], -1)
        twice = (self.previous >= 0) & (self.rounds == self.rounds[self.previous])
        problem = "this participant has that round twice; a session column would tell them apart"
        refuse_where(data, twice, "round", problem)

        self.informed = np.zeros(len(data), bool)
        self.chosen, self.paid, self.others = np.zeros((3, len(data), self.sizes.max()))
        self.observe(self.rows)

    @abstractmethod
    def prepare(self) -> np.ndarray:
        """Reads the games, and numbers those between which no lesson carries over."""

    @classmethod
    @abstractmethod
    def outcomes_in(cls, data: pd.DataFrame, choices: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """What each row's person is told, when rows with the same number in `groups` meet."""

    @abstractmethod
    def actions(self, rows: np.ndarray) -> np.ndarray:
        """The choices as actions, from 0."""

    @abstractmethod
    def write(
        self, rows: np.ndarray, actions: np.ndarray, values: Values, rng: np.random.Generator
    ) -> np.ndarray:
        """Actions as choices."""

    @abstractmethod
    def hear(self, rows: np.ndarray) -> None:
        """Sets `paid` and `others` from the outcomes."""

    @abstractmethod
    def first_attractions(self, tau: float) -> np.ndarray:
        """[player, row, action]: expected pay against the cognitive hierarchy."""

    @abstractmethod
    def paid_to_others(self, rows: np.ndarray) -> np.ndarray:
        """What each action would have paid another player."""

    @abstractmethod
    def sophisticated(
        self, rows: np.ndarray, as_learner: np.ndarray, them: "Attractions", values: Values
    ) -> np.ndarray:
        """How someone plays who knows `them`, the attractions of the others who only learn."""

    @abstractmethod
    def predictions(self, play: np.ndarray, values: Values) -> dict[str, np.ndarray]: ...

    def observe(self, rows: np.ndarray) -> None:
        rows = rows[~np.isnan(self.choices[rows])]
        self.chosen[rows, self.actions(rows)] = 1
        rows = rows[self.feedback[rows] & ~np.isnan(self.outcomes[rows])]
        self.informed[rows] = True
        self.hear(rows)

    @cached_property
    def covers(self) -> np.ndarray:
        """[way, row, action]: the chance that an action is written as the choice, in that way."""
        return self.chosen[None]

    def writing(self, values: Values) -> tuple[np.ndarray, np.ndarray | float]:
        """The weight of each way in the chance of a choice, and what is added whatever the play."""
        return np.ones((1, 1)), 0.0

    @cached_property
    def ahead(self) -> np.ndarray:
        """How many later rounds a person could teach their partners for."""
        return np.zeros(len(self.rows), int)

    @cached_property
    def experienced(self) -> np.ndarray:
        """Whether each decision followed feedback on the same game."""
        return pd.Series(self.informed).groupby(self.history).cumsum().to_numpy() > self.informed

    def topics(self, *columns: str) -> np.ndarray:
        return codes(self.data, "app", "treatment", *columns)

    def logit(
        self, rows: np.ndarray, levels: np.ndarray, precision: float, player: int = 0
    ) -> np.ndarray:
        from analysis.learning.attractions import logits  # numba is slow to import

        chances = np.zeros(levels.shape)
        logits(levels, self.sizes[rows, player], precision, chances)
        return chances


class Attractions:
    """A and N before each row's decision. Rows must be reached in the order of their rounds."""

    def __init__(self, past: Histories, first: np.ndarray, experience: float) -> None:
        self.past, self.levels = past, first.copy()
        self.experience = np.full(len(first), experience, float)

    def reach(
        self, rows: np.ndarray, gains: np.ndarray, phi: np.ndarray | float, kappa: float
    ) -> np.ndarray:
        """`gains` and `phi` are those of the round before each of `rows`."""
        from analysis.learning.attractions import advance

        past, decays = self.past, np.full(len(rows), phi, float)
        advance(
            rows, past.previous, past.informed, gains, decays, kappa, self.levels, self.experience
        )
        return self.levels[rows]


Players = Callable[[np.ndarray], np.ndarray]  # from rows to their play: [type, row, action]
