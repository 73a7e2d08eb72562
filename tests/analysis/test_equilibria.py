import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special

import analysis
from analysis.games.theory.bimatrix import Bimatrix
from analysis.games.theory.equilibria import Branch, traced
from kstep import Refusal

PENNIES = [[2, 0], [0, 1]], [[0, 1], [1, 0]]


def one(own, other):
    return Branch(Bimatrix.of(np.array([own], float), np.array([other], float)))


def random_games(shape, highest, count=300):
    return np.random.default_rng(highest).integers(0, highest, (2, count, *shape)).astype(float)


@pytest.mark.parametrize(
    ("precision", "expected"),
    [(1, (0.590249, 0.454998)), (2, (0.600243, 0.401079)), (5, (0.561933, 0.349934))],
)
def test_asymmetric_matching_pennies(precision, expected):
    assert one(*PENNIES).at(precision)[:, 0, 0] == pytest.approx(expected, abs=1e-6)


def test_follows_the_branch_rather_than_risk_dominance():
    shares = one([[48, 12], [7, 36]], [[15, 3], [20, 43]]).at(0.1)[:, 0, 0]
    assert shares == pytest.approx([0.8927087098, 0.6951865940], abs=1e-8)  # from pygambit


@pytest.mark.parametrize("highest", [3, 50])
@pytest.mark.parametrize("precision", [2, 10, 60, 5000])
def test_the_2x2_shortcut_agrees_with_tracing(highest, precision):
    games = Bimatrix.of(*random_games((2, 2), highest, 3000))
    expected = traced(games, np.full(3000, precision / highest))
    np.testing.assert_allclose(Branch(games).at(precision / highest), expected, atol=1e-6)


@pytest.mark.parametrize("shape", [(2, 2), (2, 3), (4, 3), (6, 6)])
@pytest.mark.parametrize("highest", [3, 40])
def test_fixed_point_whatever_the_labels_and_the_unit(shape, highest):
    own, other = random_games(shape, highest)
    games, precision = Bimatrix.of(own, other), 15 / highest
    shares = Branch(games).at(precision)
    np.testing.assert_allclose(games.respond(shares, precision), shares, atol=1e-9)
    mirror = Bimatrix.of(100 * own[:, ::-1, ::-1] + 7, 100 * other[:, ::-1, ::-1] - 3)
    mirrored = Branch(mirror).at(precision / 100)[0, : shape[0]][::-1]
    np.testing.assert_allclose(mirrored, shares[0, : shape[0]], atol=1e-6)


def test_larger_games_against_small_steps_of_a_general_solver():
    own, other = random_games((3, 3), 20, 6)
    shares = Branch(Bimatrix.of(own, other)).at(0.25)
    for game, (a, b) in enumerate(zip(own, other, strict=True)):

        def gap(x, precision, a=a, b=b):
            responses = special.softmax(precision * np.array([a @ x[3:], x[:3] @ b]), axis=1)
            return responses.ravel() - x

        point = np.full(6, 1 / 3)
        for precision in np.linspace(0, 0.25, 40):
            point = optimize.root(gap, point, args=precision).x
        assert shares[:, :, game].ravel() == pytest.approx(point, abs=1e-6)


def test_the_order_of_questions_does_not_change_the_answers():
    games = Bimatrix.of(*random_games((4, 4), 30))
    asked = Branch(games)
    for precision in (3, 0.1, 0.9, 0.4):
        np.testing.assert_allclose(asked.at(precision), Branch(games).at(precision), atol=1e-7)


@pytest.mark.parametrize("shape", [(2, 2), (3, 2), (4, 4)])
@pytest.mark.parametrize("highest", [2, 4, 100])
def test_the_limit_is_a_nash_equilibrium(shape, highest):
    games = Bimatrix.of(*random_games(shape, highest))
    shares = Branch(games).limit()
    expected = np.einsum("pijg,pjg->pig", games.payoffs, shares[::-1])
    assert (expected.max(axis=1) - (expected * shares).sum(axis=1)).max() < 1e-8


@pytest.mark.parametrize(
    ("own", "other", "expected"),
    [
        (*PENNIES, (1 / 2, 1 / 3)),
        ([[4, 0], [3, 3]], [[4, 3], [0, 3]], (0, 0)),  # stag hunt: the safe equilibrium
        ([[3, 0], [0, 1]], [[1, 0], [0, 3]], (3 / 4, 1 / 4)),  # neither sex is favoured
        ([[0, 5], [1, 3]], [[0, 1], [5, 3]], (2 / 3, 2 / 3)),  # chicken stays symmetric
    ],
)
def test_nash_selection(own, other, expected):
    assert one(own, other).limit()[:, 0, 0] == pytest.approx(expected, abs=1e-9)


def test_pure_coordination_fits_alike_under_either_labelling(matrix_rows):
    game = matrix_rows([np.eye(2)], [np.eye(2)])
    fits = [analysis.QRE().fit(game.assign(count_1=n, count_2=100 - n)) for n in (90, 10)]
    assert fits[0].to_dict() == fits[1].to_dict()
    assert fits[0].unidentified == ("precision",)
    assert "principal" in fits[0].summary()


def test_one_game_from_matrices_agrees_with_its_table(matrix_rows):
    own, other = np.random.default_rng(1).integers(1, 20, (2, 3, 4))
    shares = Branch(Bimatrix.of(own[None], other[None])).at(0.3)[..., 0]
    counts = (40 * shares[0, :3]).round(), (40 * shares[1]).round()
    table = pd.concat([matrix_rows([own], [other]), matrix_rows([other.T], [own.T])])
    table[["count_1", "count_2", "count_3", "count_4"]] = [[*counts[0], 0], counts[1]]
    fit, one = analysis.QRE().fit(table), analysis.qre_of_game(own, other, *counts)
    assert (one.precision, one.loglik) == pytest.approx((fit.params["precision"], fit.loglik))
    assert one.precision > 0 and one.columns == pytest.approx(fit.predict().iloc[1].to_numpy())
    with pytest.raises(Refusal, match="m counts and n counts"):
        analysis.qre_of_game(own, other, *counts[::-1])
