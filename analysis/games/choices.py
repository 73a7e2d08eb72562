"""Games with a few actions: matrix games, and the entry game, which is one in disguise."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.estimation.model import Values
from analysis.games import matrices
from analysis.games.base import Games, Population
from analysis.games.theory.bimatrix import Bimatrix, Binary
from analysis.games.theory.hierarchy import climb, poisson
from analysis.reading.cells import filled
from analysis.reading.people import distinct
from kstep.games.entry_game import EntryGame, entry_gain

if TYPE_CHECKING:
    from analysis.games.theory.equilibria import Branch


class Choices(Games):
    """A type's play is [action, game]: the decider's chance of each action."""

    jumps = True

    def __init__(self, data: pd.DataFrame, payoffs: np.ndarray, counts: np.ndarray) -> None:
        """`payoffs` is [row, own or other, i, j], and `counts` is [row, i]."""
        super().__init__(data)
        self.game, first = distinct(payoffs)
        self.counts = counts
        self.matrices = Bimatrix.of(payoffs[first, 0], payoffs[first, 1])
        self.rows, self.actions = np.nonzero(counts)
        self.cells = self.actions * len(first) + self.game[self.rows]
        weights = counts[self.rows, self.actions]
        self.weights = None if (weights == 1).all() else weights
        # 2x2 games have much faster solvers of their own, so they are kept apart.
        binary = (self.matrices.sizes == 2).all(axis=0)
        parts = [np.flatnonzero(part) for part in (binary, ~binary) if part.any()]
        self.parts = [(part, self.matrices.take(part)) for part in parts]

    def stakes(self) -> np.ndarray:
        return self.matrices.spread

    def assemble(self, plays: list[np.ndarray]) -> np.ndarray:
        """Joins the parts' [..., action, game] arrays."""
        actions = self.counts.shape[1]
        if len(plays) == 1 and plays[0].shape[-2] == actions:
            return plays[0]
        whole = np.zeros((*plays[0].shape[:-2], actions, len(self.stakes())))
        for (part, _), play in zip(self.parts, plays, strict=True):
            whole[..., : play.shape[-2], part] = play[..., :actions, :]
        return whole

    @cached_property
    def responders(self) -> list[Bimatrix | Binary]:
        return [Binary(games) if (games.sizes == 2).all() else games for _, games in self.parts]

    def hierarchy(self, tau: float, precision: float | None, level_k: bool) -> Population:
        shares, plays = poisson(tau), []
        for games in self.responders:
            steps = np.array([step[0] for step in climb(games, shares, precision, level_k)])
            if isinstance(games, Binary):
                steps = steps[:, None] * np.array([[0.5], [-0.5]])
                steps += 0.5
            plays.append(steps)
        return Population(shares, self.assemble(plays))

    @cached_property
    def branches(self) -> "list[tuple[Branch, np.ndarray]]":
        """For each part: its branches, and where in their solution each [action, game] is."""
        from analysis.games.theory.equilibria import Branch  # numba is slow to import

        branches = []
        for _, games in self.parts:
            _, most, _, count = games.payoffs.shape
            sides = np.hstack([games.payoffs.reshape(2, -1, count), games.sizes[:, None]])
            # A file usually holds both roles of a game, and one branch serves them both.
            numbers, first = distinct(np.dstack([sides, sides[::-1]]).T)
            own, mirror = first[numbers].reshape(2, count)
            solved, place = np.unique(np.minimum(own, mirror), return_inverse=True)
            cells = ((mirror < own) * most + np.arange(most)[:, None]) * len(solved) + place
            branches.append((Branch(games.take(solved)), cells))
        return branches

    def logit_equilibrium(self, precision: float) -> Population:
        play = self.assemble([branch.at(precision).take(cells) for branch, cells in self.branches])
        return Population(np.ones(1), play[None])

    @cached_property
    def equilibrium(self) -> np.ndarray:
        return self.assemble([branch.limit().take(cells) for branch, cells in self.branches])

    def nash(self, error: float) -> Population:
        uniform = self.matrices.uniform()[0, : self.counts.shape[1]]
        return Population(np.array([error, 1 - error]), np.array([uniform, self.equilibrium]))

    def chances(self, people: Population, values: Values) -> np.ndarray:
        return people.plays.reshape(len(people.shares), -1)[:, self.cells]

    def chance(self, people: Population, values: Values) -> np.ndarray:
        return self.mixed(people).ravel()[self.cells]

    def mixed(self, people: Population) -> np.ndarray:
        if len(people.shares) == 1:
            return people.plays[0]
        return np.einsum("k,kig->ig", people.shares, people.plays)

    def pick(self, people: Population, types: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """An action for each row, from 0."""
        reached = people.plays[types, :, self.game].cumsum(axis=1)
        return (reached <= rng.random((len(types), 1)) * reached[:, -1:]).sum(axis=1)

    def distance(self) -> np.ndarray:
        return 1 - self.equilibrium.ravel()[self.cells]

    def observed(self) -> np.ndarray:
        """[action, game]: how many chose it."""
        return np.array([np.bincount(self.game, column) for column in self.counts.T])


class MatrixGames(Choices):
    def __init__(self, data: pd.DataFrame) -> None:
        payoffs = matrices.payoffs(data)
        super().__init__(data, payoffs, matrices.counts(data, payoffs.shape[2]))

    def predict(self, people: Population, values: Values) -> dict[str, np.ndarray]:
        shares = self.mixed(people)
        shares = np.where(self.matrices.legal[0, : len(shares)], shares, np.nan)
        return {f"p_{i}": row[self.game] for i, row in enumerate(shares, 1)}

    def draw(
        self, people: Population, values: Values, types: np.ndarray, rng: np.random.Generator
    ) -> dict[str, np.ndarray]:
        return {"action": self.pick(people, types, rng) + 1}


class EntryGames(Choices):
    """Pay is linear in the number of entrants, so facing N - 1 others who each enter with chance q
    is exactly like facing one opponent who stands for them all. The first action is to enter."""

    def __init__(self, data: pd.DataFrame, large_group: bool = False) -> None:
        capacity, size = data["capacity"].to_numpy(float), data["group_size"].to_numpy(float)
        slope = filled(data, "entry_slope", float(EntryGame.entry_slope))
        own = np.zeros((len(data), 2, 2))
        own[:, 0, 0] = entry_gain(capacity, size, slope)
        own[:, 0, 1] = entry_gain(capacity, 0 if large_group else 1, slope)
        entered = filled(data, "entered", -1)
        counts = np.column_stack([entered == 1, entered == 0]).astype(float)
        super().__init__(data, np.stack([own, own.transpose(0, 2, 1)], axis=1), counts)

    def predict(self, people: Population, values: Values) -> dict[str, np.ndarray]:
        return {"p_enter": self.mixed(people)[0, self.game]}

    def draw(
        self, people: Population, values: Values, types: np.ndarray, rng: np.random.Generator
    ) -> dict[str, np.ndarray]:
        return {"entered": 1 - self.pick(people, types, rng)}
