import io
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import analysis

BOTS = {
    "beauty_contest": "ch tau=1.5",
    "entry_game": "ch tau=1.25",
    "matrix_games": "qch tau=1.5 precision=0.3",
}


@pytest.fixture(scope="module")
def export(tmp_path_factory, write_export):
    return write_export(tmp_path_factory.mktemp("export"), BOTS)


def test_fit_prints_one_json_object(kstep, export):
    options = ["--fix", "tau=1.5", "--json", "--where", "round <= 5"]
    code, out, err = kstep("fit", "qch", export / "matrix_games.csv", *options)
    result = json.loads(out)
    assert (code, result["model"], result["n"], result["converged"]) == (0, "qch", 199, True)
    assert result["params"]["tau"] == 1.5
    low, high = result["intervals"]["precision"]
    assert low < result["params"]["precision"] < high
    assert "timed out" in err


def test_fit_by_a_column_and_with_a_models_own_option(kstep, export):
    file = export / "entry_game.csv"
    result = json.loads(kstep("fit", "qre", "--large-group", file, "--by", "Round", "--json")[1])
    assert list(result["groups"]) == [str(n) for n in range(1, 11)]
    assert result["n"] == 399
    assert result["groups"]["1"]["options"]["large_group"]


def test_fit_saves_its_figure_steps_and_result(kstep, export, tmp_path):
    files = {"--plot": "fit.pdf", "--steps": "steps.csv", "--save": "fit.json"}
    options = [word for flag, name in files.items() for word in (flag, tmp_path / name)]
    assert "95% interval" in kstep("fit", "level-k", export / "entry_game.csv", *options)[1]
    assert (tmp_path / "fit.pdf").read_bytes().startswith(b"%PDF")
    assert len(pd.read_csv(tmp_path / "steps.csv")) == 40
    assert json.loads((tmp_path / "fit.json").read_bytes())["n"] == 399


def test_predict_keeps_every_row_in_order_and_text_as_text(kstep, export, tmp_path):
    table = pd.read_csv(export / "matrix_games.csv").assign(note="=1+1")
    table.to_csv(file := tmp_path / "games.csv", index=False)
    out = pd.read_csv(io.StringIO(kstep("predict", "ch", file, "--fix", "tau=1.5")[1]))
    expected = analysis.CognitiveHierarchy(tau=1.5).predict(table)
    pd.testing.assert_frame_equal(out[["p_1", "p_2"]], expected)
    assert set(out["note"]) == {"'=1+1"}
    assert "estimates from this file: qre precision=" in kstep("predict", "qre", file)[2]


def test_compare_lists_the_best_first(kstep, export):
    out = kstep("compare", export / "matrix_games.csv", "--models", "uniform,qre", "--json")[1]
    assert [model["model"] for model in json.loads(out)["models"]] == ["qre", "uniform"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("fit ch absent.csv", "no file or folder"),
        ("fit ch .", "name the file"),
        ("fit ch entry_game.csv --by colour", "no column 'colour'"),
        ("fit ch entry_game.csv --column entered=went", "no column 'went'"),
        ("fit ch entry_game.csv --method mean", "beauty contest"),
        ("fit ch entry_game.csv --steps entry_game.csv", "holds the data"),
        ("fit ch entry_game.csv --where status!=answered", "no decisions to fit"),
        ("report . --out entry_game.csv", "must end in .html"),
    ],
)
def test_refusals_are_one_line(kstep, export, monkeypatch, words, cause):
    monkeypatch.chdir(export)
    code, out, err = kstep(*words.split())
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert cause in err


def test_report_of_an_export(kstep, export, tmp_path):
    folder = shutil.copytree(export, tmp_path / "export")
    table = pd.read_csv(folder / "entry_game.csv")
    table["treatment"] = ["<script>x</script>", "plain"] * 200
    table.to_csv(folder / "entry_game.csv", index=False)
    assert kstep("report", folder)[:2] == (0, f"{folder / 'report.html'}\n")
    page = (folder / "report.html").read_text(encoding="utf-8")
    text = re.sub(r'src="data:[^"]*"', "", page)
    for wanted in ("Simulated data", "timed out", "Schonger", "groups of 7", "0.25 USD a point"):
        assert wanted in text
    for unwanted in ("SECRET", "<script>", "src=", "http:", "https:", "stops here"):
        assert unwanted not in text
    assert page.count("<img") >= 9
    recovery = re.search(r'<table id="recovery">.*?</table>', page)[0]
    rows = [re.findall(r"<td[^>]*>(.*?)</td>", row) for row in recovery.split("<tr>")[2:]]
    assert [float(row[3]) for row in rows] == [1.5, 1.25, 1.5, 0.3]
    assert [row[-1] for row in rows] == ["yes"] * 4


@pytest.mark.parametrize(
    "text",
    [
        "p,guess,round,rt\n1,50,,\n",
        "capacity,group_size,entered\n1,2,1\n",
        "own_11,own_21,other_11,other_21,count_1,count_2\n1,2,3,4,0,0\n2,2,1,1,5,0\n",
    ],
)
def test_a_report_on_next_to_nothing(tmp_path, text):
    (tmp_path / "thin.csv").write_text(text, encoding="utf-8")
    page = analysis.report(tmp_path / "thin.csv", tmp_path).read_text(encoding="utf-8")
    assert "Model comparison" in page
    assert not re.search(r"stops here|\bnan\b", re.sub(r'src="[^"]*"', "", page))


def test_the_documented_model_needs_only_its_own_file(export, tmp_path):
    page = (Path(__file__).parents[2] / "docs/how-to/adding-a-model.md").read_text("utf-8")
    (source,) = [b for b in re.findall(r"```python\n(.*?)```", page, re.S) if "LevelOne" in b]
    (tmp_path / "level_one.py").write_text(source, encoding="utf-8")
    (tmp_path / "study.toml").write_text('extensions = ["level_one"]', encoding="utf-8")
    script = (
        "import sys, kstep_cli; kstep_cli.main(sys.argv[1:]); assert 'numba' not in sys.modules"
    )
    words = ["fit", "level-1", str(export / "matrix_games.csv"), "--json"]
    out = subprocess.check_output([sys.executable, "-c", script, *words], cwd=tmp_path)
    assert 0 < json.loads(out)["params"]["precision"] < 1
