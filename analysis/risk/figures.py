"""Figures for valuations and choices of gambles."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.estimation.fits import Fit
from analysis.output.style import COLOURS, GREY, panels
from analysis.risk.prospects import weight

MOST_DOTS = 2000


def preferences(fit: Fit, people: pd.DataFrame | None = None) -> Figure:
    """Utility and weighting, with a grey line for each of `people`, and the fit to the answers."""
    model: Any = fit.model  # a RiskModel
    task = model.task(fit.data)
    figure, (utility, weighting, answers) = panels(3, height=2.9)
    prizes = np.concatenate([prizes.ravel() for prizes, _ in task.lotteries])
    top = np.abs(prizes).max() or 1
    x, p = np.linspace(prizes.min(), prizes.max(), 81), np.linspace(0, 1, 81)
    shown: list[Any] = [] if people is None else people.head(60).to_dict("records")
    for values in [*shown, fit.params]:
        how = {"color": COLOURS[0]} if values is fit.params else {"color": GREY, "linewidth": 0.5}
        slope = np.where(x < 0, -values.get("loss_aversion", 1), 1)
        utility.plot(x, slope * (np.abs(x) / top) ** values["curvature"], **how)
        weighting.plot(p, weight(p, values.get("weighting", 1)), **how)
    utility.set(xlabel="Prize", ylabel="Utility")
    weighting.set(xlabel="Chance", ylabel="Weight")

    rows = pd.DataFrame({"predicted": task.predict(fit.params), "observed": task.answers})
    means = rows.groupby(task.problems()).mean().head(MOST_DOTS)
    answers.scatter(
        means["predicted"], means["observed"], s=6, alpha=0.5, linewidths=0, rasterized=True
    )
    what = "valuation" if task.prediction == "valuation" else "share of A"
    answers.set(xlabel=f"Predicted {what}", ylabel="Observed, by gamble")
    for ax in (weighting, answers):
        ax.axline((0, 0), slope=1, color="black", linewidth=0.6, linestyle=":")
    return figure


def held_out_errors(table: pd.DataFrame) -> Figure:
    """The rows of a RiskComparison."""
    figure, (ax,) = panels(height=2.8)
    rows = table[table["model"] != "Mean answer"]
    errors = rows.pivot(index="model", columns="level", values="mse").loc[rows["model"].unique()]
    for level, marker in zip(rows["level"].unique(), "os", strict=False):
        ax.plot(errors[level], errors.index, marker, label=level)
    ax.set(xlabel="Mean squared error on the test answers", ylim=(len(errors) - 0.5, -0.5))
    ax.grid(axis="y", color=GREY, linewidth=0.5)
    ax.legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
    return figure
