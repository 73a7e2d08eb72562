import time

from tests.lab.test_keeping_earnings import endings
from tests.people import Person, admin, eventually, seated, steer

ONLINE = {"panel": "prolific", "code_finished": "DONE1"}


def test_closing_a_session_does_not_count_onlookers_as_finished(server):
    session = server.create_session("beauty_contest", 2)
    early, late = server.start_links(session)
    person = Person(early).to_quiz()
    steer(server, session, "close")
    assert (person.reload().ending, Person(late).ending) == ("no partner", "study full")


def test_closing_a_session_pays_for_what_was_played(server):
    session, people = seated(server, "beauty_contest", 2, rounds=4, feedback=False)
    for person, guess in zip(people, (0, 50), strict=True):
        person.submit(guess=guess)
    people[0].reload()
    steer(server, session, "close")
    assert "$25.00" in people[0].reload().text
    rows = server.export(session)["beauty_contest"][::2]
    assert [(row["status"], row["paid"]) for row in rows] == [
        ("answered", "1"),
        ("interrupted", "0"),
    ]


def test_a_round_cut_short_is_scored_on_the_answers_that_are_in(server):
    session, [*quick, slow] = seated(server, "beauty_contest", 6)
    for person, guess in zip(quick, (10, 20, 30, 40, 50), strict=True):
        person.submit(guess=guess)
    steer(server, session, "close")
    assert "No round could be completed before the session closed" in slow.reload().text
    assert "You won" in quick[1].reload().text
    tables = server.export(session)
    assert [row["points"] for row in tables["beauty_contest"]] == ["0", "20", "0", "0", "0", ""]
    assert [row["total"] for row in tables["payment"]] == ["5.00", "25.00"] + ["5.00"] * 4


def test_closing_in_round_one_treats_a_group_alike(server):
    session, [answers, *_] = seated(server, "entry_game", 3, group_size=3)
    answers.submit(entered="False")
    steer(server, session, "close")
    rows = server.export(session)["payment"]
    assert [(row["ending"], row["total"]) for row in rows] == [
        ("finished", "15.25"),
        *[("finished", "15.00")] * 2,
    ]


def test_a_seat_that_never_consented_is_owed_nothing(server):
    session = server.create_session("beauty_contest", 2, away_minutes=0.01)
    opened, left = map(Person, server.start_links(session))
    left.to_quiz()
    eventually(lambda: endings(server, session) == ["", "dropped out"])
    assert opened.reload().page == "Consent"
    steer(server, session, "close")
    assert [row["total"] for row in server.export(session)["payment"]] == ["0.00", "5.00"]


def test_closing_pays_the_disconnected_and_the_waiting_but_not_the_idle(server):
    settings = {"group_size": 2, "rounds": 2, "wait_pay_per_minute": 60, "decision_seconds": 0}
    session = server.create_session("beauty_contest", 6, **settings | ONLINE)
    cut_off, idle, waits, onlooker = map(Person, server.start_links(session)[:4])
    for person in (cut_off, idle, waits):
        person.pass_quiz()
    cut_off.reload().submit(guess=10)
    http = admin(server)
    form = {"selected_participant": idle.code, "csrftoken": http.csrf}
    http.post(f"{server.url}/AdvanceSession/{session}", form)
    time.sleep(6.5)  # by now nobody counts as present
    for person in (idle, waits, onlooker):
        person.reload()
    steer(server, session, "close")
    rows = server.export(session)["payment"]
    assert [row["ending"] for row in rows] == [
        "finished",
        "dropped out",
        "no partner",
        "study full",
    ]
    assert (rows[0]["bonus"], rows[1]["fee"], rows[3]["total"]) == ("20.00", "0.00", "0.00")
    assert float(rows[2]["wait_pay"]) >= 6
    assert "have no ID" in server.kstep("pay", "data", "--dry-run").stdout
