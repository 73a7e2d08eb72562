"""What is earned is kept, and leaving is never a way to gain."""

import hashlib
import time

import pytest

import analysis
from kstep.files import read_rows
from kstep.games.crowd_advice import CrowdAdvice
from kstep.games.entry_game import EntryGame
from kstep.games.matrix_games import MatrixGames
from tests.people import Person, eventually, seated, steer

ONLINE = {"panel": "prolific", "code_finished": "DONE1", "code_no_partner": "ALONE1"}


def endings(server, session):
    """Without opening anyone's page, which would count as a sign of life."""
    people = server.rest(f"get_session/{session}", session_vars=[]).json()["participants"]
    return [person["status"] for person in sorted(people, key=lambda p: p["id_in_session"])]


def test_four_rounds_of_five_keep_their_points_and_four_fifths_of_the_fee(server):
    settings = {"rounds": 5, "paid_rounds": 0, "away_minutes": 0.05, **ONLINE}
    session, [person] = seated(server, "risky_choice", 1, **settings)
    for _ in range(4):
        person.submit(wtp=0)
    eventually(lambda: endings(server, session) == ["dropped out"])
    tables = server.export(session)
    assert [row["points"] for row in tables["risky_choice"]] == ["100"] * 4 + ["0"]
    [row] = tables["payment"]
    assert (row["fee"], row["bonus"], row["total"]) == ("4.00", "8.00", "12.00")
    assert "For taking part, in 4 of 5 rounds$4.00" in person.reload().text


def test_rounds_never_reached_stay_in_the_draw_and_the_export_is_read(server):
    settings = {"rounds": 12, "paid_rounds": 4, "away_minutes": 0.05, "settle_minutes": 0}
    session, [person] = seated(server, "matrix_games", 1, **settings | ONLINE)
    person.submit(action=1).submit(action=1)
    eventually(lambda: endings(server, session) == ["dropped out"])
    person.reach_text("Total")
    tables = server.export(session)
    rows, seed = tables["matrix_games"], tables["payment"][0]["draw_seed"]
    assert [row["status"] for row in rows] == ["answered"] * 2 + ["timed out"] * 10
    rows.sort(key=lambda r: hashlib.sha256(f"{seed}:matrix_games:{r['round']}".encode()).digest())
    assert [row["paid"] for row in rows] == ["1"] * 4 + ["0"] * 8
    read = analysis.read(server.folder / "data").matrix_games
    assert (read["session"] == session).sum() == 2


def test_leaving_before_any_answer_earns_no_endowment(server):
    settings = {"matching": "strangers", "group_size": 2, "away_minutes": 0.05, **ONLINE}
    session, _ = seated(server, "entry_game", 1, **settings)
    eventually(lambda: endings(server, session) == ["dropped out"])
    assert server.export(session)["payment"][0]["total"] == "0.00"


def test_a_missed_round_never_pays_more_than_the_safest_choice(tmp_path):
    path = tmp_path / "games.csv"
    cells = ",".join(f"{who}_{i}{j}" for who in ("own", "other") for i in "12" for j in "12")
    path.write_text(f"game,{cells}\nlosses,-1,-9,-4,-3,5,5,5,5\n", encoding="utf-8")
    designs = [
        EntryGame(),
        MatrixGames(),
        MatrixGames(games=str(path)).with_files(read_rows),
        CrowdAdvice(),
        CrowdAdvice(first_prior="discrete 2:0.5 4:0.5"),
    ]
    assert [rules.for_session(20).missed_points for rules in designs] == [0, 0, -4, -1, 0]


def test_a_missed_round_of_a_game_with_losses_is_stated_and_paid_so(server):
    session = server.create_session("crowd_advice", 1, rounds=1, decision_seconds=1)
    person = Person(server.start_links(session)[0]).pass_quiz()
    assert "gives you \N{MINUS SIGN}1 points" in person.reach("Missed").text
    assert "Total$6.00" in person.submit().text  # 5, and a quarter of 5 - 1 points


def test_rounds_that_others_race_through_drop_nobody(server):
    settings = {"group_size": 3, "rounds": 8, "decision_seconds": 3}
    _, [slow, *quick] = seated(server, "entry_game", 3, **settings)
    for number in range(1, 7):
        for person in quick:
            assert f"Round {number} of" in person.reach("Enter").text
            person.submit(entered="False")
    assert "You have missed 6 rounds" in slow.reload().text
    assert "Round 7 of 8" in slow.submit().text
    assert slow.submit(entered="True").page == "Wait"


def test_a_game_waits_while_everyone_is_away(server):
    _, people = seated(server, "beauty_contest", 2, rounds=3, decision_seconds=1)
    people[0].reach("Missed")
    time.sleep(4)
    assert "The next round is waiting for you" in people[1].reload().text
    assert "Round 2 of 3" in people[1].submit().text


def test_someone_who_is_away_with_the_page_open_leaves_in_time(server):
    settings = {"rounds": 3, "decision_seconds": 1, "away_minutes": 0.05}
    _, [person] = seated(server, "risky_choice", 1, **settings)
    assert person.reach("Missed").reach("Receipt").ending == "dropped out"


def test_an_answer_left_behind_is_paid_once_the_group_has_answered(server):
    settings = {"group_size": 2, "rounds": 2, "paid_rounds": 0, "decision_seconds": 0}
    settings |= {"away_minutes": 0.1, "settle_minutes": 0, **ONLINE}
    session, [leaves, stays] = seated(server, "beauty_contest", 2, **settings)
    leaves.submit(guess=0)
    eventually(lambda: stays.reload() and endings(server, session)[0] == "dropped out")
    stays.submit(guess=90)
    assert "Total$22.50" in leaves.reach_text("Total")


@pytest.mark.parametrize(("cap", "ending"), [(0.15, "no partner"), (15, "dropped out")])
def test_waiting_pay_is_for_the_time_present_and_is_kept(server, cap, ending):
    """A page with no socket counts as present for 6 s, so these people are cut off after that."""
    settings = {"group_size": 3, "lobby_minutes": cap, "wait_pay_per_minute": 60, **ONLINE}
    session = server.create_session("beauty_contest", 3, away_minutes=0.3, **settings)
    Person(server.start_links(session)[0]).pass_quiz()
    eventually(lambda: endings(server, session)[0] == ending, 60)
    [row] = server.export(session)["payment"]
    assert row["fee"] == ("5.00" if ending == "no partner" else "0.00")
    assert 2 <= float(row["wait_pay"]) <= 15


def test_slow_readers_do_not_form_a_second_contest(server):
    session = server.create_session("beauty_contest", 6)
    people = [Person(link) for link in server.start_links(session)]
    for person in people[:4]:
        person.pass_quiz()
    for person in people[:4]:
        person.reload()
    steer(server, session, "start")
    assert "Everyone in a group of 4" in people[0].reach("Guess").text
    assert [person.pass_quiz().ending for person in people[4:]] == ["no partner"] * 2


def test_a_finisher_who_never_saw_the_code_is_not_shown_it_later(server):
    settings = {"rounds": 1, "away_minutes": 0.05, **ONLINE}
    session, [gone, here] = seated(server, "risky_choice", 2, **settings)
    gone.http.post(gone.response.url, {"wtp": 0}, allow_redirects=False)
    assert "DONE1" in here.submit(wtp=0).text
    eventually(lambda: endings(server, session) == ["finished"] * 2)
    assert "DONE1" not in gone.reload().response.text
    assert [row["code_shown"] for row in server.export(session)["payment"]] == ["0", "1"]
