"""What a researcher does to the apps in their own study."""

import ast
import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from kstep_cli import main, study

COPIES = {"entry_game": "my_entry", "shrinking_pie": "my_pie", "matrix_games": "my_matrix"}
FIXED_CHOICE = "entered = bool(self.choice("


@pytest.fixture
def folder(tmp_path, monkeypatch):
    study.create(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_a_copy_of_an_app_plays_and_exports_under_its_own_name(folder):
    Path("analysis.py").write_text("raise SystemExit('the study analysis ran')", encoding="utf-8")
    for app, copy in COPIES.items():
        shutil.move(app, copy)
    order = ["intro", *COPIES.values(), "payment"]
    config = {"name": "copies", "num_demo_participants": 2, "app_sequence": order}
    config |= {"rounds": 2, "group_size": 2, "covered": True}
    with Path("settings.py").open("a", encoding="utf-8") as settings:
        settings.write(f"SESSION_CONFIGS = [{config}]\n")
    assert main(["simulate", "copies", "--out", "data"]) == 0
    manifest = json.loads(Path("data/manifest.json").read_text("utf-8"))
    assert manifest["games"] == {copy: app for app, copy in COPIES.items()}
    assert {"my_pie_sellers.csv", "my_matrix_lookups.csv"} <= manifest["rows"].keys()
    assert {row["bot_model"] for row in rows("data/my_entry.csv")} == {"ch tau=1.5"}
    meanings = {(row["table"], row["column"]): row["meaning"] for row in rows("data/codebook.csv")}
    assert meanings["my_entry", "capacity"] == "The market's capacity."


def test_a_bot_with_a_fixed_choice_names_no_model(folder):
    bot = Path("entry_game/tests.py")
    text = bot.read_text("utf-8").replace(FIXED_CHOICE, "entered = True or bool(self.choice(")
    bot.write_text(text, "utf-8")
    assert main(["simulate", "entry_game", "--set=rounds=1", "--out", "data"]) == 0
    assert {(r["entered"], r["bot_model"]) for r in rows("data/entry_game.csv")} == {("1", "")}


def test_a_patch_that_finds_no_target_stops_kstep(folder):
    code = "import otree.main, otree.views.admin as admin; del admin.Logout.get; otree.main.setup()"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode and "no otree.views.admin:Logout.get" in result.stderr


def test_otree_is_patched_from_the_table_alone():
    def patches(path):
        tree = ast.parse(path.read_text("utf-8"))
        names = {
            (alias.asname or alias.name).split(".")[0]
            for node in ast.walk(tree)
            if isinstance(node, ast.Import | ast.ImportFrom)
            for alias in node.names
            if (getattr(node, "module", None) or alias.name).startswith("otree")
        }
        stores = (n for n in ast.walk(tree) if isinstance(getattr(n, "ctx", None), ast.Store))
        targets = map(ast.unparse, stores)
        return [t for t in targets if "." in t and t.split(".")[0] in names - {"db"}]

    found = [t for path in (study.TEMPLATE / "kstep").rglob("*.py") for t in patches(path)]
    assert found == ["otree.common.USE_TIMEOUT_WORKER"]  # a switch that oTree's own server sets
