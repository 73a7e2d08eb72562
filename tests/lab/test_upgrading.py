"""A study that kstep 0.1 made works before and after `kstep upgrade`, and keeps its edits."""

import shutil
import zipfile
from pathlib import Path

import pytest
import requests

from kstep import shipped
from kstep_cli import main, study
from kstep_cli.scratch_server import ScratchServer
from tests.people import Person, seated

STORED = Path(__file__).parent / "version_1"


@pytest.fixture
def old_study(tmp_path, monkeypatch):
    with zipfile.ZipFile(STORED / "study.zip") as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def append(name, text):
    with Path(name).open("a", encoding="utf-8") as file:
        file.write(text)


def test_it_plays_as_it_is_with_todays_shared_files(old_study):
    shutil.copy(STORED / "database.sqlite3", "db.sqlite3")
    assert main(["check", "--set=rounds=2", "--set=paid_rounds=1"]) == 0
    with ScratchServer(old_study) as server:
        _, [person] = seated(server, "risky_choice", 1, rounds=1)
        assert "30 minutes to come back" in person.text
        assert person.submit(wtp=0).ending == "finished"
        script = requests.get(f"{server.url}/static/kstep/page.js").content
        assert script == shipped.shared()["_static/kstep/page.js"].read_bytes()
        assert "run kstep upgrade" in server.log.read_text(encoding="utf-8")
        assert main(["upgrade"]) == 1  # not under a running server


def test_upgrading_refreshes_the_unedited_and_names_the_edited(old_study, capsys):
    edited = ["entry_game/rules.html", "_templates/kstep/Lobby.html", "risky_choice/__init__.py"]
    for name in [*edited, "study.toml", "payment/Receipt.html"]:
        append(name, "\n\n")
    lobby = Path(edited[1])
    lobby.write_text(lobby.read_text("utf-8").replace("Keep this", "Our lab: keep this"), "utf-8")
    windows = Path("matrix_games/Choose.html")
    windows.write_bytes(windows.read_bytes().replace(b"\n", b"\r\n"))
    shutil.rmtree("crowd_advice")
    before = {name: Path(name).read_bytes() for name in [*edited, "risky_choice/outcome.html"]}

    assert main(["override", "Wait.html"]) == 1
    assert main(["upgrade", "--dry-run"]) == 0
    assert Path("_static/kstep/page.js").exists()
    capsys.readouterr()
    assert main(["upgrade"]) == 0
    said = capsys.readouterr().out
    assert all(name in said and Path(name).read_bytes() == before[name] for name in before)
    assert all(Path(f"{name}.new").exists() for name in before)
    assert windows.read_bytes() == study.own_files()[windows.as_posix()].read_bytes()
    assert not Path("_static/kstep/page.js").exists() and not Path("crowd_advice").exists()
    [archive] = Path("backups").glob("*.zip")
    assert "_templates/kstep/Instructions.html" in zipfile.ZipFile(archive).namelist()

    assert main(["check"]) == 1
    assert "entry_game/rules.html" in capsys.readouterr().err
    for offered in list(Path().rglob("*.new")):
        offered.unlink()
    append("settings.py", "SESSION_CONFIGS.pop()\n")
    assert main(["check", "--set=rounds=2", "--set=paid_rounds=1"]) == 0
    with ScratchServer(old_study) as server:
        link = server.start_links(server.create_session("beauty_contest", 2))[0]
        assert "Our lab" in Person(link).pass_quiz().text


def test_a_new_study_overrides_only_what_it_asks_for(tmp_path, monkeypatch, capsys):
    study.create(tmp_path)
    monkeypatch.chdir(tmp_path)
    assert not list(tmp_path.rglob("*.js"))
    assert (main(["override", "Loby.html"]), main(["override", "style.css"])) == (1, 0)
    append(name := "_static/kstep/style.css", "/* ours */")
    assert main(["override", "style.css"]) == main(["upgrade"]) == 0
    assert capsys.readouterr().out.endswith(f"edited {name}.\nThe study is up to date.\n")
    assert main(["bundle"]) == 0
    assert Path("bundle", name).read_text("utf-8").endswith("/* ours */")
    assert Path("bundle/_static/kstep/page.js").exists()
