"""Two browsers in a real-time game, each on a line that a test can break."""

import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.realtime.proxy import Proxy
from kstep_cli.load.clients import seat_everyone

PATIENT = {"practice_rounds": 0, "feedback_seconds": 0.2, "grace_seconds": 60, "paid_rounds": 0}
LONG = 30_000


def shown(page, text):
    return page.get_by_text(text).filter(visible=True)


def sees(page, text):
    expect(shown(page, text)).to_have_count(1, timeout=LONG)


def click(page, name):
    page.get_by_role("button", name=name).click()


def look(page, name):
    if folder := os.environ.get("KSTEP_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))


def offer(seller, price):
    seller.locator("#price").fill(str(price))
    seller.keyboard.press("Enter")


@pytest.fixture
def pair(server, browser):
    """Gives the session, and its pages in the order of their roles' names, each with its `line`.

    No request is intercepted, since that would turn the browser's cache off.
    """
    faults = []

    def seated(game, device=None, script="", ready=True, **settings):
        session, seats = seat_everyone(server, game, 2, **PATIENT | settings)
        pages = []
        for seat in sorted(seats, key=lambda seat: seat.attribute("role")):
            line = stack.enter_context(Proxy(server.port))
            pages.append(page := stack.enter_context(browser.new_page(**device or {})))
            page.line = line
            page.on("pageerror", lambda error: faults.append(error.message))
            page.add_init_script(script)
            page.goto(line.through(seat.page.url))
            sees(page, "Rounds that count for pay")
        for page in pages if ready else ():
            click(page, "Ready")
        return session, *pages

    with ExitStack() as stack:
        yield seated
    assert not faults
