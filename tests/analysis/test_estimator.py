"""The estimator against textbook answers, through a model defined here."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import analysis
from analysis.estimation.clusters import clusters
from analysis.estimation.estimator import estimate
from analysis.estimation.likelihood import Likelihood, Parameter
from analysis.estimation.model import Model


class Toy(Model):
    name = title = "toy"
    kinds = ("anything",)

    def likelihood(self, data):
        return data.attrs["make"](clusters(data))


def fit(parameters, terms, participants, **more):
    data = pd.DataFrame({"participant": participants})
    data.attrs["make"] = lambda found: Likelihood(parameters, terms, found, **more)
    return estimate(Toy(), data, 0, True)


@pytest.mark.parametrize("analytic", [False, True])
def test_clustered_errors_equal_those_of_least_squares(analytic):
    rng = np.random.default_rng(0)
    person = np.repeat(range(30), 8)
    x = np.column_stack([np.ones(240), rng.normal(size=240)])
    y = x @ [1, 2] + rng.normal(size=30)[person] + rng.normal(size=240)
    parameters = tuple(Parameter(name, -np.inf, np.inf, (-5, 5)) for name in "ab")
    scores = (lambda v: x * (y - x @ v)[:, None]) if analytic else None
    result = fit(parameters, lambda v: -((y - x @ v) ** 2) / 2, person, scores=scores)

    bread = np.linalg.inv(x.T @ x)
    best = bread @ x.T @ y
    sums = (x * (y - x @ best)[:, None]).reshape(30, 8, 2).sum(axis=1)
    covariance = bread @ sums.T @ sums @ bread * 30 / 29
    assert list(result.params.values()) == pytest.approx(best, abs=1e-5)
    np.testing.assert_allclose(result.covariance, covariance, rtol=1e-3)
    expected = stats.t.interval(0.95, 29, best[1], np.sqrt(covariance[1, 1]))
    assert result.intervals["b"] == pytest.approx(expected, abs=1e-4)


def test_on_a_bound_the_interval_is_the_likelihood_ratios():
    result = fit((Parameter("p", 0, 0.99),), lambda v: np.log(1 - v).repeat(500), range(500))
    assert result.on_bound == ("p",)
    highest = 1 - np.exp(-(stats.t.ppf(0.975, 499) ** 2) / 2 / 500)
    assert result.intervals["p"] == pytest.approx((0, highest), rel=0.02)


def test_parameters_that_only_matter_through_their_sum_are_not_identified():
    y = np.random.default_rng(0).normal(size=50)
    parameters = (Parameter("a", -1, 1), Parameter("b", -1, 1))
    result = fit(parameters, lambda v: -((y - y.mean() - v.sum()) ** 2) / 2, range(50))
    assert result.unidentified == ("a", "b")
    assert "a is not identified" in result.summary()


def test_the_global_search_matches_a_fine_grid(design):
    rows = analysis.QRE(precision=0.2).simulate(design("matrix_games", 30))
    model = analysis.CognitiveHierarchy()
    terms = model.likelihood(rows).terms
    best = max(terms(np.array([tau])).sum() for tau in np.arange(0, 4, 0.002))
    assert model.fit(rows).loglik >= best - 0.01


def test_copying_each_decision_does_not_narrow_a_clustered_interval(design):
    rows = analysis.CognitiveHierarchy(tau=1.5).simulate(design("matrix_games"))
    for model in (analysis.CognitiveHierarchy(), analysis.LevelK()):
        once, often = (model.fit(pd.concat([rows] * n)).intervals["tau"] for n in (1, 9))
        assert often == pytest.approx(once, rel=0.02)


# In the entry game, level-k predicts the same at two values of tau, and turns between them.
@pytest.mark.parametrize("kind", ["matrix_games", "entry_game"])
def test_intervals_cover_when_people_keep_their_step(design, kind):
    rows, given = design(kind, 40), analysis.LevelK(tau=1.2)
    ends = [analysis.LevelK().fit(given.simulate(rows, s)).intervals["tau"] for s in range(60)]
    assert sum(low < 1.2 < high for low, high in ends) >= 52
