"""Power, error and coverage against the number of participants, with a line for each length."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from analysis.output.style import GREY, literal, panels

TITLES = {"power": "Power", "bias": "Bias", "rmse": "RMSE", "coverage": "Coverage"}
MARKERS = "os^Dv"


def curves(table: pd.DataFrame, target: float, treatments: int) -> Figure:
    """A row for each parameter that was tested or, if none was, for all."""
    tested = table[table["power"].notna()] if "power" in table else table
    layout = [("power", "participants"), ("power", "cost")] if "power" in table else []
    layout = [*(layout or [("bias", "participants")]), ("rmse", "participants")]
    layout.append(("coverage", "participants"))
    groups = tested.groupby("parameter", sort=False)
    figure, axes = panels(len(layout) * len(groups), len(layout), 2.5)
    figure.set_size_inches(2.6 * len(layout), 2.5 * len(groups) + 0.7)
    for index, (name, rows) in enumerate(groups):
        row = axes[index * len(layout) :]
        for ax, (measure, along) in zip(row, layout, strict=False):
            panel(ax, rows, measure, along)
            ax.axhline({"power": target, "coverage": 0.95}.get(measure, 0), color=GREY, zorder=0)
            people = "Participants" + " per treatment" * (treatments > 1)
            ax.set(xlabel="Cost" if along == "cost" else people, ylabel=TITLES[measure])
        row[0].set_title(f"{literal(name)} = {rows['truth'].iloc[0]:.4g}", loc="left", fontsize=10)
    figure.legend(
        *axes[0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=6,
        frameon=False,
        title="Simulated studies; bars are 95% Monte Carlo intervals",
    )
    return figure


def panel(ax: Axes, rows: pd.DataFrame, measure: str, along: str) -> None:
    for index, (trials, line) in enumerate(rows.groupby("trials")):
        centre, reach = line[measure], 1.96 * line[f"{measure}_se"]
        top = 1 if measure in ("power", "coverage") else None
        low, high = (centre - reach).clip(None if measure == "bias" else 0), centre + reach
        ax.errorbar(
            line[along],
            centre,
            [centre - low, high.clip(None, top) - centre],
            marker=MARKERS[index % len(MARKERS)],
            markersize=4,
            elinewidth=0.8,
            label=f"{trials} trial{'s' * (trials != 1)}",
        )
    if measure == "power":
        ax.set_ylim(-0.02, 1.02)
    if along == "participants":
        sizes = sorted(set(rows[along]))
        ax.set_xscale("log")
        ax.set_xticks(ticks := sizes[:: -(-len(sizes) // 6)], [f"{size:,}" for size in ticks])
        ax.xaxis.set_minor_locator(NullLocator())
