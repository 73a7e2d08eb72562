"""Scoring rules, who is prompted, pay, and the shift in tau."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import analysis
from kstep import Refusal
from kstep.games.beauty_contest import BeautyContest
from kstep.games.beliefs import read_chances
from kstep.games.matrix_games import MatrixGames
from tests.people import seated


@pytest.mark.parametrize("truth", [(70, 30), (1, 99), (20, 45, 35)])
def test_true_chances_earn_most(truth):
    rules = MatrixGames()

    def expected(report):
        return sum(p * rules.score_chances(report, j) for j, p in enumerate(truth, 1))

    rest = truth[2:]
    reports = [(a, 100 - sum(rest) - a, *rest) for a in range(101 - sum(rest))]
    assert all(expected(report) < expected(truth) for report in reports if report != truth)


def test_the_expected_mean_earns_most():
    rules, outcomes = BeautyContest(), [Fraction(10), Fraction(20), Fraction(90)]
    totals = [sum(rules.score_estimate(x, truth, 100) for truth in outcomes) for x in range(101)]
    assert totals.index(max(totals)) == 40
    assert min(rules.score_estimate(x, Fraction(100 - x), 100) for x in range(101)) == 0


@pytest.mark.parametrize(
    "text", ["", "70", "70 31", "-10 110", "70.0 30", "50 25 25", "7\u0660 30"]
)
def test_other_text_is_no_forecast(text):
    assert read_chances("70 30", 2) == [70, 30]
    assert not read_chances(text, 2)


def test_the_prompt_is_drawn_at_random_in_balanced_blocks():
    rules = BeautyContest(belief_share="0.4")
    drawn = np.array([[rules.prompts(seat, seed) for seat in range(1, 11)] for seed in range(400)])
    assert (drawn.reshape(-1, 5).sum(axis=1) == 2).all()
    assert drawn.mean(axis=0) == pytest.approx(0.4, abs=0.1)
    assert not BeautyContest().prompts(1, 1)
    assert BeautyContest(belief_share=1).prompts(1, 1)


def test_only_the_prompted_are_asked_and_their_pay_includes_the_belief(server):
    _, people = seated(server, "beauty_contest", 4, belief_share="1/2")
    asked = [person for person in people if "estimate the average" in person.text]
    guesses = dict(zip(people, (10, 20, 30, 60), strict=True))
    assert len(asked) == 2
    for belief in ("", 101, "nan"):
        assert asked[0].submit(guess=1, belief=belief).page == "Guess"
    for person, guess in guesses.items():
        person.submit(guess=guess, belief=50)
    for person, guess in guesses.items():
        miss = 50 - (120 - guess) / 3
        points = 20 * (guess == 20) + 5 * (1 - (miss / 100) ** 2) * (person in asked)
        assert f"Your points this round{round(points, 4):g}" in person.reach("Results").text
        assert f"Beauty contest${points:.2f}" in person.submit().text


def design(kind, people, rounds):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"participant": np.repeat(np.arange(people), rounds)})
    frame["prompted"] = frame["participant"] % 2
    if kind == "beauty_contest":
        return frame.assign(p=2 / 3, group_size=20, max_guess=100, decimals=2)
    names = [f"{whose}_{cell}" for whose in ("own", "other") for cell in (11, 12, 21, 22)]
    games = pd.DataFrame(rng.integers(1, 30, (rounds, 8)), columns=names)
    return frame.join(pd.concat([games] * people, ignore_index=True))


@pytest.mark.parametrize("shift", [0, 1])
@pytest.mark.parametrize(("kind", "rounds"), [("beauty_contest", 1), ("matrix_games", 20)])
def test_the_shift_is_recovered(kind, rounds, shift):
    truth = analysis.PromptedHierarchy(tau=1.2, shift=shift, precision=0.4)
    fit = analysis.PromptedHierarchy().fit(truth.simulate(design(kind, 600, rounds), seed=2))
    low, high = fit.intervals["shift"]
    assert low < shift < high < low + 1
    assert fit.params["tau"] == pytest.approx(1.2, abs=0.25)


def test_no_shift_is_the_plain_hierarchy():
    plain = analysis.QuantalHierarchy(tau=1.2, precision=0.4)
    data = plain.simulate(design("matrix_games", 10, 10))
    nested = analysis.PromptedHierarchy(shift=0, **plain.fixed)
    assert nested.fit(data).loglik == pytest.approx(plain.fit(data).loglik)


def test_sessions_that_did_not_randomise_cannot_bias_the_shift():
    model = analysis.PromptedHierarchy(tau=1.2, shift=0, precision=0.4)
    mixed = model.simulate(design("matrix_games", 20, 10)).assign(session="a")
    other = mixed.assign(session="b", prompted=0, action=1)
    fit = model.fit(pd.concat([mixed, other]))
    assert fit.n == len(mixed)
    with pytest.raises(Refusal, match="with a prompt and without"):
        model.fit(other)
