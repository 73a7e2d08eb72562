"""Alternating offers on a real server."""

import re

import pytest

from kstep import Refusal
from kstep.games.alternating_offers import AlternatingOffers, perfect_offer
from tests.people import QUIZZES, Person, agree, answer_quiz, eventually, seated

APP = "alternating_offers"


def by_role(people):
    return sorted(people, key=lambda person: "are the second mover" in person.text)


def test_the_perfect_offer_and_shrinking_pies():
    assert perfect_offer(AlternatingOffers(pie_spread=0).pies("any")) == 125
    with pytest.raises(Refusal, match="must shrink"):
        AlternatingOffers(pie_spread=63)


def test_three_stages_in_a_browser(server, open_page):
    session = server.create_session(APP, 2, rounds=1, pie_spread=0, seed=4)
    mine, theirs = server.start_links(session)
    page = open_page(mine)
    agree(page)
    answer_quiz(page, QUIZZES[APP])
    page.wait_for_url("**/Lobby/*")
    other = Person(theirs).pass_quiz()

    def confirm():
        page.get_by_role("button", name="Confirm").click()

    page.wait_for_selector("input[name=offer_1]")  # this seed makes the browser the first mover
    assert "500" not in page.inner_text("main")
    page.hover("[data-box=pie_2]")
    page.wait_for_timeout(250)
    assert "250" in page.inner_text("[data-box=pie_2]")
    page.fill("input[name=offer_1]", "501")
    confirm()
    page.get_by_text("Offer a whole number of points").wait_for()
    page.wait_for_load_state()
    page.fill("input[name=offer_1]", "100")
    confirm()
    assert "offers you 100 points" in other.reach("Move").text
    other.submit(accepted_1=False, rt=0.001).submit(offer_2=60, rt=0.002)
    assert page.inner_text("#offer") == "60"
    page.hover("[data-box=pie_3]")
    page.get_by_label("Reject").check()
    confirm()
    page.fill("input[name=offer_3]", "25")
    confirm()
    other.reach("Move").submit(accepted_3=True)
    assert page.inner_text("#points") == "100"
    assert "Alternating offers$0.25" in other.reach("Results").submit().text

    tables = server.export(session)
    first, second = sorted(tables[APP], key=lambda row: row["role"])
    moves = [f"{name}_{stage}" for stage in (1, 2, 3) for name in ("offer", "accepted")]
    for row in (first, second):
        assert [row[name] for name in moves] == ["100", "0", "60", "0", "25", "1"]
    assert (second["rt"], second["rt_2"], second["rt_check_3"]) == ("0.001", "0.002", "missing")
    assert (first["lookahead"], first["partner"]) == ("1", other.code)
    looks = {(row["stage"], row["box"]) for row in tables[f"{APP}_lookups"]}
    assert {("1", "pie_2"), ("2", "pie_3")} <= looks


def test_a_partner_who_never_returns_leaves_the_other_an_equal_split(server):
    settings = {"rounds": 6, "decision_seconds": 1, "return_seconds": 5, "away_minutes": 0.25}
    session, [leaver, stayer] = seated(server, APP, 2, seed=4, **settings)
    assert "did not answer" in stayer.reach("Results").text
    assert stayer.submit().reach("Receipt").ending == "finished"
    assert "No round could be completed, because other people left" in stayer.text
    assert "Total$7.50" in stayer.text
    assert leaver.reach("Receipt").ending == "dropped out"
    rows = server.export(session)[APP]
    assert {row["status"] for row in rows if row["participant"] == stayer.code} == {"partner left"}
    # Only the first round gave anyone a turn to miss.
    assert {row["round"] for row in rows if row["offer_1"] or row["looks"]} <= {"1"}


def test_one_missed_move_does_not_end_a_game_of_two(server):
    _, [slow, partner] = seated(server, APP, 2, rounds=3, decision_seconds=4, seed=4)
    assert "Your partner is away" in partner.reach("Results").submit().text
    assert 150 < float(re.search(r'data-seconds="([\d.]+)', partner.response.text)[1]) <= 180
    assert "cannot play without you, and are waiting" in slow.reach("Missed").text
    assert "Round 2 of 3" in slow.submit().text
    slow.submit(offer_1=7)
    assert "offers you 7 points" in partner.reload().text


def test_someone_who_comes_back_plays_on(server):
    _, people = seated(server, APP, 4, rounds=3, decision_seconds=6, feedback_seconds=600)
    firsts, seconds = by_role(people)[:2], by_role(people)[2:]
    firsts[0].submit(offer_1=200)
    eventually(lambda: any(person.reload().page == "Move" for person in seconds))
    (answerer,) = (person for person in seconds if person.reload().page == "Move")
    answerer.submit(accepted_1=True)
    absent = firsts[1].reach("Missed")
    # Round 2 has opened without them, and goes on for the one pair that is whole.
    assert "The others are playing on" in absent.text
    for person in (firsts[0], *seconds):
        person.reach("Results").submit()
    assert sum("Your partner is away" in person.text for person in seconds) == 1
    assert "Round 2 of 3" in absent.submit().text
    absent.submit(offer_1=1)
    assert sum("offers you 1 points" in person.reload().text for person in seconds) == 1
