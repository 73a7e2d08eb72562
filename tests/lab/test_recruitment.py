import re

import requests
from playwright.sync_api import expect

from tests.people import Person, admin, eventually

ENDINGS = ["finished", "no_consent", "failed_quiz", "unsuitable_device", "study_full"]
PROLIFIC = {"panel": "prolific", **{f"code_{ending}": ending.upper() for ending in ENDINGS}}


def arrive(server, session, **query):
    url = requests.Request("GET", f"{server.url}/study/{session}", params=query).prepare().url
    return Person(url, "POST")


def way_back(person):
    found = re.search(r'id="return"[^>]*(?:href|formaction)="([^"]+)"', person.response.text)
    return found and found[1].replace("&amp;", "&")


def test_previews_and_reopened_links_take_no_second_seat(server):
    session = server.create_session("matrix_games", 1, **PROLIFIC)
    link = f"{server.url}/study/{session}?PROLIFIC_PID=abc123&SESSION_ID=s1"
    for _ in range(3):
        assert "Start" in requests.get(link.replace("abc123", "crawler")).text
    person = Person(link, "POST").submit(consented="True")
    for again in (Person(link), Person(link, "POST"), Person(link.replace("abc", "ABC"))):
        assert again.response.url == person.response.url
    assert requests.get(link.replace("s1", "guess")).status_code == 403
    for unfilled in ("", "{{%PROLIFIC_PID%}}", "=2+2"):
        assert arrive(server, session, PROLIFIC_PID=unfilled).response.status_code == 400


def test_each_ending_has_its_own_page_code_and_pay(server):
    fees = {"fee_failed_quiz": "0.50", "fee_unsuitable_device": "0.10", "fee_study_full": "0.05"}
    session = server.create_session(
        "matrix_games", 4, rounds=1, min_screen_width=800, **PROLIFIC | fees
    )
    people = {ending: arrive(server, session, PROLIFIC_PID=ending) for ending in ENDINGS}
    people["no_consent"].submit(consented="False")
    people["unsuitable_device"].submit(consented="True", screen_width=400)
    people["failed_quiz"].to_quiz().submit(own=0).submit(own=1)
    assert "Tries left: 1" in people["failed_quiz"].text
    people["failed_quiz"].submit(own=2)
    people["finished"].pass_quiz().submit(action=1)
    arrive(server, session, PROLIFIC_PID="study_full")

    for ending, person in people.items():
        assert person.ending == ending.replace("_", " ")
        assert (
            way_back(person) == f"https://app.prolific.com/submissions/complete?cc={ending.upper()}"
        )
    paid = [(row["recruiter_id"], row["fee"]) for row in server.export(session)["payment"]]
    assert paid == list(zip(ENDINGS, ["5.00", "0.00", "0.50", "0.10", "0.05"], strict=True))


def test_mturk_previews_and_submits_by_form(server):
    session = server.create_session("matrix_games", 3, rounds=1, panel="mturk")
    preview = arrive(server, session, assignmentId="ASSIGNMENT_ID_NOT_AVAILABLE", hitId="h")
    assert "Accept the task" in preview.text
    hosts = {"https://workersandbox.mturk.com": "workersandbox", "https://example.org": "www"}
    for number, (asked, host) in enumerate(hosts.items()):
        worker = arrive(
            server, session, workerId=f"W{number}", assignmentId="A1", turkSubmitTo=asked
        )
        assert (
            way_back(worker.pass_quiz().submit(action=1))
            == f"https://{host}.mturk.com/mturk/externalSubmit"
        )
        assert 'name="assignmentId" value="A1"' in worker.response.text
    refuser = arrive(server, session, workerId="W9", assignmentId="A9").submit(consented="False")
    assert not way_back(refuser)
    assert "return this study" in refuser.text


def test_sona_credits_only_those_who_finish(server):
    address = "http://127.0.0.1:9/webstudy_credit.aspx?experiment_id=1&credit_token=t&survey_code="
    session = server.create_session(
        "matrix_games", 2, rounds=1, panel="sona", return_url=address + "{id}"
    )
    student = arrive(server, session, survey_code="4711").pass_quiz().submit(action=1)
    assert way_back(student) == address + "4711"
    assert not way_back(arrive(server, session, survey_code="42").submit(consented="False"))


def test_connect_takes_a_code_or_an_address_for_each_ending(server):
    exits = {"code_finished": "C0DE", "code_no_consent": "http://127.0.0.1:9/partial"}
    session = server.create_session("matrix_games", 2, rounds=1, panel="connect", **exits)
    assert "C0DE" in arrive(server, session, participantId="P1").pass_quiz().submit(action=1).text
    refuser = arrive(server, session, participantId="P2").submit(consented="False")
    assert way_back(refuser) == exits["code_no_consent"]
    assert "C0DE" not in refuser.text


def test_in_a_lab_the_browser_keeps_its_seat(server):
    link = f"{server.url}/study/{server.create_session('matrix_games', 2)}"
    person = Person(link, "POST")
    assert person.http.post(link).url == person.response.url != Person(link, "POST").response.url


def test_in_a_lab_a_neighbour_cannot_open_a_seat_by_its_label(server):
    link = f"{server.url}/study/{server.create_session('matrix_games', 2)}?participant_label=pc1"
    person = Person(link, "POST")
    assert person.http.get(link).url == person.response.url
    assert requests.post(link).status_code == 403


def test_a_seat_label_alone_does_not_open_a_lab_seat(server):
    assert server.rest(
        "sessions", session_config_name="matrix_games", num_participants=1, room_name="lab"
    ).ok
    query = {"participant_label": "seat01", "welcome_page_ok": 1}
    assert "Invalid hash" in requests.get(f"{server.url}/room/lab", params=query).text
    listed = admin(server).get(f"{server.url}/room_with_session/lab").text
    link = re.search(r"http[^\s\"'<]+participant_label=seat01[^\s\"'<]+", listed)[0]
    assert Person(link.replace("&amp;", "&") + "&welcome_page_ok=1").page == "Consent"


def test_every_shared_link_to_an_online_session_asks_for_the_id(server):
    made = server.rest(
        "sessions",
        session_config_name="matrix_games",
        num_participants=2,
        room_name="lab",
        modified_session_config_fields=PROLIFIC,
    ).json()
    session, http = made["code"], admin(server)
    first_page = http.get(made["admin_url"]).text
    assert f"/study/{session}?PROLIFIC_PID=" in first_page
    assert "/join/" not in first_page

    person = Person(f"{made['session_wide_url']}?PROLIFIC_PID=abc&SESSION_ID=s1")
    assert person.submit().page == "Consent"
    listed = http.get(f"{server.url}/room_with_session/lab").text
    room = re.search(r"http[^\s\"'<]+participant_label=seat01[^\s\"'<]+", listed)[0]
    for link in (
        made["session_wide_url"],
        f"{made['session_wide_url']}?participant_label=abc",
        f"{made['session_wide_url']}?participant_label=x%0Ay,99",
        f"{made['session_wide_url']}?PROLIFIC_PID=x%0Ay",
        f"{server.url}/MTurkStart/{session}?workerId=W&assignmentId=A",
        room.replace("&amp;", "&") + "&welcome_page_ok=1",
    ):
        assert "lacks a valid participant ID" in Person(link).text
    assert [row["recruiter_id"] for row in server.export(session)["payment"]] == ["abc"]


def test_a_seat_left_without_an_answer_goes_to_a_newcomer(server, open_page):
    session = server.create_session("matrix_games", 3, rounds=1, away_minutes=0.02, **PROLIFIC)
    link = f"{server.url}/study/{session}?PROLIFIC_PID="
    reader = open_page(link + "reader")
    reader.click("button")
    reader.wait_for_url("**/Consent/*")
    arrive(server, session, PROLIFIC_PID="agreed").submit(consented="True")
    left = arrive(server, session, PROLIFIC_PID="left", SESSION_ID="s1")

    def newcomer():
        person = arrive(server, session, PROLIFIC_PID="new")
        return not person.ending and person

    new = eventually(newcomer)
    assert arrive(server, session, PROLIFIC_PID="later").ending == "study full"
    assert arrive(server, session, PROLIFIC_PID="left", SESSION_ID="s1").ending == "study full"
    assert left.http.post(left.response.url, {"consented": "False"}).status_code == 404
    for old in (left.response.url, f"{server.url}/InitializeParticipant/{left.code}"):
        expect(open_page(old).locator("main")).to_contain_text("has gone to someone else")
    new.pass_quiz().submit(action=1)
    rows = server.export(session)["payment"]
    assert [(row["recruiter_id"], row["assignment"]) for row in rows] == [
        ("reader", ""),
        ("agreed", ""),
        ("new", ""),
    ]
