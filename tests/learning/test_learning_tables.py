"""Histories from tables as people have them, through Python and the command line."""

import io
import json
import pickle

import numpy as np
import pandas as pd
import pytest

import analysis
from analysis.learning.section import SECTION
from analysis.reporting.document import Report
from kstep import Refusal
from kstep_cli import main

EWA = analysis.EWA(delta=0.5, phi=0.8, kappa=0.2, precision=2)


@pytest.fixture(scope="module")
def pairs(design):
    return EWA.simulate(design("asymmetric_matching_pennies", 30, 20), seed=2)


def loglik(data, model=EWA):
    return model.fit(data, intervals=False).loglik


def test_simulated_partners_face_each_other(pairs):
    actions, seen = (
        pairs[column].to_numpy().reshape(-1, 2, 20) for column in ("action", "other_action")
    )
    assert (actions[:, ::-1] == seen).all()


def test_simulation_follows_the_groups_of_a_design(design):
    table = design("entry", 12, 5)
    table["group"] = (np.repeat(np.arange(12), 5) + table["round"]) % 12 // 6
    data = EWA.simulate(table)
    assert data["entrants"].equals(data.groupby(["round", "group"])["entered"].transform("sum"))


@pytest.mark.parametrize(("game", "outcome"), [("wide", "other_action"), ("entry", "entrants")])
def test_stand_ins_fill_a_short_group(design, game, outcome):
    data = EWA.replace(precision=0).simulate(design(game, 1, 60))
    assert len(data) == 60
    assert data[outcome].notna().all()
    assert data[outcome].max() >= 3


@pytest.mark.filterwarnings("error")
def test_without_a_group_size_everyone_is_in_one_contest(design):
    data = EWA.simulate(design("beauty", 9, 3)[["participant", "round"]])
    means = data.groupby("round")["guess"].transform("mean")
    assert data["target"].to_numpy() == pytest.approx(2 / 3 * means)


def test_each_game_and_each_session_has_its_own_history(design, pairs):
    other = EWA.simulate(design("wide", 30, 20))
    apart = loglik(pairs) + loglik(other)
    alternating = [
        pairs.assign(round=2 * pairs["round"] - 1),
        other.assign(round=2 * other["round"]),
    ]
    assert loglik(pd.concat(alternating)) == pytest.approx(apart)
    twice = pd.concat([pairs.assign(session="a"), pairs.assign(session="b")])
    assert loglik(twice) == pytest.approx(2 * loglik(pairs))


@pytest.mark.parametrize(
    "model", [EWA, analysis.Teaching(**EWA.fixed, sophisticated=0.3, perceived=0.2, horizon=0.5)]
)
def test_a_part_of_the_rounds_keeps_the_history_before_it(pairs, model):
    fits = model.fit(pairs.assign(late=pairs["round"] > 12), by="late", intervals=False)
    assert sum(fit.loglik for fit in fits.values()) == pytest.approx(loglik(pairs, model))
    late = pickle.loads(pickle.dumps(fits[True]))
    assert late.predict().to_numpy() == pytest.approx(model.predict(pairs)[pairs["round"] > 12])


def test_editing_a_fits_data_changes_its_history(pairs):
    edited = EWA.fit(pairs).data.assign(other_action=1)
    assert loglik(edited) == pytest.approx(loglik(pairs.assign(other_action=1)))


@pytest.mark.parametrize(("game", "outcome"), [("beauty", "target"), ("entry", "entrants")])
def test_outcomes_are_worked_out_from_a_groups_choices(design, game, outcome):
    model = EWA.replace(precision=0.2, round_1=0.7, round_5=0.1, equilibrium=0)
    data = model.simulate(design(game, 12, 5).assign(group=np.repeat([1, 2], 30)))
    assert loglik(data.drop(columns=outcome), model) == pytest.approx(loglik(data, model))
    with pytest.raises(Refusal, match=f"{outcome} or group"):
        model.fit(data.drop(columns=[outcome, "group"]))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data.drop(columns="other_action"), "needs the column other_action"),
        (lambda data: data.drop(columns="participant"), "needs the column participant"),
        (lambda data: data.drop(columns="round"), "needs the column round"),
        (lambda data: data.assign(round=data["round"].replace(3, np.nan)), "round is empty"),
        (lambda data: data.assign(round=data["round"].replace(3, 2)), "that round twice"),
        (lambda data: data[data["round"] == 1], "no learning to fit"),
        (lambda data: data.assign(feedback=0), "no learning to fit"),
        (lambda data: data.drop(columns="action").assign(count_1=2, count_2=3), "counts do not"),
    ],
)
def test_refusals_name_the_cause(pairs, spoil, cause):
    with pytest.raises(Refusal, match=cause):
        analysis.EWA().fit(spoil(pairs))


def test_fit_and_predict_on_the_command_line(pairs, tmp_path, capsys):
    unanswered = pairs.assign(action=pairs["action"].mask(pairs["round"] == 20))
    shuffled = unanswered.sample(frac=1, random_state=0)
    shuffled.to_csv(path := tmp_path / "play.csv", index=False)
    assert not main(["fit", "ewa", str(path), "--json", "--plot", str(tmp_path / "paths.png")])
    printed, fit = json.loads(capsys.readouterr().out), analysis.EWA().fit(unanswered)
    assert (printed["n"], list(printed["params"])) == (570, ["delta", "phi", "kappa", "precision"])
    assert printed["loglik"] == pytest.approx(fit.loglik)
    assert (tmp_path / "paths.png").stat().st_size

    assert not main(
        ["predict", "ewa", str(path), *(f"--fix={k}={v}" for k, v in EWA.fixed.items())]
    )
    predicted = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert list(predicted) == [*pairs, "p_1", "p_2"]
    assert predicted["p_1"].to_numpy() == pytest.approx(EWA.predict(pairs)["p_1"][shuffled.index])


def test_learning_beats_qre_on_new_people_and_later_rounds(pairs):
    table = analysis.compare(None, pairs).table
    assert table.index[0] == table["later_loglik"].idxmax() == "ewa"
    assert table["held_out_loglik"]["ewa"] > table["held_out_loglik"]["qre"] + 20
    trained = analysis.EWA().fit(pairs[pairs["round"] <= 14], intervals=False)
    later = loglik(pairs, trained.fitted) - trained.loglik
    assert table["later_loglik"]["ewa"] == pytest.approx(later, abs=1e-3)


def test_the_report_has_a_section_only_after_feedback(pairs, tmp_path):
    def section(feedback):
        pairs[pairs["round"] <= 8].assign(feedback=feedback).to_csv(tmp_path / "a.csv", index=False)
        return "".join(SECTION.build(Report(analysis.read(tmp_path))))

    html = section(1)
    assert all(text in html for text in ("Self-tuning EWA", "On later rounds", "sophisticates"))
    assert not section(0)
