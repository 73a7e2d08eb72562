"""Observed against predicted choices and response times."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.diffusion.predictors import Predictors
from analysis.estimation.fits import Fit
from analysis.output.style import COLOURS, GREY, literal, panels
from kstep import Refusal

SIMULATED = 60_000  # trials behind the predicted curves
BINS = 8
FEWEST = 5  # observations behind a point
QUANTILES = [0.1, 0.3, 0.5, 0.7, 0.9]
ANSWERS = {0: "Rejections", 1: "Acceptances"}
TREATMENTS = {"0": "Hidden", "1": "Visible"}


def level_name(condition: str | None, level: str) -> str:
    if condition == "rt_visible" and level in TREATMENTS:
        return TREATMENTS[level]
    return f"{condition} = {level}" if condition else "All trials"


def side_by_side(fit: Fit) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The answered trials, replicas of them simulated from the fit, and the levels' names."""
    options = fit.model.options
    design = Predictors.of(fit.data, options, fit.model.fixed)
    x = design.covariates[:2][-1]
    few = len(np.unique(x)) <= BINS
    bins = pd.factorize(x, sort=True)[0] if few else pd.qcut(x, BINS, False, duplicates="drop")
    observed = fit.data.reset_index(drop=True).assign(_x=x, _bin=bins, _level=design.level)
    # Only the columns that the simulation reads, since each is copied many times.
    used = [*options["drift"], options["condition"], "deadline", "session", "participant"]
    kept = observed[[c for c in observed if c in used or c in ("_x", "_bin", "_level")]]
    rows = np.random.default_rng(fit.seed).permutation(len(kept))
    simulated = fit.simulate(kept.iloc[np.resize(rows, SIMULATED)], seed=fit.seed)
    names = [literal(level_name(options["condition"], level)) for level in design.levels]
    return observed.dropna(subset="accepted"), simulated.dropna(subset="accepted"), names


def binned(trials: pd.DataFrame, column: str, how: str, fewest: int) -> pd.DataFrame:
    table = trials.groupby("_bin").agg(x=("_x", "mean"), y=(column, how), n=(column, "size"))
    return table[table["n"] >= fewest]


def curves(fit: Fit) -> Figure:
    """The share accepted and the median times, along the first covariate."""
    observed, simulated, names = side_by_side(fit)
    figure, axes = panels(3, height=3.0)
    for level, name in enumerate(names):
        colour = COLOURS[level % len(COLOURS)]
        # A curve runs only where the model expects a few such trials, or it would be noise.
        enough = int(np.clip(FEWEST * len(simulated) / len(observed), 50, 300))
        for trials, fewest, style in ((simulated, enough, "-"), (observed, FEWEST, "o")):
            own = trials[trials["_level"] == level]
            tables = [binned(own, "accepted", "mean", fewest)]
            tables += [binned(own[own["accepted"] == a], "rt", "median", fewest) for a in ANSWERS]
            for ax, table in zip(axes, tables, strict=True):
                mark = "_" if style == "-" and len(table) == 1 else style
                label = name if style == "o" else None
                ax.plot(
                    table["x"],
                    table["y"],
                    mark,
                    color=colour,
                    markersize=4 if mark == "o" else 20,
                    label=label,
                )
    unit = fit.model.options["time_unit"] or "s"
    axes[0].set(title="Choices", ylabel="Share accepted", ylim=(-0.03, 1.03))
    axes[2].sharey(axes[1])
    axes[1].autoscale(axis="y")
    for ax, title in zip(axes[1:], ANSWERS.values(), strict=True):
        ax.set(title=title, ylabel=f"Median response time ({unit})")
    for ax in axes:
        ax.set_xlabel(literal((*fit.model.options["drift"], "")[0]).capitalize())
    if len(names) > 1:
        axes[0].legend(frameon=False, fontsize=9)
    return figure


def quantiles(fit: Fit) -> Figure:
    """Observed against predicted quantiles of response time, for each answer."""
    observed, simulated, names = side_by_side(fit)
    figure, axes = panels(2, height=3.3)
    unit = fit.model.options["time_unit"] or "s"
    for ax, (answer, title) in zip(axes, ANSWERS.items(), strict=True):
        for level, name in enumerate(names):
            seen, expected = (
                trials.loc[(trials["_level"] == level) & (trials["accepted"] == answer), "rt"]
                for trials in (observed, simulated)
            )
            if min(len(seen), len(expected)) >= FEWEST:
                x, y = expected.quantile(QUANTILES), seen.quantile(QUANTILES)
                ax.plot(x, y, "o", color=COLOURS[level % len(COLOURS)], markersize=5, label=name)
        middle = observed["rt"].median()
        ax.axline((middle, middle), slope=1, color=GREY, zorder=0)
        ax.set(title=title, xlabel=f"Predicted ({unit})", ylabel=f"Observed ({unit})")
        if len(names) > 1 and ax.get_legend_handles_labels()[0]:
            ax.legend(frameon=False, fontsize=9)
    return figure


def leak(revealed: Mapping[str, Any]) -> Figure:
    """What a seller should believe, and charge, after rejections of different speeds."""
    figure, (belief, charge) = panels(2, height=3.0)
    for colour, (name, result) in zip(COLOURS, revealed.items(), strict=False):
        curve = result.curve[result.curve["quantile"].between(0.02, 0.98)]
        belief.plot(curve["rt"], curve["mean_value"], color=colour, label=literal(name))
        charge.plot(curve["rt"], curve["second_price"], color=colour)
        charge.axhline(result.blind_price, color=colour, linestyle=":")
    belief.set(xlabel="Time of the rejection (s)", ylabel="Expected value")
    charge.set(xlabel="Time of the rejection (s)", ylabel="Best second price")
    if len(revealed) > 1:
        belief.legend(frameon=False, fontsize=9)
    return figure


def by_experience(sellers: pd.DataFrame) -> Figure:
    """Each seller's estimates under their best model."""
    if sellers["experience"].isna().all():
        raise Refusal("the figure needs the column experience")
    figure, axes = panels(3, height=3.0)
    for ax, name in zip(axes, ("boundary", "drift_intercept", "non_decision"), strict=True):
        ax.plot(sellers["experience"], sellers[name], "o", markersize=3, alpha=0.7)
        ax.set(xscale="symlog", xlabel="Experience", ylabel=name)
    return figure
