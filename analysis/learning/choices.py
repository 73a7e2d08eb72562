"""Repeated games with a few actions: matrix games and the entry game."""

from functools import cached_property

import numpy as np
import pandas as pd

from analysis.estimation.model import Values
from analysis.games import matrices
from analysis.games.choices import Choices, EntryGames, MatrixGames
from analysis.games.theory.hierarchy import climb, poisson
from analysis.learning.histories import Attractions, Histories
from analysis.reading.cells import filled, require
from kstep.games.entry_game import EntryGame, entry_gain

LOOKAHEAD = 10  # the most rounds that a teacher plans for


def squared(data: pd.DataFrame) -> np.ndarray:
    """[player, row, their action, the other's], with nan outside each row's game."""
    table = matrices.payoffs(data)
    m, n = table.shape[2:]
    payoffs = np.full((2, len(data), max(m, n), max(m, n)), np.nan)
    payoffs[0, :, :m, :n], payoffs[1, :, :n, :m] = table[:, 0], table[:, 1].transpose(0, 2, 1)
    return payoffs


def expected(payoffs: np.ndarray, play: np.ndarray) -> np.ndarray:
    return np.einsum("...ij,...j->...i", payoffs, play)


class ChoiceHistories(Histories):
    games: Choices
    payoffs: np.ndarray  # [player, row, their action, the other's], padded with zeros
    reach: np.ndarray  # one's own share in what another player faces

    def first_attractions(self, tau: float) -> np.ndarray:
        shares = poisson(tau)
        steps = np.array(climb(self.games.matrices, shares, None, level_k=False))
        play = np.einsum("k,kpag->pga", shares, steps)[::-1, self.games.game]
        return expected(self.payoffs, play[..., : self.sizes.max()])

    def paid_to_others(self, rows: np.ndarray) -> np.ndarray:
        reach = self.reach[rows, None]
        faced = reach * self.chosen[rows] + (1 - reach) * self.others[rows]
        return expected(self.payoffs[1, rows], faced)

    @cached_property
    def ahead(self) -> np.ndarray:
        data, fixed = self.data, np.ones(len(self.rows), bool)
        if "partner" in data:
            partners = data["partner"].groupby(self.history).transform("nunique")
            fixed = partners.to_numpy() <= 1
        if "matching" in data:
            matching = data["matching"].to_numpy(str)
            fixed = np.where(matching == "", fixed, matching == "fixed")
        left = data["last_round"].to_numpy(float) - self.rounds
        return (left.clip(0, LOOKAHEAD) * (fixed & self.feedback)).astype(int)

    def sophisticated(
        self, rows: np.ndarray, as_learner: np.ndarray, them: Attractions, values: Values
    ) -> np.ndarray:
        from analysis.learning.foresight import sophisticated_play, teaching_values

        game = self.payoffs[0, rows], self.payoffs[1, rows], self.sizes[rows], self.reach[rows]
        levels, perceived, precision = them.levels[rows], values["perceived"], values["precision"]
        bonus, play = np.zeros((2, *levels.shape))
        if horizon := values.get("horizon"):
            rule = values["delta"], values["phi"], values["kappa"], precision, horizon
            teaching_values(*game, self.ahead[rows], levels, them.experience[rows], rule, bonus)
            bonus *= 1 - perceived  # only learners can be taught
        learners = self.logit(rows, levels, precision, player=1)
        sophisticated_play(*game, as_learner, learners, bonus, perceived, precision, play)
        return play


class MatrixHistories(ChoiceHistories):
    choice, outcome = "action", "other_action"

    def prepare(self) -> np.ndarray:
        self.games = games = MatrixGames(self.data)
        self.sizes = games.matrices.sizes.T[games.game]
        most = self.sizes.max()
        self.payoffs = np.nan_to_num(squared(self.data)[..., :most, :most])
        self.reach = np.ones(len(self.data))
        return self.topics("game", "role") * len(games.stakes()) + games.game

    @classmethod
    def outcomes_in(cls, data: pd.DataFrame, choices: np.ndarray, groups: np.ndarray) -> np.ndarray:
        paired = np.bincount(groups)[groups] == 2
        return np.where(paired, np.bincount(groups, choices)[groups] - choices, np.nan)

    def actions(self, rows: np.ndarray) -> np.ndarray:
        return self.choices[rows].astype(int) - 1

    def write(
        self, rows: np.ndarray, actions: np.ndarray, values: Values, rng: np.random.Generator
    ) -> np.ndarray:
        return actions + 1

    def hear(self, rows: np.ndarray) -> None:
        theirs = self.outcomes[rows].astype(int) - 1
        self.others[rows, theirs] = 1
        self.paid[rows] = self.payoffs[0][rows, :, theirs]

    def predictions(self, play: np.ndarray, values: Values) -> dict[str, np.ndarray]:
        sizes = self.sizes[:, 0]
        padded = np.pad(play, ((0, 0), (0, self.games.counts.shape[1])))
        return {
            f"p_{a + 1}": np.where(a < sizes, padded[:, a], np.nan)
            for a in range(self.games.counts.shape[1])
        }


class EntryHistories(ChoiceHistories):
    """Each capacity is a game of its own. The first action is to enter."""

    choice, outcome = "entered", "entrants"

    def prepare(self) -> np.ndarray:
        data, size = self.data, self.data["group_size"].to_numpy(float)
        mine = np.nan_to_num(self.choices), np.nan_to_num(self.choices, nan=1)
        require(data, "entrants", mine[0], size - 1 + mine[1], whole=True, optional=True)
        self.games, self.reach = EntryGames(data), 1 / (size - 1)
        self.sizes = np.full((len(data), 2), 2)
        slope = filled(data, "entry_slope", float(EntryGame.entry_slope))
        own = np.zeros((len(data), 2, 2))
        own[:, 0] = entry_gain(data["capacity"].to_numpy(float), np.array([size, size**0]), slope).T
        own += filled(data, "stay_out_pay", float(EntryGame.stay_out_pay))[:, None, None]
        self.payoffs = np.array([own, own])
        return self.topics("capacity")

    @classmethod
    def outcomes_in(cls, data: pd.DataFrame, choices: np.ndarray, groups: np.ndarray) -> np.ndarray:
        return np.bincount(groups, np.nan_to_num(choices))[groups]

    def actions(self, rows: np.ndarray) -> np.ndarray:
        return 1 - self.choices[rows].astype(int)

    def write(
        self, rows: np.ndarray, actions: np.ndarray, values: Values, rng: np.random.Generator
    ) -> np.ndarray:
        return 1 - actions

    def hear(self, rows: np.ndarray) -> None:
        share = (self.outcomes[rows] - self.choices[rows]) * self.reach[rows]
        self.others[rows] = np.column_stack([share, 1 - share])
        self.paid[rows] = expected(self.payoffs[0, rows], self.others[rows])

    def predictions(self, play: np.ndarray, values: Values) -> dict[str, np.ndarray]:
        return {"p_enter": play[:, 0]}
