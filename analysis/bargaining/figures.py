"""Figures for the two bargaining games."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.bargaining.summaries import coefficient
from analysis.bargaining.traces import expand, setting
from analysis.estimation.regression import Estimate
from analysis.output.style import COLOURS, DASHES, GREY, INK, panels
from analysis.theory.bargaining import Mechanism, TwoOffers

BINS = 8
FEWEST = 5  # rows behind a point
MARKERS = "os^"


def points(ax: Axes, x: Sequence[float], estimates: Sequence[Estimate], **style: Any) -> None:
    values = np.array([estimate.value for estimate in estimates])
    ends = np.reshape([estimate.interval or (np.nan, np.nan) for estimate in estimates], (-1, 2))
    margins = np.abs(ends.T - values)
    ax.errorbar(x, values, margins, markersize=4.5, capsize=2, elinewidth=1, **style)


def legend_above(figure: Figure, ax: Axes) -> None:
    handles, labels = ax.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=3, frameon=False)


def by_pie(
    observed: Mapping[str, Sequence[Estimate]],
    pies: Sequence[float],
    theory: Mapping[str, Mechanism],
) -> Figure:
    figure, axes = panels(3)
    titles = {"deal": "Deal rate", "agreed": "Uninformed pay in a deal", "kept": "Informed pay"}
    for ax, (name, title) in zip(axes, titles.items(), strict=True):
        for index, (label, m) in enumerate(theory.items()):
            kept = m.deal_rates * (m.pies - m.payments)
            predicted = {"deal": m.deal_rates, "agreed": m.payments, "kept": kept}[name]
            ax.plot(
                m.pies, predicted, DASHES[index], color=COLOURS[index], label=label.capitalize()
            )
        points(ax, pies, observed[name], fmt="o", color=INK, label="Observed")
        ax.set(xlabel="Pie", title=title)
        if len(pies) <= BINS:
            ax.set_xticks(pies)
    axes[0].set_ylim(0, 1.05)
    axes[0].legend(frameon=False, fontsize=9, loc="lower right")
    return figure


def sample_trials(trials: pd.DataFrame) -> Figure:
    cursors = expand(trials)
    figure, axes = panels(len(trials), height=2.4)
    top = max(np.nanmax([cursors.informed, cursors.uninformed], initial=0), trials["pie"].max())
    holds = setting(trials, "hold_seconds")
    for index, (ax, trial) in enumerate(zip(axes, trials.to_dict("records"), strict=True)):
        pie, deal = trial["pie"], trial["deal"]
        offer, demand = cursors.informed[index], cursors.uninformed[index]
        ax.step(cursors.time, demand, where="post", color=COLOURS[1], lw=2.5, label="Demand")
        ax.step(cursors.time, offer, where="post", color=COLOURS[0], label="Offer")
        ax.axhline(pie, color=INK, linestyle=":", lw=1, label="Pie")
        if deal and len(seen := cursors.time[~np.isnan(offer)]):
            ax.axvspan(seen[-1] - holds[index], seen[-1], color=GREY, alpha=0.5, lw=0)
        ax.set(xlim=(0, cursors.time[-1]), ylim=(-0.03 * top, 1.05 * top))
        ax.set_title(f"Pie {pie:g}: {'deal' if deal else 'strike'}", fontsize=10)
    figure.supxlabel("Seconds of bargaining", fontsize=10)
    legend_above(figure, axes[0])
    return figure


def binned(ax: Axes, treatments: Mapping[str, pd.DataFrame], x: str, y: str) -> None:
    """Means in bins of equal count, which the treatments share."""
    usable = {name: rows.dropna(subset=[x, y]) for name, rows in treatments.items()}
    pooled = np.concatenate([rows[x].to_numpy(float) for rows in usable.values()])
    count = min(max(len(pooled) // (FEWEST * 2 * len(usable)), 1), BINS)
    edges = np.quantile(pooled, np.arange(1, count) / count) if len(pooled) else []
    for index, (name, rows) in enumerate(usable.items()):
        parts = [part for _, part in rows.groupby(np.digitize(rows[x].to_numpy(float), edges))]
        where, means = [part[x].mean() for part in parts], [coefficient(part, y) for part in parts]
        points(
            ax, where, means, fmt=MARKERS[index] + DASHES[index], color=COLOURS[index], label=name
        )


def answers(treatments: Mapping[str, pd.DataFrame]) -> Figure:
    figure, (accepting, timing) = panels(2)
    binned(accepting, treatments, "surplus", "accepted")
    binned(timing, treatments, "surplus", "rt")
    accepting.set(ylabel="Share accepted", ylim=(-0.03, 1.03))
    timing.set(ylabel="Mean response time (s)")
    for ax in (accepting, timing):
        ax.axvline(0, color=GREY, lw=1, zorder=0)
        ax.set_xlabel("Surplus: value minus first price")
    accepting.legend(frameon=False)
    return figure


def second_prices(rejections: Mapping[str, pd.DataFrame], theory: TwoOffers) -> Figure:
    figure, (prices, values) = panels(2)
    binned(prices, rejections, "rt", "price2")
    binned(values, rejections, "rt", "value")
    prices.axhline(theory.price2, color=INK, linestyle=":", lw=1, label="Equilibrium")
    prices.set(xlabel="Time to reject (s)", ylabel="Mean second price")
    values.set(xlabel="Time to reject (s)", ylabel="Mean value of the buyer")
    legend_above(figure, prices)
    return figure
