"""What a model may ask of a table of one-shot games."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.estimation.likelihood import Parameter
from analysis.estimation.model import Values


@dataclass(frozen=True, eq=False)
class Population:
    """Types of player: the share of each, and what each does in every game."""

    shares: np.ndarray
    plays: np.ndarray  # [type, ...], in the form that the games in question use
    precision: float | None = None  # of logit errors, if the players make them
    exact: bool = False  # whether they make no error of any other kind


class Games(ABC):
    """Rows that share a game are solved once. A `term` is one choice, or one count of choices."""

    jumps: bool  # whether best responses, and so the likelihood, jump as beliefs change
    game: np.ndarray  # each row's game, from 0
    rows: np.ndarray  # each term's row
    weights: np.ndarray | None = None  # each term's count

    def __init__(self, data: pd.DataFrame) -> None:
        self.data = data

    @abstractmethod
    def stakes(self) -> np.ndarray:
        """The most that a choice can cost in each game."""

    @abstractmethod
    def hierarchy(self, tau: float, precision: float | None, level_k: bool) -> Population: ...

    @abstractmethod
    def logit_equilibrium(self, precision: float) -> Population: ...

    @abstractmethod
    def nash(self, error: float) -> Population:
        """A share `error` of choices is uniform."""

    @abstractmethod
    def chances(self, people: Population, values: Values) -> np.ndarray:
        """[type, term]: the chance that each type makes the choice observed."""

    def chance(self, people: Population, values: Values) -> np.ndarray:
        return people.shares @ self.chances(people, values)

    @abstractmethod
    def predict(self, people: Population, values: Values) -> dict[str, np.ndarray]: ...

    @abstractmethod
    def draw(
        self, people: Population, values: Values, types: np.ndarray, rng: np.random.Generator
    ) -> dict[str, np.ndarray]:
        """A choice for each row, made by that row's type."""

    @abstractmethod
    def distance(self) -> np.ndarray:
        """How far each term's choice is from equilibrium, from 0 to 1."""

    def reporting(self) -> tuple[Parameter, ...]:
        """Parameters of how a choice is written down, beyond those of the model."""
        return ()

    def precision(self) -> Parameter:
        return precision_for(self.stakes())


def precision_for(stakes: np.ndarray) -> Parameter:
    """Its range follows the stakes, so that the unit of payoff makes no difference."""
    stakes = np.sort(stakes)
    usual, small = float(stakes[len(stakes) // 2]), float(stakes[len(stakes) // 10])
    return Parameter("precision", 0, 1000 / small, (0.5 / usual, 60 / usual), unit=0.5 / usual)
