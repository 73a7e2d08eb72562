"""The field's standard figures for one-shot games."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from analysis.estimation.fits import Fit
from analysis.games.choices import MatrixGames
from analysis.games.guesses import Guesses
from analysis.output.style import COLOURS, DASHES, GREY, INK, panels
from analysis.reading.cells import filled
from analysis.reading.people import codes

MOST_PANELS = 6
WELL_OBSERVED = 10  # decisions in a game, for its shares to mean something


def standard_figure(fits: Sequence[Fit]) -> Figure:
    """The fits must be of one table."""
    kind = fits[0].model.kind(fits[0].data).name
    return {"beauty_contest": guesses, "entry_game": entry, "matrix_games": shares}[kind](fits)


def commonest(data: pd.DataFrame, *columns: str) -> list[pd.DataFrame]:
    group = codes(data, *columns)
    return [data[group == g] for g in np.argsort(-np.bincount(group), kind="stable")[:MOST_PANELS]]


def ratio(p: float) -> str:
    """2/3 as it is usually written, but 0.7 as a decimal."""
    near = Fraction(p).limit_denominator(9)
    return str(near) if abs(near - p) < 1e-6 and round(p, 3) != p else f"{p:g}"


def contest_name(rows: pd.DataFrame) -> str:
    contest = Guesses(rows.iloc[:1]).contest
    return f"p = {ratio(contest.p[0])}, {'median' if contest.median[0] else 'mean'}"


def guesses(fits: Sequence[Fit]) -> Figure:
    contests = commonest(fits[0].data, "p", "statistic", "max_guess")
    figure, axes = panels(len(contests), columns=2)
    for ax, rows in zip(axes, contests, strict=True):
        top = filled(rows, "max_guess", 100)[0]
        bins = min(50 if len(rows) >= 300 else 20, int(top))
        edges = (np.arange(bins + 2) - 0.5) * top / bins - top * 1e-9
        observed = np.histogram(rows["guess"], edges)[0] / len(rows)
        ax.stairs(observed, edges, fill=True, color=GREY, label="Observed")
        for fit, colour, dash in zip(fits, COLOURS, DASHES, strict=False):
            predicted = predicted_guesses(fit, rows, edges)
            middles = (edges[1:] + edges[:-1]) / 2
            ax.plot(middles, predicted, dash, color=colour, marker=".", label=fit.model.title)
        ax.set(xlabel="Guess", ylabel="Share of guesses", xlim=(edges[0], edges[-1]), ylim=0)
        ax.set_title(f"{contest_name(rows)} ({len(rows):,} guesses)", fontsize=10)
        ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes[0].legend(frameon=False, fontsize=9)
    return figure


def predicted_guesses(fit: Fit, rows: pd.DataFrame, edges: np.ndarray) -> np.ndarray:
    """The fitted chance of every legal guess, added up in bins."""
    model: Any = fit.model  # a GameModel
    observed, total = Guesses(rows), np.zeros(len(edges) - 1)
    for game, count in enumerate(np.bincount(observed.game)):
        top, unit = observed.contest.top[game], observed.units[0, game]
        legal = np.minimum(np.arange(np.ceil(top / unit - 1e-6) + 1) * unit, top)
        row = rows.iloc[np.full(len(legal), np.argmax(observed.game == game))]
        games = model.games(row.assign(guess=legal))
        chances = games.chance(model.population(games, fit.params), fit.params)
        total += count * np.histogram(legal, edges, weights=chances)[0]
    return total / len(rows)


def guesses_by_round(data: pd.DataFrame) -> Figure:
    contests = commonest(data, "p", "statistic", "max_guess")
    figure, axes = panels(len(contests), columns=2, height=2.8)
    for ax, rows in zip(axes, contests, strict=True):
        rounds = rows.groupby("round")["guess"]
        low, high = rounds.quantile(0.25), rounds.quantile(0.75)
        ax.fill_between(low.index, low, high, color=GREY, alpha=0.6, lw=0, label="Middle half")
        ax.plot(rounds.mean(), "o-", label="Mean")
        ax.plot(rounds.median(), "s--", label="Median")
        ax.set(xlabel="Round", ylabel="Guess", ylim=(0, ax.get_ylim()[1] * 1.15))
        ax.set_title(contest_name(rows), fontsize=10)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes[0].legend(frameon=False, fontsize=9)
    return figure


def entry(fits: Sequence[Fit]) -> Figure:
    markets = commonest(fits[0].data, "group_size")
    figure, axes = panels(len(markets), columns=2, height=4)
    for ax, rows in zip(axes, markets, strict=True):
        size, capacity = rows["group_size"].iloc[0], rows["capacity"].to_numpy(float)
        ax.plot([0, size], [0, 1], color=GREY, label="Entry equal to capacity")
        for fit, colour, dash in zip(fits, COLOURS, DASHES, strict=False):
            predicted = fit.predict(rows)["p_enter"].groupby(capacity).mean()
            marker = "_" if len(predicted) == 1 else ""
            ax.plot(predicted, dash, color=colour, marker=marker, ms=20, label=fit.model.title)
        entered = rows["entered"].groupby(capacity)
        share, count = entered.mean(), entered.size()
        # Wilson's interval, which keeps a width when nobody or everybody entered.
        middle = (share * count + 1.92) / (count + 3.84)
        half = 1.96 * np.sqrt(share * (1 - share) * count + 0.96) / (count + 3.84)
        ax.vlines(share.index, middle - half, middle + half, color=INK, lw=0.8)
        ax.plot(share, "o", color=INK, ms=5, label="Observed", clip_on=False)
        ax.set(xlabel="Capacity", ylabel="Share who entered", xlim=(0, size), ylim=(0, 1))
        ax.set_title(f"Groups of {size:g} ({len(rows):,} decisions)", fontsize=10)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    axes[0].legend(frameon=False, fontsize=9)
    return figure


def shares(fits: Sequence[Fit]) -> Figure:
    """Predicted against observed shares, with a point for each action of each game."""
    data = fits[0].data
    games = MatrixGames(data)
    chosen = games.observed()
    first = np.unique(games.game, return_index=True)[1]
    people = np.broadcast_to(chosen.sum(axis=0), chosen.shape)
    pooled = np.median(people) < WELL_OBSERVED
    figure, axes = panels(len(fits), height=2.8 if len(fits) > 1 else 5)
    for ax, fit in zip(axes, fits, strict=True):
        predicted = fit.predict(data.iloc[first]).to_numpy().T
        seen = ~np.isnan(predicted) & (people > 0)
        x, hits, n = predicted[seen], chosen[seen], people[seen]
        if pooled:
            band = np.unique((x * 10).round(), return_inverse=True)[1]
            x, hits, n = (np.bincount(band, column) for column in (x * n, hits, n))
            x = x / n
        many = len(x) > 300
        ax.plot([0, 1], [0, 1], color=GREY, zorder=0)
        area = 4 if many else 8 + 40 * n / n.max()
        alpha = 0.2 if many else 0.65
        ax.scatter(x, hits / n, area, COLOURS[0], alpha=alpha, lw=0, rasterized=many, clip_on=False)
        ax.set(xlim=(0, 1), ylim=(0, 1), aspect="equal", xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        ax.set_title(fit.model.title, fontsize=10)
    figure.supxlabel("Predicted share" + " (actions pooled in bands of 0.1)" * int(pooled), size=10)
    figure.supylabel("Observed share", size=10)
    return figure


def steps(posterior: pd.DataFrame) -> Figure:
    """One thin bar a person, in order of their expected step."""
    chances = posterior.sort_values("mean_steps").filter(like="step_")
    figure, (ax,) = panels(height=2.8)
    edges, below = np.arange(len(chances) + 1), np.zeros(len(chances))
    shades = (GREY, "#BFDDF0", "#74B4DD", "#2A86C0", "#0B5688", "#062C47")
    for name, shade in zip(chances, shades, strict=True):
        above = below + chances[name].to_numpy()
        label = str(name).replace("_", " ").capitalize()
        bars = ax.stairs(above, edges, baseline=below, fill=True, color=shade, label=label)
        bars.set_rasterized(len(chances) > 300)
        below = above
    ax.set(xlabel="Participants, in order of expected step", ylabel="Posterior probability")
    ax.set(xlim=(0, len(chances)), ylim=(0, 1))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside right center", frameon=False, fontsize=9, reverse=True)
    return figure
