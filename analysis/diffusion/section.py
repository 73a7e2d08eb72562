"""Choices and response times under the drift-diffusion model."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.diffusion import figures
from analysis.diffusion.model import DriftDiffusion
from analysis.diffusion.reveal import reveal
from analysis.estimation.fits import Fit
from analysis.reporting import document as doc
from analysis.reporting.document import Html, Report, Section, interval
from kstep import Refusal

TABLES = ("shrinking_pie", "choice_and_time")
METHOD = (
    "Choices and response times were fitted by a drift-diffusion model with unit diffusion, a "
    "drift linear in the covariates, and a share of contaminant responses uniform in time. Trials "
    "that passed a deadline count as censored."
)
BAYES = (
    "In the hierarchical model each participant's parameters were drawn from normal distributions "
    "on the link scale. Four chains were sampled by NUTS with nutpie."
)
REFERENCE = (
    "Konovalov, A. and Krajbich, I. (2023). Decision times reveal private information in strategic "
    "settings: evidence from bargaining experiments. The Economic Journal, 133(656), 3007-3033."
)


def build(report: Report) -> Iterator[Html]:
    present = [name for name in TABLES if name in report.data]
    for name in present:
        data = report.data.tables[name]
        treatments = [c for c in ("rt_visible", "treatment") if c in data and data[c].nunique() > 1]
        condition = treatments[0] if treatments else None
        model = DriftDiffusion(drift=["surplus"] * ("surplus" in data), condition=condition)
        if len(present) > 1:
            yield doc.heading(name)
        try:
            fit = report.fit(model, name)
        except Refusal as refusal:
            raise Refusal(f"{refusal}. Use kstep fit ddm, which has more options.") from None
        if METHOD not in report.methods:
            report.methods.append(METHOD)
        yield doc.paragraph(
            "Evidence drifts until it reaches a boundary for accepting or rejecting. A wider "
            "boundary means more caution; a lower drift intercept, a harsher view of any offer."
        )
        yield doc.figure(
            figures.curves(fit),
            "Choices and median times: observed (points) and predicted (lines).",
        )
        yield doc.figure(
            figures.quantiles(fit),
            "The 10th, 30th, 50th, 70th and 90th percentiles of response time. Points on the "
            "line are predicted exactly.",
        )
        yield doc.estimates([fit], "Estimates, pooled over participants")
        yield from contrasts(fit, "95% interval", "pooled, clustered by participant")
        if report.bayes and "participant" in data:
            posterior = report.fit(model.replace(hierarchical=True), name)
            report.methods += [BAYES] * (BAYES not in report.methods)
            yield from hierarchical(posterior)
        elif condition and "participant" in data:
            yield doc.paragraph(
                "kstep report --bayes adds contrasts with parameters by participant."
            )
        if {"price", "surplus"} <= set(data):
            report.references.add(REFERENCE)
            yield from revealed(fit)


def contrasts(fit: Fit, kind: str, how: str) -> Iterator[Html]:
    rows = [
        (name, found["estimate"], interval(found.get("interval")))
        for name, found in fit.details.get("contrasts", {}).items()
    ]
    if rows:
        condition = fit.model.options["condition"]
        title = "Visible [1] minus Hidden [0]" if condition == "rt_visible" else f"By {condition}"
        yield doc.table(
            pd.DataFrame(rows, columns=["Contrast", "Estimate", kind]), f"{title}: {how}"
        )


def hierarchical(posterior: Fit) -> Iterator[Html]:
    yield doc.heading("With parameters by participant")
    yield doc.estimates([posterior], "Posterior means for the median participant")
    yield from contrasts(posterior, "95% HDI", "hierarchical")
    checks, waic, loo = (posterior.details[key] for key in ("diagnostics", "waic", "loo"))
    yield doc.notes(
        [
            "At the group level, the largest R-hat is {rhat:.3f} and the least bulk and tail ESS "
            "are {bulk_ess:,.0f} and {tail_ess:,.0f}.".format(**checks),
            f"Expected log predictive density: {waic['elpd']:,.1f} by WAIC and {loo['elpd']:,.1f} "
            f"by LOO, with a standard error of {loo['error']:.1f}.",
        ]
    )


def revealed(fit: Fit) -> Iterator[Html]:
    data, condition = fit.data, fit.model.options["condition"]
    price = float(data["price"].median())
    discount = float(data["discount"].median()) if "discount" in data else 0.8
    low, high = (data["price"] + data["surplus"]).agg(["min", "max"])
    values = np.linspace(low, high, int(np.clip(high - low + 1, 50, 200)))
    levels = sorted(data[condition].convert_dtypes().unique()) if condition else [""]
    results = {
        figures.level_name(condition, str(level)): reveal(
            fit, price, values.tolist(), discount, **({condition: level} if condition else {})
        )
        for level in levels
    }
    yield doc.heading("What a response time gives away")
    yield doc.paragraph(
        f"Suppose that a buyer, whose value is uniform from {low:g} to {high:g}, rejects the "
        f"median first price of {price:g}, and will take any second price up to that value. "
        f"Profits are the seller's for each rejection, discounted by {discount:g}."
    )
    yield doc.figure(
        figures.leak(results),
        "The buyer's expected value, and the best second price (dotted: without the time).",
    )
    rows = [(name, r.blind_profit, r.informed_profit, r.gain) for name, r in results.items()]
    columns = ["Buyers", "Profit without the time", "Profit with it", "Gain"]
    yield doc.table(pd.DataFrame(rows, columns=columns), "What seeing the time is worth")


SECTION = Section("Drift diffusion", 52, TABLES, build)
