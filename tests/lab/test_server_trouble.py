"""The server's trouble is never the participant's."""

import os
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psutil
import pytest

from kstep import Refusal
from kstep.lab.play import clock
from kstep_cli.scratch_server import ScratchServer
from tests.people import Person, eventually, seated, steer

# The server's own idea of the time of day, moved by the number in a file.
SHIFTED_CLOCK = """
import pathlib, time
real, shift = time.time, pathlib.Path(__file__).with_name("shift")
time.time = lambda: real() + float(shift.read_text() or 0)
"""


@contextmanager
def frozen(server):
    process = psutil.Process(server.process.pid)
    process.suspend()
    try:
        yield
    finally:
        process.resume()


@pytest.mark.parametrize("seconds", [4.5, 9])
def test_an_answer_sent_to_a_frozen_server_counts(tmp_path, seconds):
    with ScratchServer(tmp_path) as server, ThreadPoolExecutor() as pool:
        _, [person] = seated(server, "risky_choice", 1, rounds=1, decision_seconds=3)
        with frozen(server):
            time.sleep(1)
            sent = pool.submit(person.submit, wtp=42)
            time.sleep(seconds - 1)
        assert sent.result().ending == "finished"
        assert server.export()["risky_choice"][0]["wtp"] == "42"


@pytest.mark.parametrize("shift", [3600, -3600])
def test_setting_the_computers_clock_moves_no_time_limit(tmp_path, shift):
    (tmp_path / "sitecustomize.py").write_text(SHIFTED_CLOCK, encoding="utf-8")
    (tmp_path / "shift").write_text("0", encoding="utf-8")
    path = os.pathsep.join(filter(None, (str(tmp_path), os.environ.get("PYTHONPATH"))))
    with ScratchServer(tmp_path / "study", PYTHONPATH=path) as server:
        _, [answers, idles] = seated(server, "risky_choice", 2, decision_seconds=8)
        (tmp_path / "shift").write_text(str(shift), encoding="utf-8")
        time.sleep(1)
        assert "Round 2 of" in answers.submit(wtp=1).text
        idles.reach("Missed").submit()
        (tmp_path / "shift").write_text(str(2 * shift), encoding="utf-8")
        server.kill()
        server.start()
        assert idles.reload().page == "Value"
        idles.reach("Missed")


def sessions_in(server):
    with closing(sqlite3.connect(server.folder / "db.sqlite3")) as database:
        return database.execute("SELECT count(*) FROM otree_session").fetchone()[0]


def test_play_goes_on_while_a_session_is_created_and_a_kill_leaves_none_half_made(tmp_path):
    def create():
        with pytest.raises(OSError):
            server.create_session("matrix_games", 2000, rounds=100)

    with ScratchServer(tmp_path) as server:
        session, [person] = seated(server, "risky_choice", 1)
        (creating := threading.Thread(target=create)).start()
        eventually(lambda: sessions_in(server) == 2)
        assert "Round 3 of" in person.submit(wtp=1).submit(wtp=2).text
        assert creating.is_alive()
        server.kill()
        creating.join()
        server.start()
        assert [listed["code"] for listed in server.rest("sessions").json()] == [session]
        assert "Round 4 of" in person.submit(wtp=3).text


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs a limit on file sizes")
def test_a_full_disk_pauses_play_and_says_so(tmp_path):
    with ScratchServer(tmp_path) as server:
        _, [person] = seated(server, "risky_choice", 1, rounds=1, decision_seconds=5)
        process, limit = psutil.Process(server.process.pid), psutil.RLIMIT_FSIZE
        process.rlimit(limit, (20_000, psutil.RLIM_INFINITY))  # enough for the log only
        paused = person.http.post(person.response.url, {"wtp": 7})
        assert (paused.status_code, paused.headers["Retry-After"]) == (503, "3")
        assert "The study is paused" in paused.text
        process.rlimit(limit, (psutil.RLIM_INFINITY,) * 2)
        assert person.submit(wtp=7).ending == "finished"
        assert "the database cannot be used" in server.log.read_text(encoding="utf-8")
        assert server.export()["risky_choice"][0]["wtp"] == "7"


def test_pages_cannot_change_under_an_open_session(tmp_path):
    with ScratchServer(tmp_path) as server:
        session, [person] = seated(server, "risky_choice", 1, rounds=2)
        unused = server.create_session("risky_choice", 1, rounds=1)
    app = tmp_path / "risky_choice" / "__init__.py"
    original = app.read_text(encoding="utf-8")
    changed = original.replace("[Instructions, Quiz, Value, Missed]", "[Instructions, Value]")
    for text in (changed, original.replace("[Instructions, Quiz,", "[Quiz, Instructions,")):
        app.write_text(text, encoding="utf-8")
        with pytest.raises(Refusal, match=f"pages of risky_choice have changed.*{session}"):
            server.start()
    app.write_text(original, encoding="utf-8")
    with server:
        steer(server, session, "close")
    app.write_text(changed, encoding="utf-8")
    with server:
        assert person.reload().ending == "finished"
        assert Person(server.start_links(unused)[0]).to_quiz().submit(wtp=1).ending == "finished"


def test_an_outage_in_the_lobby_is_paid_for(tmp_path):
    online = {"panel": "prolific", "code_finished": "DONE1", "wait_pay_per_minute": 60}
    with ScratchServer(tmp_path) as server:
        session = server.create_session("beauty_contest", 2, lobby_minutes=0.1, **online)
        person = Person(server.start_links(session)[0]).pass_quiz()
        server.kill()
        time.sleep(6)
        server.start()
        assert "For waiting 6 seconds$6.00" in person.reach("Receipt").text


def test_time_in_a_slow_queue_is_added_to_a_limit_once(monkeypatch):
    """Twenty requests, each 3 s in the queue, are served 0.1 s apart."""
    moment = [1000.0]
    monkeypatch.setattr(clock, "now", lambda: moment[0])
    monkeypatch.setattr(clock, "stalls", [])
    for served in range(20):
        moment[0] = 1004 + served / 10
        clock.note_silence(moment[0] - 3)
    assert clock.deadline(1000, 8) == pytest.approx(1008 + 3 + 1.9)
    assert clock.deadline(1006, 8) == 1014
