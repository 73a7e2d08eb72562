"""Real browsers against a real server."""

import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from playwright.sync_api import expect

from kstep_cli.scratch_server import ScratchServer
from tests.people import Person, admin, agree, answer_quiz, at, eventually, quiz_answers

PHONE = {"viewport": {"width": 320, "height": 640}, "has_touch": True, "is_mobile": True}
COARSEN_CLOCK = """() => {
  const now = performance.now.bind(performance);
  performance.now = () => Math.floor(now() / 100) * 100;
}"""
NOTE_SOUND = """() => {
  OscillatorNode.prototype.start = OscillatorNode.prototype.stop = () => (sessionStorage.rang = 1);
}"""


def through_quiz(page, app):
    agree(page)
    answer_quiz(page, quiz_answers(app, page.inner_text("main")))
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_the_beauty_contest_by_keyboard_and_on_a_phone(server, open_page):
    session = server.create_session("beauty_contest", 2)
    links = server.start_links(session)
    desk, phone = open_page(links[0]), open_page(links[1], **PHONE)
    press(desk, "Tab", "Space", "Enter")
    press(at(desk, "Instructions"), "Tab", "Enter")
    press(at(desk, "Quiz"), "Tab", "4", "0", "Tab", "ArrowDown", "Tab", "1", "0", "Enter")
    at(desk, "Lobby")
    through_quiz(phone, "beauty_contest")
    expect(at(desk, "Guess").locator("[name=guess]")).to_be_focused()
    press(desk, "1", "2", ".", "5", "Enter")
    at(desk, "Wait")
    at(phone, "Guess").fill("[name=guess]", "80")
    phone.tap("button")
    for page, total in ((desk, "$25.00"), (phone, "$5.00")):
        expect(at(page, "Results").locator(".bars .value", has_text="1")).to_have_count(2)
        page.click("button")
        expect(at(page, "Receipt").locator("#total")).to_have_text(total)
    assert sorted(row["guess"] for row in server.export(session)["beauty_contest"]) == [
        "12.5",
        "80",
    ]


def test_the_entry_game_with_a_time_out(server, open_page):
    settings = {"group_size": 2, "rounds": 2, "feedback": True, "decision_seconds": 6}
    session = server.create_session("entry_game", 2, **settings)
    quick, slow = (open_page(link, **PHONE) for link in server.start_links(session))
    for page in (quick, slow):
        through_quiz(page, "entry_game")
    at(quick, "Enter").get_by_label("Enter.").check()
    quick.click("button")
    at(slow, "Enter").get_by_label("Stay out.").check()  # but never confirmed
    at(slow, "Missed").click("button")
    at(quick, "Results").click("button")
    for page in (quick, slow):
        at(page, "Enter").get_by_label("Enter.").check()
        page.click("button")
    for page in (quick, slow):
        expect(at(page, "Results").locator("#points")).to_have_text("\N{MINUS SIGN}1")
        page.click("button")
        expect(at(page, "Receipt").locator("#total")).to_be_visible()
    rows = server.export(session)["entry_game"]
    assert [(row["status"], row["entered"]) for row in rows[:2]] == [
        ("answered", "1"),
        ("timed out", ""),
    ]


def test_matrix_games_record_what_was_on_the_screen(server, open_page):
    session = server.create_session("matrix_games", 2, rounds=4, seed=3)
    pages, shown = [open_page(link, **PHONE) for link in server.start_links(session)], []
    for page in pages:
        through_quiz(page, "matrix_games")
        for number in range(1, 5):
            expect(page.get_by_text(f"Round {number} of 4")).to_be_visible()
            top = at(page, "Choose").locator("[data-picks]").first
            shown.append(
                [int(text.split()[-1]) for text in top.locator("td span").all_inner_texts()]
            )
            top.locator("td").last.tap()
            page.tap("button")
    for page in pages:  # the first receipt fills in by itself
        expect(at(page, "Receipt").locator("#total")).to_be_visible(timeout=20_000)
    rows = sorted(
        server.export(session)["matrix_games"], key=lambda r: r["participant"] not in pages[0].url
    )
    assert {row["row_order"] for row in rows} == {"1 2", "2 1"}
    for row, cells in zip(rows, shown, strict=True):
        columns = row["column_order"].split()
        assert cells == [
            int(row[f"{who}_{row['action']}{j}"]) for j in columns for who in ("own", "other")
        ]


def test_response_time_is_the_browsers_and_survives_a_reload(server, open_page):
    session = server.create_session("matrix_games", 1, rounds=3)
    page = through_quiz(open_page(server.start_links(session)[0]), "matrix_games")

    def answer(number, meanwhile):
        expect(page.get_by_text(f"Round {number} of 3")).to_be_visible()
        page.wait_for_function("performance.getEntriesByType('paint').length > 1")
        painted = page.evaluate(
            "performance.timeOrigin + performance.getEntriesByType('paint')[1].startTime"
        )
        page.wait_for_timeout(1000)
        meanwhile()
        page.check("[name=action] >> nth=0")
        return (
            page.evaluate("document.querySelector('button').click(), Date.now()") - painted
        ) / 1000

    def slow_network(route):
        time.sleep(1)
        route.continue_()

    delayed = answer(1, lambda: page.route("**/Choose/*", slow_network, times=1))
    reloaded = answer(2, page.reload)
    answer(3, lambda: page.evaluate(COARSEN_CLOCK))
    at(page, "Receipt")
    rows = server.export(session)["matrix_games"]
    assert [row["rt_check"] for row in rows] == ["ok", "reloaded", "coarse"]
    assert float(rows[0]["rt"]) == pytest.approx(delayed, abs=0.15)
    assert float(rows[0]["rt_server"]) > delayed + 0.9
    assert float(rows[1]["rt"]) == pytest.approx(reloaded, abs=0.7)


def test_the_lobby_matches_only_those_present_and_calls_them_back(server, open_page):
    session = server.create_session(
        "beauty_contest", 6, group_size=2, panel="connect", code_finished="C1"
    )
    links = server.start_links(session)
    gone = at(through_quiz(open_page(links[0]), "beauty_contest"), "Lobby")
    live = admin(server)
    eventually(lambda: " ms</td>" in live.get(f"{server.url}/live/{session}").text)
    gone.close()
    eventually(lambda: 'data-state="gone"' in live.get(f"{server.url}/live/{session}").text)
    here = at(through_quiz(open_page(links[1]), "beauty_contest"), "Lobby")
    here.evaluate(NOTE_SOUND)
    assert Person(links[2]).pass_quiz().page == "Guess"
    assert at(here, "Guess").evaluate("sessionStorage.rang") == "1"
    assert Person(links[0]).page == "Lobby"


def test_an_answer_given_while_the_server_is_down_is_kept(tmp_path, open_page):
    with ScratchServer(tmp_path) as server:
        [link] = server.start_links(server.create_session("matrix_games", 1, rounds=1))
        page = at(through_quiz(open_page(link), "matrix_games"), "Choose")
        server.kill()
        expect(page.locator("#offline")).to_be_visible(timeout=15_000)
        page.check("[name=action][value='2']")
        page.click("button")
        server.start()
        at(page, "Receipt")
        assert server.export()["matrix_games"][0]["action"] == "2"


def test_an_mturk_worker_hands_in_to_a_mock(server, open_page):
    received = []

    class Mock(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    session = server.create_session("matrix_games", 1, rounds=1, panel="mturk", code_finished="C1")
    with HTTPServer(("127.0.0.1", 0), Mock) as mock:
        threading.Thread(target=mock.handle_request, daemon=True).start()
        query = f"workerId=W1&assignmentId=A1&turkSubmitTo=http://127.0.0.1:{mock.server_port}"
        page = open_page(f"{server.url}/study/{session}?{query}")
        page.click("button")
        at(through_quiz(page, "matrix_games"), "Choose").check("[name=action] >> nth=0")
        page.click("button")
        at(page, "Receipt").click("#return", no_wait_after=True)
        eventually(lambda: page.wait_for_timeout(50) or received)
    assert received == [("/mturk/externalSubmit", b"assignmentId=A1&code=C1")]


def test_the_admin_form_creates_a_session_or_says_why_not(server, open_page):
    page = open_page(f"{server.url}/login")
    page.fill("[name=username]", "admin")
    page.fill("[name=password]", server.credential("OTREE_ADMIN_PASSWORD"))
    page.keyboard.press("Enter")
    page.wait_for_url("**/demo")
    for seats, outcome in ((3, "cannot fill"), (20, "Single-use links")):
        page.goto(f"{server.url}/create_session")
        page.select_option("[name=session_config]", "entry_game")
        page.fill("[name=num_participants]", str(seats))
        page.keyboard.press("Enter")
        expect(page.get_by_text(outcome).first).to_be_visible(timeout=20_000)
