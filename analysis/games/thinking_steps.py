"""Poisson steps of thinking: step 0 chooses at random, and higher steps respond to lower ones."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import optimize

from analysis.estimation.clusters import Clusters
from analysis.estimation.fits import Fit
from analysis.estimation.likelihood import Parameter
from analysis.estimation.model import Option, Values
from analysis.estimation.regression import margin
from analysis.games.base import Games, Population
from analysis.games.design import dependence
from analysis.games.guesses import SHARES, Guesses
from analysis.games.model import ANY, LARGE_GROUP, GameModel, rounds
from kstep import Refusal

MOST_STEPS = 20.0  # on average; by then one person in 500 million is at step 0
METHOD = Option(
    "method",
    "likelihood",
    "mean estimates tau by matching the mean guess of a beauty contest",
    choices=("likelihood", "mean"),
)


def tau(jumps: bool) -> Parameter:
    return Parameter("tau", 0, MOST_STEPS, (0.2, 5), unit=1, grid=61, jumps=jumps)


class BestResponding(GameModel):
    OPTIONS = (rounds("first"), LARGE_GROUP, METHOD)
    RANGES = {"tau": (0, MOST_STEPS)}
    REPORTING = {"noise": ANY, **SHARES}
    lasting = True
    level_k: ClassVar[bool]

    def parameters(self, games: Games) -> tuple[Parameter, ...]:
        return (tau(jumps=games.jumps),)

    def population(self, games: Games, values: Values) -> Population:
        return games.hierarchy(values["tau"], None, self.level_k)

    def matched(self, data: pd.DataFrame) -> tuple[float, tuple[float, float]]:
        games = Guesses(data, self.options["large_group"])
        return match_mean(games, dependence(data, "beauty_contest"), self.level_k, MOST_STEPS)

    def details(self, fit: Fit) -> dict[str, Any]:
        if self.kind(fit.data).name != "beauty_contest":
            return {}
        estimate, interval = self.matched(fit.data)
        mean = float(fit.data["guess"].mean())
        return {"mean_matching": {"tau": estimate, "interval": interval, "mean_guess": mean}}

    def fit_checked(self, data: pd.DataFrame, notes: list[str], seed: int, intervals: bool) -> Fit:
        if self.options["method"] != "mean" or "tau" in self.fixed:
            return super().fit_checked(data, notes, seed, intervals)
        if self.kind(data).name != "beauty_contest":
            raise Refusal("matching the mean needs the guesses of a beauty contest")
        estimate, interval = self.matched(self.select(data)[0])
        fit = self.replace(tau=estimate).fit_checked(data, notes, seed, intervals)
        unmatched = estimate in (0, MOST_STEPS)
        return replace(
            fit,
            model=self,
            free=("tau", *fit.free),
            intervals={"tau": interval, **fit.intervals} if intervals else {},
            on_bound=("tau",) * unmatched + fit.on_bound,
            method=f"tau matches the mean guess; given tau, {fit.method}",
            interval_method=f"for tau, from the mean's; {fit.interval_method}" * intervals,
            notes=fit.notes + ("No tau gives this mean; the nearest is shown.",) * unmatched,
        )


class CognitiveHierarchy(BestResponding):
    """Step k best responds to the mix of all lower steps (Camerer, Ho and Chong 2004).

    Args:
        tau: The mean number of thinking steps.
        noise: In beauty contests, the SD of a guess around its aim.

    Example:
        >>> analysis.CognitiveHierarchy(tau=1.5).simulate(data.matrix_games, seed=1)
    """

    name = "ch"
    title = "Cognitive hierarchy"
    level_k = False


class LevelK(BestResponding):
    """Step k best responds to step k - 1 alone (Nagel 1995; Stahl and Wilson 1995).

    Args:
        tau: The mean number of thinking steps.
        noise: In beauty contests, the SD of a guess around its aim.

    Example:
        >>> analysis.LevelK().fit(data.beauty_contest, by="treatment")
    """

    name = "level-k"
    title = "Level-k"
    level_k = True

    def parameters(self, games: Games) -> tuple[Parameter, ...]:
        return (tau(jumps=False),)  # tau moves the shares of the steps, but not their beliefs


class QuantalHierarchy(GameModel):
    """The cognitive hierarchy with logit responses, which higher steps anticipate.

    Args:
        tau: The mean number of thinking steps.
        precision: How sharply choices follow expected points; 0 is random.

    Example:
        >>> analysis.QuantalHierarchy().fit(data.matrix_games)
    """

    name = "qch"
    title = "Quantal hierarchy"
    OPTIONS = (rounds("first"), LARGE_GROUP)
    RANGES = {"tau": (0, MOST_STEPS), "precision": ANY}
    lasting = True

    def parameters(self, games: Games) -> tuple[Parameter, ...]:
        return tau(jumps=False), replace(games.precision(), rugged=True)

    def population(self, games: Games, values: Values) -> Population:
        return games.hierarchy(values["tau"], values["precision"], level_k=False)


def match_mean(
    games: Guesses, clusters: Clusters, level_k: bool, highest: float
) -> tuple[float, tuple[float, float]]:
    """The estimate, and the values of tau whose means lie in the mean's 95% interval."""
    # Guesses fall with tau if p is below 1 and rise if it is above, so give them one direction.
    toward = (np.sign(games.contest.p - 1) / games.contest.top)[games.game]
    guesses = games.data["guess"].to_numpy(float)

    def misses(tau: float) -> np.ndarray:
        people = games.hierarchy(tau, None, level_k)
        return toward * (guesses - (people.shares @ games.means(people))[games.game])

    def solve(shift: float) -> float:
        def gap(tau: float) -> float:
            return float(misses(tau).mean() + shift)

        if gap(0) <= 0:
            return 0.0
        return highest if gap(highest) >= 0 else float(optimize.brentq(gap, 0, highest))

    tau = solve(0)
    residuals = misses(tau) - misses(tau).mean()
    reach = margin(residuals / len(guesses), clusters)
    if not reach > 0:
        return tau, (0.0, highest)
    return tau, (solve(-reach), solve(reach))
