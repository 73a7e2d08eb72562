import time

from tests.people import Person, eventually, seated


def rows_of(tables, name, person):
    return [row for row in tables[name] if row["participant"] == person.code]


def test_twenty_time_out_together_with_no_browser_left(own_server):
    settings = {"decision_seconds": 3, "rounds": 3, "group_size": 21, "feedback": True}
    session = own_server.create_session("entry_game", 21, **settings)
    *absent, present = [Person(link).to_quiz() for link in own_server.start_links(session)]
    for person in [*absent, present]:
        person.submit(out=1, alone=41, crowded="less")
    eventually(
        lambda: (
            [p.reload() for p in absent if p.page == "Lobby"] and present.reload().page == "Enter"
        )
    )
    assert present.submit(entered="True").page == "Wait"
    present.reach("Results").submit()
    # From now on the absent are not waited for.
    assert present.submit(entered="False").page == "Results"
    assert present.submit().submit(entered="True").submit().ending == "finished"

    tables = own_server.export()
    for person in absent:
        rows = rows_of(tables, "entry_game", person)
        assert [(row["status"], row["entered"], row["rt"]) for row in rows] == [
            ("timed out", "", "")
        ] * 3
    assert [row["entrants"] for row in rows_of(tables, "entry_game", present)] == ["1", "0", "1"]


def test_someone_who_comes_back_is_awaited_again(server):
    _, [steady, slow] = seated(server, "beauty_contest", 2, rounds=3, decision_seconds=3)
    steady.submit(guess=10).reach("Results").submit()
    assert slow.submit(guess=0).page == "Missed"  # too late: it does not count
    assert "Round 2 of 3" in slow.submit().text
    assert steady.submit(guess=10).page == "Wait"
    assert slow.submit(guess=20).page == "Results"


def test_a_reload_does_not_restart_the_timer(server):
    _, [person] = seated(server, "matrix_games", 1, decision_seconds=2)
    assert person.reach("Missed").submit().page == "Choose"


def test_a_time_out_cannot_be_claimed_early_and_never_stores_the_form(server):
    session, [person] = seated(server, "matrix_games", 1, decision_seconds=3)
    assert person.submit(action=1, timeout_happened=1).page == "Choose"
    time.sleep(2.7)
    assert person.submit(action=1, timeout_happened=1).page == "Missed"
    [row] = server.export(session)["matrix_games"]
    assert (row["status"], row["action"]) == ("timed out", "")


def test_a_partner_who_leaves_costs_the_other_nothing(server):
    settings = {"matching": "fixed", "games": "stag_hunt", "rounds": 5, "paid_rounds": 0}
    settings |= {"max_missed": 0, "decision_seconds": 3, "point_value": 1}
    session, [stays, leaves] = seated(server, "matrix_games", 2, {"partner": "same"}, **settings)
    stays.submit(action=1).reach("Results")
    assert "average of your row" in stays.text
    assert stays.submit().ending == "finished"
    assert "For 4 paid rounds that you could not play, at your average of 28" in stays.text
    assert leaves.reload().ending == "dropped out"
    tables = server.export(session)
    statuses = [row["status"] for row in rows_of(tables, "matrix_games", stays)]
    assert statuses == ["answered"] + ["partner left"] * 4
    assert rows_of(tables, "payment", stays)[0]["bonus"] == "10.00"
    assert rows_of(tables, "payment", leaves)[0]["bonus"] == "0.00"


def test_time_does_not_run_while_the_server_is_down(own_server):
    _, [first, second, _] = seated(own_server, "beauty_contest", 3, decision_seconds=4)
    first.submit(guess=10)
    own_server.kill()
    time.sleep(4)
    own_server.start()
    assert second.submit(guess=20).page == "Wait"
    assert "Only 2 of 3" in first.reach("Results").text


def test_those_who_close_the_page_reach_an_ending_too(server):
    settings = {"away_minutes": 0.05, "decision_seconds": 0, "rounds": 1}
    session, [done, midway] = seated(server, "matrix_games", 2, **settings)
    done.http.post(
        done.response.url, {"action": 1}, allow_redirects=False
    )  # never sees the receipt

    def endings():
        people = server.rest(f"get_session/{session}", session_vars=[]).json()["participants"]
        return {person["code"]: person["status"] for person in people}

    eventually(lambda: endings() == {done.code: "finished", midway.code: "dropped out"})
