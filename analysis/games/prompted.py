"""How many steps of thinking does it add to be asked what the others will do?"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.estimation.fits import Fit
from analysis.estimation.likelihood import Likelihood, Parameter
from analysis.estimation.model import Model
from analysis.games.design import first_responses
from analysis.games.model import GameModel
from analysis.games.thinking_steps import MOST_STEPS, CognitiveHierarchy, QuantalHierarchy
from analysis.reading.cells import require
from analysis.reading.people import codes
from kstep import Refusal

SHIFT = Parameter("shift", -MOST_STEPS, MOST_STEPS, (-0.5, 1.5), unit=1)


class PromptedHierarchy(Model):
    """Steps are Poisson(tau), or Poisson(tau + shift) among those who state a belief.

    All else is common to both. Guesses follow the cognitive hierarchy, and matrix games the
    quantal one, whose likelihood does not jump.

    Args:
        tau: The mean number of thinking steps.
        shift: What the prompt adds to it.
        precision, noise, round_1, round_5, equilibrium: As in those two models.

    Example:
        >>> analysis.PromptedHierarchy().fit(data.beauty_contest)
    """

    name = "prompted"
    title = "Hierarchy with a belief prompt"
    kinds = ("matrix_games", "beauty_contest")
    compared = False

    def ranges(self) -> dict[str, tuple[float, float]]:
        both = QuantalHierarchy().ranges() | CognitiveHierarchy().ranges()
        return {"tau": both["tau"], "shift": (SHIFT.low, SHIFT.high)} | both

    def hierarchy(self, data: pd.DataFrame) -> GameModel:
        guessed = self.kind(data).name == "beauty_contest"
        model = CognitiveHierarchy() if guessed else QuantalHierarchy()
        return model.replace(**{k: v for k, v in self.fixed.items() if k in model.ranges()})

    def checked(self, data: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        return self.hierarchy(data).checked(data)

    def select(self, data: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        """Sessions differ in who came, so those that randomised the prompt are preferred."""
        data, notes = first_responses(data, self.kind(data).name)
        arm = pd.Series(arms(data))
        if arm.nunique() < 2:
            raise Refusal("a shift needs people with a prompt and without; set belief_share=0.5")
        mixed = (arm.groupby(codes(data, "file", "session")).transform("nunique") == 2).to_numpy()
        if not mixed.any():
            return data, [*notes, "No session has both arms, so the shift compares sessions."]
        if not mixed.all():
            notes.append(f"Left out {(~mixed).sum():,} decisions of sessions with only one arm.")
        return data[mixed], notes

    def likelihood(self, data: pd.DataFrame) -> Likelihood:
        hierarchy = self.hierarchy(data)
        plain, prompted = hierarchy.likelihood(data), arms(data)[hierarchy.games(data).rows]

        def terms(values: np.ndarray) -> np.ndarray:
            tau, shift, *rest = values
            without, asked = (plain.terms(np.array([t, *rest])) for t in (tau, raised(tau, shift)))
            return np.where(prompted, asked, without)

        parameters = (plain.parameters[0], SHIFT, *plain.parameters[1:])
        return replace(plain, parameters=parameters, terms=terms, scores=None, total=None)

    def details(self, fit: Fit) -> dict[str, Any]:
        return {"tau_with_prompt": raised(fit.params["tau"], fit.params["shift"])}

    def by_arm(
        self, design: pd.DataFrame, use: Callable[[GameModel], pd.DataFrame]
    ) -> pd.DataFrame:
        tau, shift = self.require("tau", "shift")
        prompted, hierarchy = arms(self.kind(design).typed(design)), self.hierarchy(design)
        result = use(hierarchy)
        if prompted.any():
            result.iloc[prompted] = use(hierarchy.replace(tau=raised(tau, shift))).iloc[prompted]
        return result

    def predict(self, data: pd.DataFrame) -> pd.DataFrame:
        return self.by_arm(data, lambda model: model.predict(data))

    def simulate(self, design: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
        return self.by_arm(design, lambda model: model.simulate(design, seed))


def raised(tau: float, shift: float) -> float:
    return float(min(max(tau + shift, 0), MOST_STEPS))


def arms(data: pd.DataFrame) -> np.ndarray:
    if "prompted" not in data:
        raise Refusal("the table needs the column prompted: 1 for those who stated a belief")
    require(data, "prompted", 0, 1, whole=True)
    return data["prompted"].to_numpy() == 1
