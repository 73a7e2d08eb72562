"""An answer arrives once, whatever the person presses and whatever happens to the server."""

import re
import signal

import pytest
from playwright.sync_api import expect

from kstep_cli.scratch_server import ScratchServer
from tests.people import QUIZZES, Person, answer_quiz, at, eventually, seated

COUNT_NOTES = """OscillatorNode.prototype.stop = () => {};
OscillatorNode.prototype.start = () =>
  (sessionStorage.notes = Number(sessionStorage.notes ?? 0) + 1);"""
# However busy the machine, every key and click comes at the moment that its page appears.
AT_ONCE = "Object.defineProperty(Event.prototype, 'timeStamp', { get: () => window.later ?? 0 })"
SLEEP = "(ms) => { const now = Date.now; Date.now = () => now() + ms; }"
UNSENT = "has not got through yet"


def valuing(server, open_page, **settings):
    session, (person,) = seated(server, "risky_choice", 1, **{"rounds": 1} | settings)
    page = open_page(person.response.url)
    page.locator("[name=wtp]").press_sequentially("20")
    return session, page


def confirm(page):
    page.get_by_role("button", name="Confirm").click(no_wait_after=True)


@pytest.mark.parametrize("stopped", ["POST", "GET"])
def test_confirm_stop_confirm(server, open_page, stopped):
    session, page = valuing(server, open_page)
    held = []

    def hold_one(route):
        held.append(route) if route.request.method == stopped and not held else route.fallback()

    page.route("**/p/**", hold_one)
    stop = page.context.new_cdp_session(page)
    confirm(page)
    eventually(lambda: page.wait_for_timeout(50) or held)
    stop.send("Page.stopLoading")
    page.keyboard.press("Enter")
    at(page, "Receipt")
    assert server.export(session)["risky_choice"][0]["wtp"] == "20"


def test_an_answer_outlasts_a_proxys_errors_and_keeps_its_time(server, open_page):
    session, page = valuing(server, open_page)
    bodies = []

    def fail(route):
        bodies.append(route.request.post_data)
        route.fulfill(status=(502, 503)[len(bodies) % 2], headers={"Retry-After": "1"})

    page.route("**/Value/*", fail)
    confirm(page)
    expect(page.get_by_text(UNSENT)).to_be_visible()
    expect(page.locator("[name=wtp]")).not_to_be_editable()
    confirm(page)
    eventually(lambda: page.wait_for_timeout(50) or len(bodies) > 2)
    page.unroute("**/Value/*")
    at(page, "Receipt")
    [row] = server.export(session)["risky_choice"]
    assert {float(re.search(r"rt=([\d.]+)", body)[1]) for body in bodies} == {float(row["rt"])}
    assert float(row["rt_server"]) > float(row["rt"]) + 2


def test_an_answer_given_before_the_scripts_arrive_waits_for_them(server, open_page):
    session, page = valuing(server, open_page)
    held = []

    def unblocked(route):  # as in browsers that do not know this attribute
        html = route.fetch().text().replace('blocking="render"', "")
        route.fulfill(body=html, content_type="text/html")

    page.route("**/Value/*", unblocked, times=1)
    page.route("**/page.js", lambda route: held.append(route), times=1)
    page.evaluate("sessionStorage.clear()")
    page.reload(wait_until="commit")
    page.wait_for_function("performance.getEntriesByName('first-contentful-paint').length")
    page.locator("[name=wtp]").press_sequentially("30")
    page.keyboard.press("Enter")
    page.wait_for_timeout(1000)
    held[0].fallback()
    at(page, "Receipt")
    [row] = server.export(session)["risky_choice"]
    assert row["wtp"] == "30"
    assert 0 < float(row["rt"]) < float(row["rt_server"]) - 1


def test_an_answer_that_the_server_fails_on_can_be_given_again(server, open_page):
    _, page = valuing(server, open_page)
    page.route("**/Value/*", lambda route: route.fulfill(status=500), times=1)
    confirm(page)
    expect(page.get_by_text("your answer was not saved")).to_be_visible()
    page.fill("[name=wtp]", "30")
    confirm(page)
    expect(at(page, "Receipt").locator("main")).to_contain_text("Your limit was 30")


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="cannot freeze a process here")
def test_an_answer_outlasts_a_server_that_freezes_and_then_restarts(tmp_path, open_page):
    with ScratchServer(tmp_path) as server:
        session, page = valuing(server, open_page)
        server.process.send_signal(signal.SIGSTOP)
        confirm(page)
        expect(page.get_by_text(UNSENT)).to_be_visible(timeout=15_000)
        server.kill()
        server.start()
        at(page, "Receipt")
        assert server.export(session)["risky_choice"][0]["wtp"] == "20"


def test_a_second_or_held_enter_does_not_skip_the_result(server, open_page):
    _, (person, other) = seated(server, "beauty_contest", 2)
    other.submit(guess=50)
    page = open_page(person.response.url)
    page.add_init_script(AT_ONCE)
    page.locator("[name=guess]").press_sequentially("10")
    page.keyboard.down("Enter")
    expect(at(page, "Results").get_by_role("button", name="Continue")).to_be_focused()
    page.evaluate("addEventListener('submit', () => (window.left = true)); later = 1e9")
    page.keyboard.down("Enter")  # still held
    page.keyboard.up("Enter")
    page.evaluate("later = 0")
    page.keyboard.press("Enter")
    assert page.evaluate("[window.left, later]") == [None, 0]
    page.evaluate("later = 1e9")
    page.keyboard.press("Enter")
    at(page, "Receipt")


def test_a_double_click_does_not_skip_the_result(server, open_page):
    _, (person, other) = seated(server, "beauty_contest", 2)
    other.submit(guess=50)
    page = open_page(person.response.url)
    page.add_init_script(AT_ONCE)
    same_place = "form > button { position: fixed; top: 0; left: 0 }"
    page.add_style_tag(content=same_place)
    page.locator("[name=guess]").press_sequentially("10")
    page.mouse.click(30, 20)
    at(page, "Results").add_style_tag(content=same_place)
    page.evaluate("addEventListener('submit', () => (window.left = true)); later = 0")
    page.mouse.click(32, 21)
    assert page.evaluate("[window.left, later]") == [None, 0]
    page.evaluate("later = 1e9")
    page.mouse.click(32, 21)
    at(page, "Receipt")


def test_the_countdown_runs_while_a_phone_sleeps_and_the_server_has_the_last_word(
    server, open_page
):
    _, page = valuing(server, open_page, decision_seconds=600)
    page.evaluate(SLEEP, 300_000)
    expect(page.locator("#countdown")).to_have_text(re.compile("^4:"))
    with page.expect_navigation():
        page.evaluate(SLEEP, 300_000)
    expect(page.locator("#countdown")).to_have_text(re.compile("^[89]:"))
    expect(page.locator("[name=wtp]")).to_have_value("20")


def test_the_away_page_calls_once_an_absence_and_waits_for_the_person(server, open_page):
    session = server.create_session("risky_choice", 1, rounds=3, decision_seconds=1)
    person = Person(server.start_links(session)[0]).to_quiz()
    page = open_page(person.response.url)
    page.add_init_script(COUNT_NOTES)
    answer_quiz(page, QUIZZES["risky_choice"])  # browsers keep a site silent until it is touched
    page.wait_for_function("sessionStorage.notes == 2")
    page.reload()
    assert page.title() == "(!) Are you still there?"
    page.evaluate(SLEEP, 10**8)
    expect(page.locator("#countdown")).to_have_text("0:00")
    page.wait_for_timeout(1000)
    assert (page.evaluate("sessionStorage.notes"), person.reload().page) == ("2", "Missed")
    page.get_by_role("button", name="I am back").click()
    page.wait_for_function("sessionStorage.notes == 4")
