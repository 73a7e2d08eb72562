import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import analysis
from analysis.planning.designs import FromGame
from kstep import Refusal, catalogue
from kstep.games.entry_game import EntryGame

OFFERS = analysis.model_from_text("lookahead share=0.5 per_stage=0 noise=0.1")
PIES = pd.DataFrame({"pie_1": [10**6], "lookahead": [0]})
QRE = analysis.QRE(precision=0.3)


@pytest.fixture(autouse=True)
def one_core():
    with analysis.computing(cores=1):
        yield


def test_a_normal_mean_has_the_power_and_error_of_a_t_test():
    """One offer a person, with all else known, is a sample of 25 from a normal distribution."""
    plan = {"participants": 25, "hold": ["per_stage", "noise"], "runs": 200}
    result = analysis.power(OFFERS, PIES, null={"share": 0.45}, versus={"share": 0.56}, **plan)
    one, two = result.table.to_dict("records")
    t, t_both = stats.t.ppf(0.975, 24), 0.06 / (0.1 * np.sqrt(2 / 25))
    assert one["power"] == pytest.approx(stats.nct.sf(t, 24, 2.5), abs=3 * one["power_se"])
    assert two["power"] == pytest.approx(stats.nct.sf(t, 48, t_both), abs=3 * two["power_se"])
    assert (two["parameter"], two["truth"]) == ("share[B] - share[A]", pytest.approx(0.06))
    for row, error in ((one, 0.02), (two, 0.02 * np.sqrt(2))):
        assert row["rmse"] == pytest.approx(error, abs=3 * row["rmse_se"])
        assert row["bias"] == pytest.approx(0, abs=3 * row["bias_se"])
        assert row["coverage"] == pytest.approx(0.95, abs=3 * row["coverage_se"])
        assert row["bias_se"] == pytest.approx(error / np.sqrt(200), rel=0.15)
        assert row["rmse_se"] == pytest.approx(error / np.sqrt(400), rel=0.3)


@pytest.mark.parametrize("game", [game for game in catalogue.GAMES if game != "cursor_bargaining"])
def test_every_game_recovers_its_bots_model(game):
    given = analysis.model_from_text(catalogue.game(game)().bot_model)
    result = analysis.power(given, game, participants=200, runs=2)
    assert set(given.fixed) <= set(result.table["parameter"])
    assert not result.table["failed"].any()
    draws = result.draws
    assert ((draws["estimate"] - draws["truth"]).abs() <= draws["high"] - draws["low"]).all()
    assert (result.table["cost"] > 200 * 5).all()


@pytest.mark.parametrize("matching", ["fixed", "random"])
def test_partners_face_the_two_sides_of_one_game(matching):
    settings = {"matching": matching, "cohort_size": 4, "pool_size": 7}
    rows = FromGame("matrix_games", settings).draw(12, 5, np.random.default_rng(0))
    first, second = (
        rows[rows["role"] == r].set_index(["round", "group"]).sort_index() for r in (1, 2)
    )
    assert len(first) == 30 and first.index.equals(second.index)
    assert first["own_12"].equals(second["other_21"]) and first["cohort"].equals(second["cohort"])
    pairs = set(zip(first["participant"], second["participant"], strict=True))
    assert (len(pairs) == 6) == (matching == "fixed")


def test_cost_follows_the_rules_of_pay():
    def cost(**prices):
        settings = {"group_size": 5, "rounds": 4, "paid_rounds": 2, "prize": 10}
        model = analysis.LevelK(tau=1, noise=2, round_1=0, round_5=0, equilibrium=0)
        plan = {"settings": settings, "hold": list(model.fixed)[1:], "participants": 10, "runs": 2}
        return analysis.power(model, "beauty_contest", **plan, **prices).table["cost"].item()

    assert cost() == 10 * (5 + 2 * 10 / 5)
    assert cost(fee=2, bonus=1, commission=0.5) == 45
    assert cost(hourly=240) == 10 * 240 * 5 / 60


def test_entry_is_costed_at_the_payoffs_of_the_game():
    design = FromGame(rules := EntryGame(group_size=4, matching="random"), {})
    played = QRE.simulate(design.draw(8, 3, np.random.default_rng(0)))
    paid = [
        points
        for _, group in played.groupby(["round", "group"])
        for points in rules.payoffs(group["entered"].tolist(), int(group["capacity"].iloc[0]))
    ]
    assert design.bonus(played, 8, 3) == pytest.approx(float((40 + sum(paid) / 24) / 4))


def test_a_design_gets_the_same_numbers_whatever_the_rest_of_the_grid():
    def table(**more):
        return analysis.power(QRE, "entry_game", runs=6, **more).table.query("participants == 40")

    alone = table(participants=40, trials=5)
    among = table(participants=[20, 40], trials=[5, 3]).query("trials == 5")
    assert alone.to_numpy().tolist() == among.to_numpy().tolist()
    assert table(participants=40, trials=5, seed=1)["bias"].item() != alone["bias"].item()


def test_the_command_plans_from_a_pilot(kstep, design, tmp_path):
    pilot = QRE.simulate(design("matrix_games", people=8))
    pilot.to_csv(file := tmp_path / "pilot.csv", index=False)
    grid = ["--participants", "6,30", "--trials", "4,25", "--runs", 10, "--null", "precision=0.2"]
    files = ["--save", tmp_path / "t.csv", "--plot", tmp_path / "f.svg"]
    code, out, _ = kstep("power", "qre", file, *grid, *files, "--bonus", 3, "--json")
    designs = json.loads(out)["designs"]
    assert code == 0 and [row["cost"] for row in designs] == [48, 240, 48, 240]
    assert designs[0]["truth"] == pytest.approx(analysis.QRE().fit(pilot).params["precision"])
    assert designs[-1]["width"] < designs[0]["width"] / 3
    assert pd.read_csv(tmp_path / "t.csv")["power"].tolist() == [row["power"] for row in designs]
    assert "<svg" in (tmp_path / "f.svg").read_text(encoding="utf-8")


def test_the_summary_names_the_cheapest_design(kstep):
    plan = "--given precision=0.3 --null precision=0.05 --participants 40,80 --runs 5"
    out = kstep("power", "qre", "entry_game", *plan.split())[1]
    assert "Cheapest with 80% power: participants 40, trials 10" in out


def test_runs_that_cannot_be_fitted_count_as_finding_nothing():
    class Fussy(type(OFFERS)):
        def select(self, data):
            if data["offer_1"].iloc[0] > 500_000:
                raise Refusal("too generous")
            return data, []

    plan = {"participants": 20, "hold": ["per_stage", "noise"], "null": {"share": 0}, "runs": 20}
    result = analysis.power(Fussy(**OFFERS.fixed), PIES, **plan)
    failed = result.table["failed"].item()
    assert 0 < failed < 20 and result.table["power"].item() == pytest.approx(1 - failed / 20)
    assert "too generous" in result.summary()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("ch entry_game", "use --given"),
        ("ch entry_game --fix tau=1", "nothing to estimate"),
        ("ch entry_gam --given tau=1", "neither a file nor"),
        ("ddm entry_game", "does not explain entry_game"),
        ("ch entry_game --given tau=1 --participants 30,40", "groups of 20"),
        ("ch entry_game --given tau=1 --participants many", "whole number"),
        ("ch entry_game --given tau=1 --participants 1e7", "at most"),
        ("ch entry_game --given tau=1 --null tua=2", "tua has no given value"),
        ("ch entry_game --given tau=1 --null tau=-1", "between 0 and 20"),
        ("ch entry_game --given tau=1 --versus tau=1", "the same"),
        ("ch entry_game --given tau=1 --set p=2", "no setting p"),
        ("ch entry_game --given tau=1 --commission 33", "write 0.33"),
        ("ch entry_game --given tau=1 --save plan.docx", "must end in"),
    ],
)
def test_a_bad_plan_is_refused_with_its_cause(kstep, words, cause):
    code, out, error = kstep("power", *words.split())
    assert (code, out) == (1, "") and cause in error
