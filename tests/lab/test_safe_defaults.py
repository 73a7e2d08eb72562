import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
import requests

from kstep_cli.scratch_server import ScratchServer
from tests.people import Person, admin, eventually, seated

OTREE = str(Path(sys.executable).with_name("otree"))
SURVEY = """
from otree.api import *

class C(BaseConstants):
    NAME_IN_URL, PLAYERS_PER_GROUP, NUM_ROUNDS = "survey", None, 1
class Subsession(BaseSubsession): pass
class Group(BaseGroup): pass
class Player(BasePlayer):
    comment = models.StringField(blank=True)
class Ask(Page):
    form_model, form_fields, timeout_seconds = "player", ["comment"], 1
    js_vars = staticmethod(lambda player: {"text": "</script><b>"})
page_sequence = [Ask]
"""


@pytest.mark.parametrize("bare", [False, True], ids=["kstep serve", "otree prodserver"])
def test_the_server_is_closed_by_default_and_stops_whole(tmp_path, bare):
    server = ScratchServer(tmp_path)
    server.start(*[OTREE, "prodserver", str(server.port)] * bare)
    try:
        process = psutil.Process(server.process.pid)
        listening = [c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"]
        assert listening == ["127.0.0.1"]
        session, [person] = seated(server, "matrix_games", 1)
        assert "vars_for_template" not in person.response.text
        for path in (
            "demo",
            "sessions",
            "ExportWide",
            f"session_data/{session}",
            f"live/{session}",
        ):
            assert requests.get(f"{server.url}/{path}").url.endswith("/login")
        assert requests.post(f"{server.url}/steer/{session}/close").url.endswith("/login")
        for path in ("sessions", "export_wide", "export_app?app=matrix_games"):
            assert requests.get(f"{server.url}/api/{path}").status_code == 403
        assert admin(server, password="").get(f"{server.url}/sessions").url.endswith("/login")
        assert session in admin(server).get(f"{server.url}/sessions").text
        assert "a server is running" in server.kstep("serve", "--port", "0").stderr

        assert not process.children(recursive=True)
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(30) == 0
    finally:
        server.kill()
    secrets = (tmp_path / ".env").read_text("utf-8")
    assert (tmp_path / ".env").stat().st_mode & 0o077 == 0
    assert server.credential("OTREE_ADMIN_PASSWORD") not in server.log.read_text("utf-8")
    assert server.kstep("export").returncode == 0
    assert (tmp_path / ".env").read_text("utf-8") == secrets


def test_wrong_passwords_are_slowed_and_logged_but_hold_nobody_else_up(tmp_path):
    def guess_key():
        return requests.get(f"{server.url}/api/sessions", headers={"otree-rest-key": "guess123"})

    def logged():
        return server.log.read_text("utf-8")

    with ScratchServer(tmp_path) as server, ThreadPoolExecutor(12) as pool:
        _, [person] = seated(server, "matrix_games", 1)
        keys = [pool.submit(guess_key) for _ in range(6)]
        logins = [pool.submit(admin, server, "guess123") for _ in range(6)]
        eventually(lambda: logged().count("(6 in a row)") == 2)
        assert person.submit(action=1).page == "Choose"
        assert not all(reply.done() for reply in keys)
        assert not all(reply.done() for reply in logins)
        assert "Wrong admin password from '127.0.0.1'" in logged()
        assert "Wrong REST key from '127.0.0.1'" in logged()
        assert "guess123" not in logged()
        rest, http = pool.submit(server.rest, "sessions"), admin(server)
        assert rest.result().ok
        assert http.get(f"{server.url}/live/").url.endswith("/live/")
        assert {reply.result().status_code for reply in keys} == {403}
        for _ in range(2):
            reply = http.get(f"{server.url}/logout")
            assert (reply.status_code, reply.url) == (200, f"{server.url}/login")
        assert http.get(f"{server.url}/live/").url.endswith("/login")


def test_a_label_stays_text_and_may_repeat(server):
    session = server.create_session("matrix_games", 3)
    labels = ["=2+2", "<script>alert(1)</script>", "=2+2"]
    for link, label in zip(server.start_links(session), labels, strict=True):
        requests.get(link, params={"participant_label": label})
    join = server.rest(f"get_session/{session}", session_vars=[]).json()["session_wide_url"]
    assert requests.get(join, params={"participant_label": "=2+2"}).ok
    assert "All places have been taken" in requests.get(join).text
    for page in ("SessionPayments", "live"):
        assert "<script>alert" not in admin(server).get(f"{server.url}/{page}/{session}").text
    assert ",'=2+2," in server.rest(f"export_wide?session_code={session}").text
    exported = [row["recruiter_id"] for row in server.export(session)["payment"]]
    assert exported == ["'=2+2", labels[1], "'=2+2"]


def test_a_stalled_or_oversized_request_holds_nobody_up(server):
    _, [person, other] = seated(server, "matrix_games", 2)
    path = person.response.url.removeprefix(server.url)
    with socket.create_connection(("127.0.0.1", server.port)) as stalled:
        head = "Content-Type: application/x-www-form-urlencoded\r\nContent-Length: 99"
        stalled.sendall(f"POST {path} HTTP/1.1\r\nHost: x\r\n{head}\r\n\r\naction=".encode())
        assert requests.get(other.response.url, timeout=15).ok
    assert requests.post(person.response.url, {"action": "1" * 1_000_001}).status_code == 413
    assert person.reload().submit(action=1).page == "Choose"


def test_advancing_someone_gives_neither_consent_nor_a_choice(server):
    session = server.create_session("beauty_contest", 2, matching="strangers")
    undecided, guessing = (Person(link) for link in server.start_links(session))
    guessing.pass_quiz()
    http = admin(server)
    for person in (undecided, guessing):
        form = {"selected_participant": person.code, "csrftoken": http.csrf}
        assert http.post(f"{server.url}/AdvanceSession/{session}", form).ok
    assert (undecided.reload().page, guessing.reload().page) == ("Consent", "Missed")
    [row] = server.export(session)["beauty_contest"]
    assert (row["status"], row["guess"], row["rt"]) == ("timed out", "", "")


def test_a_researchers_own_otree_app_runs_beside_the_games(tmp_path):
    server = ScratchServer(tmp_path)
    (tmp_path / "survey").mkdir()
    (tmp_path / "survey/__init__.py").write_text(SURVEY, "utf-8")
    (tmp_path / "survey/Ask.html").write_text(
        "{{ block content }}{{ formfields }}{{ endblock }}", "utf-8"
    )
    with (tmp_path / "settings.py").open("a", encoding="utf-8") as settings:
        apps = ["intro", "survey", "matrix_games", "payment"]
        settings.write(
            f"SESSION_CONFIGS[0] = dict(name='s', num_demo_participants=1, app_sequence={apps})"
        )
    with server:
        links = server.start_links(server.create_session("s", 7))
        refuser, writer, *absent = (
            Person(f"{x}?participant_label=ID000{i}") for i, x in enumerate(links)
        )
        assert refuser.submit(consented="False").ending == "no consent"
        assert "</script><b>" not in writer.submit(consented="True").response.text
        writer.submit(comment="=cmd(); my ID is id0001")
        for person in absent:
            person.submit(consented="True")
        time.sleep(6)  # oTree gives a browser this long to submit a timed-out page by itself
        for person in absent:
            person.reach("Instructions")
    assert server.export()["survey"][1]["comment"] == "'=cmd(); my ID is id0001"

    assert server.kstep("export", "--anonymous", "--out", "public").returncode == 0
    package = "".join(path.read_text("utf-8") for path in (tmp_path / "public").iterdir())
    assert "my ID is [ID]" in package
    for private in ("id000", writer.code, str(tmp_path).lower(), "recruiter_id"):
        assert private not in package.lower()
    assert "otree" in json.loads((tmp_path / "public/manifest.json").read_text("utf-8"))["versions"]


def test_trying_things_out_never_touches_the_real_database(tmp_path):
    with ScratchServer(tmp_path) as server:
        session, [person] = seated(server, "matrix_games", 1)
        person.submit(action=1)
    real = server.export()
    stored = (tmp_path / "db.sqlite3").read_bytes()
    variables = server.variables | {"PATH": f"{Path(OTREE).parent}{os.pathsep}{os.environ['PATH']}"}

    bots = [OTREE, "test", "beauty_contest", "--export", "bots"]
    subprocess.run(bots, cwd=tmp_path, env=variables, check=True, capture_output=True)
    assert server.kstep("simulate", "beauty_contest", "--out", "bots/more").returncode == 0
    for path in (tmp_path / "bots").rglob("*.csv"):
        assert session not in path.read_text("utf-8")
    assert "erase" in server.kstep("simulate", "beauty_contest", "--out", "data").stderr

    server.start(OTREE, "devserver_inner", str(server.port))  # what `otree devserver` runs
    try:
        assert server.rest("sessions").json() == []
        _, [late] = seated(server, "matrix_games", 1, decision_seconds=1)
        eventually(lambda: "timed out" in server.rest("export_app?app=matrix_games").text)
        assert late.reload().page == "Missed"
    finally:
        server.stop()
    assert (tmp_path / "db.sqlite3").read_bytes() == stored
    assert server.export() == real

    zipped = subprocess.run(
        [OTREE, "zip"], cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL
    )
    assert zipped.returncode and not list(tmp_path.glob("*.otreezip"))
