"""The ROC figure."""

from typing import Any

from matplotlib.figure import Figure

from analysis.output.style import COLOURS, DASHES, GREY, panels

LABELS = {"both": "Pie and process", "process": "Process only", "pie": "Pie only"}


def curves_and_areas(result: Any) -> Figure:
    """A column for each learner: its ROC curves at one time, and its AUC second by second."""
    learners = list(result.importance)
    figure, axes = panels(2 * len(learners), columns=len(learners), height=3.1)
    for learner, above, below in zip(learners, axes, axes[len(learners) :], strict=False):
        for (name, label), colour, dash in zip(LABELS.items(), COLOURS, DASHES, strict=False):
            caught = result.curves[learner, name]
            above.plot([0, *caught.index], [0, *caught], dash, color=colour, label=label)
            table = result.table
            rows = table[(table["learner"] == learner) & (table["features"] == name)]
            below.plot(rows["time"], rows["auc"], dash, color=colour)
            below.fill_between(rows["time"], rows["low"], rows["high"], fc=colour, alpha=0.15)
        above.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
        below.axhline(0.5, color=GREY, linewidth=0.8)
        above.set(
            title=f"{learner}, at {result.at:g} s",
            xlabel="Deals wrongly called strikes",
            ylabel="Strikes caught",
        )
        below.set(xlabel="Seconds of bargaining", ylabel="Held-out AUC")
        below.set_ylim(min(0.45, result.table["low"].min()), 1.01)
    axes[0].legend(frameon=False, loc="lower right")
    return figure
