"""How often people in a chain take the action that theory expects of them."""

import numpy as np
import pandas as pd

from analysis.estimation.clusters import clusters
from analysis.estimation.likelihood import TINY, Likelihood, Parameter
from analysis.estimation.model import Model, Values

NAMES = ("follow_1", "follow_2")


class Obedience(Model):
    """Advice to take action 1 is followed with one chance, and to take action 2 with another.

    A logit in expected gains would not do: the optimal policy leaves its explorers indifferent.

    Args:
        follow_1: The chance of taking action 1 when advised to.
        follow_2: The same for action 2.

    Example:
        >>> analysis.Obedience().fit(data.crowd_advice)
    """

    name = "obedience"
    title = "Obedience"
    kinds = ("crowd_advice",)

    PARAMETERS = tuple(Parameter(name, 0, 1, (0.3, 0.95)) for name in NAMES)

    def likelihood(self, data: pd.DataFrame) -> Likelihood:
        advice = data["advice"].to_numpy(int)
        followed = data["action"].to_numpy(int) == advice

        def terms(values: np.ndarray) -> np.ndarray:
            chance = values[advice - 1]
            return np.log(np.maximum(np.where(followed, chance, 1 - chance), TINY))

        shares = {NAMES[a - 1]: float(followed[advice == a].mean()) for a in set(advice)}
        return Likelihood(self.PARAMETERS, terms, clusters(data), guess=shares)

    def predict(self, data: pd.DataFrame) -> pd.DataFrame:
        first, second = self.require(*NAMES)
        chance = np.where(self.kind(data).designed(data)["advice"] == 1, first, 1 - second)
        return pd.DataFrame({"p_1": chance, "p_2": 1 - chance}, index=data.index)

    def draw(self, data: pd.DataFrame, values: Values, rng: np.random.Generator) -> np.ndarray:
        return 1 + (rng.random(len(data)) >= self.predict(data)["p_1"].to_numpy())
