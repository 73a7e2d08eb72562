"""The beauty contest, the entry game and matrix games, under the models of one-shot play."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from analysis.estimation.comparison import Comparison, compare
from analysis.estimation.fits import Fit
from analysis.estimation.names import model_from_text
from analysis.games import figures
from analysis.games.design import first_responses, without_learning_bots
from analysis.games.guesses import SHARES
from analysis.games.response_times import response_times
from analysis.games.sections.methods import describe
from analysis.output.typesetting import number
from analysis.reading.cells import filled
from analysis.reading.people import people
from analysis.reporting import document as doc
from analysis.reporting.document import Html, Report, Section, interval
from kstep import Refusal

MODELS = ("ch", "level-k", "qch", "qre", "nash", "uniform")
MOST_TREATMENTS = 12
CAPTIONS = {
    "beauty_contest": "Guesses against the fitted distributions.",
    "entry_game": "Entry against capacity. Bars are 95% intervals for each capacity alone.",
    "matrix_games": "Predicted against observed shares of each action. "
    "On the diagonal, they agree.",
}


def build(kind: str, report: Report) -> Iterator[Html]:
    everything = without_learning_bots(report.data.tables[kind])
    describe(report, kind)
    if 0 < (prompted := filled(everything, "prompted", 0) == 1).sum() < len(everything):
        everything = everything[~prompted]
        yield doc.paragraph(
            f"This section leaves out the {prompted.sum():,} decisions of people who were asked "
            "for their beliefs, because the question may change how they choose."
        )
    models = [model_from_text(name) for name in MODELS]
    comparison = compare(models, everything, seed=report.seed, intervals=True)
    fits = [comparison.fits[name] for name in MODELS[:-1]]
    ranked = [comparison.fits[name] for name in comparison.table.index]
    data = fits[0].data
    if len(data) == len(report.data.tables[kind]):
        report.fits.update({(str(fit.model), kind): fit for fit in fits})

    yield doc.paragraph(findings(fits[0], comparison))
    yield doc.notes(comparison.data_notes)
    shown = fits
    if kind != "matrix_games":  # more than two curves cannot be told apart
        other = next(fit for fit in ranked if fit in fits[1:])
        shown = [fits[0], other]
    yield doc.figure(figures.standard_figure(shown), CAPTIONS[kind])
    yield doc.estimates(fits, minor=("noise", *SHARES))
    yield doc.ranking(comparison, "Model comparison, the best first")
    yield from by_treatment(data, report.seed)
    guessed = kind == "beauty_contest"
    if guessed and "round" in everything and everything["round"].nunique() > 1:
        yield doc.heading("Later rounds")
        yield doc.figure(figures.guesses_by_round(everything), "Guesses in every round.")
    if "participant" in data:  # with exact best responses, one slip would put a person at step 0
        yield from individuals(
            min(fits[0], fits[2], key=lambda fit: fit.aic) if guessed else fits[2]
        )
    if "rt" in data:
        yield from timing(first_responses(everything, kind)[0])


def findings(hierarchy: Fit, comparison: Comparison) -> str:
    data = hierarchy.data
    named = "participant" in data and data["participant"].notna().all()
    who = f" by {people(data).max() + 1:,} participants" if named else ""
    text = f"{hierarchy.n:,} decision{'s' * (hierarchy.n != 1)}{who}. "
    if "tau" in hierarchy.unidentified:
        text += "The data do not identify the cognitive hierarchy's mean number of steps. "
    else:
        text += (
            "The cognitive hierarchy puts the mean number of thinking steps at "
            f"tau = {number(hierarchy.params['tau'])}, "
            f"95% interval {interval(hierarchy.intervals['tau'])}. "
        )
    if matched := hierarchy.details.get("mean_matching"):
        text += (
            f"Matching the mean guess of {number(matched['mean_guess'])} gives "
            f"tau = {matched['tau']:.4f} {interval(matched['interval'])}. "
        )
    held_out = "held_out_loglik" in comparison.table
    scores = comparison.table["held_out_loglik" if held_out else "bic"]
    best, second = (comparison.fits[name].model.title for name in scores.index[:2])
    measure, lead = "held-out log-likelihood" if held_out else "BIC", abs(scores.diff().iloc[1])
    if lead < 0.05:
        return f"{text}No model has a better {measure} than all the others."
    return f"{text}{best} has the best {measure}, {lead:,.1f} ahead of the next ({second})."


def by_treatment(data: pd.DataFrame, seed: int) -> Iterator[Html]:
    column = next((c for c in ("treatment", "file") if c in data and data[c].nunique() > 1), None)
    if column is None or data[column].nunique() > MOST_TREATMENTS:
        return
    rows = [
        (str(key), fit.n, fit.model.title, name, fit.params[name], interval(fit.intervals[name]))
        for text, name in (("ch", "tau"), ("qre", "precision"))
        for key, fit in model_from_text(text).fit(data, by=column, seed=seed).items()
    ]
    columns = [column.capitalize(), "Decisions", "Model", "Parameter", "Estimate", "95% interval"]
    yield doc.table(pd.DataFrame(rows, columns=columns), f"Estimates by {column}")


def individuals(fit: Fit) -> Iterator[Html]:
    try:
        posterior = fit.steps()
    except Refusal:  # counts mixed in with single decisions
        return
    yield doc.heading("Steps of thinking, person by person")
    caption = f"Each participant's posterior over steps, under the {fit.model.title.lower()}."
    yield doc.figure(figures.steps(posterior), caption)


def timing(data: pd.DataFrame) -> Iterator[Html]:
    try:
        result = response_times(data)
    except Refusal as refusal:
        if data["rt"].notna().any():
            yield doc.notes([f"Response times were not analysed: {refusal}."])
        return
    yield doc.heading("Response times")
    yield doc.paragraph(
        "From the equilibrium choice to the one farthest from it, log response time changes by "
        f"{number(result.slope)}, 95% interval {interval(result.interval)}, "
        f"with {result.clustering}."
    )
    caption = "Median and middle half of response times. A dot's area grows with its decisions."
    yield doc.figure(result.plot(), caption)


BEAUTY = Section("Beauty contest", 20, ("beauty_contest",), partial(build, "beauty_contest"))
ENTRY = Section("Entry game", 22, ("entry_game",), partial(build, "entry_game"))
MATRIX = Section("Matrix games", 24, ("matrix_games",), partial(build, "matrix_games"))
