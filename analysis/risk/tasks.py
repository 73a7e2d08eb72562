"""The two tasks: naming a gamble's worth, and choosing between two gambles."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit, log_ndtr

from analysis.estimation.likelihood import Parameter
from analysis.reading.cells import filled
from analysis.reading.people import distinct
from analysis.risk.kinds import VALUATIONS, lottery
from analysis.risk.prospects import Number, Prospects

Values = Mapping[str, Number]


class Task(ABC):
    prefixes: tuple[str, ...]
    prediction: str  # the name of the predicted column
    answer: str  # the name of the observed one

    def __init__(self, data: pd.DataFrame, cumulative: bool = True) -> None:
        self.lotteries = [lottery(data, prefix) for prefix in self.prefixes]
        self.prospects = [Prospects(*gamble) for gamble in self.lotteries]
        self.cumulative = cumulative
        self.answers = filled(data, self.answer, np.nan)
        prizes = np.vstack([gambles.prizes for gambles in self.prospects])
        self.mixed = bool(((prizes > 0).any(axis=0) & (prizes < 0).any(axis=0)).any())
        self.stakes = float(np.median(np.abs(prizes).max(axis=0, initial=0))) or 1.0

    def problems(self) -> np.ndarray:
        """Numbers the distinct gambles, or pairs of gambles."""
        return distinct(np.hstack([part for gamble in self.lotteries for part in gamble]))[0]

    def worths(self, values: Values) -> list[np.ndarray]:
        shape = values["curvature"], values.get("weighting", 1.0), values.get("loss_aversion", 1.0)
        return [gambles.worth(*shape, self.cumulative) for gambles in self.prospects]

    @abstractmethod
    def error(self) -> Parameter:
        """The parameter of how erratic answers are."""

    @abstractmethod
    def moments(self, values: Values) -> tuple[np.ndarray, np.ndarray]:
        """Each answer's expected value and variance, before any limit on answers."""

    @abstractmethod
    def terms(self, values: Values) -> np.ndarray: ...

    @abstractmethod
    def draw(self, values: Values, rng: np.random.Generator) -> np.ndarray: ...

    @abstractmethod
    def possible(self, answers: np.ndarray) -> np.ndarray:
        """The nearest values within the range of answers."""

    def predict(self, values: Values) -> np.ndarray:
        return self.possible(self.moments(values)[0])


class Valuations(Task):
    """The certainty equivalent plus normal noise. A bid stops at 0 and at the budget."""

    prefixes, prediction = ("",), "valuation"

    def __init__(self, data: pd.DataFrame, cumulative: bool = True) -> None:
        self.answer = next((name for name in VALUATIONS.choices if name in data), "wtp")
        super().__init__(data, cumulative)
        self.ceiling = filled(data, "budget" if self.answer == "wtp" else "", np.inf)
        self.floor = np.where(np.isfinite(self.ceiling), 0, -np.inf)

    def error(self) -> Parameter:
        unit = self.stakes / 100
        return Parameter("noise", unit / 100, unit * 1e4, (unit * 2, unit * 30), unit=unit)

    def moments(self, values: Values) -> tuple[np.ndarray, np.ndarray]:
        (worth,) = self.worths(values)
        return worth, np.zeros_like(worth) + values.get("noise", 0) ** 2

    def terms(self, values: Values) -> np.ndarray:
        z = (self.answers - self.worths(values)[0]) / values["noise"]
        terms = -(z**2) / 2 - np.log(values["noise"] * np.sqrt(2 * np.pi))
        for stopped, side in ((self.answers <= self.floor, 1), (self.answers >= self.ceiling, -1)):
            terms[stopped] = log_ndtr(side * z[stopped])
        return terms

    def draw(self, values: Values, rng: np.random.Generator) -> np.ndarray:
        return self.possible(rng.normal(self.worths(values)[0], values["noise"]))

    def possible(self, answers: np.ndarray) -> np.ndarray:
        return np.clip(answers, self.floor, self.ceiling)


class Pairs(Task):
    """A logit in the difference between the two certainty equivalents."""

    prefixes, prediction, answer = ("a_", "b_"), "p_a", "chose_a"

    def error(self) -> Parameter:
        unit = 1 / self.stakes
        return Parameter("precision", 0, 1e4 * unit, (2 * unit, 40 * unit), unit=unit)

    def log_odds(self, values: Values) -> np.ndarray:
        a, b = self.worths(values)
        return values["precision"] * (a - b)

    def moments(self, values: Values) -> tuple[np.ndarray, np.ndarray]:
        chance = expit(self.log_odds(values))
        return chance, chance * (1 - chance)

    def terms(self, values: Values) -> np.ndarray:
        return log_expit((2 * self.answers - 1) * self.log_odds(values))

    def draw(self, values: Values, rng: np.random.Generator) -> np.ndarray:
        return rng.binomial(1, self.predict(values))

    def possible(self, answers: np.ndarray) -> np.ndarray:
        return np.clip(answers, 0, 1)


TASKS: dict[str, type[Valuations | Pairs]] = {"risky_choice": Valuations, "gamble_pairs": Pairs}


def named_people(data: pd.DataFrame) -> pd.DataFrame:
    """For grouping by person. Unlike a participant, a `subject` is the same in every session."""
    if "subject" in data and "participant" not in data:
        return data.filter(["file"]).assign(participant=data["subject"])
    return data
