"""The base of every model of one-shot play. A subclass says who plays how; the rest is here."""

import math
from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd
from scipy import special

from analysis.estimation.fits import Fit
from analysis.estimation.likelihood import TINY, Likelihood, Parameter
from analysis.estimation.model import Model, Option, Values
from analysis.games.base import Games, Population
from analysis.games.choices import EntryGames, MatrixGames
from analysis.games.design import dependence, first_responses
from analysis.games.guesses import SHARES, Guesses, decimals_used
from analysis.reading.cells import filled, replacing
from analysis.reading.people import people
from kstep import Refusal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHOWN = 5  # higher steps share one column of a posterior
ROUNDING = {"round_1, round_5, equilibrium": "Shares of guesses that are rounded, or equilibrium."}
ANY = (0.0, math.inf)
LARGE_GROUP = Option(
    "large_group", False, "players ignore their own effect on the target or on the market"
)


def rounds(default: str) -> Option:
    text = f"first leaves out decisions made after feedback (default: {default})"
    return Option("rounds", default, text, choices=("first", "all"))


def lacking(data: pd.DataFrame, column: str) -> bool:
    return column not in data or bool(data[column].isna().any())


class GameModel(Model):
    """A model of one-shot play. A subclass gives `RANGES`, `parameters` and `population`."""

    kinds: ClassVar[tuple[str, ...]] = ("matrix_games", "beauty_contest", "entry_game")
    OPTIONS: ClassVar[tuple[Option, ...]] = (rounds("all"), LARGE_GROUP)
    RANGES: ClassVar[dict[str, tuple[float, float]]]  # the model's own parameters
    REPORTING: ClassVar[dict[str, tuple[float, float]]] = SHARES  # used in beauty contests alone
    SHARED_ARGS = ROUNDING
    picks_rounds = True
    lasting: ClassVar[bool] = False  # whether a person keeps their type from row to row

    @abstractmethod
    def parameters(self, games: Games) -> tuple[Parameter, ...]:
        """Where to search for each of `RANGES`."""

    @abstractmethod
    def population(self, games: Games, values: Values) -> Population: ...

    def ranges(self) -> dict[str, tuple[float, float]]:
        return {**self.RANGES, **self.REPORTING}

    def games(self, data: pd.DataFrame) -> Games:
        """`data` is typed and checked."""
        kind, large = self.kind(data).name, self.options["large_group"]
        if kind == "matrix_games":
            return MatrixGames(data)
        return Guesses(data, large) if kind == "beauty_contest" else EntryGames(data, large)

    def checked(self, data: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        data, notes = super().checked(data)
        if self.kind(data).name == "beauty_contest":  # once, so that every subset agrees
            used = decimals_used(data["guess"].to_numpy(float))
            data = data.assign(decimals=filled(data, "decimals", used))
            assumed = {"p": "p = 2/3", "group_size": "a large group"}
            if absent := [text for column, text in assumed.items() if lacking(data, column)]:
                notes.append(f"Where the table does not say, assumed {' and '.join(absent)}.")
        return data, notes

    def select(self, data: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        if self.options["rounds"] == "all":
            return data, []
        return first_responses(data, self.kind(data).name)

    def likelihood(self, data: pd.DataFrame) -> Likelihood:
        games = self.games(data)
        reporting = [p for p in games.reporting() if p.name in self.REPORTING]
        parameters = (*self.parameters(games), *reporting)
        names = [parameter.name for parameter in parameters]

        def terms(array: np.ndarray) -> np.ndarray:
            values = dict(zip(names, array.tolist(), strict=True))
            return np.log(np.maximum(games.chance(self.population(games, values), values), TINY))

        clusters = dependence(data, self.kind(data).name).take(games.rows)
        return Likelihood(parameters, terms, clusters, games.weights)

    def solved(self, design: pd.DataFrame) -> tuple[Games, Population]:
        self.require(*self.RANGES)
        kind = self.kind(design)
        checked = kind.designed(design)
        # A beauty contest may have no design columns, and must still be known as one.
        games = self.games(checked.assign(**{kind.choices[0]: np.nan}))
        return games, self.population(games, self.fixed)

    def predict(self, data: pd.DataFrame) -> pd.DataFrame:
        games, population = self.solved(data)
        return pd.DataFrame(games.predict(population, self.fixed), index=data.index)

    def simulate(self, design: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
        """One decision a row. Any choices or counts in `design` are replaced."""
        games, population = self.solved(design)
        rng = np.random.default_rng(seed)
        who = people(games.data) if self.lasting else np.arange(len(design))
        types = rng.choice(len(population.shares), who.max() + 1, p=population.shares)[who]
        choices = games.draw(population, self.fixed, types, rng)
        return replacing(design, choices, *(f"count_{action}" for action in range(1, 10)))

    def plot(self, fit: Fit) -> "Figure":
        from analysis.games.figures import standard_figure

        return standard_figure([fit])

    def steps(self, fit: Fit) -> pd.DataFrame:
        """The fitted shares are the prior, and a person keeps one step through all decisions."""
        data = fit.data
        if not self.lasting:
            raise Refusal(f"{self.name} has no steps of thinking; use ch, level-k or qch")
        games = self.games(data)
        if games.weights is not None or len(games.rows) != len(data):
            raise Refusal("counts do not say who chose what, so nobody has a posterior")
        population = self.population(games, fit.params)
        who = people(data)
        with np.errstate(divide="ignore"):
            logs = np.log(games.chances(population, fit.params))
            joint = np.array([np.bincount(who, row) for row in logs]).T + np.log(population.shares)
        chances = np.pad(special.softmax(joint, axis=1), ((0, 0), (0, SHOWN)))
        first = np.unique(who, return_index=True)[1]
        names = data.filter(["file", "session", "participant"]).iloc[first].reset_index(drop=True)
        return names.assign(
            decisions=np.bincount(who),
            **{f"step_{k}": chances[:, k] for k in range(SHOWN)},
            **{f"step_{SHOWN}_or_more": chances[:, SHOWN:].sum(axis=1)},
            mean_steps=chances @ np.arange(chances.shape[1]),
        )
