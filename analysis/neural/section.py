"""2x2 games: the ladder of models up to the networks, and complexity."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from analysis.games.design import first_responses
from analysis.neural.complexity import complexity, time_and_complexity
from analysis.neural.ladder import ladder
from analysis.neural.network import bundled
from analysis.neural.table import TwoByTwo, is_two_by_two
from analysis.output.style import panels
from analysis.reporting import document as doc
from analysis.reporting.document import Html, Report, Section
from kstep import Refusal

FEWEST_GAMES = 8  # counting each role
TRAINED_FROM = 10_000  # decisions
FOLDS = 5
HEADINGS = {
    "held_out_loglik": ("Log-likelihood", 1),
    "held_out_mse": ("MSE of shares", 4),
    "held_out_r2": ("R\N{SUPERSCRIPT TWO}", 3),
    "completeness": ("Completeness", 3),
}
REFERENCE = (
    "Zhu, J.-Q., Peterson, J. C., Enke, B. and Griffiths, T. L. (2025). Capturing the complexity "
    "of human strategic decision-making with machine learning. Nature Human Behaviour "
    "9(10), 2114-2120."
)
METHODS = (
    "In the 2x2 games, models from Nash equilibrium to neural networks were compared on games held "
    "out in five folds, with a game's two roles kept together. The bundled network and the "
    "complexity index were estimated beforehand on 968 games of Zhu, Peterson, Enke and Griffiths "
    "(2025); the index is a re-estimate by their method, not their published one."
)


def build(report: Report) -> Iterator[Html]:
    data = first_responses(report.data.matrix_games, "matrix_games")[0]
    if (data := data[is_two_by_two(data)]).empty:
        return
    games = TwoByTwo.of(data)
    if len(games.payoffs) < FEWEST_GAMES:
        return
    report.methods.append(METHODS)
    report.references.add(REFERENCE)
    large = games.counts.sum() >= TRAINED_FROM
    result = ladder(data, folds=FOLDS, seed=report.seed, train=large)
    yield doc.paragraph(
        "R\N{SUPERSCRIPT TWO} is the share of random choice's error that a model removes. "
        "Completeness leaves sampling noise out of that error, so 1 is the best to expect."
    )
    names = {column: name for column, (name, _) in HEADINGS.items()}
    frame = (
        result.table.filter(list(names)).rename(columns=names).rename_axis("Model").reset_index()
    )
    yield doc.table(frame, "On held-out games, the best first", "ladder", dict(HEADINGS.values()))
    untrained = (
        f"With under {TRAINED_FROM:,} decisions no network is trained here; see kstep games ladder."
    )
    scores = complexity(data)
    yield doc.notes([*result.model_notes, *[untrained] * (not large), *scores.attrs["notes"]])

    yield doc.heading("Complexity")
    times = None
    if "rt" in data:
        try:
            times = time_and_complexity(data)
            yield doc.paragraph(str(times))
        except Refusal as refusal:
            yield doc.notes([f"Response times were not analysed: {refusal}."])
    drawing, axes = panels(1 + bool(times), height=3)
    response_curves(axes[0], games, scores.groupby(games.game).first().to_numpy())
    caption = (
        "The share who chose the action that pays more against the opponent whom the bundled "
        "network predicts, by thirds of that gain. People should do worse in complex games."
    )
    if times:
        rows = times.decisions
        fifths = pd.qcut(rows["complexity"].rank(method="first").to_numpy(), 5, labels=False)
        medians = rows.groupby(fifths).median()
        axes[1].plot(medians["complexity"], medians["rt"], "o-")
        axes[1].set(xlabel="Complexity, by fifths", ylabel="Median response time (s)", ylim=0)
        axes[1].set_ylim(top=1.2 * axes[1].get_ylim()[1])
    yield doc.figure(drawing, caption)


def response_curves(ax: Axes, games: TwoByTwo, scores: np.ndarray) -> None:
    belief = bundled().chances(games.payoffs[:, ::-1].swapaxes(2, 3))
    gain = ((games.payoffs[:, 0, 0] - games.payoffs[:, 0, 1]) * belief.T).sum(axis=1)
    better, people = np.where(gain > 0, *games.counts), games.counts.sum(axis=0)
    rows = pd.DataFrame({"gain": np.abs(gain) * people, "better": better, "people": people})
    thirds = pd.qcut(pd.Series(np.abs(gain)).rank(method="first"), 3, labels=False)
    simple = scores <= pd.Series(scores).groupby(thirds).transform("median")
    for label, half, style in (("Simpler half", simple, "o-"), ("More complex", ~simple, "s--")):
        sums = rows[half].groupby(thirds[half]).sum()
        ax.plot(sums["gain"] / sums["people"], sums["better"] / sums["people"], style, label=label)
    ax.set(xlabel="Expected gain (points)", ylabel="Share choosing the better action")
    ax.legend(frameon=False)


SECTION = Section("Networks and complexity", 25, ("matrix_games",), build)
