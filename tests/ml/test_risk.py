import io
import json

import numpy as np
import pandas as pd
import pytest

import analysis
from analysis.risk import regression
from analysis.risk.regression import NAMES, polynomial
from kstep import Refusal

TRUTH = {"curvature": 0.8, "weighting": 0.65}
PT = analysis.ProspectTheory


def w(p):
    return p**0.65 / (p**0.65 + (1 - p) ** 0.65) ** (1 / 0.65)


def worth(model, **gamble):
    return model.predict(pd.DataFrame([gamble]))["valuation"].item()


def test_certainty_equivalents_by_hand():
    gamble = {"x1": 20, "x2": 80, "p_x1": 0.3, "p_x2": 0.45}
    cumulative = (w(0.45) * 80**0.8 + (w(0.75) - w(0.45)) * 20**0.8) ** 1.25
    separate = (w(0.45) * 80**0.8 + w(0.3) * 20**0.8) ** 1.25
    assert worth(PT(**TRUTH), **gamble) == pytest.approx(cumulative)
    assert worth(PT(**TRUTH), x1=80, x2=20, p1=0.45, p2=0.3) == pytest.approx(cumulative)
    assert worth(PT(**TRUTH), x1=-20, x2=-80, p_x1=0.3, p_x2=0.45) == pytest.approx(-cumulative)
    assert worth(PT(**TRUTH, weights="separate"), **gamble) == pytest.approx(separate)
    assert worth(analysis.ExpectedUtility(curvature=1), **gamble) == pytest.approx(42)
    assert worth(PT(**TRUTH, weights="separate"), x1=9, x2=9, p_x2=0.3) == pytest.approx(9)
    loss = (2 * w(0.5) * 50**0.8 - w(0.5) * 60**0.8) / 2
    mixed = worth(PT(**TRUTH, loss_aversion=2), x1=-50, x2=60, p_x2=0.5)
    assert mixed == pytest.approx(-(loss**1.25))


def test_bids_that_stop_at_zero_do_not_bias_the_fit(gambles):
    data = PT(**TRUTH, noise=25).simulate(pd.concat([gambles] * 5), seed=1)
    assert (data["wtp"] == 0).mean() > 0.15
    fit = PT().fit(data)
    for name, value in {**TRUTH, "noise": 25}.items():
        assert fit.intervals[name][0] < value < fit.intervals[name][1]


def test_choices_recover_loss_aversion_in_any_unit():
    rng = np.random.default_rng(0)
    design = pd.DataFrame({f"{g}_x{i}": rng.integers(-50, 80, 3000) for g in "ab" for i in "12"})
    chances = {f"{g}_p1": rng.uniform(0.02, 0.98, 3000) for g in "ab"}
    truth = {**TRUTH, "loss_aversion": 2, "precision": 0.2}
    data = PT(**truth).simulate(design.assign(**chances), seed=1)
    fit = PT().fit(data)
    assert dict(fit.params) == pytest.approx(truth, rel=0.12)
    cents = PT().fit(data.assign(**(100 * design)), intervals=False)
    assert cents.loglik == pytest.approx(fit.loglik, abs=1e-3)


@pytest.fixture(scope="module")
def varied(gambles):
    curvatures = 0.8 * np.random.default_rng(3).lognormal(0, 0.35, 60)
    parts = [
        PT(curvature=value, weighting=0.65, noise=4).simulate(rows, seed).assign(truth=value)
        for seed, (value, (_, rows)) in enumerate(
            zip(curvatures, gambles.groupby("participant"), strict=True)
        )
    ]
    return pd.concat(parts)


def test_people_are_told_apart_only_where_they_differ(varied):
    found = analysis.risk_by_person(PT().fit(varied)).set_index("participant")
    assert found["curvature"].corr(varied.groupby("participant")["truth"].first()) > 0.93
    assert np.log(found["weighting"]).std() < 0.06


def test_the_true_theory_wins_and_fitting_by_person_helps(varied):
    result = analysis.compare_risk(varied)
    mse = result.table.set_index(["level", "model"])["mse"]
    assert (result.trained_on, result.tested_on) == (420, 180)
    assert mse.idxmin() == ("by person", "Prospect theory")
    assert mse.min() < 1.6 * 4**2
    for name in ("LASSO", "Ridge"):
        assert mse["by person", name] < mse["pooled", name] < mse["pooled", "Mean answer"] / 2


@pytest.mark.parametrize("name", ["LASSO", "Ridge"])
def test_the_regressions_never_see_a_test_answer(name):
    rng = np.random.default_rng(0)
    x, who, train = rng.normal(size=(200, 8)), np.arange(200) // 10, np.arange(200) % 10 < 7
    y = x[:, 0] + who / 10 + rng.normal(size=200)
    fold = np.where(train, np.arange(200) % regression.FOLDS, -1)
    first, second = (
        regression.predictions(name, x, answers, who, fold)
        for answers in (y, np.where(train, y, 99))
    )
    np.testing.assert_array_equal(first, second)


def test_the_175_features():
    row = polynomial(np.array([[20.0, 80, 0]]), np.array([[0.3, 0.45, 0.25]]))[0]
    features = dict(zip(NAMES, row, strict=True))
    assert len(features) == 175
    assert features["high * p_low * p_zero^2"] == pytest.approx(80 * 0.3 * 0.25**2)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"p_x1": 0.7, "p_x2": 0.5}, "add up to more than 1"),
        ({"p_x1": 30, "p_x2": 45}, "from 0 to 1"),
        ({}, "p_x2 is missing"),
        ({"p_x2": 0.5, "budget": 4}, "wtp is 5"),
    ],
)
def test_impossible_gambles_are_refused(columns, cause):
    with pytest.raises(Refusal, match=cause):
        PT().fit(pd.DataFrame([{"x1": 1, "x2": 9, "wtp": 5, **columns}]))


def test_the_commands_and_the_report(varied, kstep, tmp_path):
    varied.to_csv(path := tmp_path / "bids.csv", index=False)
    assert len(json.loads(kstep("risk", "compare", path, "--json")[1])["models"]) == 11
    assert len(pd.read_csv(io.StringIO(kstep("risk", "people", path, "--model", "eu")[1]))) == 60
    page = analysis.report(path, tmp_path).read_text(encoding="utf-8")
    assert 'id="comparison-risky_choice"' in page
    assert "stops here" not in page


def test_tversky_and_kahnemans_gains(reference_data):
    path = reference_data / "risky_choice/tversky_kahneman_1992.csv"
    fit = PT().fit(analysis.read_table(path, where="x2 > 0"))
    assert (fit.params["curvature"], fit.params["weighting"]) == pytest.approx(
        (0.84, 0.64), abs=0.005
    )


def test_glockner_and_pachurs_choices(reference_data):
    data = analysis.read_table(reference_data / "risky_choice/glockner_pachur_2012.csv")
    utility, prospect = analysis.ExpectedUtility().fit(data, intervals=False), PT().fit(data)
    assert (prospect.n, "64 clusters" in prospect.interval_method) == (17664, True)
    assert prospect.bic < utility.bic - 100
    assert prospect.intervals["weighting"][1] < 1 < prospect.intervals["loss_aversion"][0]
