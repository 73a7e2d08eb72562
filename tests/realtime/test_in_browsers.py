"""Two real browsers play each game. The export is compared with what they were seen to do."""

import os
import re
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from analysis.bargaining.traces import changes, expand
from kstep.games.cursor_bargaining import SAMPLE_MS
from kstep_cli.load.clients import QUIZ
from tests.people import agree, answer_quiz

QUICK = {"practice_rounds": 0, "feedback_seconds": 0.3, "grace_seconds": 5, "paid_rounds": 0}
PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True}
# A witness that shares no code with the game. Its times are on the computer's own clock.
WITNESS = """
  function note(what, at) {
    sessionStorage[what] = `${sessionStorage[what] ?? ""} ${performance.timeOrigin + at}`;
  }
  const counts = (event) => event.target.closest("#line, [data-answer]");
  for (const name of ["pointerdown", "keydown", "click"]) {
    addEventListener(name, (event) => counts(event) && note(name, event.timeStamp), true);
  }
  let showing = false;
  new MutationObserver(() => {
    const now = !!document.querySelector("[data-answer]")?.checkVisibility();
    if (now && !showing) requestAnimationFrame(() => note("shown", performance.now()));
    showing = now;
  }).observe(document, { attributes: true, subtree: true });
"""


def witnessed(page, *names):
    noted = page.evaluate("names => names.map(name => sessionStorage[name] ?? '').join(' ')", names)
    return sorted(map(float, noted.split()))


def look(page, name):
    if folder := os.environ.get("KSTEP_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)


def sees(page, text):
    expect(page.get_by_text(text).filter(visible=True)).to_have_count(1, timeout=30_000)


def click(page, name):
    page.get_by_role("button", name=name).click()


def sit_down(server, open_page, game, **settings):
    """One person at a desk and one on a phone. Returns their pages by role."""
    session = server.create_session(game, 2, **QUICK | settings)
    pages = []
    for link, device in zip(server.start_links(session), ({}, PHONE), strict=True):
        pages.append(page := open_page(link, **device))
        page.add_init_script(WITNESS)
        agree(page)  # which takes it through the connection check
        answer_quiz(page, QUIZ[game])
    roles = {page.locator("#stage").get_attribute("data-role"): page for page in pages}
    for role, page in roles.items():
        sees(page, "Rounds that count for pay")
        look(page, f"{role}-briefing")
    return session, roles


def point_at(page, place):
    rail = page.locator("#rail").bounding_box()
    spot = (rail["x"] + rail["width"] * place / 30, rail["y"])
    is_phone = page.viewport_size == PHONE["viewport"]
    page.touchscreen.tap(*spot) if is_phone else page.mouse.click(*spot)


def total(page):
    return re.sub(r"[^\d.]", "", page.locator("#total").inner_text(timeout=30_000))


def test_cursor_bargaining(server, open_page):
    times = {"opening_seconds": 0.5, "bargaining_seconds": 7, "hold_seconds": 0.6}
    session, pages = sit_down(server, open_page, "cursor_bargaining", rounds=3, pies="6", **times)
    informed, uninformed = pages["informed"], pages["uninformed"]
    for page in pages.values():
        click(page, "Ready")

    # A deal, by pointer and by keyboard.
    sees(informed, "Touch your cursor")
    point_at(informed, 5)
    point_at(uninformed, 12)
    expect(uninformed.locator("#other")).to_contain_text("1")
    expect(informed.locator("#other")).to_contain_text("2.4")
    uninformed.keyboard.press("ArrowLeft")
    expect(informed.locator("#other")).to_contain_text("2.2")
    point_at(informed, 11)
    look(informed, "informed-match")

    # No deal, because one side is idle. The other reloads, and finds everything as it was.
    sees(informed, "Round 2 of 3")
    point_at(informed, 7)
    expect(uninformed.locator("#other")).to_contain_text("1.4")
    informed.reload()
    expect(informed.locator("#own")).to_contain_text("1.4", timeout=30_000)
    look(informed, "informed-trial")
    sees(informed, "Waiting for a partner")
    look(uninformed, "uninformed-away")
    click(uninformed, "I am back")

    # A strike.
    sees(uninformed, "Touch your cursor")
    informed.keyboard.press("Home")
    uninformed.keyboard.press("End")
    look(uninformed, "uninformed-trial")
    for page in pages.values():
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    # The spoilt round pays the informed player's average, and the idle player nothing.
    assert (total(informed), total(uninformed)) == (f"{5 + 3.8 + 1.9:.2f}", f"{5 + 2.2:.2f}")
    look(informed, "informed-receipt")

    table = pd.DataFrame(server.export(session)["cursor_bargaining"])
    assert table[["round", "role", "status", "deal", "points", "reconnects"]].values.tolist() == [
        ["1", "informed", "answered", "1", "3.8", "0"],
        ["1", "uninformed", "answered", "1", "2.2", "0"],
        ["2", "informed", "partner left", "", "", "1"],
        ["2", "uninformed", "timed out", "", "0", "0"],
        ["3", "informed", "answered", "0", "0", "0"],
        ["3", "uninformed", "answered", "0", "0", "0"],
    ]
    assert (table[["round_trip", "clock_tick"]].astype(float) > 0).all(axis=None)
    assert (table["longest_gap"].astype(float) >= SAMPLE_MS - 1).all()

    _, who, place, arrived, moved = changes(table[:1])[:, 2:]
    assert list(zip(who, place, strict=True)) == [(0, 5), (1, 12), (1, 11), (0, 11)]
    by_hand = [witnessed(page, "pointerdown", "keydown")[:2] for page in (informed, uninformed)]
    errors = moved - sorted(by_hand[0] + by_hand[1])  # the same for all, if the clocks agree
    assert errors.max() - errors.min() <= SAMPLE_MS
    assert (arrived >= moved - SAMPLE_MS).all()
    assert float(table["duration"][0]) == pytest.approx(arrived[-1] / 1000 + 0.6)
    grid = expand(table[:1][["trace"]], clock="browser")
    met = 1000 * grid.time[(grid.informed[0] == 2.2) & (grid.time > moved[0] / 1000)][0]
    assert 0 <= round(met) - moved[-1] < SAMPLE_MS


def test_shrinking_pie(server, open_page):
    settings = {"rounds": 2, "answer_seconds": 4.5, "treatments": "visible first", "endowment": 200}
    session, pages = sit_down(server, open_page, "shrinking_pie", return_seconds=1, **settings)
    buyer, seller = pages["buyer"], pages["seller"]
    for page in pages.values():
        click(page, "Ready")

    def offer(price):
        seller.locator("#price").fill(str(price), timeout=30_000)
        seller.keyboard.press("Enter")
        expect(buyer.locator("#asked")).to_have_text(str(price), timeout=30_000)

    # Visible: a rejection after a reload, and then no answer.
    seller.locator("#price").fill("101")
    seller.keyboard.press("Enter")
    look(seller, "seller-price")
    offer(60)
    buyer.wait_for_function("sessionStorage.shown")
    buyer.reload()
    sees(seller, "The buyer has not decided yet")
    click(buyer, "Reject")
    sees(seller, "The buyer has decided")
    look(seller, "seller-signal")
    offer(30)
    look(buyer, "buyer-answer")

    # Visible: a sale.
    offer(0)
    click(buyer, "Accept")
    sees(buyer, "You accepted")

    # Hidden: the seller's page stays as it was. Then the buyer leaves.
    sees(seller, "never learns when")
    for page in pages.values():
        click(page, "Ready")
    offer(45)
    sees(seller, "You will learn the answer when")
    scene = seller.locator(".scene").inner_html()
    click(buyer, "Reject")
    sees(buyer, "You rejected")
    assert seller.locator(".scene").inner_html() == scene
    shown, clicked = witnessed(buyer, "shown"), witnessed(buyer, "click")
    buyer.close()
    seller.locator("#price").fill("20", timeout=30_000)
    seller.keyboard.press("Enter")
    paid = total(seller)
    look(seller, "seller-receipt")

    tables = server.export(session)
    first, second, third, _ = tables["shrinking_pie"]
    columns = ("half", "rt_visible", "status", "price", "accepted", "price2", "accepted2")
    assert [[row[name] for name in columns] for row in (first, second, third)] == [
        ["1", "1", "answered", "60", "0", "30", ""],
        ["1", "1", "answered", "0", "1", "", ""],
        ["2", "0", "timed out", "45", "0", "20", ""],
    ]
    assert [row["points"] for row in (first, second, third)] == ["-5", second["value"], "0"]
    sellers = [row["status"] for row in tables["shrinking_pie_sellers"]]
    assert sellers == ["answered", "answered", "partner left", "partner left"]
    assert paid == f"{5 + 200 / 7:.2f}"
    assert first["reconnects"] == "1"
    # The first price was shown twice, and its time runs from the first showing.
    expected = [clicked[0] - shown[0], clicked[1] - shown[3], clicked[2] - shown[4]]
    timed = [1000 * float(row["rt"]) for row in (first, second, third)]
    assert timed == pytest.approx(expected, abs=SAMPLE_MS)


def test_a_blocked_socket_is_found_before_the_instructions(server, open_page):
    session = server.create_session("cursor_bargaining", 2)
    page = open_page(server.start_links(session)[0])
    page.route_web_socket("**/play/**", lambda socket: socket.close())
    page.clock.install()
    page.get_by_label("Yes, I agree").check()
    click(page, "Continue")
    page.wait_for_url("**/Connection/*")
    page.clock.fast_forward(11_000)
    for tries in (2, 1):
        sees(page, f"Tries left: {tries}")
        page.wait_for_load_state()
        look(page, "connection")
        click(page, "Try again")
        page.clock.fast_forward(11_000)
    sees(page, "This device will not work")
