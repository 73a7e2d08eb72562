"""The real-time games by finger and by keyboard, on small screens, for someone who looks away."""

import pytest
from playwright.sync_api import expect

from tests.people import eventually
from tests.realtime.pairs import LONG, click, look, offer, pair, sees, shown  # noqa: F401

# ruff: noqa: F811
CURSOR = {"rounds": 2, "pies": "6", "opening_seconds": 0.2, "bargaining_seconds": 60}
PIE = {"treatments": "visible", "rounds": 2, "answer_seconds": 60, "price_seconds": 60}
NOTES = """
  const start = OscillatorNode.prototype.start;
  window.chimes = 0;
  OscillatorNode.prototype.start = function (time) { chimes += 0.5; start.call(this, time); };
"""
# A headless browser has no screen to keep on.
LOCKS = """
  window.locks = [];
  navigator.wakeLock.request = async () => locks[locks.push(new EventTarget()) - 1];
"""


def phone(width, height):
    return {"viewport": {"width": width, "height": height}, "has_touch": True, "is_mobile": True}


def on_screen(page, *selectors):
    for selector in selectors:
        part = page.locator(selector).filter(visible=True)
        expect(part).to_be_in_viewport(ratio=1, timeout=LONG)
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def read_the_rules(page):
    page.evaluate("document.querySelector('details').open = true; scrollTo(0, 1e5)")
    expect(page.locator(".time-track")).not_to_be_in_viewport()


def test_the_shrinking_pie_by_keyboard_alone(pair):
    _, buyer, seller = pair("shrinking_pie", ready=False, **PIE | {"answer_seconds": 4})
    for page in (buyer, seller):
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
    expect(seller.locator("#price")).to_be_focused(timeout=LONG)
    for wrong in ("7,5", "7.5", "101", "-1", "x", " "):
        seller.keyboard.type(wrong)
        seller.keyboard.press("Enter")
        sees(seller, "must be a whole number from 0 to 100")
        expect(seller.locator("#price")).to_have_value(wrong)
        look(seller, "price-wrong")
        seller.keyboard.press("ControlOrMeta+A")
    for price, tabs, answer in (("75", 2, "You rejected"), ("7", 1, "You accepted")):
        expect(seller.locator("#price")).to_be_focused(timeout=LONG)
        seller.keyboard.type(price)
        seller.keyboard.press("Enter")
        expect(buyer.locator("#asked")).to_have_text(price)
        buyer.evaluate("new Promise(requestAnimationFrame)")
        buyer.keyboard.press("Enter")  # chooses nothing: neither answer is the default
        for key in ["Tab"] * tabs + ["Enter"]:
            buyer.keyboard.press(key)
        sees(buyer, answer)


def test_a_finger_reaches_every_step_and_a_second_finger_changes_nothing(pair):
    _, page, partner = pair("cursor_bargaining", phone(360, 640), **CURSOR)
    sees(page, "Touch your cursor")
    rail = page.locator("#rail").bounding_box()
    screen = page.context.new_cdp_session(page)

    def touch(kind, **places):
        points = [
            {"id": ord(name), "x": rail["x"] + rail["width"] * at / 6, "y": rail["y"]}
            for name, at in places.items()
        ]
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})

    touch("Start", a=1)
    touch("Move", a=2)
    touch("Start", a=2, b=5)
    touch("Move", a=2, b=6)
    touch("End")
    for name, points in (("up", "2.2"), ("up", "2.4"), ("down", "2.2")):
        button = page.get_by_role("button", name=f"One step {name}")
        assert min(button.bounding_box()[side] for side in ("width", "height")) >= 44
        button.tap()
        expect(partner.locator("#other span")).to_have_text(points)
    look(page, "cursor-upright")
    touch("Start", b=4)  # alone, it counts
    expect(partner.locator("#other span")).to_have_text("4")


@pytest.mark.parametrize("size", [(667, 375), (640, 360), (640, 300)])  # the last less its bars
def test_both_games_fit_a_phone_on_its_side(pair, size):
    _, *pages = pair("cursor_bargaining", phone(*size), ready=False, **CURSOR)
    for page in pages:
        on_screen(page, "[data-ready]")
        click(page, "Ready")
    for page in pages:
        sees(page, "Touch your cursor")
        on_screen(page, "#seconds", ".figures", "#line", ".nudges", ".says")
    look(pages[0], f"cursor-{size[1]}")

    _, buyer, seller = pair("shrinking_pie", phone(*size), **PIE)
    offer(seller, "7,5")
    on_screen(seller, "#seconds", "#price", "#offer", ".wrong")
    look(seller, f"price-{size[1]}")
    offer(seller, 40)
    on_screen(buyer, "#seconds", "#value", "#asked", ".answers")
    on_screen(seller, ".signal")
    look(buyer, f"answer-{size[1]}")


def test_someone_who_reads_the_rules_is_called_back_and_shown_why(pair):
    times = {"bargaining_seconds": 3, "hold_seconds": 1, "feedback_seconds": 2}
    _, idle, active = pair("cursor_bargaining", phone(640, 300), NOTES, False, **CURSOR | times)
    idle.reload()
    click(idle, "Ready")  # which also lets the new page sound
    read_the_rules(idle)
    click(active, "Ready")
    on_screen(idle, "#line")
    before = idle.evaluate("chimes")
    read_the_rules(idle)
    active.keyboard.press("Home")

    on_screen(idle, ".away")
    idle.wait_for_function(f"chimes === {before + 1}")
    read_the_rules(idle)
    on_screen(idle, ".away")
    look(idle, "away")
    read_the_rules(active)
    click(idle, "I am back")
    on_screen(active, "#line")


def test_a_new_turn_and_a_new_briefing_come_into_view(pair):
    settings = {"treatments": "visible first", "rounds": 1, "answer_seconds": 4}
    _, buyer, seller = pair("shrinking_pie", phone(360, 400), NOTES, **PIE | settings)
    sees(buyer, "The seller is choosing")
    read_the_rules(buyer)
    offer(seller, 40)
    on_screen(buyer, "#asked")
    click(buyer, "Accept")
    before = buyer.evaluate("chimes")
    read_the_rules(buyer)
    sees(buyer, "Rounds that count for pay")
    on_screen(buyer, "h1")
    buyer.wait_for_function(f"chimes === {before + 1}")


def test_a_chime_that_may_not_sound_is_dropped_and_any_touch_allows_the_next(pair):
    strict = """
      const resume = AudioContext.prototype.resume;
      let allowed = false;
      Object.defineProperty(AudioContext.prototype, "state", { get: () => allowed && "running" });
      AudioContext.prototype.resume = function () {
        allowed ||= /pointerup|click|keydown/.test(window.event?.type); // as in Safari
        return allowed ? resume.call(this) : new Promise(() => {});
      };
    """
    _, page, _ = pair("cursor_bargaining", script=NOTES + strict, ready=False)
    chime = (
        "import(document.querySelector('[src$=\"page.js\"]').src.replace('page.js', 'chime.js'))"
    )
    page.evaluate(f"{chime}.then((module) => module.chime())")
    page.mouse.click(5, 5)
    assert page.evaluate("chimes") == 0
    page.evaluate(f"{chime}.then((module) => module.chime())")
    assert page.evaluate("chimes") == 1


def test_the_screen_stays_on_until_the_study_is_over(server, open_page):
    page = open_page("about:blank", **phone(360, 640))
    page.add_init_script(LOCKS)
    page.goto(server.start_links(server.create_session("beauty_contest", 3))[0])
    page.wait_for_function("locks.length === 1")
    page.evaluate("locks[0].dispatchEvent(new Event('release'))")  # as when the page is hidden
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    assert page.evaluate("locks.length") == 2
    assert not shown(page, "Touch the screen").count()
    page.locator("input[name=consented][value=False]").check()
    assert page.evaluate("locks.length") == 2
    click(page, "Continue")
    eventually(page.locator("[data-ending]").count)
    page.wait_for_load_state()
    assert page.evaluate("locks.length") == 0


@pytest.mark.parametrize(("device", "notes"), [(phone(360, 640), 1), ({}, 0)])
def test_on_plain_http_a_phone_is_told_to_keep_itself_awake(server, open_page, device, notes):
    page = open_page("about:blank", **device)
    page.add_init_script("delete Navigator.prototype.wakeLock")
    page.goto(server.start_links(server.create_session("beauty_contest", 3))[0])
    page.mouse.click(5, 5)
    assert shown(page, "Touch the screen").count() == notes
    page.evaluate("scrollTo(0, 1e5)")
    look(page, f"may-lock-{notes}")
