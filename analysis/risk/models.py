"""Expected utility and prospect theory, for valuations of gambles and for choices between two."""

import math
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from analysis.estimation.clusters import clusters
from analysis.estimation.fits import Fit
from analysis.estimation.likelihood import Likelihood, Parameter
from analysis.estimation.model import Model, Option
from analysis.reading.cells import replacing
from analysis.risk.tasks import TASKS, Pairs, Task, named_people
from kstep.games.sheets import column_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CURVATURE = Parameter("curvature", 0.05, 5, (0.4, 1.3), unit=0.1)
# Below 0.28 the weighting function is no longer increasing.
WEIGHTING = Parameter("weighting", 0.28, 5, (0.4, 1.2), unit=0.1)
LOSS_AVERSION = Parameter("loss_aversion", 0.05, 20, (0.8, 2.5), unit=0.1)


class RiskModel(Model):
    kinds = tuple(TASKS)
    SHARED_ARGS = {
        "noise": "The SD of a valuation.",
        "precision": "How sharply a choice between two gambles follows their worth.",
    }
    SHAPE: ClassVar[tuple[Parameter, ...]]

    def ranges(self) -> dict[str, tuple[float, float]]:
        errors = {"noise": (1e-12, math.inf), "precision": (0, math.inf)}
        return {p.name: (p.low, p.high) for p in self.SHAPE} | errors

    def task(self, data: pd.DataFrame) -> Task:
        return TASKS[self.kind(data).name](data, self.options.get("weights") != "separate")

    def parameters(self, task: Task) -> tuple[Parameter, ...]:
        """Loss aversion shows only where a gain is set against a loss."""
        return (*(p for p in self.SHAPE if task.mixed or p is not LOSS_AVERSION), task.error())

    def likelihood(self, data: pd.DataFrame) -> Likelihood:
        task = self.task(data)
        parameters = self.parameters(task)
        names = [parameter.name for parameter in parameters]
        return Likelihood(
            parameters,
            lambda values: task.terms(dict(zip(names, values, strict=True))),
            clusters(named_people(data)),
            starts=2,
        )

    def designed(self, design: pd.DataFrame, *, noisy: bool) -> Task:
        kind = self.kind(design)
        answers = {name: np.nan for name in map(column_name, design) if name in kind.choices}
        task = self.task(kind.designed(design).assign(**answers))
        needed = self.parameters(task)[: None if noisy or isinstance(task, Pairs) else -1]
        self.require(*(parameter.name for parameter in needed))
        return task

    def predict(self, data: pd.DataFrame) -> pd.DataFrame:
        task = self.designed(data, noisy=False)
        return pd.DataFrame({task.prediction: task.predict(self.fixed)}, index=data.index)

    def simulate(self, design: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
        task = self.designed(design, noisy=True)
        drawn = task.draw(self.fixed, np.random.default_rng(seed))
        return replacing(design, {task.answer: drawn})

    def details(self, fit: Fit) -> dict[str, Any]:
        task = self.task(fit.data)
        return {
            "mean_squared_error": float(np.mean((task.predict(fit.params) - task.answers) ** 2))
        }

    def plot(self, fit: Fit) -> "Figure":
        from analysis.risk.figures import preferences

        return preferences(fit)


class ExpectedUtility(RiskModel):
    """Power utility of each prize, mirrored for losses. `curvature` 1 is risk neutral.

    Args:
        curvature: The power of utility.

    Example:
        >>> analysis.ExpectedUtility().fit(data.risky_choice)
    """

    name = "eu"
    title = "Expected utility"
    SHAPE = (CURVATURE,)


class ProspectTheory(RiskModel):
    """Power utility, weighted chances and loss aversion (Tversky and Kahneman 1992).

    Args:
        curvature: The power of utility.
        weighting: Below 1, small chances are overweighted.
        loss_aversion: The weight of a loss against a gain.

    Example:
        >>> analysis.ProspectTheory(loss_aversion=1).fit(data.risky_choice)
    """

    name = "pt"
    title = "Prospect theory"
    SHAPE = (CURVATURE, WEIGHTING, LOSS_AVERSION)
    OPTIONS = (
        Option(
            "weights",
            "cumulative",
            "cumulative weights by rank (default); separate weights each chance alone",
            choices=("cumulative", "separate"),
        ),
    )
