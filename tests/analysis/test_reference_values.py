"""Real people's choices, against values from separate implementations and from the papers."""

import pandas as pd
import pytest

import analysis


@pytest.mark.parametrize(
    ("file", "model", "params", "loglik", "slack"),
    [
        ("zhu_2025", "qre", {"precision": 0.09459}, -42200.87, 0.01),
        ("zhu_2025", "qch", {"tau": 1.2666, "precision": 0.3573}, -40551.28, 0.01),
        ("ochs_1995", "qre", {"precision": 1.84561}, -174.7645, 0.0001),
        # These references come from coarser grids, so ours may be a little higher.
        ("zhu_2025", "ch", {"tau": 0.898}, -41457.3, 0.25),
        ("zhu_2025", "level-k", {"tau": 0.936}, -41453.2, 0.05),
        ("cooper_van_huyck_2003", "ch", {"tau": 0.80}, -1743.44, 0.01),
        ("costa_gomes_2001", "ch", {"tau": 1.80}, -816.51, 0.15),
    ],
)
def test_matrix_games(reference_data, file, model, params, loglik, slack):
    data = analysis.read(reference_data / "matrix_games" / f"{file}.csv").matrix_games
    fit = analysis.model_from_text(model).fit(data)
    assert dict(fit.params) == pytest.approx(params, rel=0.003 if "tau" in params else 1e-4)
    assert fit.loglik == pytest.approx(loglik, abs=slack)
    assert fit.converged


def test_single_decisions_give_the_estimate_of_their_counts(reference_data):
    files = [reference_data / "matrix_games" / f"zhu_2025{end}.csv" for end in ("", "_decisions")]
    counted, single = (analysis.QRE().fit(analysis.read_table(files[:n])) for n in (1, 2))
    assert single.n == counted.n == 74878
    assert single.loglik == pytest.approx(counted.loglik)
    assert "by participant" in single.interval_method
    assert "by game (968" in counted.interval_method


def test_errors_of_shares(reference_data):
    data = analysis.read_table(reference_data / "matrix_games" / "zhu_2025.csv")
    models = [analysis.Uniform(), analysis.QRE(), analysis.LevelK()]
    comparison = analysis.compare(models, data, folds=2)
    assert "sampling noise alone gives 0.0044" in comparison.summary()
    assert comparison.table.loc["uniform", "completeness"] == pytest.approx(0)
    errors = comparison.table["mse"].to_dict()
    assert errors == pytest.approx({"uniform": 0.0876, "qre": 0.0262, "level-k": 0.0222}, abs=1e-4)


def test_classroom_guesses_by_matching_the_mean(reference_data):
    data = analysis.read(reference_data / "beauty_contest/knight_classes.csv").beauty_contest
    fit = analysis.CognitiveHierarchy(method="mean").fit(data)
    assert fit.n == 739
    assert fit.params["tau"] == pytest.approx(1.2586, abs=1e-4)


def test_means_published_for_each_pool(reference_data):
    pools = pd.read_csv(reference_data / "beauty_contest" / "camerer_ho_chong_2004_pools.csv")
    pools = pools[(pools["group_size"] != "3") & (pools["tau"] <= 2.3)]
    assert len(pools) == 11
    for _, pool in pools.iterrows():
        model = analysis.CognitiveHierarchy(tau=pool["tau"], large_group=pool["group_size"] != "2")
        game = pd.DataFrame({"p": [pool["p"]], "group_size": 2})
        mean = model.predict(game)["predicted_mean"].item()
        assert mean == pytest.approx(pool["model_mean"], abs=0.6)  # their step 0 averages 49.5


def test_another_projects_otree_exports(reference_data):
    roles = {"guess": "player.accepted_offer", "p": "player.id_in_group"}
    data = analysis.read(reference_data / "formats" / "otree_per_app.csv", columns=roles)
    assert len(data.beauty_contest) + data.exclusions["rows"].sum() == 954
    assert "seat never used" in data.exclusions["reason"].tolist()
    assert "participant.label" not in data.beauty_contest
