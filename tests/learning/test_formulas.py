"""The compiled likelihoods against plain loops."""

import itertools
import math

import numpy as np
import pytest
from scipy import special

import analysis
from analysis.learning.foresight import sophisticated_play

RULE = {"delta": 0.6, "phi": 0.8, "kappa": 0.3}
EWA = analysis.EWA(**RULE, precision=0.9)
WHOLE = {"round_1": 1, "round_5": 0, "equilibrium": 0}


def untidy(data, outcome):
    """Shuffled, with missed rounds and rounds without feedback."""
    data = data.sample(frac=0.85, random_state=1).astype({outcome: float})
    data.iloc[::9, data.columns.get_loc(outcome)] = np.nan
    return data


def loglik(model, data):
    return model.fit(data, intervals=False).loglik


def follow(plain, data, first, choice, paid, precision, n0=1):
    total = 0
    for rows in plain.histories(data):
        levels, n = first(rows[0]), n0
        for row in rows:
            total += math.log(plain.logit(levels, precision)[choice(row)])
            if pay := paid(row):
                levels, n = plain.update(levels, n, choice(row), pay, **RULE)
    return total


@pytest.mark.parametrize("game", ["asymmetric_matching_pennies", "rock_paper_scissors", "wide"])
@pytest.mark.parametrize(("tau", "experience"), [(1.5, 1), (0.7, 2.5)])
def test_ewa_in_matrix_games(design, plain, game, tau, experience):
    data = untidy(EWA.simulate(design(game, 14, 50)), "other_action")

    def first(row):
        own, theirs = plain.matrices(row)
        return plain.against(own, plain.hierarchy(own, theirs, tau)[1])

    def paid(row):
        seen = row["other_action"]
        return seen > 0 and [line[int(seen) - 1] for line in plain.matrices(row)[0]]

    model = EWA.replace(tau=tau, experience=experience)
    truth = follow(plain, data, first, lambda row: row["action"] - 1, paid, 0.9, experience)
    assert loglik(model, data) == pytest.approx(truth, abs=1e-7)
    predicted = model.predict(data).to_numpy()[np.arange(len(data)), data["action"] - 1]
    assert np.log(predicted).sum() == pytest.approx(truth, abs=1e-7)


def test_ewa_in_the_entry_game(design, plain):
    data = untidy(EWA.simulate(design("entry", 12, 10)), "entrants")
    share = analysis.CognitiveHierarchy(tau=1.5).predict(data)["p_enter"].iloc[0]

    def pay(others):
        return others >= 0 and [1 + 2 * (3 - others - 1), 1]

    truth = follow(
        plain,
        data,
        lambda _: pay(5 * share),
        lambda row: 1 - row["entered"],
        lambda row: pay(row["entrants"] - row["entered"]),
        0.9,
    )
    assert loglik(EWA, data) == pytest.approx(truth, abs=1e-7)


def test_ewa_in_the_beauty_contest(design, plain):
    model = EWA.replace(precision=0.15, **WHOLE)
    data = untidy(model.simulate(design("beauty", 12, 6)), "target")
    mean = analysis.CognitiveHierarchy(tau=1.5).predict(data)["predicted_mean"].iloc[0]

    def pay(others_sum):
        return others_sum > -1 and [100 - abs(x - 2 / 3 * (others_sum + x) / 6) for x in range(101)]

    truth = follow(
        plain,
        data,
        lambda _: pay(5 * mean),
        lambda row: int(row["guess"]),
        lambda row: pay(row["target"] * 9 - row["guess"]),
        0.15,
    )
    assert loglik(model, data) == pytest.approx(truth, abs=1e-6)


def test_the_chances_of_all_written_guesses_add_up_to_one(design):
    model = EWA.replace(precision=0.2, round_1=0.4, round_5=0.3, equilibrium=0.1)
    guesses = np.arange(1001) / 10
    data = design("beauty", len(guesses), 2).assign(decimals=1, target=30.0, guess=40.0)
    data.loc[data["round"] == 2, "guess"] = guesses
    likelihood = model.likelihood(model.checked(data)[0])
    terms = likelihood.terms(np.array([model.fixed[p.name] for p in likelihood.parameters]))
    assert np.exp(terms[data["round"] == 2]).sum() == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("game", ["chicken", "wide", "beauty"])
def test_gradients_match_differences(design, game):
    model = EWA.replace(precision=0.2)
    likelihood = model.likelihood(model.checked(model.simulate(design(game, 6, 8)))[0])
    values = np.array([0.5, 0.7, 0.4, 0.25, 0.6, 0.2, 0.05])[: len(likelihood.parameters)]
    steps = np.eye(len(values)) * 1e-6
    slopes = np.array([likelihood.terms(values + h) - likelihood.terms(values - h) for h in steps])
    assert likelihood.scores(values) == pytest.approx(slopes.T / 2e-6, abs=1e-5)
    assert likelihood.total(values)[1] == pytest.approx(slopes.sum(axis=1) / 2e-6, abs=1e-4)


def test_the_special_cases_are_the_classic_rules(design, plain):
    data = EWA.simulate(design("wide", 4, 10))
    beliefs = propensities = 0
    for rows in plain.histories(data):
        own, theirs = plain.matrices(rows[0])
        counts = np.array(plain.hierarchy(own, theirs)[1])
        sums = np.array(plain.against(own, counts))
        for row in rows:
            mine, other = row["action"] - 1, row["other_action"] - 1
            beliefs += math.log(plain.logit(plain.against(own, counts / counts.sum()), 0.5)[mine])
            propensities += math.log(plain.logit(sums, 0.5)[mine])
            counts, sums = 0.7 * counts, 0.7 * sums
            counts[other] += 1
            sums[mine] += own[mine][other]
    values = {"phi": 0.7, "precision": 0.5}
    assert loglik(analysis.FictitiousPlay(**values), data) == pytest.approx(beliefs)
    assert loglik(analysis.Reinforcement(**values), data) == pytest.approx(propensities)


def test_self_tuning_ewa(design, plain):
    data, truth = untidy(EWA.simulate(design("wide", 6, 12)), "other_action"), 0
    for rows in plain.histories(data):
        own, theirs = plain.matrices(rows[0])
        levels, n, seen = plain.against(own, plain.hierarchy(own, theirs)[1]), 1, []
        for row in rows:
            truth += math.log(plain.logit(levels, 0.8)[row["action"] - 1])
            if row["other_action"] > 0:
                seen.append(int(row["other_action"]) - 1)
                gaps = [seen.count(b) / len(seen) - (b == seen[-1]) for b in range(len(theirs))]
                pay = [line[seen[-1]] for line in own]
                gains = [p * (p >= pay[row["action"] - 1]) for p in pay]
                phi = 1 - sum(gap**2 for gap in gaps) / 2
                levels, n = plain.update(levels, n, None, gains, 1, phi, 0)
    assert loglik(analysis.SelfTuningEWA(precision=0.8), data) == pytest.approx(truth)


@pytest.mark.parametrize("game", ["asymmetric_matching_pennies", "wide"])
def test_teaching(design, plain, game):
    share, perceived, horizon, precision = 0.4, 0.3, 0.7, 0.9
    model = analysis.Teaching(
        **EWA.fixed, sophisticated=share, perceived=perceived, horizon=horizon
    )
    data, truth = model.simulate(design(game, 4, 6)), 0

    def worth(plan, own, theirs, levels, n):
        total = 0
        for ahead, (before, action) in enumerate(itertools.pairwise(plan), 1):
            pairs = zip(plain.logit(levels, precision), theirs, strict=True)
            gains = [(0.6 + 0.4 * chance) * line[before] for chance, line in pairs]
            levels, n = plain.update(levels, n, None, gains, 1, 0.8, 0.3)
            total += horizon**ahead * plain.against(own, plain.logit(levels, precision))[action]
        return total

    for rows in plain.histories(data):
        own, theirs = plain.matrices(rows[0])
        first = plain.hierarchy(own, theirs)
        mine, other, n = plain.against(own, first[1]), plain.against(theirs, first[0]), 1
        chances, actions = np.array([1 - share, share]), range(len(own))
        for row in rows:
            learners = [np.array(plain.logit(levels, precision)) for levels in (mine, other)]
            plans = [[[a] + [b] * (6 - row["round"]) for b in actions] for a in actions]
            later = np.array([max(worth(p, own, theirs, other, n) for p in ps) for ps in plans])
            forecast = learners[1]
            for _ in range(150):
                levels = plain.against(own, forecast) + (1 - perceived) * later
                play = np.array(plain.logit(levels, precision))
                faced = perceived * play + (1 - perceived) * learners[0]
                reply = np.array(plain.logit(plain.against(theirs, faced), precision))
                forecast = (forecast + perceived * reply + (1 - perceived) * learners[1]) / 2
            a, b = row["action"] - 1, row["other_action"] - 1
            chances *= learners[0][a], play[a]
            other, _ = plain.update(other, n, b, [line[a] for line in theirs], **RULE)
            mine, n = plain.update(mine, n, a, [line[b] for line in own], **RULE)
        truth += math.log(chances.sum())
    assert loglik(model, data) == pytest.approx(truth, abs=1e-7)
    predicted = model.predict(data).to_numpy()[np.arange(len(data)), data["action"] - 1]
    assert np.log(predicted).sum() == pytest.approx(truth, abs=1e-7)


@pytest.mark.parametrize(
    ("game", "precision"),
    [
        ("asymmetric_matching_pennies", 2),
        ("asymmetric_matching_pennies", 30),
        ("rock_paper_scissors", 3),
        ("wide", 5),
        ("entry", 0.15),
        ("entry", 2),
        ("beauty", 0.2),
    ],
)
def test_sophisticates_who_think_that_all_are_sophisticated_play_qre(design, game, precision):
    data = EWA.simulate(design(game, 6, 4))
    model = analysis.SophisticatedEWA(**RULE, precision=precision, sophisticated=1, perceived=1)
    truth = analysis.QRE(precision=precision).predict(data).to_numpy()
    margin = 1 if game == "beauty" else 1e-6  # whole numbers there, against a density
    assert model.predict(data).to_numpy() == pytest.approx(truth, abs=margin, nan_ok=True)


@pytest.mark.parametrize("actions", [2, 3, 5])
@pytest.mark.parametrize(("precision", "unsettled"), [(10, 0), (100, 0.01)])
def test_forecasts_are_fixed_points_in_random_games(actions, precision, unsettled):
    rng, count = np.random.default_rng(0), 2000
    own, theirs = rng.random((2, count, actions, actions))
    learners = rng.dirichlet(np.ones(actions), (2, count))
    bonus, play = np.zeros((2, count, actions))
    game = own, theirs, np.full((count, 2), actions), np.ones(count)
    sophisticated_play(*game, *learners, bonus, 1.0, float(precision), play)
    image = play
    for payoffs in (theirs, own):
        image = special.softmax(precision * np.einsum("rij,rj->ri", payoffs, image), axis=1)
    assert (np.abs(image - play).max(axis=1) > 1e-6).mean() <= unsettled
