"""First offers against how far ahead their proposers looked."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.bargaining.lookahead import Lookahead
from analysis.estimation.clusters import clusters_by_round
from analysis.estimation.regression import regress
from analysis.output.style import GREY, INK, panels
from analysis.output.typesetting import number
from analysis.reading.cells import filled
from analysis.reporting import document as doc
from analysis.reporting.document import Html, Report, Section, interval
from kstep.games.alternating_offers import BOXES, STAGES
from kstep.games.lookups import GLANCE

FARTHEST = ("Neither later pie", "The second pie", "The third pie")
METHOD = (
    "Pairs bargained by alternating offers over three shrinking pies, whose sizes were in covered "
    "boxes (Johnson, Camerer, Sen and Rymon 2002). A first mover's look-ahead is the farthest pie "
    f"that was open for {GLANCE} s at once before their first offer. We regressed the share of "
    "the pie offered on it."
)
REFERENCE = (
    "Johnson, E. J., Camerer, C., Sen, S. and Rymon, T. (2002). Detecting failures of backward "
    "induction: Monitoring information search in sequential bargaining. "
    "Journal of Economic Theory 104(1), 16-47."
)


def build(report: Report) -> Iterator[Html]:
    report.methods.append(METHOD)
    report.references.add(REFERENCE)
    fit = report.fit(Lookahead(), "alternating_offers")
    offers = fit.data.assign(share=fit.data["offer_1"] / fit.data["pie_1"])
    perfect = float((filled(offers, "perfect_offer", np.nan) / offers["pie_1"]).mean())
    text = f"{len(offers):,} first offers average {offers['share'].mean():.1%} of the pie"
    text += "." if np.isnan(perfect) else f"; the subgame-perfect offer is {perfect:.1%}."
    if offers["lookahead"].nunique() > 1:
        text += (
            " Each stage that the proposer looked ahead goes with a change in that share of "
            f"{number(fit.params['per_stage'])}, 95% interval "
            f"{interval(fit.intervals['per_stage'])}. People choose where to look, so this is an "
            "association."
        )
    yield doc.paragraph(text)
    yield by_lookahead(offers)
    caption = "First offers by the farthest pie seen, spread sideways. Bars are means."
    yield doc.figure(strips(offers, perfect), caption)
    yield doc.estimates([fit])
    yield doc.notes([*endings(offers), *directions(report, offers)])


def by_lookahead(offers: pd.DataFrame) -> Html:
    rows = []
    for ahead, name in enumerate(FARTHEST):
        if (part := offers[offers["lookahead"] == ahead]).empty:
            continue
        share = regress(part["share"], clusters_by_round(part))
        means = part.reindex(columns=["accepted_1", *(f"{box}_seconds" for box in BOXES)]).mean()
        rows.append((name, len(part), share.value, interval(share.interval), *means))
    extras = ["Accepted", *(f"Seconds on pie {stage}" for stage in STAGES)]
    columns = ["Farthest seen", "Offers", "Share offered", "95% interval", *extras]
    frame = pd.DataFrame(rows, columns=columns).dropna(axis=1, how="all")
    return doc.table(frame, "First offers by look-ahead", places=dict.fromkeys(extras, 2))


def strips(offers: pd.DataFrame, perfect: float) -> Figure:
    drawing, (ax,) = panels()
    sideways = np.random.default_rng(0).uniform(-0.25, 0.25, len(offers))
    ax.plot(offers["lookahead"] + sideways, offers["share"], "o", alpha=0.4, rasterized=True)
    means = offers.groupby("lookahead")["share"].mean()
    ax.hlines(means, means.index - 0.3, means.index + 0.3, color=INK, linewidth=2)
    for height, name in ((0.5, "Equal split"), (perfect, "Subgame perfect")):
        if not np.isnan(height):
            ax.axhline(height, color=GREY, linestyle="--", zorder=0)
            ax.text(2.9, height, name, ha="right", va="bottom", fontsize=9)
    ax.set_xticks(range(len(FARTHEST)), FARTHEST)
    ax.set(ylabel="Share of the pie offered", xlim=(-0.5, 2.9), ylim=(0, None))
    return drawing


def endings(offers: pd.DataFrame) -> Iterator[str]:
    answers = offers.reindex(columns=[f"accepted_{stage}" for stage in STAGES])
    deals, failed = (answers == 1).sum(), (answers.iloc[:, -1] == 0).sum()
    if finished := deals.sum() + failed:
        yield (
            f"Of {finished:,} finished bargains, {deals.iloc[0]:,} ended in stage 1, "
            f"{deals.iloc[1]:,} in stage 2, {deals.iloc[2]:,} in stage 3 and {failed:,} in no deal."
        )


def directions(report: Report, offers: pd.DataFrame) -> Iterator[str]:
    """Backward induction reads the pies from last to first."""
    keys = ["session", "participant", "round"]
    if "alternating_offers_lookups" not in report.data or not set(keys) <= set(offers):
        return
    looks = report.data.alternating_offers_lookups.merge(offers[keys], on=keys)
    looks = looks[(looks["stage"] == 1) & ((looks["closed"] - looks["opened"]).round(3) >= GLANCE)]
    looks = looks.sort_values("look").assign(pie=lambda rows: rows["box"].map(BOXES.index))
    moves = looks.groupby(keys)["pie"].diff().dropna()
    if count := int((moves != 0).sum()):
        yield (
            f"Of first movers' {count:,} moves from one pie to another, "
            f"{(moves < 0).sum() / count:.0%} went backward, to an earlier stage."
        )


SECTION = Section("Alternating offers", 50, ("alternating_offers",), build)
