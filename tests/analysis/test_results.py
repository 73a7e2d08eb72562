"""What every model and every result has in common, and the one regression."""

import inspect
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import analysis
from analysis.bargaining.simulated import simulate_trials
from analysis.estimation.clusters import Clusters
from analysis.estimation.regression import regress
from analysis.neural.complexity import bundled_index
from analysis.planning.designs import FromGame
from kstep import Refusal, catalogue


def played(game, people=20, trials=6):
    design, rng = FromGame(game, {}), np.random.default_rng(0)
    rows = analysis.model_from_text(design.rules.bot_model).simulate(
        design.draw(people, trials, rng)
    )
    return rows.assign(rt=rng.lognormal(size=len(rows)), treatment=rows["participant"] % 2)


DIFFUSION = "ddm drift_intercept=0 drift_surplus=0.03 boundary=3 start=0.5 non_decision=0.5"
RESULTS = {
    "fit": lambda: analysis.ProspectTheory(curvature=1).fit(played("risky_choice")),
    "fits": lambda: analysis.ExpectedUtility().fit(played("risky_choice"), by="treatment"),
    "network": lambda: analysis.BundledNetwork().fit(played("matrix_games")),
    "comparison": lambda: analysis.compare(
        [analysis.LevelK(), analysis.LevelK(tau=1), analysis.Uniform()], played("matrix_games")
    ),
    "power": lambda: analysis.power(
        analysis.LevelK(tau=1), "entry_game", participants=20, runs=3, null={"tau": 3}
    ),
    "times": lambda: analysis.response_times(played("beauty_contest")),
    "one game": lambda: analysis.qre_of_game([[2, 0], [0, 1]], [[0, 1], [1, 0]], [3, 2], [2, 3]),
    "risk": lambda: analysis.compare_risk(played("risky_choice", 4, 10)),
    "complexity": bundled_index,
    "reveal": lambda: analysis.reveal(
        analysis.model_from_text(f"{DIFFUSION} contaminants=0"), 45, rt=[2]
    ),
    "strikes": lambda: analysis.predict_strikes(simulate_trials(200)),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_loads_again_from_its_json(name, tmp_path):
    result = RESULTS[name]()
    result.save(tmp_path / "result.json")
    again = analysis.load(tmp_path / "result.json")
    assert type(again) is type(result) and repr(again) == result.summary()
    assert again.to_dict() == result.to_dict()
    pd.testing.assert_frame_equal(again.table(), result.table(), check_dtype=False)
    assert again.table.equals(again.table()) and "<table" in again._repr_html_()
    assert again.plot().axes


@pytest.mark.parametrize("saved", [[], {"result": "read"}, {"result": "Fit"}, {"a": 1}])
def test_other_json_is_refused(saved, tmp_path):
    (tmp_path / "other.json").write_text(json.dumps(saved))
    with pytest.raises(Refusal, match="not a result"):
        analysis.load(tmp_path / "other.json")


@pytest.mark.parametrize("name", catalogue.MODELS)
def test_a_model_s_help_names_each_of_its_keywords(name):
    cls = catalogue.MODELS[name]
    keywords, text = inspect.signature(cls).parameters, inspect.getdoc(cls)
    assert (cls.name, getattr(analysis, cls.__name__)) == (name, cls)
    assert set(keywords) == {*cls().ranges(), *cls().options} and "Example:" in text
    assert [word for word in keywords if word not in text.partition("Args:")[2]] == []


def test_help_works_without_the_extras():
    code = (
        "import sys, pydoc; sys.modules.update(dict.fromkeys(['nutpie', 'jax', 'otree']));"
        "import analysis; print(pydoc.plain(pydoc.render_doc(analysis)))"
    )
    text = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "fit_sellers(offers" in text and "QRE(*, precision=None" in text


@pytest.mark.parametrize("predictors", ["1", "x", "x + z", "x + C(within)"])
def test_the_regression_is_that_of_statsmodels(predictors):
    from statsmodels.formula.api import ols

    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(60, 3)), columns=[*"yxz"]).assign(within=[0, 1, 2] * 20)
    groups, columns = np.arange(60) // 7, [data[name] for name in "xz" if name in predictors]
    theirs = ols(f"y ~ {predictors}", data).fit(
        cov_type="cluster", cov_kwds={"groups": groups}, use_t=True
    )
    within = data["within"].to_numpy() if "within" in predictors else None
    ours = regress(data["y"], Clusters(groups), *columns, within=within)
    assert ours.interval == pytest.approx(
        tuple(theirs.conf_int().loc["x" if columns else "Intercept"])
    )


def test_groups_that_met_are_not_compared_as_independent():
    rows = played("entry_game", 200, 2).assign(feedback=1).drop(columns="session")
    assert analysis.Nash().fit(rows, by="treatment").differences() == {}
    rows["treatment"] = rows["cohort"] % 2
    assert analysis.Nash().fit(rows, by="treatment").differences()
