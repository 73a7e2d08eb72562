import itertools
import random
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kstep import Refusal
from kstep.games import pay
from kstep.games.beauty_contest import BeautyContest
from kstep.games.entry_game import EntryGame
from kstep.games.matrix import NAMED
from kstep.games.matrix_games import MatrixGames, random_games
from kstep.games.settings import GameSettings
from kstep.lab.play import response_times


@pytest.mark.parametrize(
    ("changes", "guesses", "payoffs"),
    [
        ({}, [10, 30, 50], [10, 10, 0]),  # the target is 20
        ({}, [0.1, 0.3, 0.5], [10, 10, 0]),  # in floats, 0.3 is closer
        ({}, [5, 5, 5], [Fraction(20, 3)] * 3),
        ({}, [0, 100], [20, 0]),
        ({"statistic": "median", "p": "1/2"}, [0, 30, 50, 100], [0, 20, 0, 0]),
        ({"p": "4/3"}, [30, 60, 90], [0, 0, 20]),
    ],
)
def test_the_closest_guesses_share_the_prize(changes, guesses, payoffs):
    assert BeautyContest(**changes).payoffs(guesses) == payoffs


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.integers(0, 10_000), min_size=1, max_size=30))
def test_the_whole_prize_is_paid_and_survives_storage(hundredths):
    payoffs = BeautyContest().payoffs([h / 100 for h in hundredths])
    assert sum(pay.from_stored(float(points)) for points in payoffs) == 20


@pytest.mark.parametrize("guess", [-0.01, 100.01, 1.234, float("nan"), float("inf")])
def test_illegal_guesses(guess):
    assert not BeautyContest().is_legal(guess)


def test_entry_payoffs_and_capacities():
    assert EntryGame().capacity_list() == list(range(1, 20, 2))
    assert EntryGame(group_size=4).capacity_list() == [1, 2, 3]
    assert EntryGame().payoffs([True, True, True, False], capacity=1) == [-3, -3, -3, 1]
    order = EntryGame(rounds=20).schedule(random.Random(1))
    assert sorted(order[:10]) == sorted(order[10:]) == list(range(1, 20, 2)) != order[:10]


def test_the_default_endowment_covers_the_worst_entry_loss():
    rules = EntryGame()
    assert rules.endowment + rules.payoff(True, capacity=1, entrants=20) > 0


def ordinal_type(game):
    """The same for games that differ only in the order of their rows or columns."""
    forms = []
    for rows, columns in itertools.product([(0, 1), (1, 0)], repeat=2):
        cells = [[m[i][j] for i in rows for j in columns] for m in (game.own, game.other)]
        forms.append(tuple(tuple(sorted(c).index(x) for x in c) for c in cells))
    return min(forms)


def test_random_games_cover_every_type_with_a_pure_equilibrium():
    games = list(itertools.islice(random_games(seed=1), 4000))
    strict = {kind for kind in map(ordinal_type, games) if all(len(set(p)) == 4 for p in kind)}
    assert len(strict) == 144 - 18
    assert all(1 <= points <= 50 for game in games for points in game.columns().values())
    assert len(set(games)) == len(games)
    assert next(random_games(seed=1)) == games[0] != next(random_games(seed=2))


def test_a_game_seen_from_the_other_side():
    pennies = NAMED["asymmetric_matching_pennies"]
    assert pennies.seen_by(2).own == ((0, 1), (1, 0))
    assert pennies.seen_by(2).seen_by(2) == pennies
    assert pennies.pure_equilibria() == []
    assert NAMED["stag_hunt"].pure_equilibria() == [(1, 1), (2, 2)]


def test_a_large_pool_is_shared_out_between_pairs():
    rules = MatrixGames(rounds=5, pool_size=10)
    first, partner, second = (
        set(rules.schedule(1, *who)) for who in [(0, "a"), (0, "b"), (1, "c")]
    )
    assert first == partner
    assert len(first | second) == 10


@pytest.mark.parametrize(
    ("points", "rules", "money"),
    [
        ([Fraction("12.6")], {"point_value": "0.01"}, "0.13"),
        ([Fraction("100.5")], {"point_value": "0.01"}, "1.01"),  # floats give 1.00
        ([Fraction(20, 3)] * 3, {"rounds": 3, "paid_rounds": 0}, "20.00"),
        ([Fraction(-7)], {"endowment": 10}, "3.00"),
        ([Fraction(-37)], {"endowment": 10}, "0.00"),
        ([Fraction(1), Fraction(2)], {"rounds": 4, "paid_rounds": 0}, "6.00"),
        ([], {"endowment": 2}, "2.00"),
    ],
)
def test_points_become_money_exactly(points, rules, money):
    assert pay.to_money(pay.earnings(GameSettings(**rules), points), 2) == Decimal(money)


@pytest.mark.parametrize("p", ["", "two thirds", "1/0", "nan", "inf", 0, -1, "1e99999999"])
def test_a_bad_number_is_refused_by_name(p):
    with pytest.raises(Refusal, match=r"^p must"):
        BeautyContest(p=p)


def test_a_setting_can_be_given_for_one_game_of_several():
    config = {"rounds": 3, "entry_game_rounds": "7"}
    assert EntryGame.from_config(config, "entry_game").rounds == 7
    assert BeautyContest.from_config(config, "beauty_contest").rounds == 3


@pytest.mark.parametrize(
    ("browser", "tick", "loads", "recorded"),
    [
        (9.8, 0.1, 1, (9.8, "ok")),
        (9.8, 0.1, 2, (9.8, "reloaded")),
        (9.8, 100, 1, (9.8, "coarse")),
        (2.0, 0.1, 1, (2.0, "lagged")),
        (11.0, 0.1, 1, (None, "impossible")),
        (-1.0, 0.1, 1, (None, "impossible")),
        (response_times.read("nan"), None, 1, (None, "missing")),
    ],
)
def test_the_browsers_time_is_checked_against_the_servers(browser, tick, loads, recorded):
    assert response_times.check(browser, 10.0, tick, loads) == recorded
