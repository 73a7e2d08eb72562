"""Observed paths of play beside those of simulated players, who see none of the real choices."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analysis.estimation.fits import Fit
from analysis.games.choices import MatrixGames
from analysis.learning import record
from analysis.output.style import COLOURS, DASHES, INK, literal, panels
from analysis.reading.people import codes

MOST_PANELS = 6
MOST_RUNS, FEWEST_FOR_BAND = 100, 20
BUDGET = 40_000  # simulated decisions for each model
LABELS = {"beauty_contest": "Mean guess", "entry_game": "Share who enter"}


def paths(fits: Sequence[Fit]) -> Figure:
    """The fits are of the same rows. The band holds 90% of the first model's simulated studies."""
    data, kind = record.bare(fits[0].data), fits[0].model.kind(fits[0].data).name
    column, rounds = record.HISTORIES[kind].choice, data["round"].to_numpy()
    runs = int(np.clip(BUDGET // len(data), 1, MOST_RUNS))
    copies = data.iloc[np.tile(np.arange(len(data)), runs)].assign(
        file=(np.arange(runs)[:, None] * len(data) + codes(data, "file")).ravel()
    )
    observed = data[column].to_numpy(float)[None]
    simulated = [
        fit.simulate(copies, fit.seed)[column].to_numpy().reshape(runs, -1) for fit in fits
    ]

    views = shown(data, kind)
    figure, axes = panels(len(views), height=3.0)
    for ax, (title, rows, action) in zip(axes, views, strict=True):
        real, *played = (
            pd.DataFrame((choices == action if action else choices)[:, rows].T)
            .groupby(rounds[rows])
            .mean()
            for choices in (observed, *simulated)
        )
        ax.plot(real.index, real[0], "o", color=INK, markersize=4, label="Observed", zorder=3)
        for index, (fit, path) in enumerate(zip(fits, played, strict=True)):
            ax.plot(
                path.index,
                path.mean(axis=1),
                DASHES[index],
                c=COLOURS[index],
                label=fit.model.title,
            )
        if runs >= FEWEST_FOR_BAND:
            low, high = np.quantile(played[0], [0.05, 0.95], axis=1)
            ax.fill_between(real.index, low, high, color=COLOURS[0], alpha=0.15, linewidth=0)
        ax.set_title(literal(title), fontsize=10)
        ax.set(xlabel="Round", ylabel=LABELS.get(kind, f"Share of action {action}"))
        ax.set(ylim=(0, None) if kind == "beauty_contest" else (-0.03, 1.03))
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    handles = axes[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=4, frameon=False, fontsize=9)
    return figure


def shown(data: pd.DataFrame, kind: str) -> list[tuple[str, np.ndarray, int]]:
    """A title, the rows and, in a matrix game, an action: for the games that were played most."""
    played = MatrixGames(data) if kind == "matrix_games" else None
    game = played.game if played else codes(data, "p", "statistic", "capacity")
    views = []
    for number in np.argsort(-np.bincount(game), kind="stable")[:MOST_PANELS]:
        rows = game == number
        row = data.iloc[int(rows.argmax())]
        if played:
            size = played.matrices.sizes[0, number]
            title = str(row.get("game", f"Game {number + 1}")).replace("_", " ")[:30]
            if "role" in data and data["role"][rows].nunique() == 1:
                title += f", role {row['role']}".removesuffix(".0")
            views += [(title, rows, action + 1) for action in range(size if size > 2 else 1)]
        elif kind == "entry_game":
            views.append((f"Capacity {row['capacity']:g}", rows, 0))
        else:
            views.append((f"p = {row['p']:.3g}" if "p" in data else "", rows, 0))
    return sorted(views[:MOST_PANELS], key=lambda view: (len(view[0]), view[0]))
