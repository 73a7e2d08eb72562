"""Where people looked in matrix games, against the steps of thinking that their choices imply."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.estimation.clusters import Clusters
from analysis.estimation.fits import Fit
from analysis.estimation.regression import regress
from analysis.games.thinking_steps import QuantalHierarchy
from analysis.output.style import panels
from analysis.output.typesetting import number
from analysis.reading.cells import filled
from analysis.reading.people import people
from analysis.reporting import document as doc
from analysis.reporting.document import Html, Report, Section, interval
from kstep import Refusal
from kstep.games.lookups import GLANCE

LOOKS = ("looks", "own_seconds", "other_seconds", "own_seen", "other_seen")
STEPS = ("0", "1", "2 or more")
SHARE = "Share of looking time on the other's payoffs"
METHOD = (
    "Payoffs in matrix games were covered, and one box at a time could be opened (as in "
    f"Costa-Gomes, Crawford and Broseta 2001). A box counts as seen if it was open for {GLANCE} s "
    "at once. Steps of thinking were inferred from choices alone, as each participant's posterior "
    "under the quantal hierarchy."
)
REFERENCE = (
    "Costa-Gomes, M., Crawford, V. P. and Broseta, B. (2001). Cognition and behavior in "
    "normal-form games: An experimental study. Econometrica 69(5), 1193-1235."
)


def by_person(fit: Fit) -> pd.DataFrame:
    """Each person's posterior beside their mean look-ups, in the decisions that were fitted."""
    looks = fit.data[list(LOOKS)].reset_index(drop=True).dropna()
    looks[["own_seen", "other_seen"]] = looks[["own_seen", "other_seen"]] == 1
    persons = fit.steps().join(looks.groupby(people(fit.data)[looks.index]).mean(), how="inner")
    chances = [persons["step_0"], persons["step_1"], 1 - persons["step_0"] - persons["step_1"]]
    return persons.assign(
        share=persons["other_seconds"] / (persons["own_seconds"] + persons["other_seconds"]),
        step=np.argmax(chances, axis=0),
    )


def build(report: Report) -> Iterator[Html]:
    data = report.data.matrix_games
    if not (set(LOOKS) <= set(data) and filled(data, "looks", 0).any()):
        return
    report.methods.append(METHOD)
    report.references.add(REFERENCE)
    persons = by_person(report.fit(QuantalHierarchy(), "matrix_games"))
    yield summary(persons)
    lookers = persons.dropna(subset="share")
    slope = regress(lookers["mean_steps"], Clusters(), lookers["share"])
    if slope.interval is None:
        raise Refusal("too few people differ in this for a slope")
    yield doc.paragraph(
        "Step 1 needs only its own payoffs, and higher steps need the other's too. Across "
        f"{len(lookers):,} participants, going from none to all of the looking time on the other's "
        f"payoffs goes with a change in inferred steps of {number(slope.value)}, 95% interval "
        f"{interval(slope.interval)}."
    )
    yield doc.figure(
        scatter(lookers, slope.value), "One dot a participant, and the least-squares line."
    )
    yield doc.notes(
        [
            "This is an association. Inferred steps shrink to the mean when people play few "
            "games, which flattens the line."
        ]
    )


def summary(persons: pd.DataFrame) -> Html:
    steps = persons.groupby("step").agg(
        **{
            "Participants": ("looks", "size"),
            "Looks a game": ("looks", "mean"),
            SHARE: ("share", "mean"),
            "Games with all own payoffs seen": ("own_seen", "mean"),
            "Games with all the other's seen": ("other_seen", "mean"),
        }
    )
    places = dict.fromkeys(steps.columns[1:], 2)
    steps.insert(0, "Likeliest step", [STEPS[step] for step in steps.index])
    return doc.table(steps, "Look-ups by inferred step", places=places)


def scatter(persons: pd.DataFrame, slope: float) -> Figure:
    drawing, (ax,) = panels()
    x, y = persons["share"], persons["mean_steps"]
    ax.plot(x, y, "o", alpha=0.6)
    ends = np.array([x.min(), x.max()])
    ax.plot(ends, y.mean() + slope * (ends - x.mean()))
    ax.set(xlabel=SHARE, ylabel="Posterior mean steps", xlim=(-0.02, 1.02))
    return drawing


SECTION = Section("Look-ups in matrix games", 27, ("matrix_games",), build)
