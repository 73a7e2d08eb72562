"""A page on a slow or broken line comes back soon, and says only what the server has recorded."""

import re
import shutil

import pytest
import requests
from playwright.sync_api import expect

from benchmarks.realtime.firefox import showing
from benchmarks.realtime.proxy import Proxy
from kstep_cli.load.clients import seat_everyone
from kstep_cli.scratch_server import ScratchServer
from tests.conftest import need
from tests.people import Person, eventually
from tests.realtime.pairs import LONG, click, look, offer, pair, sees, shown  # noqa: F401

# ruff: noqa: F811
PIE = {"treatments": "hidden", "rounds": 2, "answer_seconds": 60, "price_seconds": 60}
# Lets a test lose or change what a page sends, while its pongs get through.
MEDDLER = """
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (text) {
    if (!/^..(price|answer)/.test(text) || !window.meddle) return send.call(this, text);
    meddle(text, (changed) => send.call(this, changed));
  };
"""


def test_a_choice_counts_on_screen_only_once_the_server_has_it(pair):
    _, buyer, seller = pair("shrinking_pie", **PIE)
    expect(seller.locator("#price")).to_be_visible(timeout=LONG)
    seller.line.cut()
    offer(seller, 40)
    sees(seller, "Sending your price of 40")
    look(seller, "price-sending")
    seller.line.mend()
    expect(buyer.locator("#asked")).to_have_text("40", timeout=LONG)
    sees(seller, "You will learn the answer")

    buyer.line.holding_up = True  # the socket looks open, and the answer is lost with it
    click(buyer, "Accept")
    sees(buyer, "Sending your answer")
    buyer.line.cut()
    sees(buyer, "The connection is lost")
    assert not shown(buyer, "You accepted").count()
    look(buyer, "answer-sending")
    buyer.line.mend()
    sees(buyer, "You accepted")
    buyer.reload()
    sees(buyer, "You accepted")
    assert not shown(buyer, "Sending").count()


def test_a_late_answer_and_a_late_price_are_said_to_be_late(pair):
    times = {"answer_seconds": 4, "price_seconds": 5}
    _, buyer, seller = pair("shrinking_pie", script=MEDDLER, **PIE | times | {"rounds": 1})
    buyer.evaluate("window.meddle = () => {}; 0")
    offer(seller, 40)
    click(buyer, "Accept")
    seller.evaluate("window.meddle = () => {}; 0")
    seller.evaluate(  # the last result does not stay for long
        """new MutationObserver(() => (sessionStorage.read += document.body.innerText))
          .observe(document.getElementById("stage"), { attributeFilter: ["hidden"], subtree: true })
        """
    )
    sees(buyer, "did not arrive in time, so it does not count")
    assert not shown(buyer, "You accepted").count()
    look(buyer, "answer-late")
    offer(seller, 30)
    late = "Your second price did not arrive in time"
    seller.wait_for_function(f"sessionStorage.read?.includes('{late}')")


@pytest.mark.parametrize("answer", ["Accept", "Reject"])
def test_an_answer_whose_receipt_was_lost_is_not_called_late(pair, answer):
    times = {"answer_seconds": 4, "rounds": 2}
    _, buyer, seller = pair("shrinking_pie", **PIE | times | {"feedback_seconds": 4})
    offer(seller, 40)
    expect(buyer.locator("#asked")).to_be_visible()
    buyer.line.holding_down = True
    click(buyer, answer)
    sees(seller, "Sold at" if answer == "Accept" else "The first price of 40 was not")
    buyer.line.cut()
    sees(buyer, "The connection is lost")
    buyer.line.mend()
    sees(buyer, "Sold at" if answer == "Accept" else "may not have arrived in time")
    assert not shown(buyer, "did not arrive").count()


def test_an_answer_that_could_not_be_sent_in_time_is_late_on_whatever_screen_follows(pair):
    _, buyer, seller = pair("shrinking_pie", **PIE | {"answer_seconds": 7, "grace_seconds": 3})
    offer(seller, 40)
    expect(buyer.locator("#asked")).to_be_visible()
    buyer.evaluate("new Promise(requestAnimationFrame)")
    buyer.line.cut()
    sees(buyer, "The connection is lost")
    click(buyer, "Accept")
    sees(seller, "Waiting for a partner")
    buyer.line.mend()
    sees(buyer, "did not arrive in time")
    look(buyer, "answer-cut-off")


def test_a_refused_choice_is_said_to_be_refused_and_can_be_made_again(pair):
    _, buyer, seller = pair("shrinking_pie", script=MEDDLER, **PIE)
    spoil = "window.meddle = (text, send) => (send(text.replace(/\\d+]/, 'null]')), meddle = 0); 0"
    for page, choose in ((seller, lambda: offer(seller, 40)), (buyer, lambda: click(buyer, "Rej"))):
        page.evaluate(spoil)
        choose()
        sees(page, "could not be recorded")
        assert not shown(page, "You rejected").count()
        choose()
        expect(shown(page, "could not be recorded")).to_have_count(0)
    sees(buyer, "You rejected")


def test_a_reload_asks_for_no_static_file_and_opens_the_game_socket_first(pair):
    _, page, _ = pair("cursor_bargaining", ready=False)
    page.line.cut()  # the polls of an outage must not spoil the cache
    eventually(lambda: page.line.asked("HEAD") > 10)
    page.line.requests.clear()
    page.line.mend()
    eventually(lambda: page.line.asked("GET /presence/"))
    expect(shown(page, "The connection is lost")).to_have_count(0, timeout=LONG)
    page.line.requests.clear()
    page.reload()
    sees(page, "Rounds that count for pay")
    eventually(lambda: page.line.asked("GET /presence/"))
    asked = [request.split("/")[1] for request in page.line.requests]
    assert "static" not in asked
    assert asked[asked.index("p") :][:2] == ["p", "play"]


def test_a_study_s_own_files_are_kept_until_they_change(tmp_path, browser):
    server = ScratchServer(tmp_path)
    own = tmp_path / "_static/own.css"
    own.write_text("h1 { color: rgb(1, 1, 1) }")
    head = tmp_path / "_templates/kstep/head.html"
    added = (
        """<link rel="stylesheet" href="{{ static 'own.css' }}"><meta content="/static/own.css">"""
    )
    assert server.kstep("override", "head.html").returncode == 0
    head.write_text(head.read_text() + added)
    with Proxy(server.port) as line, browser.new_page() as page:
        with server:
            link = server.start_links(server.create_session("beauty_contest", 3))[0]
            page.goto(line.through(link))
            expect(page.locator("h1")).to_have_css("color", "rgb(1, 1, 1)")
            html = Person(link).response.text
            old = server.url + re.search(r'href="([^"]+own.css)"', html)[1]
            assert "immutable" in requests.get(old).headers["Cache-Control"]
            assert '<meta content="/static/own.css">' in html  # not loaded, so left alone
            assert requests.get(f"{server.url}/static/own.css").ok
            missing = requests.get(old.replace("own", "none"))
            assert (missing.status_code, missing.headers["Cache-Control"]) == (404, "no-cache")
        own.write_text("h1 { color: rgb(2, 2, 2) }")
        with server:
            page.goto(page.url)
            expect(page.locator("h1")).to_have_css("color", "rgb(2, 2, 2)")
            stale = requests.get(old)
            assert (stale.status_code, stale.headers["Cache-Control"]) == (200, "no-cache")


def test_firefox_is_given_no_failed_sockets_to_back_off_from(server):
    firefox = need(shutil.which("firefox-esr") or shutil.which("firefox"), "install Firefox")
    _, seats = seat_everyone(server, "cursor_bargaining", 2, briefing_seconds=600)

    def sockets():
        return line.asked("GET /play/"), line.asked("GET /presence/")

    with Proxy(server.port) as line, showing(firefox, line.through(seats[0].page.url)):
        eventually(lambda: all(sockets()), 120)
        line.requests.clear()
        line.cut()
        eventually(lambda: line.asked("HEAD") >= 25 or max(sockets()) > 4)
        assert line.asked("HEAD") >= 25
        line.requests.clear()
        line.mend()
        eventually(lambda: all(sockets()))


@pytest.mark.parametrize(
    "event",
    ["document.dispatchEvent(new Event('visibilitychange'))", "dispatchEvent(new Event('online'))"],
)
def test_a_page_that_wakes_reconnects_without_waiting_for_a_timer(pair, event):
    stoppable = "const later = setTimeout; setTimeout = (...all) => window.asleep || later(...all)"
    _, page, _ = pair("cursor_bargaining", script=stoppable, ready=False)
    eventually(lambda: page.line.asked("GET /presence/"))
    page.evaluate("window.asleep = true")
    page.line.cut()
    sees(page, "The connection is lost")
    page.line.mend()
    page.line.requests.clear()
    page.evaluate(event)
    expect(shown(page, "The connection is lost")).to_have_count(0, timeout=LONG)
    eventually(lambda: page.line.asked("GET /presence/"))


def test_a_tab_that_was_replaced_stays_replaced_when_it_wakes(pair):
    _, page, _ = pair("cursor_bargaining", ready=False)
    page.evaluate("open(location.href); 0")
    sees(page, "open in another tab")
    opened = page.evaluate(
        """() => {
          const [Real, opened, now] = [WebSocket, [], Date.now()];
          WebSocket = class extends Real { constructor(url) { super(url); opened.push(url); } };
          Date.now = () => now + 60000;
          dispatchEvent(new Event("online"));
          return opened.map((url) => url.split("/")[3]);
        }"""
    )
    assert opened == ["presence"]  # which had been silent for that minute


def test_pages_can_be_answered_where_sockets_are_blocked(server, open_page):
    page = open_page("about:blank")
    page.route_web_socket("**/presence/**", lambda socket: socket.close())
    page.goto(server.start_links(server.create_session("beauty_contest", 3))[0])
    page.get_by_label("Yes, I agree").check()
    click(page, "Continue")
    page.wait_for_url("**/Instructions/*")


def test_a_reload_keeps_the_typed_price_for_that_turn_only(pair):
    _, buyer, seller = pair("shrinking_pie", **PIE | {"answer_seconds": 3})
    seller.locator("#price").click()
    seller.keyboard.type("40")
    seller.reload()
    expect(seller.locator("#price")).to_have_value("40")
    seller.locator("#price").press("Enter")
    click(buyer, "Reject")
    sees(seller, "was not accepted")
    expect(seller.locator("#price")).to_have_value("")
