import json

import numpy as np
import pandas as pd
import pytest

import analysis
from analysis.output.typesetting import latex
from kstep import catalogue


@pytest.fixture(scope="module")
def export(tmp_path_factory, write_export):
    return write_export(tmp_path_factory.mktemp("export"), {"entry_game": "ch tau=1.5"}, people=20)


@pytest.mark.parametrize(
    ("command", "column"),
    [("fit qre", "estimate"), ("fit qre --by round", "estimate"), ("compare --folds 0", "bic")],
)
def test_a_table_holds_the_same_numbers_in_every_format(kstep, export, tmp_path, command, column):
    files = [tmp_path / f"result.{suffix}" for suffix in ("csv", "dta", "tex", "json")]
    assert kstep(*command.split(), export, *(f"--save={file}" for file in files))[0] == 0
    result = json.loads(files[3].read_bytes())
    truth = (
        [m["bic"] for m in result["models"]] if "models" in result else result["params"].values()
    )
    for table in (pd.read_csv(files[0]), pd.read_stata(files[1])):
        assert table[column].tolist() == pytest.approx(list(truth), rel=1e-14)
    assert f" & {max(truth):#.4g} " in files[2].read_text(encoding="utf-8")


def test_figures_are_saved_without_type_3_fonts(kstep, export, tmp_path):
    assert kstep("compare", export, "--folds", 0, "--plot", tmp_path / "f.pdf")[0] == 0
    pdf = (tmp_path / "f.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf


def test_text_stays_text_in_latex():
    table = pd.DataFrame({"a_b": [r"\input{x} 5% & $", "[1]"], "n": [-0.5, np.nan]})
    assert latex(table, "Two\nlines", {}).splitlines() == [
        "% Two lines",
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"a\_b & n \\",
        r"\midrule",
        r"\textbackslash{}input\{x\} 5\% \& \$ & $-$0.5000 \\",
        r"{[}1] &  \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_stata_takes_any_names_and_cells(tmp_path):
    cells = {"95% interval": ["é" * 2000, None], "in": [np.inf, 1], "A b": [1, 2], "a_b": None}
    analysis.save(pd.DataFrame(cells), tmp_path / "t.dta")
    table = pd.read_stata(tmp_path / "t.dta")
    assert list(table) == ["v_95_interval", "v_in", "a_b", "a_b_4"]
    assert table["v_95_interval"].tolist() == ["é" * 2000, ""]
    assert table["v_in"].isna().tolist() == [True, False]


def test_an_export_goes_to_stata_whole_and_labelled(kstep, export, tmp_path):
    assert kstep("stata", export, "--out", tmp_path)[0] == 0
    with pd.read_stata(tmp_path / "entry_game.dta", iterator=True) as file:
        labels, table = file.variable_labels(), file.read()
    written = pd.read_csv(export / "entry_game.csv")
    assert table["entered"].equals(written["entered"]) and table["entered"].isna().sum() == 1
    assert table["participant"].tolist() == written["participant"].tolist()
    assert labels["rt"] == f"(s) {catalogue.tables()['entry_game'].column('rt').meaning}"


def test_a_report_hands_over_each_table_and_figure(kstep, export, tmp_path):
    assert kstep("report", export, "--out", tmp_path / "r.html", "--exhibits", tmp_path)[0] == 0
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    for tag, suffixes in (("<table", "csv tex dta"), ("<figure", "pdf svg")):
        for suffix in suffixes.split():
            assert len(list(tmp_path.glob(f"*.{suffix}"))) == page.count(tag) > 0
    estimates = pd.read_stata(next(tmp_path.glob("entry-game-*-estimates.dta")))
    tau = analysis.CognitiveHierarchy().fit(analysis.read(export).entry_game).params["tau"]
    assert estimates["estimate"][0] == tau


def test_a_difference_is_given_only_between_separate_people(design):
    arms = [
        analysis.QRE(precision=precision).simulate(design("entry_game"), seed).assign(session=seed)
        for seed, precision in enumerate((0.05, 0.3))
    ]
    (difference,) = analysis.QRE().fit(pd.concat(arms), by="session").differences().values()
    assert 0 < difference["interval"][0] < 0.25 < difference["interval"][1]
    assert analysis.QRE().fit(arms[0].query("round < 3"), by="round").differences() == {}
