"""Experience-weighted attraction learning, its two classic special cases, and its tuned form."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd

from analysis.estimation.fits import Fit
from analysis.estimation.model import Values
from analysis.games.model import ANY
from analysis.learning import record
from analysis.learning.histories import Attractions, Histories, Players
from analysis.learning.model import CONTENDERS, UNIT, LearningModel, could_learn
from kstep import Refusal

ENTANGLED = 0.95  # the correlation of two estimates at which they are hardly told apart


def reinforce(
    state: Attractions, rows: np.ndarray, chosen: np.ndarray, paid: np.ndarray, values: Values
) -> np.ndarray:
    """The attractions at `rows`, from what was `chosen` and `paid` in the round before each."""
    gains = (values["delta"] + (1 - values["delta"]) * chosen) * paid
    return state.reach(rows, gains, values["phi"], values["kappa"])


class EWA(LearningModel):
    """Experience-weighted attraction learning (Camerer and Ho 1999), for repeated play.

    Args:
        delta: The weight of forgone payoffs.
        phi: The share of the past that is kept each round.
        kappa: 0 averages attractions, and 1 adds them up.
        precision: How sharply choices follow expected points; 0 is random.

    Example:
        >>> analysis.EWA(kappa=0).fit(data.beauty_contest)
    """

    name = "ewa"
    title = "EWA"
    RANGES = {"delta": UNIT, "phi": UNIT, "kappa": UNIT, "precision": ANY}
    HELD: ClassVar[dict[str, float]] = {}  # what makes a special case

    def players(self, past: Histories, first: np.ndarray, values: Values) -> Players:
        state, values = (
            Attractions(past, first[0], self.options["experience"]),
            {**values, **self.HELD},
        )

        def play(rows: np.ndarray) -> np.ndarray:
            last = past.previous[rows]
            levels = reinforce(state, rows, past.chosen[last], past.paid[last], values)
            return past.logit(rows, levels, values["precision"])[None]

        return play

    def functions(
        self, past: Histories, places: np.ndarray, first: np.ndarray, names: list[str]
    ) -> dict[str, Any]:
        from analysis.learning.gradient import functions  # numba is slow to import

        held = {**self.HELD, "experience": self.options["experience"]}
        return functions(past, places, first[0], names, held)

    def remarks(self, fit: Fit) -> list[str]:
        return entangled(fit)

    @classmethod
    def contenders(cls, data: pd.DataFrame) -> tuple[str, ...]:
        """If most decisions followed feedback on the same game. EWA answers for its family."""
        if cls is not EWA:
            return ()
        try:
            checked = cls().checked(data)[0]
        except Refusal:
            return ()
        past, places = record.histories(checked)
        return CONTENDERS if (past.experienced[places] & could_learn(checked)).mean() > 0.5 else ()


class Reinforcement(EWA):
    """Cumulative reinforcement of the action chosen: EWA with delta 0 and kappa 1.

    Args:
        phi: The share of the past that is kept each round.
        precision: How sharply choices follow expected points; 0 is random.

    Example:
        >>> analysis.Reinforcement().fit(data.beauty_contest)
    """

    name = "reinforcement"
    title = "Reinforcement"
    RANGES = {"phi": UNIT, "precision": ANY}
    HELD = {"delta": 0.0, "kappa": 1.0}


class FictitiousPlay(EWA):
    """Weighted fictitious play: EWA with delta 1 and kappa 0.

    Args:
        phi: The share of the past that is kept each round.
        precision: How sharply choices follow expected points; 0 is random.

    Example:
        >>> analysis.FictitiousPlay().fit(data.beauty_contest)
    """

    name = "fictitious-play"
    title = "Weighted fictitious play"
    RANGES = {"phi": UNIT, "precision": ANY}
    HELD = {"delta": 1.0, "kappa": 0.0}


class SelfTuningEWA(LearningModel):
    """EWA in which experience sets phi and delta (Ho, Camerer and Chong 2007).

    Args:
        precision: How sharply choices follow expected points; 0 is random.

    Example:
        >>> analysis.SelfTuningEWA().fit(data.beauty_contest)
    """

    name = "self-tuning-ewa"
    title = "Self-tuning EWA"
    RANGES = {"precision": ANY}

    def players(self, past: Histories, first: np.ndarray, values: Values) -> Players:
        state = Attractions(past, first[0], self.options["experience"])
        frequencies = Attractions(past, np.zeros_like(past.others), 1e-300)  # from no experience

        def play(rows: np.ndarray) -> np.ndarray:
            last = past.previous[rows]
            others, paid = past.others[last], past.paid[last]
            surprise = ((frequencies.reach(rows, others, 1.0, 0.0) - others) ** 2).sum(axis=1)
            received = (past.chosen[last] * paid).sum(axis=1, keepdims=True)
            gains = paid * (paid >= received - 1e-12 * np.abs(received))
            levels = state.reach(rows, gains, 1 - surprise / 2, 0.0)
            return past.logit(rows, levels, values["precision"])[None]

        return play


def entangled(fit: Fit) -> list[str]:
    if fit.covariance is None:
        return []
    errors = np.sqrt(np.abs(np.diag(fit.covariance)))
    with np.errstate(invalid="ignore", divide="ignore"):
        correlations = np.triu(fit.covariance.to_numpy() / np.outer(errors, errors), 1)
    return [
        f"The data hardly tell {fit.free[i]} from {fit.free[j]}: their estimates have a "
        f"correlation of {correlations[i, j]:.2f}."
        for i, j in np.argwhere(np.abs(correlations) > ENTANGLED)
    ]
