"""Do some choices take longer than others?"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from analysis.estimation.regression import Estimate, regress
from analysis.estimation.results import Result, as_rows
from analysis.games.design import dependence
from analysis.games.equilibrium_models import Nash
from analysis.reading.cells import filled
from kstep import Refusal

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class TimeSlope(Result):
    """Least squares of log seconds on a predictor, with a constant for each round or person."""

    predictor: str
    slope: float
    interval: tuple[float, float]
    clustering: str  # with the constants
    bands: pd.DataFrame = field(metadata=as_rows())  # quartiles of rt along the predictor
    decisions: pd.DataFrame = field(repr=False)  # rt, and the predictor

    @classmethod
    def of(cls, decisions: pd.DataFrame, found: Estimate, how: str) -> Self:
        name = decisions.columns[1]
        x = decisions[name].to_numpy()
        groups = decisions.groupby(((x - x.min()) / np.ptp(x) * 10).round())
        bands = groups["rt"].describe().assign(mean=groups[name].mean()).reset_index(drop=True)
        bands = bands[["mean", "count", "25%", "50%", "75%"]]
        return cls(name, found.value, found.interval or (-np.inf, np.inf), how, bands, decisions)

    def tabulate(self) -> pd.DataFrame:
        row = (self.predictor, self.slope, *self.interval)
        return pd.DataFrame([row], columns=["predictor", "estimate", "low", "high"])

    def lines(self) -> list[str]:
        return [
            f"With one more unit of {self.predictor}, log response time changes by "
            f"{self.slope:.3f}, 95% interval [{self.interval[0]:.3f}, {self.interval[1]:.3f}], "
            f"over {self.bands['count'].sum():,.0f} decisions, with {self.clustering}."
        ]

    def plot(self) -> "Figure":
        """The median and middle half of response times. A dot's area grows with its decisions."""
        from analysis.output.style import GREY, panels

        (figure, (ax,)), bands = panels(height=2.8), self.bands
        ax.vlines(bands["mean"], bands["25%"], bands["75%"], color=GREY, lw=5)
        area = 8 + 70 * bands["count"] / bands["count"].max()
        ax.scatter(bands["mean"], bands["50%"], area, zorder=3)
        ax.set(xlabel=self.predictor.capitalize(), ylabel="Response time (s)", ylim=0)
        return figure


def timed(data: pd.DataFrame) -> pd.DataFrame:
    seconds = filled(data, "rt", 0)
    if len(data := data[(seconds > 0) & np.isfinite(seconds)]) < 10:
        raise Refusal("fewer than 10 decisions have a response time")
    return data


def response_times(data: pd.DataFrame) -> TimeSlope:
    """Do the choices in `data` that are nearer to equilibrium take longer?

    Distance runs from 0 to 1: a guess's share of the range away from the equilibrium, or one minus
    the equilibrium's chance of the action chosen.

    Example:
        >>> analysis.response_times(data.matrix_games).slope
    """
    model = Nash()
    games = model.games(data := timed(model.checked(data)[0]))
    if len(games.rows) != len(data):
        raise Refusal("counts have no response time for each decision")
    rows = pd.DataFrame({"rt": data["rt"].to_numpy(float), "distance": games.distance()})
    units = dependence(data, model.kind(data).name)
    found = regress(np.log(rows["rt"]), units, rows["distance"], within=filled(data, "round", 1))
    if np.isnan(found.value):
        raise Refusal("within each round, every choice is equally far from equilibrium")
    return TimeSlope.of(rows, found, f"a constant for each round and {units}")
