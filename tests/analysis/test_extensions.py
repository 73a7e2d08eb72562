"""A study's own games and models, written as docs/how-to/adding-a-model.md says."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import analysis
from analysis.estimation.parallel import in_parallel
from analysis.planning.designs import FromGame
from kstep import Refusal, catalogue
from kstep.tables.schema import GROUP_DECISION

PAGE = Path(__file__).parents[2] / "docs/how-to/adding-a-model.md"
TRUTH = "tiring generosity=0.5 decay=0.9"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield tmp_path
    for path in tmp_path.glob("*.py"):
        if getattr(sys.modules.get(path.stem), "__file__", None) == str(path):
            del sys.modules[path.stem]


@pytest.fixture
def study(folder):
    for text in re.findall(r"^```(?:python|toml)\n(.*?)^```", PAGE.read_text("utf-8"), re.M | re.S):
        with (folder / text.split()[1]).open("a", encoding="utf-8") as file:
            file.write(text)
    return folder


def export(folder, tables, games=None):
    """As the released version writes one, unless it is told the apps' games."""
    folder.mkdir()
    shared = dict.fromkeys(column.name for column in GROUP_DECISION)
    shared |= {"schema_version": 1, "session": "s", "source": "bot", "status": "answered"}
    for name, rows in tables.items():
        rows = rows.assign(**{k: v for k, v in shared.items() if k not in rows or v})
        rows.to_csv(folder / f"{name}.csv", index=False)
    manifest = {"rows": {f"{name}.csv": len(rows) for name, rows in tables.items()}}
    (folder / "manifest.json").write_text(
        json.dumps(manifest | ({"games": games} if games else {}))
    )
    return folder


def played(game, text, people=40, **settings):
    design = FromGame(game, settings).draw(people, 5, np.random.default_rng(0))
    return analysis.model_from_text(text).simulate(design, seed=1).assign(bot_model=text)


def test_an_own_model_of_an_own_game_reaches_every_command(study, kstep):
    data = export(study / "data", {"public_goods": played("public_goods", TRUTH, group_size=4)})
    fit = json.loads(kstep("fit", "tiring", data, "--json")[1])
    assert fit["params"] == pytest.approx({"generosity": 0.5, "decay": 0.9}, abs=0.04)
    assert "session and cohort (10 clusters)" in fit["interval_method"]
    ranked = json.loads(kstep("compare", data, "--json")[1])["models"]
    assert [row["model"] for row in ranked] == ["tiring", "steady"]
    predicted = analysis.Steady(generosity=0.25).predict(analysis.read(data).public_goods)
    assert predicted["predicted_gift"].mean() == pytest.approx(5, abs=0.05)
    page = analysis.report(data, study / "report.html").read_text("utf-8")
    assert "stops here" not in page
    for part in ("Tokens given to the group.", "Model comparison", 'id="recovery"', "Free riding"):
        assert part in page


def test_power_pays_an_own_game_by_its_rules(study, kstep):
    plan = analysis.power(
        analysis.Steady(generosity=0.5), "public_goods", participants=20, runs=20, fee=0,
        settings={"group_size": 4}, trials=5,
    )  # fmt: skip
    assert plan.table["cost"].item() == pytest.approx(20 * (10 + 0.4 * 40), rel=0.02)
    (command,) = re.findall(r"^kstep (power .*)", PAGE.read_text("utf-8"), re.M)
    assert "tested against 0.95" in kstep(*command.split())[1]


def test_workers_have_the_extensions(study):
    rows = played("public_goods", TRUTH)
    fits = in_parallel(analysis.Tiring().fit, [(rows,), (rows,)], using="loky")
    assert fits[1].params == pytest.approx(dict(analysis.Tiring().fit(rows).params))


def test_a_model_of_the_released_manual_explains_a_built_in_game(study):
    rows = played("entry_game", "level-1 precision=0.2")
    assert analysis.LevelOne().fit(rows).params["precision"] == pytest.approx(0.2, rel=0.4)


@pytest.mark.parametrize("choice", ["gift", "guess"])
def test_an_unknown_game_keeps_its_own_name(folder, choice):
    rows = pd.DataFrame({"participant": [*"abcdef"], "round": 1, choice: range(6), "points": 3})
    data = export(folder / "data", {"public_goods": rows.assign(bot_model="ch tau=1.5")})
    assert list(analysis.read(data).tables) == ["public_goods"]
    for given in (data, data / "public_goods.csv"):
        assert [path.name for path in analysis.to_stata(given, "out")] == ["public_goods.dta"]
    page = analysis.report(data, folder / "report.html").read_text("utf-8")
    assert "<h2>Public goods</h2>" in page and "2.500" in page and "recovery" not in page


def test_a_copied_app_is_analysed_as_its_game_and_keeps_its_name(folder):
    rows = played("entry_game", "ch tau=1.5")
    tables = {"entry_game": rows, "my_entry": rows.head(50)}
    data = export(folder / "data", tables, dict.fromkeys(tables, "entry_game"))
    read = analysis.read(data)
    assert (len(read.entry_game), len(read.my_entry)) == (250, 50)
    assert [path.stem for path in analysis.to_stata(data, "out")] == ["entry_game", "my_entry"]
    with pd.read_stata("out/my_entry.dta", iterator=True) as file:
        assert "capacity" in file.variable_labels()["capacity"].split(" ", 1)[1]


@pytest.mark.parametrize(
    ("listed", "source", "message"),
    [
        ("missing", "", "there is no .*missing.py"),
        ("mine.py", "", "without .py"),
        ("mine", "\n1 / 0", "mine.py, line 2: ZeroDivisionError"),
        ("mine", "import analysis\nclass QRE(analysis.Nash): ...", "model named qre, and so has"),
        ("analysis", "", "name of another module"),
        ("random", "", "name of another module"),
    ],
)
def test_a_bad_extension_is_named(folder, listed, source, message):
    (folder / "study.toml").write_text(f'extensions = ["{listed}"]')
    for name in ("mine", "analysis", "random"):
        (folder / f"{name}.py").write_text(source)
    with pytest.raises(Refusal, match=message):
        analysis.model_class("qre")


def test_a_data_folder_runs_no_code(folder, monkeypatch):
    data = export(folder / "data", {"entry_game": played("entry_game", "ch tau=1.5")})
    (data / "study.toml").write_text('extensions = ["trap"]')
    (data / "trap.py").write_text("raise SystemExit")
    analysis.read(data)
    monkeypatch.chdir(data)
    assert catalogue.extensions() == []


def test_a_run_starts_afresh_once_its_function_was_edited(folder):
    source = (
        "import os\ndef f(n):\n    if n == 3 and os.environ['STOP']: os._exit(0)\n    return n * "
    )
    code = (
        "import os, sys, mine; from analysis.estimation import journal, parallel;"
        "os.environ['STOP'] = sys.argv[1]; journal.SAVE_EVERY = 0;"
        "print(parallel.in_parallel(mine.f, [(1,), (2,), (3,)], using='sequential'))"
    )

    def run(stop):
        done = subprocess.run(
            [sys.executable, "-B", "-c", code, stop], capture_output=True, text=True
        )
        return done.stdout.strip(), "Resuming" in done.stderr

    (folder / "mine.py").write_text(source + "1")
    run("yes")
    assert run("yes") == ("", True)
    (folder / "mine.py").write_text(source + "10")
    assert run("") == ("[10, 20, 30]", False)


def test_own_results_and_exports_are_read_outside_the_study(study, tmp_path_factory, monkeypatch):
    rows, away = played("public_goods", TRUTH), tmp_path_factory.mktemp("coauthor")
    fit = analysis.model_class("tiring")().fit(rows)
    fit.save(away / "fit.json")
    settings = pd.DataFrame({"app": ["public_goods"], "setting": "tokens", "value": 20})
    data = export(away / "data", {"public_goods": rows}, {"public_goods": "public_goods"})
    settings.assign(schema_version=1, session="s").to_csv(data / "settings.csv", index=False)
    manifest = json.loads((data / "manifest.json").read_text())
    manifest["procedures"] = {"public_goods": "Each had {tokens} tokens {tokens.__class__}."}
    (data / "manifest.json").write_text(json.dumps(manifest))
    monkeypatch.chdir(away)

    loaded = analysis.load("fit.json")
    pd.testing.assert_frame_equal(loaded.table, fit.table)
    with pytest.raises(Refusal, match="load this result in that study"):
        loaded.predict(rows)
    with pytest.raises(Refusal, match="export of public_goods, but this model explains"):
        analysis.read_table(data, among=analysis.QRE.kinds)
    report = analysis.report(data).read_text("utf-8")
    assert "Each had 20 tokens {tokens.__class__}." in report
    assert "tiring is refitted only in the study that has it" in report
