import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import analysis
from analysis.neural import structures
from analysis.neural.complexity import time_and_complexity
from analysis.neural.network import BUNDLED
from kstep import Refusal
from tests.people import seated

CELLS = [f"{whose}_{i}{j}" for whose in ("own", "other") for i in "12" for j in "12"]
WITHOUT_JAX = "import sys, kstep_cli; sys.modules['jax'] = None; sys.exit(kstep_cli.main())"


def relabelled(games, rows=False, columns=False):
    def name(cell):
        i, j = (
            str(3 - int(k)) if swap else k
            for k, swap in zip(cell[-2:], (rows, columns), strict=True)
        )
        return cell[:-2] + i + j

    return games.rename(columns={cell: name(cell) for cell in CELLS})


def played(games, model, people=40):
    first = np.random.default_rng(0).binomial(people, model.predict(games)["p_1"])
    return games.assign(count_1=first, count_2=people - first)


@pytest.mark.parametrize("scale", [1, 0.37, -90])
def test_relabelling_actions_changes_nothing_at_all(games, scale):
    games, model = games[CELLS] * scale, analysis.NeuralPlay()
    expected = model.predict(games).to_numpy()
    for rows, columns in ((True, False), (False, True), (True, True)):
        other = relabelled(games, rows, columns)
        assert (model.predict(other).to_numpy() == expected[:, :: 1 - 2 * rows]).all()
        assert analysis.complexity(other).equals(analysis.complexity(games))


def test_plain_cases_and_the_note_on_range():
    rows = [[40, 30, 5, 2, 20, 20, 20, 20], [30, 1, 1, 30, 30, 1, 1, 30], [7] * 8]
    table, model = pd.DataFrame(rows, columns=CELLS), analysis.NeuralPlay()
    found = model.predict(table)
    assert found["p_1"][0] > 0.9
    assert found["p_1"][1:].tolist() == [0.5, 0.5]
    assert not found.attrs["notes"]
    far = model.predict(table * 1000 - 5000)
    assert far["p_1"][0] > 0.9
    assert "3 of 3 games have payoffs outside" in far.attrs["notes"][0]
    with pytest.raises(Refusal, match="not 2x2"):
        model.predict(table.assign(own_31=1, own_32=1, other_31=1, other_32=1))


def test_predicting_needs_no_jax_and_training_says_how_to_get_it(games, tmp_path):
    games.assign(action=1).to_csv(path := tmp_path / "games.csv", index=False)
    predict, fit = (
        subprocess.run(
            [sys.executable, "-c", WITHOUT_JAX, verb, "neural", path],
            capture_output=True,
            text=True,
        )
        for verb in ("predict", "fit")
    )
    found = pd.read_csv(io.StringIO(predict.stdout))
    np.testing.assert_allclose(found["p_1"], analysis.NeuralPlay().predict(games)["p_1"])
    assert (fit.returncode, fit.stderr.count("\n")) == (1, 1)
    assert 'pip install ".[neural]"' in fit.stderr
    assert sum(file.stat().st_size for file in BUNDLED.iterdir()) < 10**6


def test_quantal_level_k_by_hand_and_refitted(games):
    truth = {"precision": 0.3, "belief_precision": 0.1, "risk_aversion": 0.03}
    model = analysis.QuantalLevelK(**truth)
    u = (1 - np.exp(-0.03 * games[CELLS])) / 0.03
    q = expit(0.1 * (u.other_11 + u.other_21 - u.other_12 - u.other_22) / 2)
    p = expit(0.3 * (q * (u.own_11 - u.own_21) + (1 - q) * (u.own_12 - u.own_22)))
    np.testing.assert_allclose(model.predict(games)["p_1"], p)
    fit = analysis.QuantalLevelK().fit(played(games, model, people=200))
    assert dict(fit.params) == pytest.approx(truth, rel=0.08)


def test_the_equilibrium_and_its_gradient():
    import jax

    payoffs = np.random.default_rng(0).uniform(1, 50, (40, 2, 2, 2))

    def chance(level, xp):
        out = structures.Readout(xp.full((40, 2), level), None, None, xp.zeros(()))
        return structures.equilibrium(out, xp.asarray(payoffs))

    utility = pd.DataFrame((payoffs.reshape(40, 8) / 10) ** 0.7, columns=CELLS)
    expected = analysis.QRE(precision=3 / np.e).predict(utility)["p_1"]
    np.testing.assert_allclose(chance(-1.0, np), expected)
    slope = (chance(-1 + 1e-5, np) - chance(-1 - 1e-5, np)) / 2e-5
    np.testing.assert_allclose(jax.jacfwd(chance)(-1.0, jax.numpy), slope, atol=1e-3)


def test_a_network_learns_known_play_in_any_unit_and_is_saved(games, kstep, tmp_path):
    truth = analysis.QuantalHierarchy(tau=1.5, precision=0.2)
    cents = games.assign(**(100 * games[CELLS]))
    data = cents.assign(**played(games, truth).filter(like="count"))
    data[:500].to_csv(train := tmp_path / "train.csv", index=False)
    cents[500:].to_csv(test := tmp_path / "test.csv", index=False)
    assert kstep("fit", "neural", train, "--members", 1, "--save", tmp_path / "mine.npz")[0] == 0
    out = kstep("predict", "neural", test, "--weights", tmp_path / "mine.npz")[1]
    errors = pd.read_csv(io.StringIO(out))["p_1"] - truth.predict(games[500:])["p_1"].to_numpy()
    assert (errors**2).mean() < 0.001
    assert "is not a network" in kstep("predict", "neural", test, "--weights", train)[2]
    assert (
        "not of neural-qlk"
        in kstep("predict", "neural-qlk", test, "--weights", tmp_path / "mine.npz")[2]
    )


def test_a_network_cannot_predict_noise_in_games_it_has_not_seen(games):
    data = played(games, analysis.Uniform(), people=10)
    row = analysis.compare([analysis.NeuralPlay(members=1)], data, folds=2).table.iloc[0]
    assert row["held_out_r2"] < 0


def test_the_ladder_on_real_games(reference_data):
    data = analysis.read_table(reference_data / "matrix_games/zhu_2025.csv")
    result = analysis.ladder(data, folds=3)
    assert result.table.index[0] == "Free network"
    assert result.table["held_out_mse"]["Free network"] < 0.0055
    assert result.table["held_out_r2"]["Level 2, noise from a network"] > 0.88
    assert result.table["held_out_r2"]["QRE, noise from a network"] > 0.88
    assert "Bundled network is left out: it was trained on 1,936" in result.notes[-1]
    assert analysis.BundledNetwork().fit(data).details["mean_squared_error"] < 0.005


def test_the_index_finds_the_feature_that_makes_people_noisy(games):
    gains = (games[["own_11", "own_12"]].to_numpy() - games[["own_21", "own_22"]].to_numpy()).T
    dominant = gains[0] * gains[1] >= 0
    chances = [
        analysis.QuantalLevelK(precision=value, belief_precision=0.05, risk_aversion=0.02).predict(
            games
        )["p_1"]
        for value in (0.4, 0.05)
    ]
    first = np.random.default_rng(0).binomial(100, np.where(dominant, *chances))
    index = analysis.fit_complexity(games.assign(count_1=first, count_2=100 - first))
    assert np.corrcoef(analysis.complexity(games, index), dominant)[0, 1] < -0.8
    assert (
        index.validation["mse_with_index_noise"] < index.validation["mse_with_constant_noise"] / 2
    )


def test_response_times_and_the_report(games, tmp_path):
    design = pd.concat([games[:40].assign(participant=person) for person in range(20)])
    rng = np.random.default_rng(0)
    logs = 0.2 * analysis.complexity(design) + design["participant"] / 10
    data = analysis.NeuralPlay().simulate(design).assign(rt=rng.lognormal(logs, 0.4))
    low, high = time_and_complexity(data).interval
    assert 0.1 < low < 0.2 < high < 0.3
    data.to_csv(tmp_path / "games.csv", index=False)
    page = analysis.report(tmp_path / "games.csv", tmp_path).read_text(encoding="utf-8")
    assert page.partition('id="ladder"')[2].partition("<td>")[2].startswith("Bundled network")
    assert "one more unit of complexity" in page


def test_games_are_drawn_by_complexity():
    low, spread, high = (
        analysis.draw_games(10, by_complexity=way, pool=500)["complexity"]
        for way in ("low", "spread", "high")
    )
    assert low.max() < spread.min() < -1 < 0.7 < spread.max() < high.min()


def test_the_app_plays_the_games_on_which_models_disagree(kstep, server, tmp_path):
    path = tmp_path / "next.csv"
    words = ("games", "draw", 2, "--disagree", "neural", "nash error=0", "--pool", 300)
    assert kstep(*words, "--out", path)[0] == 0
    assert "exists already" in kstep(*words, "--out", path)[2]
    session, people = seated(server, "matrix_games", 2, games=str(path), rounds=2)
    for person in people * 2:
        person.submit(action="1")
    rows = pd.DataFrame(server.export(session)["matrix_games"])
    assert set(rows["game"]) == set(pd.read_csv(path)["game"])
    gaps = analysis.NeuralPlay().predict(rows) - analysis.Nash(error=0).predict(rows)
    assert gaps["p_1"].abs().mean() > 0.6


def test_a_small_table_is_compared_with_the_bundled_network(games, kstep, tmp_path):
    played(games[:20], analysis.NeuralPlay()).to_csv(path := tmp_path / "few.csv", index=False)
    found = json.loads(kstep("compare", path, "--json")[1])
    assert found["models"][0]["model"] == "neural-bundled"
    assert "Left out neural: training takes at least 50 different games." in found["notes"]


def test_columns_left_empty_by_larger_games_change_no_score(games):
    played = games.assign(count_1=30, count_2=10)
    larger = {f"{whose}_3{j}": np.nan for whose in ("own", "other") for j in (1, 2)}
    scores = [
        analysis.compare([analysis.BundledNetwork()], table).table["held_out_mse"].item()
        for table in (played, played.assign(**larger, count_3=np.nan))
    ]
    assert scores[0] == pytest.approx(scores[1])
