"""Sections for a study's own games and models, which need no code of their own."""

import itertools
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from analysis.estimation.clusters import clusters_by_round
from analysis.estimation.comparison import compare
from analysis.estimation.model import Model
from analysis.estimation.regression import regress
from analysis.output.style import literal, panels
from analysis.reading import Data
from analysis.reporting import document as doc
from analysis.reporting.document import Html, Report, Section, interval
from kstep import catalogue
from kstep.tables.schema import GROUP_DECISION

SHARED = {column.name for column in GROUP_DECISION} - {"points", "rt"}


def own_sections(data: Data) -> Iterator[Section]:
    models = catalogue.MODELS.own().values()
    for name in data.tables:
        game = catalogue.GAMES.get(name)
        title = game.title if game else name.replace("_", " ").capitalize()
        if data.is_own_game(name):
            yield Section(title, 28, (name,), partial(describe, name))
        if own := [cls for cls in models if name in cls.kinds]:
            yield Section(f"{title}: the study's models", 29, (name,), partial(fit, name, own))


def describe(name: str, report: Report) -> Iterator[Html]:
    data = report.data.tables[name]
    columns = [str(c) for c in data.select_dtypes(["number", "bool"]) if c not in SHARED]
    constant = {c: data[c].dropna().iloc[0] for c in columns if data[c].nunique() == 1}
    columns = [c for c in columns if data[c].nunique() > 1]
    arms = data["treatment"].fillna("") if "treatment" in data else pd.Series("", data.index)
    described, rows = report.data.codebook.get(name), []
    for column, (arm, part) in itertools.product(columns, data.groupby(arms.to_numpy())):
        if len(part := part[np.isfinite(part[column].astype(float))]):
            cells, known = part[column].astype(float), described and described.column(column)
            mean = regress(cells, clusters_by_round(part))
            spread = interval(mean.interval), cells.std(), cells.min(), cells.max()
            rows.append((column, arm, len(part), mean.value, *spread, known and known.meaning))
    headings = ["Column", "Treatment", "Rows", "Mean", "95% interval", "SD", "Least", "Most"]
    frame = pd.DataFrame(rows, columns=[*headings, "Meaning"])
    dependence = clusters_by_round(data)
    yield doc.paragraph(f"{len(data):,} decisions. Intervals are t intervals, {dependence}.")
    yield doc.table(frame if arms.nunique() > 1 else frame.drop(columns="Treatment"), "Means")
    same = [f"{column} is {value:g} throughout." for column, value in constant.items()]
    yield doc.notes([*same, *dependence.notes])
    if (varied := columns[:6]) and "round" in data and data["round"].nunique() > 1:
        drawing, axes = panels(len(varied), height=2.6)
        for ax, column in zip(axes, varied, strict=True):
            for arm, part in data.groupby(arms.to_numpy()):
                ax.plot(part.groupby("round")[column].mean(), "o-", ms=4, label=literal(arm))
            ax.set(xlabel="Round", ylabel=literal(column))
            ax.locator_params(axis="x", integer=True)
        if arms.nunique() > 1:
            axes[0].legend(frameon=False, fontsize=9)
        yield doc.figure(drawing, "Means by round.")


def fit(name: str, classes: list[type[Model]], report: Report) -> Iterator[Html]:
    fits = [report.fit(cls(), name) for cls in classes]
    yield doc.estimates(fits)
    if len(models := [each.model for each in fits if each.model.compared]) > 1:
        comparison = compare(models, report.data.tables[name], seed=report.seed)
        yield doc.ranking(comparison, "Model comparison, the best first")
