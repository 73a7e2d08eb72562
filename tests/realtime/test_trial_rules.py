import copy
import itertools
from collections import Counter
from fractions import Fraction

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kstep import Refusal
from kstep.games.cursor_bargaining import INFORMED, UNINFORMED, CursorBargaining, CursorTrial
from kstep.games.pairing import Rota
from kstep.games.realtime import Refused
from kstep.games.shrinking_pie import BUYER, SELLER, Bargain, ShrinkingPie

FOREVER = 10**6
seeded = settings(max_examples=150, derandomize=True, deadline=None)


def play(trial, actions):
    """`actions` are (time, role, action). Returns what each role was told, and when."""
    told = {0: [], 1: []}

    def keep(now, news):
        for role, change in news:
            told[role].append((now, change))

    for now, role, action in [*actions, (FOREVER, None, None)]:
        while not trial.over and (due := trial.due) <= now:
            keep(due, trial.advance(due))
        if trial.over:
            break
        keep(now, trial.act(role, action, now))
    for role in told:
        told[role].append((trial.ended, trial.result(role), trial.status(role), trial.points(role)))
    return told


def cursors(moves, pie=4, **changes):
    trial = CursorTrial(CursorBargaining(**changes), Fraction(pie), [0, 30])
    return trial, play(trial, [(t, role, ["move", at, t]) for t, role, at in moves])


@pytest.mark.parametrize(
    ("moves", "changes", "agreed", "ended"),
    [
        ([(-900, 0, 7), (-800, 1, 7)], {}, "1.4", 1500),  # the hold starts when they can see
        ([(100, 0, 7), (8500, 1, 7)], {}, "1.4", 10000),
        ([(100, 0, 7), (8501, 1, 7)], {}, None, 10000),
        ([(100, 0, 7), (9999, 1, 7)], {"buzzer_deals": True}, "1.4", 10000),
        ([(100, 0, 7), (200, 1, 7), (1699, 1, 8)], {}, None, 10000),
        ([(100, 0, 7), (200, 1, 7), (1700, 1, 8)], {}, "1.4", 1700),
        ([(100, 0, 7), (200, 1, 7), (900, 1, 7)], {}, "1.4", 1700),  # no move, so no new hold
        ([(100, 0, 7), (200, 1, 7), (900, 1, 8), (950, 0, 8)], {}, "1.6", 2450),
        ([(100, 0, 9), (200, 1, 3)], {}, None, 10000),  # crossed is not matched
        ([(100, 1, 0)], {}, None, 10000),  # the informed player never touched that start
        ([(100, 1, 0), (500, 0, 0)], {}, "0", 2000),
    ],
)
def test_what_makes_a_deal(moves, changes, agreed, ended):
    trial, _ = cursors(moves, **changes)
    assert (trial.agreed, trial.ended) == (agreed and Fraction(agreed), ended)
    share = Fraction(agreed or 0)
    assert [trial.points(0), trial.points(1)] == [(4 - share) * bool(agreed), share]


MOVES = st.lists(
    st.tuples(st.integers(-20, 99).map(lambda t: 100 * t), st.integers(0, 1), st.integers(5, 7)),
    max_size=25,
    unique_by=lambda move: move[0],
).map(sorted)


@seeded
@given(MOVES)
def test_deals_agree_with_a_search_of_the_grid(moves):
    def place(role, time):
        return [None, *(at for t, who, at in moves if who == role and t <= time)][-1]

    together = [place(0, t) if place(0, t) == place(1, t) else None for t in range(0, 10000, 100)]
    held = [i for i in range(86) if together[i] and len(set(together[i : i + 15])) == 1]
    trial, _ = cursors(moves)
    expected = (Fraction(together[held[0]], 5), 100 * held[0] + 1500) if held else (None, 10000)
    assert (trial.agreed, trial.ended) == expected


@seeded
@given(MOVES)
def test_the_uninformed_hear_the_same_whatever_the_pie(moves):
    (trial, small), (_, large) = cursors(moves, pie=1), cursors(moves, pie=6)
    upto = None if trial.agreed is None else -1
    assert small[UNINFORMED][:upto] == large[UNINFORMED][:upto]
    assert (small[UNINFORMED][-1][1].get("pie") == 1) == (trial.agreed is not None)


def test_openings_and_starts_give_nothing_away():
    trial = CursorTrial(CursorBargaining(), Fraction(3), [0, 30])
    before = trial.view(UNINFORMED)
    assert trial.act(INFORMED, ["move", 9, -500], -500) == []
    assert trial.view(UNINFORMED) == before
    assert {"other", "pie"}.isdisjoint(before)

    trials = [CursorBargaining().trial({}, str(seed)) for seed in range(6000)]
    drawn = pd.DataFrame([(float(t.pie), *t.at) for t in trials])
    assert drawn.corr()[0][1:].abs().max() < 0.05
    assert drawn[0].value_counts().between(880, 1120).all()


def bargain(value, visible, prices, answers):
    """Each answer is (time taken, accepted), or None."""
    actions = []
    for stage, (price, answer) in enumerate(zip(prices, answers, strict=True), 1):
        named = 12000 * stage - 10000
        actions.append((named, SELLER, ["price", stage, price, 2000]))
        if answer:
            actions.append((named + answer[0], BUYER, ["answer", stage, answer[1], answer[0]]))
    trial = Bargain(ShrinkingPie(), value, visible)
    return trial, play(trial, actions)


TIMES = st.integers(0, 9999)


@seeded
@given(st.lists(TIMES, min_size=4, max_size=4), st.integers(0, 1), st.integers(0, 1))
def test_a_hidden_seller_hears_the_same_from_any_buyer(times, first, second):
    fast = bargain(90, False, (60, 40), [(times[0], first), (times[1], second)])[1]
    slow = bargain(12, False, (60, 40), [(times[2], first), (times[3], second)])[1]
    assert fast[SELLER] == slow[SELLER]
    if not first and not second:
        assert bargain(50, False, (60, 40), [None, None])[1][SELLER] == fast[SELLER]


@pytest.mark.parametrize("visible", [False, True])
def test_a_reload_shows_the_seller_no_more_than_the_signal(visible):
    trial = Bargain(ShrinkingPie(), 77, visible)
    assert trial.view(BUYER)["value"] is None
    trial.act(SELLER, ["price", 1, 50, 10], 10)
    before = trial.view(SELLER)
    trial.act(BUYER, ["shown", 1, 15], 20)
    news = trial.act(BUYER, ["answer", 1, 1, 500], 520)
    assert [change for role, change in news if role == SELLER] == [{"decided": True}] * visible
    assert trial.view(SELLER) == before | {"decided": visible}
    assert 77 not in before.values()


def test_the_published_profits(reference_data):
    data = pd.read_csv(reference_data / "bargaining" / "konovalov_krajbich_2023.csv")
    data = data[(data["accepted"] == 1) | data["accepted2"].notna()].fillna(0)
    for row in data.itertuples():
        answers = [(1, int(row.accepted)), (1, int(row.accepted2))]
        trial, _ = bargain(row.value, True, (row.price, int(row.price2)), answers)
        profits = float(trial.points(BUYER)), float(trial.points(SELLER))
        assert profits == pytest.approx((row.buyer_profit, row.seller_profit))


def test_silence_and_leaving_cost_only_their_author():
    trial, _ = bargain(80, True, (60, 40), [None, (500, 1)])
    assert (trial.points(BUYER), trial.points(SELLER)) == (32 - 5, 32)
    assert (trial.status(BUYER), trial.idle(BUYER)) == ("timed out", False)
    trial, _ = bargain(80, True, (60, 40), [None, None])
    assert (trial.points(BUYER), trial.status(SELLER), trial.idle(BUYER)) == (-10, "answered", True)
    trial, _ = bargain(80, True, (), [])
    assert (trial.status(BUYER), trial.status(SELLER)) == ("partner left", "timed out")
    assert trial.result(BUYER)["value"] is None


def offered(price=9):
    trial = Bargain(ShrinkingPie(), 100, False)
    trial.act(SELLER, ["price", 1, price, 0], 0)
    return trial


@pytest.mark.parametrize("who", [BUYER, SELLER])
def test_a_recorded_decision_stands_whoever_is_cut_off(who):
    trial = offered()
    trial.act(BUYER, ["answer", 1, 1, 500], 500)
    trial.cut_off(who, 4000)
    trial.stall(5000, 12000)
    trial.advance(FOREVER)
    assert [(trial.status(role), trial.points(role)) for role in (BUYER, SELLER)] == [
        ("answered", 91),
        ("answered", 9),
    ]


def test_a_buyer_who_is_cut_off_may_return_and_is_never_fined():
    returns, stays_off = offered(), offered()
    for trial in (returns, stays_off):
        trial.cut_off(BUYER, 3000)
    returns.cut.discard(BUYER)
    returns.act(BUYER, ["answer", 1, 1, 8000], 8000)
    for trial in (returns, stays_off):
        trial.advance(FOREVER)
    assert (returns.status(BUYER), returns.points(BUYER)) == ("answered", 91)
    assert (stays_off.status(BUYER), stays_off.points(BUYER)) == ("timed out", 0)
    assert (stays_off.status(SELLER), stays_off.ended) == ("partner left", 10000)


@pytest.mark.parametrize(("partner_moves", "status"), [(False, "answered"), (True, "timed out")])
def test_holding_a_match_needs_no_line(partner_moves, status):
    trial = CursorTrial(CursorBargaining(hold_seconds=5), Fraction(4), [0, 30])
    trial.advance(0)
    for role in (INFORMED, UNINFORMED):
        trial.act(role, ["move", 7, 100], 100)
    trial.cut_off(INFORMED, 3000)
    if partner_moves:
        trial.act(UNINFORMED, ["move", 8, 4000], 4000)
    trial.advance(FOREVER)
    assert trial.status(INFORMED) == status


@pytest.mark.parametrize(
    ("stall", "status"),
    [((1000, 1600), "timed out"), ((1000, 5000), "interrupted"), ((9600, 10200), "interrupted")],
)
def test_a_stall_spoils_a_turn_if_it_is_long_or_covers_its_end(stall, status):
    trial = offered()
    trial.stall(*stall)
    trial.advance(10000)
    assert trial.status(BUYER) == status
    assert status == "timed out" or (trial.points(BUYER), trial.idle(BUYER)) == (0, False)


def test_a_response_time_beyond_the_servers_is_not_kept():
    trial = Bargain(ShrinkingPie(), 50, True)
    trial.act(SELLER, ["price", 1, 50, 900], 1000)
    trial.act(BUYER, ["answer", 1, 1, 5000], 2000)
    trial.advance(FOREVER)
    assert trial.record(SELLER)["rt"] == 0.9
    assert (trial.record(BUYER)["rt"], trial.record(BUYER)["rt_server"]) == (None, 1)


@seeded
@given(
    st.sampled_from(["move", "price", "answer", "shown", "deal"]),
    st.lists(
        st.integers(-2, 102) | st.sampled_from([None, True, 1.0, "1", [], 10**30]), max_size=4
    ),
    st.integers(0, 1),
)
def test_a_refused_message_changes_nothing(kind, arguments, role):
    asking = Bargain(ShrinkingPie(), 50, False)
    answering = copy.deepcopy(asking)
    answering.act(SELLER, ["price", 1, 50, 0], 0)
    for trial in (CursorBargaining().trial({}, "x"), asking, answering):
        before = copy.deepcopy(vars(trial))
        try:
            trial.act(role, [kind, *arguments], 5)
        except Refused:
            assert vars(trial) == before
        else:
            assert {type(argument) for argument in arguments} <= {int}


def rounds_of(first, second, count):
    rota = Rota()
    for number in range(count):
        pairs = rota.pair(range(first), range(100, 100 + second), str(number))
        for a, b in pairs:
            rota.note(a, b, True)
            rota.note(b, a, True)
        assert len({*itertools.chain(*pairs)}) == 2 * min(first, second)
        yield pairs


@pytest.mark.parametrize("size", [1, 2, 7, 30])
def test_everyone_meets_everyone_before_anyone_twice(size):
    met = Counter()
    for pairs in rounds_of(size, size, 3 * size):
        met.update(pairs)
        least = min(met.values()) if len(met) == size**2 else 0
        assert max(met.values()) - least <= 1


@pytest.mark.parametrize(("first", "second"), [(2, 1), (7, 6), (3, 8)])
def test_sitting_out_is_shared(first, second):
    turns = Counter(dict.fromkeys([*range(first), *range(100, 100 + second)], 0))
    for pairs in rounds_of(first, second, 40):
        turns.update(itertools.chain(*pairs))
        for side in (range(first), range(100, 100 + second)):
            assert max(turns[p] for p in side) - min(turns[p] for p in side) <= 1


def test_blocks_alternate_from_cohort_to_cohort():
    rules = ShrinkingPie()
    periods = rules.periods()
    assert [p.round for p in periods if not p.practice] == list(range(1, 41))
    assert [p.number for p in periods if p.opens_part] == [1, 3, 23, 25]
    orders = [[rules.conditions(p, turn)["rt_visible"] for p in periods] for turn in (1, 2)]
    assert orders == [[False] * 22 + [True] * 22, [True] * 22 + [False] * 22]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"pies": ""}, "each pie"),
        ({"pies": "1, two"}, "each pie"),
        ({"pies": "0, 1"}, "above 0"),
        ({"step": 0.7}, "must divide"),
        ({"step": 0.01}, "at most 200"),
        ({"hold_seconds": 11}, "no match could last"),
    ],
)
def test_impossible_settings_are_refused(changes, cause):
    with pytest.raises(Refusal, match=cause):
        CursorBargaining(**changes)
