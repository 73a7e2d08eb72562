"""Some people know that others learn, and may teach them (Camerer, Ho and Chong 2002)."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.estimation.fits import Fit
from analysis.estimation.likelihood import Likelihood
from analysis.estimation.model import Values
from analysis.learning import record
from analysis.learning.ewa import EWA, entangled, reinforce
from analysis.learning.histories import Attractions, Histories, Players
from analysis.learning.model import UNIT, LearningModel

STARTS = 3


class SophisticatedEWA(LearningModel):
    """EWA learners, and a share of sophisticates who respond to a forecast of the others.

    Args:
        delta, phi, kappa, precision: As in `EWA`.
        sophisticated: The sophisticates' share.
        perceived: What they believe that share to be.

    Example:
        >>> analysis.SophisticatedEWA().fit(data.beauty_contest)
    """

    name = "sophisticated-ewa"
    title = "Sophisticated EWA"
    RANGES = {**EWA.RANGES, "sophisticated": UNIT, "perceived": UNIT}

    def players(self, past: Histories, first: np.ndarray, values: Values) -> Players:
        own, them = (Attractions(past, levels, self.options["experience"]) for levels in first)

        def play(rows: np.ndarray) -> np.ndarray:
            last = past.previous[rows]
            levels = reinforce(own, rows, past.chosen[last], past.paid[last], values)
            reinforce(them, rows, past.others[last], past.paid_to_others(last), values)
            learner = past.logit(rows, levels, values["precision"])
            return np.array([learner, past.sophisticated(rows, learner, them, values)])

        return play

    def likelihood(self, data: pd.DataFrame) -> Likelihood:
        likelihood = super().likelihood(data)
        if {p.name for p in likelihood.parameters} <= set(self.fixed):
            return likelihood
        given = {k: v for k, v in self.given().items() if k in EWA.RANGES or k not in self.RANGES}
        learners = EWA(**given).fit_checked(data, [], 0, intervals=False)
        return replace(likelihood, guess={**learners.params, "sophisticated": 0.1}, starts=STARTS)

    def unidentified(self, intervals: Mapping[str, tuple[float, float]]) -> tuple[list[str], str]:
        if intervals["sophisticated"][0] <= 0:
            return ["perceived", "horizon"], "there may be no sophisticates"
        if intervals["perceived"][1] >= 1:
            return ["horizon"], "sophisticates may think that nobody can be taught"
        return [], ""

    def remarks(self, fit: Fit) -> list[str]:
        return entangled(fit)


class Teaching(SophisticatedEWA):
    """Sophisticates who also weigh what an action teaches a fixed partner for later rounds.

    Args:
        delta, phi, kappa, precision, sophisticated, perceived: As in `SophisticatedEWA`.
        horizon: The weight of each later round against the one before it.

    Example:
        >>> analysis.Teaching().fit(data.matrix_games)
    """

    name = "teaching"
    title = "Strategic teaching"
    RANGES = {**SophisticatedEWA.RANGES, "horizon": UNIT}

    def needed(self, past: Histories) -> list[str]:
        return list(self.RANGES if past.ahead.any() else SophisticatedEWA.RANGES)

    def likelihood(self, data: pd.DataFrame) -> Likelihood:
        likelihood, notes = super().likelihood(data), []
        if not record.histories(data)[0].ahead.any():
            notes.append(
                "horizon is not identified: it needs fixed partners in a matrix or entry game."
            )
        elif "matching" not in data and "partner" not in data:
            notes.append("There is no matching or partner column, so partners are taken as fixed.")
        return replace(likelihood, notes=(*likelihood.notes, *notes))
