import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import analysis
from analysis.bargaining.strikes import roc
from analysis.bargaining.strikes.folds import make_folds
from kstep import Refusal


def test_the_features_of_one_trial_by_hand():
    # The offer is dragged from 1.0 to 1.4 at 1 s, then to 1.6 at 2 s; the demand meets it at 3.5 s.
    moves = [(0, 5, -900), (1, 15, -900), (0, 6, 950), (0, 7, 1000), (0, 8, 2000), (1, 8, 3500)]
    trace = " ".join(f"{who}:{place}:{ms}:{ms}" for who, place, ms in moves)
    trial = pd.DataFrame([{"pie": 4, "deal": 1, "duration": 5, "trace": trace}])
    found = analysis.trace_features(trial, [1.5, 3, 4, 5]).set_index("time")
    expected = {
        "gap": [1.6, 1.4, 0],
        "offer_opening": [1, 1, 1],
        "offer_concessions": [1, 2, 2],
        "offer_last_size": [0.4, 0.2, 0.2],
        "offer_still_for": [0.5, 1, 2],
        "offer_speed": [0.4, 0, 0],
        "demand_last_size": [0, 0, 1.4],
        "demand_still_for": [1.5, 3, 0.5],
        "matched_for": [0, 0, 0.5],
        "demand_share": [0.75, 0.75, 0.4],
    }
    np.testing.assert_allclose(found[list(expected)].T, list(expected.values()), atol=1e-6)


@pytest.mark.parametrize("time", [0, 2, 4.5, 7])
def test_a_feature_uses_nothing_after_its_time(trials, time):
    def rewritten(trace):
        past = [move for move in trace.split() if int(move.split(":")[2]) <= 1000 * time]
        soon = round(1000 * time) + 1
        return " ".join([*past, f"0:0:{soon}:{soon}", f"1:30:{soon}:{soon}"])

    running = trials[trials["duration"] > time]
    other_future = running.assign(
        trace=running["trace"].map(rewritten), duration=10.0, deal=0.0, agreed=np.nan
    )
    real, other = (analysis.trace_features(data, [time]) for data in (running, other_future))
    pd.testing.assert_frame_equal(real.drop(columns="strike"), other.drop(columns="strike"))
    assert real.notna().all(axis=None)


@pytest.fixture(scope="module")
def result(trials):
    return analysis.predict_strikes(trials)


def test_only_trials_still_running_are_scored(trials, result):
    for time, scored in result.scores.groupby("time"):
        assert scored["trial"].tolist() == np.flatnonzero(trials["duration"] > time).tolist()
    assert result.table["trials"].min() < 0.7 * len(trials)


def test_the_process_adds_to_the_pie_as_time_passes(result):
    both = result.table[result.table["features"] == "both"]
    assert (both["gain_low"][both["time"] >= 4] > 0).all()
    assert "gap" in result.importance.index[0]
    rows = result.table[result.table["time"] == result.at].set_index(["learner", "features"])
    for name, caught in result.curves.items():
        assert caught.mean() == pytest.approx(rows["auc"][name], abs=0.01)


def test_shuffled_outcomes_cannot_be_predicted(trials):
    tables = [analysis.predict_strikes(trials, shuffle=True, seed=s).table for s in range(3)]
    table = pd.concat(tables)
    assert table["auc"].mean() == pytest.approx(0.5, abs=0.025)
    assert ((table["low"] <= 0.5) & (table["high"] >= 0.5)).mean() > 0.85


@pytest.mark.parametrize("hold_out", ["session", "participant"])
def test_nobody_tested_was_trained_on(trials, hold_out):
    folds = make_folds(trials, hold_out, np.random.default_rng(0))
    players = trials[["participant", "partner"]].to_numpy()
    assert set(folds.test) == set(folds.train)
    for fold, train in folds.train.items():
        assert train.sum() > 200
        assert set(players[train].flat).isdisjoint(players[folds.test == fold].flat)


def test_the_area_and_its_error_against_scikit_learn_and_repeated_samples():
    rng, areas, errors = np.random.default_rng(0), [], []
    for _ in range(200):
        strike = rng.integers(0, 2, 150)
        scores = (strike + rng.normal(size=150)).round()  # with ties
        auc, influence = roc.area(scores, strike, np.zeros(150))
        areas.append(auc)
        errors.append(np.sqrt(influence @ influence))
    assert auc == pytest.approx(roc_auc_score(strike, scores))
    assert np.mean(errors) == pytest.approx(np.std(areas), rel=0.15)


def test_too_little_data_is_refused(trials):
    with pytest.raises(Refusal, match="at least 10 strikes"):
        analysis.predict_strikes(trials[:12])
    with pytest.raises(Refusal, match="two sessions"):
        analysis.predict_strikes(trials[:240].drop(columns="partner"))


def test_the_command_on_one_session(trials, kstep, tmp_path):
    trials[:240].to_csv(path := tmp_path / "trials.csv", index=False)
    _, out, _ = kstep("strikes", path, "--json", "--at", 3, "--plot", tmp_path / "roc.svg")
    found = json.loads(out)
    assert found["at"] == 3
    assert "12 participants" in " ".join(found["notes"])
    assert "Simulated" in " ".join(found["notes"])
    assert (tmp_path / "roc.svg").stat().st_size
