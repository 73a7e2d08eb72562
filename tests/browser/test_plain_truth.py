"""Every page tells the truth: away screens, waits, the rules again, and the receipt."""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from kstep_cli.load.clients import seat_everyone
from tests.people import Person, seated, steer

PHONE = {"viewport": {"width": 360, "height": 640}}
ONLINE = {"panel": "prolific", "code_finished": "DONE1"}


def shown(page, name):
    if folder := os.environ.get("KSTEP_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    return " ".join(page.inner_text("main").split())


@pytest.mark.parametrize("game", ["matrix_games", "alternating_offers", "crowd_advice"])
def test_the_rules_again_are_all_the_instructions_but_the_example(server, open_page, game):
    session = server.create_session(game, 2, cohort_size=2) if "offers" in game else None
    [link, _] = server.start_links(session or server.create_session(game, 2))
    page = open_page(Person(link).submit(consented="True").response.url, **PHONE)
    shown(page, f"instructions-{game}")
    paragraphs = page.locator("#form > p").all_inner_texts()
    page.get_by_role("button", name="Continue").click()
    page.get_by_text("Read the rules again").click()
    again = page.locator(".reminder").inner_text()
    assert len(paragraphs) > 5
    assert [text for text in paragraphs if text not in again] == []
    assert "30 minutes to come back" in again


def test_the_away_page_says_what_is_at_stake(server, open_page):
    settings = {"group_size": 2, "rounds": 3, "decision_seconds": 2, "away_minutes": 7, **ONLINE}
    _, [slow, quick] = seated(server, "beauty_contest", 2, **settings)
    quick.submit(guess=1)
    page = open_page(slow.reach("Missed").response.url, **PHONE)
    expect(page.locator("#countdown")).to_have_text(re.compile(r"[67]:\d\d"))
    assert "Of the $5.00 for taking part, you get the share" in shown(page, "away")


def test_a_tie_is_explained(server, open_page):
    _, people = seated(server, "beauty_contest", 3)
    for person, guess in zip(people, (10, 30, 50), strict=True):
        person.submit(guess=guess)
    page = open_page(people[0].reload().response.url, **PHONE)
    assert "You won, in a tie. 2 people were equally close" in shown(page, "tie")


def test_a_receipt_shows_the_table_and_every_step_to_the_money(server, open_page):
    settings = {"games": "prisoners_dilemma", "matching": "fixed", "rounds": 3, "paid_rounds": 2}
    settings |= {"endowment": 4, "point_value": 0.25, "covered": True, "feedback": False}
    _, people = seated(server, "matrix_games", 2, {"partner": "same"}, **settings)
    for _ in range(3):
        for person, action in zip(people, (2, 1), strict=True):
            person.reach("Choose").submit(action=action)
    page = open_page(people[0].reach("Receipt").response.url, **PHONE)
    text = shown(page, "receipt-matrix")
    assert "Matrix games: your pay in detail These rounds were drawn at random" in text
    assert "started with 4 Points from the rounds above 10 Points in all 14" in text
    assert "A point is worth $0.25. That makes $3.50" in text
    played = page.locator("td.played").all_inner_texts()
    assert [cell.split() for cell in played] == [["You", "5", "Other", "0"]] * 2
    assert "which you saw before you played" in people[0].text


def test_a_receipt_claims_no_fingerprint_that_was_not_shown(server):
    session = server.create_session("risky_choice", 1, rounds=1)
    person = Person(server.start_links(session)[0]).submit(consented="True")
    assert "fingerprint" not in person.text
    person.submit().submit(bought=130, kept=100, limit="whether").submit(wtp=0)
    assert "kept your 100" in person.text and "you saw" not in person.text


def test_real_time_waits_say_why_and_how_long(server, open_page):
    settings = {"practice_rounds": 0, "rounds": 1, "treatments": "hidden", "feedback_seconds": 0}
    settings |= {"answer_seconds": 3, "price_seconds": 60, "grace_seconds": 30}
    _, seats = seat_everyone(server, "shrinking_pie", 5, **settings)
    seats.sort(key=lambda seat: seat.attribute("role"))
    pages = [open_page(seat.page.url, **PHONE) for seat in seats]
    for page in pages:
        page.get_by_role("button", name="Ready").click(timeout=60_000)

    def wait_for(screen, among):
        for page in among:
            page.wait_for_selector("#stage:not([data-screen=briefing])", timeout=60_000)
        return [page for page in among if page.get_attribute("#stage", "data-screen") == screen]

    [sitting] = wait_for("sitting out", pages)
    assert re.search(r"At most 1\d\d s more .* you take turns", shown(sitting, "sit-out"))
    seller, slow_seller = pages[3:]
    for price in ("50", "40"):
        seller.locator("#price").fill(price, timeout=30_000)
        seller.keyboard.press("Enter")
        expect(seller.locator("#price")).to_be_hidden()
    expect(seller.get_by_text("Other pairs are still playing")).to_be_visible(timeout=30_000)
    assert "s more" in shown(seller, "finished-early")
    [idle] = wait_for("result", pages[:3])
    assert "Rounds missed: 1" in shown(idle, "real-time-away")

    for price in ("50", "40"):
        slow_seller.locator("#price").fill(price, timeout=30_000)
        slow_seller.keyboard.press("Enter")
        expect(slow_seller.locator("#price")).to_be_hidden()
    idle.wait_for_selector("text=This game is now over", timeout=30_000)
    assert "It gives you \N{MINUS SIGN}10 points" in shown(idle, "game-over")
    idle.get_by_role("button", name="I am back").click()
    idle.wait_for_url("**/Receipt/*")
    assert "Missed answers cost you 10, at 5 each" in shown(idle, "receipt-pie")


def test_a_receipt_shows_the_forecast_that_it_pays_for(server):
    settings = {"rounds": 1, "belief_share": 1, "shuffle_actions": False, "settle_minutes": 0}
    _, [person] = seated(server, "matrix_games", 1, **settings)
    text = person.submit(action=1, belief="70 30").reach_text("Total")
    assert "Your forecast was 70% for C, 30% for D" in text


def test_a_closed_session_invites_nobody(server):
    steer(server, session := server.create_session("risky_choice", 2), "close")
    assert "The study is closed" in Person(f"{server.url}/study/{session}").text
