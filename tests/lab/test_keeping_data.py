import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import sqlalchemy as sa

from kstep_cli.scratch_server import ScratchServer
from tests.people import Person, admin, eventually, seated


def test_no_answer_is_lost_to_readers_or_to_a_hard_kill(own_server):
    server, rounds = own_server, 8
    session, people = seated(server, "matrix_games", 6, rounds=rounds + 1)
    done, http = threading.Event(), admin(server)

    def read():
        while not done.is_set():
            assert http.get(f"{server.url}/session_data/{session}").ok
            assert http.get(f"{server.url}/live/{session}").ok
            assert server.rest("export_wide").ok
            assert server.rest("export_app_custom?app=payment").ok

    def play(person):
        for number in range(rounds):
            person.submit(action=1 + number % 2, rt="0")

    with ThreadPoolExecutor(8) as pool:
        readers = [pool.submit(read), pool.submit(server.export)]
        try:
            list(pool.map(play, people))
        finally:
            done.set()
        for reader in readers:
            reader.result()
    server.kill()

    rows = server.export()["matrix_games"]
    expected = [(p.code, n + 1, 1 + n % 2) for p in people for n in range(rounds)]
    assert sorted((r["participant"], int(r["round"]), int(r["action"])) for r in rows) == sorted(
        expected
    )
    server.start()
    assert all(person.submit(action=1).ending == "finished" for person in people)


def test_play_and_deadlines_outlive_the_database_connection(tmp_path, postgres_url):
    with ScratchServer(tmp_path, DATABASE_URL=postgres_url) as server:
        _, [present, _] = seated(server, "beauty_contest", 2, decision_seconds=4)
        others = "datname = current_database() AND pid <> pg_backend_pid()"
        drop = f"SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE {others}"
        engine = sa.create_engine(postgres_url, poolclass=sa.pool.NullPool)
        assert engine.scalar(drop) > 0
        assert present.submit(guess=20).page == "Wait"
        assert engine.scalar(drop) > 0
        assert "Only 1 of 2" in present.reach("Results").text


def test_a_backup_is_made_unasked_and_restores(own_server):
    server = own_server
    server.stop()
    server.variables["KSTEP_BACKUP_SECONDS"] = "0.5"
    server.start()
    _, [person] = seated(server, "matrix_games", 1)
    eventually(lambda: list(server.folder.glob("backups/2*-auto*")))
    person.submit(action=1)
    backup = server.kstep("backup").stdout.strip()
    saved = server.export()
    person.submit(action=2)
    assert "stop it first" in server.kstep("restore", backup).stderr
    server.stop()

    assert "database cannot be used" in server.kstep("restore", "settings.py").stderr
    assert server.kstep("restore", backup).returncode == 0
    assert server.export() == saved
    [replaced] = server.folder.glob("backups/*before-restore*")
    assert "matrix_games.csv (2)" in server.kstep("export", "--backup", replaced).stderr
    server.start()
    assert "Round 2 of" in person.reload().text
    seated(server, "matrix_games", 1)  # new rows get new keys


def test_an_older_database_overwrites_no_export_and_rolls_no_ledger_back(tmp_path):
    with ScratchServer(tmp_path) as server:
        for paid in seated(server, "matrix_games", 2, games="prisoners_dilemma", rounds=1)[1]:
            paid.submit(action=1)
        session = server.create_session("matrix_games", 1)
        person = Person(server.start_links(session)[0])
        older = server.kstep("backup").stdout.strip()
        person.pass_quiz().submit(action=1)
    server.export()
    assert server.kstep("pay", "data").returncode == 0
    kept = [*(tmp_path / "data").iterdir(), tmp_path / "payments/ledger.csv"]
    before = [path.read_bytes() for path in kept]
    assert "holds a newer export" in server.kstep("export", "--backup", older).stderr
    assert server.kstep("restore", older).returncode == 0
    assert "holds a newer export" in server.kstep("export").stderr
    assert [path.read_bytes() for path in kept] == before
    assert server.kstep("export", "--out", "restored").returncode == 0
    assert "Nothing more is owed" in server.kstep("pay", "restored").stdout


def test_a_second_folder_leaves_a_database_in_use_alone(tmp_path, postgres_url):
    second = ScratchServer(tmp_path / "second", DATABASE_URL=postgres_url)
    otree = Path(sys.executable).with_name("otree")
    engine = sa.create_engine(postgres_url, poolclass=sa.pool.NullPool)
    here = "database = (SELECT oid FROM pg_database WHERE datname = current_database())"
    holder = f"SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted AND {here}"
    with ScratchServer(tmp_path / "first", DATABASE_URL=postgres_url) as server:
        backup = server.folder / server.kstep("backup").stdout.strip()
        _, [person] = seated(server, "matrix_games", 1)
        dropped = engine.scalar(holder)
        engine.scalar(f"SELECT pg_terminate_backend({dropped})")
        eventually(lambda: engine.scalar(holder) not in (None, dropped))
        for command in (
            [sys.executable, "-m", "kstep_cli", "serve", "--port=0"],
            [sys.executable, "-m", "kstep_cli", "restore", backup],
            [otree, "prodserver", "0"],
            [otree, "resetdb", "--noinput"],
        ):
            result = subprocess.run(
                command, cwd=second.folder, env=second.variables, capture_output=True, timeout=60
            )
            assert b"database is in use" in result.stderr
        assert person.submit(action=1).page == "Choose"
        server.kill()
        assert second.kstep("restore", backup).returncode == 0


def test_a_database_outlives_changes_to_the_fields(own_server):
    server, app = own_server, own_server.folder / "entry_game/__init__.py"
    original, anchor = app.read_text("utf-8"), "class Player(GroupPlayer):\n"

    def restart_with(field):
        server.stop()
        app.write_text(original.replace(anchor, f"{anchor}    {field}\n"), "utf-8")

    _, [person] = seated(server, "entry_game", 1, matching="strangers")
    person.submit(entered="True")
    restart_with("mood = models.IntegerField(initial=7)")
    assert [row["mood"] for row in server.export()["entry_game"]] == [""]
    server.start()
    assert list(server.folder.glob("backups/*before-upgrade*"))
    person.reload().submit(entered="False")

    restart_with("mood = models.StringField()")
    assert "give the changed field a new name" in server.kstep("serve", "--port", "0").stderr
    assert [row["mood"] for row in server.export()["entry_game"]] == ["7", "7"]

    restart_with("feeling = models.StringField()")
    rows = server.export()["entry_game"]
    assert [(r["entered"], r["mood"], r["feeling"]) for r in rows] == [
        ("1", "7", ""),
        ("0", "7", ""),
    ]

    shutil.rmtree(app.parent)
    with (server.folder / "settings.py").open("a", encoding="utf-8") as settings:
        settings.write(
            "SESSION_CONFIGS = [c for c in SESSION_CONFIGS if c['name'] != 'entry_game']"
        )
    assert [row["mood"] for row in server.export()["stored_entry_game_player"]] == ["7"] * 10
