"""One look for every figure, without touching matplotlib's global settings."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's palette, which survives colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
DASHES = ("-", "--", "-.", ":")
INK = "#222222"
GREY = "#C4C9CF"


def panels(count: int = 1, columns: int = 3, height: float = 3.4) -> tuple[Figure, list[Axes]]:
    """A figure of the report's width with `count` panels."""
    columns = min(count, columns)
    rows = -(-count // columns)
    figure = Figure(figsize=(8, height * rows), layout="constrained")
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
        ax.set_prop_cycle(color=COLOURS)
        ax.tick_params(labelsize=9)
    return figure, axes


def literal(text: object) -> str:
    """Users' text for a label: a dollar sign would start mathematics."""
    return str(text).replace("$", r"\$")


def interval_panels(rows: pd.DataFrame) -> Figure:
    """A panel for each value of the last index, which has an estimate, low and high in each row."""
    groups = rows.groupby(level=-1, sort=False)
    figure, axes = panels(
        len(groups) or 1, height=1.1 + 0.25 * min(max(groups.size(), default=0), 30)
    )
    for ax, (name, own) in zip(axes, groups, strict=False):
        labels = [literal(key[0]) if isinstance(key, tuple) else "" for key in own.index]
        ax.plot(own["estimate"], labels, "o")
        ax.hlines(labels, own["low"], own["high"], color=COLOURS[0])
        ax.set_xlabel(literal(name))
        ax.invert_yaxis()
    return figure
