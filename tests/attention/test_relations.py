"""Planted relations between look-ups, steps and offers come back in the estimates and report."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import analysis
from analysis.bargaining.sections import alternating_offers
from analysis.estimation.clusters import Clusters
from analysis.estimation.regression import regress
from analysis.games.sections import beliefs, lookups
from analysis.reporting.document import Report


def section_text(module, folder, name, table):
    table.to_csv(folder / f"{name}.csv", index=False)
    blocks = module.SECTION.build(Report(analysis.read(folder)))
    return html.unescape(re.sub("<[^>]+>", " ", " ".join(blocks))).replace("\N{MINUS SIGN}", "-")


def first_interval(text):
    return map(float, re.search(r"95% interval \[(\S+), (\S+)\]", text).groups())


def games(people, rounds=20):
    names = [f"{whose}_{cell}" for whose in ("own", "other") for cell in (11, 12, 21, 22)]
    payoffs = np.random.default_rng(0).integers(1, 30, (people * rounds, 8))
    return pd.DataFrame(payoffs, columns=names).assign(participant=np.repeat(range(people), rounds))


def test_a_mean_has_students_interval_and_a_slope_is_least_squares():
    x, y = np.random.default_rng(0).normal(size=(2, 12))
    assert regress(y, Clusters()).interval == pytest.approx(
        stats.ttest_1samp(y, 0).confidence_interval()
    )
    assert regress(y, Clusters(), x).value == pytest.approx(np.polyfit(x, y, 1)[0])


def test_offers_fall_with_lookahead(tmp_path):
    who = np.arange(400) // 5
    design = pd.DataFrame({"participant": who, "pie_1": 500, "lookahead": who % 3, "role": 1})
    truth = analysis.Lookahead(share=0.42, per_stage=-0.06, noise=0.04)
    data = truth.simulate(design, seed=3)
    responders = data.assign(role=2, lookahead=2 - data["lookahead"], participant=who + 100)
    data = pd.concat([data, responders])
    fit = analysis.Lookahead().fit(data)
    line = np.polyfit(design["lookahead"], data["offer_1"][:400] / 500, 1)
    assert [fit.params["per_stage"], fit.params["share"]] == pytest.approx(line, abs=1e-5)
    assert dict(fit.params) == pytest.approx(dict(truth.fixed), abs=0.008)
    low, high = first_interval(section_text(alternating_offers, tmp_path, "offers", data))
    assert low < -0.06 < high < 0


def test_those_who_look_at_the_others_payoffs_are_found_to_think_further(tmp_path):
    table = games(60)
    deep = table["participant"] % 2 == 1
    shallow, further = (
        analysis.QuantalHierarchy(tau=tau, precision=1).simulate(table, seed=1) for tau in (0.5, 3)
    )
    table = shallow.mask(deep, further, axis=0).assign(
        looks=8, own_seconds=2, other_seconds=2 * deep, own_seen=1, other_seen=1 * deep
    )
    low, _ = first_interval(section_text(lookups, tmp_path, "games", table))
    assert low > 0.5


def test_best_replies_to_stated_beliefs_are_counted(tmp_path):
    table = games(10).assign(belief="100 0", prompted=1)
    table["action"] = np.where(table["own_11"] >= table["own_21"], 1, 2)
    text = section_text(beliefs, tmp_path, "games", table)
    assert "No shift was estimated" in text
    assert "best reply to the stated belief: 1.000" in text
