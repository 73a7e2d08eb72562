"""Deals and pay by pie against both equilibria, and some trials as they went."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.bargaining import figures, summaries
from analysis.bargaining.traces import trials
from analysis.reporting import document as doc
from analysis.reporting.document import Html, Report, Section, interval
from analysis.theory.bargaining import cursor_equilibria
from kstep import Refusal
from kstep.games.cursor_bargaining import read_pies

SAMPLES = 6
MOST_PIES = 50
REFERENCE = (
    "Camerer, C. F., Nave, G. and Smith, A. (2019). Dynamic unstructured bargaining with private "
    "information: theory, experiment, and outcome prediction via machine learning. Management "
    "Science, 65(4), 1867-1890."
)


def build(report: Report) -> Iterator[Html]:
    data = report.data.cursor_bargaining
    if (played := trials(data)).empty:
        raise Refusal("there are no rows of informed players, which are the ones that hold trials")
    report.references.add(REFERENCE)
    report.methods += [summaries.CLUSTERING] * (summaries.CLUSTERING not in report.methods)
    yield doc.paragraph(
        f"{played['deal'].mean():.1%} of {len(played):,} trials ended in a deal. In theory, "
        "strikes at small pies keep an informed player with a large pie from feigning a small one. "
        "The equal-split equilibrium halves every pie; the efficient one caps the payment, and so "
        "needs fewer strikes."
    )
    for name, rows in summaries.designs(played, "treatment", "pies"):
        if name:
            yield doc.heading(name)
        yield from against_theory(rows)
    if "trace" in played and len(traced := played[played["trace"].fillna("") != ""]):
        yield doc.figure(
            figures.sample_trials(sample(traced, report.seed)),
            "Trials drawn at random, across the pies. Shaded: the match that became a deal.",
        )
    yield from summaries.timing(data)


def against_theory(rows: pd.DataFrame) -> Iterator[Html]:
    if rows["pie"].nunique() > MOST_PIES:
        raise Refusal(f"there are over {MOST_PIES} sizes of pie; round them to fewer")
    stated = rows["pies"].dropna() if "pies" in rows else ()
    pies = read_pies(str(next(iter(stated)))) if len(stated) else rows["pie"].unique()
    theory = cursor_equilibria([float(pie) for pie in pies])
    rows = rows.assign(agreed=rows.get("agreed", np.nan))
    rows = rows.assign(
        agreed=rows["agreed"].where(rows["deal"] == 1),
        kept=(rows["pie"] - rows["agreed"]).where(rows["deal"] == 1, 0),
    )
    parts = {pie: rows[rows["pie"] == pie] for pie in sorted(rows["pie"].unique())}
    observed = {
        name: [summaries.coefficient(part, name) for part in parts.values()]
        for name in ("deal", "agreed", "kept")
    }
    yield doc.figure(
        figures.by_pie(observed, list(parts), theory),
        "Means with 95% intervals, and both equilibria. Informed pay counts a strike as 0.",
    )
    for name, title, prediction in (
        ("deal", "Deal rate", "deal_rates"),
        ("agreed", "The uninformed player's pay in a deal", "payments"),
    ):
        frame = pd.DataFrame(
            {
                "Pie": [f"{pie:g}" for pie in parts],
                "Trials": [int(part[name].count()) for part in parts.values()],
                "Observed": [estimate.value for estimate in observed[name]],
                "95% interval": [interval(estimate.interval) for estimate in observed[name]],
            }
        )
        for label, m in theory.items():
            predicted = pd.Series(getattr(m, prediction), m.pies).reindex(list(parts))
            frame[label.capitalize()] = predicted.to_numpy()
        yield doc.table(frame, title, id=f"cursor-{name}")
    if not len(stated):
        yield doc.paragraph("The equilibria take the pies in these data to be equally likely.")


def sample(traced: pd.DataFrame, seed: int) -> pd.DataFrame:
    shuffled = traced.sample(frac=1, random_state=np.random.default_rng(seed))
    turn = shuffled.groupby("pie").cumcount().to_numpy()
    return shuffled.iloc[np.argsort(turn, kind="stable")[:SAMPLES]].sort_values("pie")


SECTION = Section("Cursor bargaining", 40, ("cursor_bargaining",), build)
