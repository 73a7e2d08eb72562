"""Answers, their times and the prices that follow, with response times hidden and visible."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from analysis.bargaining import figures, summaries
from analysis.diffusion.section import REFERENCE
from analysis.reading.cells import filled
from analysis.reporting import document as doc
from analysis.reporting.document import Html, Report, Section, interval
from analysis.theory.bargaining import TwoOffers, two_offer_equilibrium
from kstep import Refusal
from kstep.games.shrinking_pie import ShrinkingPie

OPTIONAL = ("rt", "price2", "accepted2", "rt_visible")
Treatments = Mapping[str, pd.DataFrame]


def build(report: Report) -> Iterator[Html]:
    data = report.data.shrinking_pie
    offered = data.dropna(subset="price").assign(**{n: np.nan for n in OPTIONAL if n not in data})
    if offered.empty:
        raise Refusal("no price was named")
    report.references.add(REFERENCE)
    report.methods += [summaries.CLUSTERING] * (summaries.CLUSTERING not in report.methods)
    for name, rows in summaries.designs(offered, "treatment", "discount", "max_value"):
        if name:
            yield doc.heading(name)
        yield from one_design(rows)
    yield from summaries.timing(data)


def one_design(rows: pd.DataFrame) -> Iterator[Html]:
    discount, top = (
        filled(rows, name, float(getattr(ShrinkingPie, name)))[0]
        for name in ("discount", "max_value")
    )
    theory = two_offer_equilibrium(discount, top)
    names = rows["rt_visible"].map({0: "Hidden", 1: "Visible"}).fillna("All").to_numpy()
    treatments = {name: rows[names == name] for name in sorted(set(names))}
    yield doc.paragraph(
        f"{len(rows):,} bargains. With values uniform up to {top:g} and a discount of {discount:g}"
        f"{'' if 'discount' in rows else ' (assumed, as the file does not say)'}, a seller who "
        f"learns nothing from response times asks {theory.price:.4g} and then {theory.price2:.4g}, "
        f"and buyers with a value above {theory.cutoff:.4g} accept at once."
    )
    yield doc.table(means(treatments, theory, top), "Means, with 95% intervals", id="pie-means")
    yield doc.figure(figures.answers(treatments), "Answers to the first price, with 95% intervals.")

    rejections = {
        name: part[part["accepted"] == 0].dropna(subset=["rt", "price2"])
        for name, part in treatments.items()
    }
    if any(len(part) for part in rejections.values()):
        yield doc.figure(
            figures.second_prices(rejections, theory),
            "After a rejection: what the seller asked next, and what the buyer's value was.",
        )
        yield doc.table(
            slopes(rejections),
            "Change in the second price for each second that the rejection took, at the same first "
            "price. Hidden sellers could not see the time, so their slope is a placebo.",
            id="pie-slopes",
        )


def means(treatments: Treatments, theory: TwoOffers, top: float) -> pd.DataFrame:
    measures = {  # the column, the rows that count, whose choice it is, and the equilibrium
        "First price": ("price", None, "seller", theory.price),
        "Second price": ("price2", None, "seller", theory.price2),
        "First price accepted": ("accepted", None, "participant", 1 - theory.cutoff / top),
        "Second price accepted": ("accepted2", None, "participant", 0.5),
        "Time to accept (s)": ("rt", 1, "participant", np.nan),
        "Time to reject (s)": ("rt", 0, "participant", np.nan),
    }
    records = []
    for title, (column, answer, chooser, predicted) in measures.items():
        record: dict[str, object] = {"Measure": title}
        for name, rows in treatments.items():
            rows = rows if answer is None else rows[rows["accepted"] == answer]
            estimate = summaries.coefficient(chosen_by(rows, chooser), column)
            record |= {name: estimate.value, f"{name}, interval": interval(estimate.interval)}
        records.append(record | {"Equilibrium": predicted})
    return pd.DataFrame(records)


def slopes(rejections: Treatments) -> pd.DataFrame:
    records = []
    for name, rows in rejections.items():
        control = ["price"] * (rows["price"].nunique() > 1)
        slope = summaries.coefficient(chosen_by(rows, "seller"), "price2", "rt", *control)
        records.append((name, len(rows), slope.value, interval(slope.interval)))
    return pd.DataFrame(records, columns=["Treatment", "Rejections", "Slope", "95% interval"])


def chosen_by(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """Prices cluster by the seller, although the row is the buyer's."""
    return rows.assign(participant=rows[column]) if column in rows else rows


SECTION = Section("Shrinking pie", 51, ("shrinking_pie",), build)
