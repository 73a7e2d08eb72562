"""Tables of points on a phone and by keyboard."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.people import Person, at, seated

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
CUT_OFF = """[...document.querySelectorAll(".scrolls, .board th, .board td, .board td *")]
  .filter((part) => part.clientWidth && part.scrollWidth > part.clientWidth)
  .map((part) => part.className)"""


def choosing(server, tmp_path, size, points=100, **settings):
    sides = range(1, size + 1)
    cells = [f"{whose}_{i}{j}" for whose in ("own", "other") for i in sides for j in sides]
    path = tmp_path / "games.csv"
    values = ",".join(str(points + n) for n in range(len(cells)))
    path.write_text(f"game,{','.join(cells)}\ng,{values}", "utf-8")
    _, (person,) = seated(server, "matrix_games", 1, games=str(path), rounds=1, **settings)
    return person.response.url


def tab_stops(page, key, count):
    """The options that have the focus on the way."""
    stops = []
    for _ in range(count):
        page.keyboard.press(key)
        stops += page.locator("label:has([type=radio]:focus)").all_inner_texts()
    return [text.split()[0].strip(",") for text in stops]


@pytest.mark.parametrize("covered", [False, True])
@pytest.mark.parametrize(("size", "points"), [(3, 10), (3, -100_000), (6, 100)])
def test_a_game_fits_a_phone(server, open_page, tmp_path, size, points, covered):
    page = at(
        open_page(choosing(server, tmp_path, size, points, covered=covered), **PHONE), "Choose"
    )
    if covered:
        page.locator(".box").last.tap()
    assert page.evaluate(CUT_OFF) == []
    expect(page.get_by_text("wider than your screen")).to_be_hidden()


def test_a_game_that_cannot_fit_says_so(server, open_page, tmp_path):
    page = at(open_page(choosing(server, tmp_path, 9), **PHONE), "Choose")
    expect(page.get_by_text("wider than your screen")).to_be_visible()
    page.locator(".board td").last.scroll_into_view_if_needed()
    expect(page.locator("[name=action]").last).to_be_in_viewport()
    assert [violation["id"] for violation in Axe().run(page).response["violations"]] == []


@pytest.mark.parametrize("covered", [False, True])
def test_tab_reaches_every_row(server, open_page, tmp_path, covered):
    page = open_page(choosing(server, tmp_path, 3, covered=covered))
    presses = 2 * (1 + 6 * covered)
    assert tab_stops(page, "Tab", 1 + presses) == ["A", "B", "C"]
    page.keyboard.press("Space")
    assert tab_stops(page, "Shift+Tab", presses) == ["B", "A"]
    expect(page.locator("[name=action]").last).to_be_checked()


def test_tab_reaches_accept_and_reject(server, open_page):
    _, people = seated(server, "alternating_offers", 2)
    first, second = sorted(people, key=lambda person: person.page)
    first.submit(offer_1=1)
    page = open_page(second.reach("Move").response.url)
    assert tab_stops(page, "Tab", 5) == ["Accept", "Reject"]


def test_the_forecast_is_explained_by_example_below_its_table(server, open_page):
    [link] = server.start_links(server.create_session("matrix_games", 1, belief_share=1))
    person = Person(link).submit(consented="True")
    page = open_page(person.response.url, **PHONE)

    def is_below_the_table(selector):
        return (
            page.locator(selector).bounding_box()["y"] > page.locator(".board").bounding_box()["y"]
        )

    assert at(page, "Instructions") and is_below_the_table("#scoring")
    rows = [text.split()[-2:] for text in page.locator("#scoring tr:has(td)").all_inner_texts()]
    assert rows[:3] == [["20", "0"], ["18.2", "10.2"], ["15", "15"]]
    page.goto(person.submit().submit(own=25, other=5, partner="drawn").response.url)
    assert is_below_the_table("#chances")
    page.locator("#chances input").first.press_sequentially("70")
    page.reload()
    expect(page.locator("#chances output")).to_have_text(["18.2", "10.2"])
    page.get_by_text("Read the rules again").click()
    expect(at(page, "Choose").locator("#scoring")).to_be_visible()
