"""The beauty contest: from what a player aims at to the number that they write down.

A guess is the aim plus an error, rounded to the decimals allowed, to a whole number or to a
multiple of five. Some people write the equilibrium outright. (With a range other than 0 to 100,
the two round units scale by a power of ten.)
"""

from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from analysis.estimation.likelihood import Parameter
from analysis.estimation.model import Values
from analysis.games.base import Games, Population
from analysis.games.theory.guessing import (
    Contest,
    logit_mass,
    logit_mean,
    logit_quantile,
    normal_mass,
)
from analysis.games.theory.hierarchy import climb, poisson
from analysis.reading.cells import filled
from analysis.reading.people import distinct
from kstep.games.beauty_contest import BeautyContest

# For simulating and predicting, when no value is given. Noise is a share of the range.
USUAL = {"round_1": 0.7, "round_5": 0.15, "equilibrium": 0.0}
USUAL_NOISE = 0.02
SHARES = dict.fromkeys(USUAL, (0.0, 1.0))


def rounding_shares(values: Values) -> tuple[np.ndarray, float]:
    """The shares who write more digits, a whole number and a five; and who write equilibrium."""
    whole, five, spike = (values.get(name, usual) for name, usual in USUAL.items())
    return np.array([(1 - five) * (1 - whole), (1 - five) * whole, five]), spike


def decimals_used(guesses: np.ndarray) -> int:
    return next((d for d in range(6) if np.allclose(guesses, guesses.round(d), 0, 1e-9)), 6)


class Guesses(Games):
    """A type's play is its aim in each game; nan stands for a uniform guess."""

    jumps = False

    def __init__(self, data: pd.DataFrame, large_group: bool = False) -> None:
        super().__init__(data)
        median = data["statistic"].isin(["median"]) if "statistic" in data else np.zeros(len(data))
        settings = np.column_stack(
            [
                filled(data, "p", float(BeautyContest.p)),
                np.full(len(data), np.inf) if large_group else filled(data, "group_size", np.inf),
                median,
                filled(data, "max_guess", BeautyContest.max_guess),
                filled(data, "decimals", BeautyContest.decimals),
            ]
        )
        self.game, first = distinct(settings)
        self.rows = np.arange(len(data))
        p, size, median, top, decimals = settings[first].T
        self.contest = Contest(p, size, median.astype(bool), top)
        whole = 10 ** (np.log10(top).round() - 2)
        # [finest, whole, five; game]. Digits beyond a hundredth of a whole unit tell nothing.
        self.units = np.maximum([whole / 100, whole, 5 * whole], 10.0**-decimals)
        self.decimals = decimals.astype(int)
        # The search often changes only how guesses are rounded.
        self.hierarchy = lru_cache(8)(self.hierarchy)  # type: ignore[method-assign]
        self.logit_equilibrium = lru_cache(8)(self.logit_equilibrium)  # type: ignore[method-assign]
        self.masses = lru_cache(8)(self.masses)  # type: ignore[method-assign]

    def stakes(self) -> np.ndarray:
        return self.contest.top

    def reporting(self) -> tuple[Parameter, ...]:
        top = float(np.median(self.contest.top))
        noise = Parameter("noise", top / 400, top, (top / 100, top / 5), unit=top / 100)
        finest, whole, five = self.units
        return (
            noise,
            *[Parameter("round_1", 0, 1)] * bool((whole > finest).any()),
            *[Parameter("round_5", 0, 1, (0, 0.5))] * bool((five > finest).any()),
            Parameter("equilibrium", 0, 1, (0, 0.1)),
        )

    def hierarchy(self, tau: float, precision: float | None, level_k: bool) -> Population:
        shares = poisson(tau)
        aims = np.array([step[:, 0] for step in climb(self.contest, shares, precision, level_k)])
        aims[0] = np.nan
        return Population(shares, aims, precision)

    def logit_equilibrium(self, precision: float) -> Population:
        return Population(np.ones(1), self.contest.logit_equilibrium(precision)[None], precision)

    def nash(self, error: float) -> Population:
        aims = np.array([np.nan * self.contest.top, self.contest.equilibrium])
        return Population(np.array([error, 1 - error]), aims, exact=True)

    def written(self, numbers: np.ndarray, unit: np.ndarray, game: np.ndarray) -> np.ndarray:
        return np.minimum(np.floor(numbers / unit + 0.5) * unit, self.contest.top[game])

    @cached_property
    def bins(self) -> tuple[np.ndarray, ...]:
        """Each way to arrive at each distinct guess: by which rounding, from which numbers."""
        guess = self.written(
            self.data["guess"].to_numpy(float), self.units[0, self.game], self.game
        )
        answer, first = distinct(np.column_stack([guess, self.game]))
        guess, game = guess[first], self.game[first]
        units, top = self.units[:, game], self.contest.top[game]
        multiple = np.ceil(guess / units - 1e-6)
        way, which = np.nonzero(
            np.isclose(np.minimum(multiple * units, top), guess, 0, units / 1e5)
        )
        low, high = ((multiple + half)[way, which] * units[way, which] for half in (-0.5, 0.5))
        low[low <= 0], high[high >= top[which]] = -np.inf, np.inf
        low[low >= top[which]] = np.inf  # no number rounds up to a top that is this near a multiple
        return answer, way, which, game[which], low, high

    def masses(self, people: Population, noise: float) -> np.ndarray:
        """[type, bin], and then a last row for those who write the equilibrium."""
        *_, game, low, high = self.bins
        aims, top = people.plays[:, game], self.contest.top[game]
        if people.precision is None:
            masses = normal_mass(low, high, aims, noise)
        else:
            masses = logit_mass(low, high, aims, people.precision, top)
        masses[np.isnan(people.plays[:, 0])] = (high.clip(0, top) - low.clip(0, top)) / top
        return np.vstack([masses, normal_mass(low, high, self.contest.equilibrium[game], 0)])

    def habits(self, people: Population, values: Values) -> tuple[float, np.ndarray, float]:
        """The noise, the share who round to each unit, and the share who write the equilibrium."""
        rounding, spike = rounding_shares(values)
        if people.exact:
            return 0, rounding, 0
        return values.get("noise", USUAL_NOISE * self.contest.top.min()), rounding, spike

    def answers(self, masses: np.ndarray, rounding: np.ndarray) -> np.ndarray:
        answer, way, which, *_ = self.bins
        return np.bincount(which, masses * rounding[way])[answer]

    def chances(self, people: Population, values: Values) -> np.ndarray:
        noise, rounding, spike = self.habits(people, values)
        *types, last = self.masses(people, noise)
        return np.array([self.answers((1 - spike) * row + spike * last, rounding) for row in types])

    def chance(self, people: Population, values: Values) -> np.ndarray:
        noise, rounding, spike = self.habits(people, values)
        masses = self.masses(people, noise)
        return self.answers(
            (1 - spike) * people.shares @ masses[:-1] + spike * masses[-1], rounding
        )

    def means(self, people: Population) -> np.ndarray:
        """[type, game], before noise and rounding."""
        top, aims = self.contest.top, people.plays
        means = aims if people.precision is None else logit_mean(aims, people.precision, top)
        return np.where(np.isnan(aims), top / 2, means)

    def predict(self, people: Population, values: Values) -> dict[str, np.ndarray]:
        spike = self.habits(people, values)[2]
        mean = (1 - spike) * people.shares @ self.means(people) + spike * self.contest.equilibrium
        return {"predicted_mean": mean[self.game]}

    def draw(
        self, people: Population, values: Values, types: np.ndarray, rng: np.random.Generator
    ) -> dict[str, np.ndarray]:
        noise, rounding, spike = self.habits(people, values)
        game, count = self.game, len(types)
        aims, top = people.plays[types, game], self.contest.top[game]
        if people.precision is None:
            numbers = aims + noise * rng.standard_normal(count)
        else:
            numbers = logit_quantile(rng.random(count), aims, people.precision, top)
        numbers = np.where(np.isnan(aims), top * rng.random(count), numbers)
        numbers = np.where(rng.random(count) < spike, self.contest.equilibrium[game], numbers)
        unit = self.units[rng.choice(3, count, p=rounding), game]
        guesses = self.written(numbers.clip(0, top), unit, game)
        pairs = zip(guesses.tolist(), self.decimals[game].tolist(), strict=True)
        return {"guess": np.array([round(guess, places) for guess, places in pairs])}

    def distance(self) -> np.ndarray:
        miss = self.data["guess"].to_numpy(float) - self.contest.equilibrium[self.game]
        return np.abs(miss) / self.contest.top[self.game]
