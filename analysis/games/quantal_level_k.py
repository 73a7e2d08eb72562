"""Everyone thinks the same number of steps, and makes logit errors."""

import math
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import exprel

from analysis.estimation.likelihood import Parameter
from analysis.estimation.model import Option, Values
from analysis.games.base import Games, Population
from analysis.games.choices import MatrixGames
from analysis.games.matrices import payoffs
from analysis.games.model import GameModel, rounds
from analysis.games.theory.bimatrix import Bimatrix
from kstep import Refusal

MOST_CURVATURE = 10  # risk aversion times the largest payoff


class WithPayoffs(MatrixGames):
    @cached_property
    def points(self) -> np.ndarray:
        """[own or other, game, i, j]."""
        return payoffs(self.data)[np.unique(self.game, return_index=True)[1]].swapaxes(0, 1)


class QuantalLevelK(GameModel):
    """Level-k with logit errors, belief noise and constant absolute risk aversion.

    The decider responds with `precision` to lower levels, who respond with `belief_precision`.

    Args:
        precision: How sharply choices follow expected points; 0 is random.
        belief_precision: The same, as ascribed to the others.
        risk_aversion: For each point; 0 is neutral.

    Example:
        >>> analysis.QuantalLevelK(level=1).fit(data.matrix_games)
    """

    name = "qlk"
    title = "Quantal level-k"
    kinds = ("matrix_games",)
    REPORTING = {}
    SHARED_ARGS = {}
    OPTIONS = (
        rounds("first"),
        Option("level", 2, "steps that everyone thinks: 1, 2 (default) or 3", parse=int),
        Option("one_noise", False, "others are believed to be as precise as oneself"),
    )

    def ranges(self) -> dict[str, tuple[float, float]]:
        if self.options["level"] not in (1, 2, 3):
            raise Refusal(f"level must be 1, 2 or 3, not {self.options['level']}")
        believes = self.options["level"] > 1 and not self.options["one_noise"]
        precisions = dict.fromkeys(["precision", "belief_precision"][: 1 + believes], (0, math.inf))
        return {**precisions, "risk_aversion": (-math.inf, math.inf)}

    @property
    def RANGES(self) -> dict[str, tuple[float, float]]:  # type: ignore[override]
        return self.ranges()

    def games(self, data: pd.DataFrame) -> Games:
        return WithPayoffs(data)

    def parameters(self, games: Games) -> tuple[Parameter, ...]:
        assert isinstance(games, WithPayoffs)
        top, precision = np.nanmax(np.abs(games.points)) or 1, games.precision()
        limit = MOST_CURVATURE / top
        risk = Parameter("risk_aversion", -limit, limit, (0, 2 / top))
        named = [Parameter(**{**vars(precision), "name": name}) for name in self.ranges()]
        return (*named[:-1], risk)

    def population(self, games: Games, values: Values) -> Population:
        assert isinstance(games, WithPayoffs)
        exponent = -values["risk_aversion"] * games.points
        if np.nanmax(exponent) > 500:
            raise Refusal(
                f"risk_aversion={values['risk_aversion']:g} is too much for these payoffs"
            )
        utilities = Bimatrix.of(*games.points * exprel(exponent))
        play = utilities.uniform()
        for _ in range(self.options["level"] - 1):
            play = utilities.respond(play, values.get("belief_precision", values["precision"]))
        play = utilities.respond(play, values["precision"])[0, : games.counts.shape[1]]
        return Population(np.ones(1), play[None])
