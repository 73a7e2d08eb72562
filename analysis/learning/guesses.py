"""Repeated beauty contests. An action is a whole number, and pays the range less its miss.

A guess is that action rounded to a multiple of five, left whole, or given more digits, with the
habits of `analysis.games.guesses`; so the likelihood can be set beside a one-shot model's.
"""

from functools import cached_property

import numpy as np
import pandas as pd

from analysis.estimation.model import Values
from analysis.games.guesses import Guesses, rounding_shares
from analysis.games.theory.hierarchy import climb, poisson
from analysis.learning.histories import Attractions, Histories
from analysis.reading.cells import filled, require
from kstep.games.beauty_contest import BeautyContest

FORECASTS = np.linspace(0, 1, 101)  # of the range: where a sophisticate's response is tabulated


class GuessHistories(Histories):
    choice, outcome = "guess", "target"
    games: Guesses

    def prepare(self) -> np.ndarray:
        self.games = games = Guesses(self.data)
        self.game, contest = games.game, games.contest
        require(self.data, "target", 0, (contest.p * contest.top)[self.game] + 1e-6, optional=True)
        self.unit = games.units[1]
        counts = np.floor(contest.top / self.unit + 0.5).astype(int) + 1
        self.sizes = np.column_stack([counts, counts])[self.game]
        self.numbers = np.minimum(np.outer(self.unit, range(counts.max())), contest.top[:, None])
        # How far the target moves with one's own guess. Of two, the median is the mean.
        self.median = contest.median & (contest.size > 2)
        self.pull = np.where(self.median, 0, contest.p / contest.size)
        return self.topics("p", "statistic", "max_guess")

    @classmethod
    def outcomes_in(cls, data: pd.DataFrame, choices: np.ndarray, groups: np.ndarray) -> np.ndarray:
        guesses = pd.Series(choices).groupby(groups)
        centre = guesses.transform("mean").to_numpy()
        if "statistic" in data and (median := data["statistic"].isin(["median"])).any():
            centre = np.where(median, guesses.transform("median"), centre)
        return filled(data, "p", float(BeautyContest.p)) * centre

    def nearest(self, rows: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        actions = np.floor(numbers / self.unit[self.game[rows]] + 0.5 + 1e-9).astype(int)
        return np.minimum(actions, self.sizes[rows, 0] - 1)

    def actions(self, rows: np.ndarray) -> np.ndarray:
        return self.nearest(rows, self.choices[rows])

    def write(
        self, rows: np.ndarray, actions: np.ndarray, values: Values, rng: np.random.Generator
    ) -> np.ndarray:
        (rounding, spike), game, games = rounding_shares(values), self.game[rows], self.games
        low, high = self.cell(game, actions)
        numbers = low + (high - low) * rng.random(len(rows))
        numbers = np.where(rng.random(len(rows)) < spike, games.contest.equilibrium[game], numbers)
        guesses = games.written(
            numbers, games.units[rng.choice(3, len(rows), p=rounding), game], game
        )
        scale = 10.0 ** games.decimals[game]
        return np.round(guesses * scale) / scale

    def cell(self, game: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """The lowest and highest numbers that each action stands for."""
        ends = np.array([actions - 0.5, actions + 0.5]) * self.unit[game]
        return ends.clip(0, self.games.contest.top[game])

    def pay(self, game: np.ndarray, target: np.ndarray, guess: np.ndarray) -> np.ndarray:
        """For each number, had it been guessed in place of the `guess` that led to `target`."""
        misses = (self.numbers * (1 - self.pull[:, None]))[game]
        misses -= (target - self.pull[game] * guess)[:, None]
        return np.subtract(self.games.contest.top[game, None], np.abs(misses, out=misses), misses)

    def against(self, game: np.ndarray, centre: np.ndarray) -> np.ndarray:
        return self.pay(game, self.games.contest.p[game] * centre, centre)

    def hear(self, rows: np.ndarray) -> None:
        game, target = self.game[rows], self.outcomes[rows]
        self.paid[rows] = self.pay(game, target, self.choices[rows])
        self.others[rows, self.nearest(rows, target / self.games.contest.p[game])] = 1

    def first_attractions(self, tau: float) -> np.ndarray:
        contest, shares = self.games.contest, poisson(tau)
        belief = np.tensordot(shares, np.array(climb(contest, shares, None, level_k=False)), 1)
        centre = np.where(self.median, contest.aim(belief) / contest.p, belief[:, 1])
        first = self.against(np.arange(len(centre)), centre)[self.game]
        return np.broadcast_to(first, (2, *first.shape))

    def paid_to_others(self, rows: np.ndarray) -> np.ndarray:
        game = self.game[rows]
        return self.against(game, np.nan_to_num(self.outcomes[rows]) / self.games.contest.p[game])

    def sophisticated(
        self, rows: np.ndarray, as_learner: np.ndarray, them: Attractions, values: Values
    ) -> np.ndarray:
        """The forecast m solves m = perceived x response(m) + (1 - perceived) x learners' mean."""
        game, perceived, precision = self.game[rows], values["perceived"], values["precision"]
        learners = self.logit(rows, them.levels[rows], precision)
        forecast = (1 - perceived) * np.einsum("ra,ra->r", learners, self.numbers[game])
        for number, first in zip(*np.unique(game, return_index=True), strict=True):
            centres = FORECASTS * self.games.contest.top[number]
            pay = self.against(np.full(len(centres), number), centres)
            responses = self.logit(rows[[first] * len(pay)], pay, precision) @ self.numbers[number]
            rest = np.maximum.accumulate(centres - perceived * responses)
            forecast[game == number] = np.interp(forecast[game == number], rest, centres)
        return self.logit(rows, self.against(game, forecast), precision)

    @cached_property
    def ways(self) -> tuple[np.ndarray, np.ndarray]:
        """[rounding, row, action]: the chance that the action is written as the guess; and
        [rounding, row]: whether the equilibrium is."""
        games = Guesses(self.data.assign(guess=np.nan_to_num(self.choices)))
        answer, way, which, game, low, high = games.bins
        start, end = self.cell(game[:, None], np.arange(self.numbers.shape[1])[None])
        inside = np.minimum(end, high[:, None]) - np.maximum(start, low[:, None])
        shares = np.zeros((3, answer.max() + 1, start.shape[1]))
        shares[way, which] = inside.clip(0) / np.maximum(end - start, 1e-300)
        equilibrium, spikes = games.contest.equilibrium[game], np.zeros(shares.shape[:2])
        spikes[way, which] = (low <= equilibrium) & (equilibrium < high)
        return shares.take(answer, axis=1), spikes[:, answer]

    @cached_property
    def covers(self) -> np.ndarray:
        return self.ways[0]

    def writing(self, values: Values) -> tuple[np.ndarray, np.ndarray | float]:
        rounding, spike = rounding_shares(values)
        return (1 - spike) * rounding[:, None], spike * rounding @ self.ways[1]

    def predictions(self, play: np.ndarray, values: Values) -> dict[str, np.ndarray]:
        spike, mean = rounding_shares(values)[1], (play * self.numbers[self.game]).sum(axis=1)
        equilibrium = self.games.contest.equilibrium[self.game]
        return {"predicted_mean": (1 - spike) * mean + spike * equilibrium}
