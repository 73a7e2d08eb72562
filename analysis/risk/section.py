"""Risky choice: the theories' estimates, and how they predict beside LASSO and ridge."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from analysis.estimation.names import model_from_text
from analysis.output.typesetting import number
from analysis.reporting import document as doc
from analysis.reporting.document import Html, Report, Section, interval
from kstep import Refusal

REFERENCES = (
    "Peysakhovich, A. and Naecker, J. (2017). Using methods from machine learning to evaluate "
    "behavioral models of choice under risk and ambiguity. Journal of Economic Behavior and "
    "Organization 133, 373-384.",
    "Tversky, A. and Kahneman, D. (1992). Advances in prospect theory: cumulative representation "
    "of uncertainty. Journal of Risk and Uncertainty 5, 297-323.",
)
ERRORS = {
    "risky_choice": "A valuation was the certainty equivalent plus normal noise, censored at 0 and "
    "at the budget where there was one.",
    "gamble_pairs": "A choice was a logit in the difference between the certainty equivalents.",
}
METHODS = (
    "Expected utility with power utility, and cumulative prospect theory (Tversky and Kahneman "
    "1992), were fitted by maximum likelihood. {} Following Peysakhovich and Naecker (2017), they "
    "were compared with LASSO and ridge regressions on 175 polynomial features, with 70% of the "
    "answers for training and 30% for testing. Penalties were chosen by four-fold validation "
    "within the training answers. By person, the theories' parameters were shrunk by a log-normal "
    "distribution estimated from the training answers, and the regressions gained a penalised "
    "departure for each person."
)


def build(kind: str, report: Report) -> Iterator[Html]:
    from analysis.risk.comparison import compare_risk, risk_by_person
    from analysis.risk.figures import preferences

    data = report.data.tables[kind]
    report.methods.append(METHODS.format(ERRORS[kind]))
    report.references.update(REFERENCES)
    utility, prospect = (report.fit(model_from_text(name), kind) for name in ("eu", "pt"))
    found = [
        f"{name} is {number(prospect.params[name])}, 95% interval {interval(ends)}"
        for name, ends in prospect.intervals.items()
        if name in ("curvature", "weighting")
    ]
    yield doc.paragraph(
        f"{prospect.n:,} answers. Under prospect theory, {', and '.join(found)}. "
        "A risk-neutral person has 1 for both."
    )
    caption = "Prospect theory's pooled fit."
    try:
        people = risk_by_person(prospect)
        caption += " Grey lines are people (at most 60), each drawn towards the group."
    except Refusal:
        people = None
    yield doc.figure(preferences(prospect, people), caption)
    yield doc.estimates([utility, prospect])

    yield doc.heading("Theory against machine learning")
    result = compare_risk(data, seed=report.seed)
    rows = result.table
    shown = {
        "Fitted": rows["level"],
        "Model": rows["model"],
        "Test MSE": rows["mse"],
        "Excess": rows["excess"],
        "95% interval": [
            "" if pd.isna(low) else interval((low, high))
            for low, high in zip(rows["low"], rows["high"], strict=True)
        ],
    }
    title = f"Trained on {result.trained_on:,} answers, tested on {result.tested_on:,}"
    yield doc.figure(result.plot(), "Error on answers that were held out. Lower is better.")
    yield doc.table(pd.DataFrame(shown), title, id=f"comparison-{kind}")
    yield doc.notes(result.notes)


VALUATIONS = Section("Risky choice", 60, ("risky_choice",), partial(build, "risky_choice"))
PAIRS = Section("Choices between gambles", 61, ("gamble_pairs",), partial(build, "gamble_pairs"))
