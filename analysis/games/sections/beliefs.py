"""What being asked for a belief does to steps of thinking, and whether people act on beliefs."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.estimation.regression import regress
from analysis.games import matrices
from analysis.games.design import dependence
from analysis.games.guesses import SHARES
from analysis.games.prompted import PromptedHierarchy
from analysis.output.typesetting import number
from analysis.reading.cells import filled
from analysis.reading.people import people
from analysis.reporting import document as doc
from analysis.reporting.document import Html, Report, Section, interval
from kstep import Refusal
from kstep.games.beliefs import read_chances

TITLES = {"beauty_contest": "Beauty contest", "matrix_games": "Matrix games"}
METHOD = (
    "Some participants stated a belief about the others with every choice, on the same page, and "
    "were paid for it by the quadratic scoring rule (Brier 1950). Its effect is the difference in "
    "the mean of Poisson steps of thinking between them and the rest, in first responses, with "
    "all other parameters in common."
)
REFERENCE = (
    "Brier, G. W. (1950). Verification of forecasts expressed in terms of probability. "
    "Monthly Weather Review 78(1), 1-3."
)


def build(report: Report) -> Iterator[Html]:
    tables = {kind: report.data.tables[kind] for kind in TITLES if kind in report.data}
    tables = {kind: data for kind, data in tables.items() if filled(data, "prompted", 0).any()}
    if tables:
        report.methods.append(METHOD)
        report.references.add(REFERENCE)
    for kind, data in tables.items():
        yield doc.heading(TITLES[kind])
        try:
            yield from shift(report, data)
        except Refusal as refusal:
            yield doc.notes([f"No shift was estimated: {refusal}."])
        if "belief" in data and len(stated := data[data["belief"].notna()]):
            yield from (estimated_means if kind == "beauty_contest" else best_replies)(stated)


def shift(report: Report, data: pd.DataFrame) -> Iterator[Html]:
    # Sessions from before the column existed had no prompt.
    data = data.assign(prompted=filled(data, "prompted", 0))
    fit = PromptedHierarchy().fit(data, seed=report.seed)
    asked, others = (len(set(people(fit.data)[fit.data["prompted"] == arm])) for arm in (1, 0))
    yield doc.paragraph(
        f"{asked:,} participants stated beliefs and {others:,} did not. The prompt shifts tau by "
        f"{number(fit.params['shift'])}, 95% interval {interval(fit.intervals['shift'])}: from "
        f"{number(fit.params['tau'])} to {number(fit.details['tau_with_prompt'])}."
    )
    yield doc.estimates([fit], minor=("noise", *SHARES))


def stated_mean(values: np.ndarray, data: pd.DataFrame, kind: str) -> str:
    found = regress(values, dependence(data, kind))
    return f"{number(found.value)} {interval(found.interval)}".strip()


def best_replies(data: pd.DataFrame) -> Iterator[Html]:
    payoffs = matrices.payoffs(data)
    rows, columns = matrices.shapes(payoffs)
    readable, best = [], []
    for own, m, n, belief, action in zip(
        payoffs[:, 0], rows, columns, data["belief"], data["action"], strict=True
    ):
        readable.append(bool(percents := read_chances(str(belief), n)))
        if percents:
            expected = own[:m, :n] @ percents
            best.append(np.isclose(expected[int(action) - 1], expected.max()))
    if best:
        share = stated_mean(np.array(best), data[readable], "matrix_games")
        yield doc.paragraph(
            f"The share of choices that are a best reply to the stated belief: {share}."
        )


def estimated_means(data: pd.DataFrame) -> Iterator[Html]:
    misses = filled(data, "belief", np.nan) - filled(data, "others_mean", np.nan)
    if (scored := ~np.isnan(misses)).any():
        yield doc.paragraph(
            f"In {scored.sum():,} scored beliefs, the estimate less the others' mean averages "
            f"{stated_mean(misses[scored], data[scored], 'beauty_contest')}."
        )


SECTION = Section("Belief prompts", 26, tuple(TITLES), build)
