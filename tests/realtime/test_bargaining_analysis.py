import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import analysis
from analysis.bargaining.sections import cursor_bargaining, shrinking_pie
from analysis.bargaining.simulated import simulate_trials
from analysis.bargaining.summaries import coefficient
from analysis.bargaining.traces import expand
from analysis.reporting.document import Report
from analysis.theory.bargaining import cursor_equilibria, two_offer_equilibrium
from kstep import Refusal


@pytest.fixture(scope="module")
def simulated():
    return simulate_trials(600, seed=3)


def text_of(section, path):
    blocks = "".join(section.build(Report(analysis.read(path))))
    return " ".join(re.sub(r"<[^>]+>", " ", blocks).split()), blocks.count("<img")


def test_the_published_deal_rates():
    equilibria = cursor_equilibria(range(1, 7))
    assert equilibria["efficient"].deal_rates == pytest.approx([0.4, 0.6, 0.8, 1, 1, 1])
    assert equilibria["efficient"].payments == pytest.approx([0.5, 1, 1.5, 2, 2, 2])
    assert equilibria["equal split"].deal_rates == pytest.approx(np.arange(2, 8) / 7)


@pytest.mark.parametrize("seed", range(5))
def test_nobody_gains_by_feigning_any_other_pie(seed):
    rng = np.random.default_rng(seed)
    for m in cursor_equilibria(rng.uniform(1, 20, 8), rng.uniform(0.1, 1, 8)).values():
        feigning = m.deal_rates * (m.pies[:, None] - m.payments)  # [true pie, claimed pie]
        assert feigning.max(axis=1) == pytest.approx(feigning.diagonal())
        assert feigning.diagonal(-1) == pytest.approx(feigning.diagonal()[1:])  # none to spare


def test_likely_small_pies_lower_the_cutoff():
    efficient = cursor_equilibria([1, 1, 1, 1, 2, 3])["efficient"]
    assert (efficient.deal_rates.tolist(), efficient.payments.tolist()) == ([1] * 3, [0.5] * 3)


@pytest.mark.parametrize("discount", [0.3, 0.8, 0.95])
def test_the_two_prices_against_a_search(discount):
    cutoff = np.linspace(0, 100, 100_001)
    first = cutoff - discount * (cutoff - cutoff / 2)  # leaves the marginal buyer indifferent
    best = np.argmax(first * (100 - cutoff) + discount * (cutoff / 2) ** 2)
    found = two_offer_equilibrium(discount)
    assert (found.cutoff, found.price) == pytest.approx((cutoff[best], first[best]), abs=0.001)
    assert found.price2 == found.cutoff / 2


@pytest.mark.parametrize(("clock", "opening"), [("server", False), ("browser", True)])
def test_the_grid_against_a_plain_loop(simulated, clock, opening):
    def lag(found):
        return f":{int(found[1]) + 13}:{found[1]}"

    data = simulated[:25].copy()
    data["trace"] = [re.sub(r":(\d+):\1\b", lag, trace) for trace in data["trace"]]
    cursors = expand(data, clock, opening)
    assert cursors.time[[0, 1, -1]] == pytest.approx([-2 * opening, 0.025 - 2 * opening, 10])
    for index, trial in enumerate(data.itertuples()):
        events = [[int(n) for n in change.split(":")] for change in trial.trace.split()]
        for who, found in enumerate((cursors.informed[index], cursors.uninformed[index])):
            own = [(e[2 + (clock == "browser")], e[1] / 5) for e in events if e[0] == who]
            expected = [
                [at for t, at in own if t <= ms][-1] if ms <= 1000 * trial.duration else np.nan
                for ms in np.round(1000 * cursors.time)
            ]
            np.testing.assert_allclose(found, expected)
    assert len(cursors.to_frame()) == np.isfinite(cursors.informed).sum()


@pytest.mark.parametrize("trace", ["0:1:-2000", "0:1:0:0 1:2:0:0 2:1:5:5", "1:2:0:0", "=1+1"])
def test_a_damaged_trace_is_refused(trace):
    with pytest.raises(Refusal, match="who:place:server:browser"):
        expand(pd.DataFrame({"trace": [trace]}))


def test_simulated_players_strike_more_at_small_pies(simulated):
    rates = simulated.groupby("pie")["deal"].mean()
    assert rates[1] < rates[2] < rates[4] and rates[1] > 0.05 and rates[6] < 1
    assert simulate_trials(20, seed=3).equals(simulated[:20])


def test_intervals_against_scipy():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"participant": np.repeat(range(12), 5), "y": rng.normal(size=60)})
    by_person = stats.ttest_1samp(data.groupby("participant")["y"].mean(), 0)
    assert coefficient(data, "y").interval == pytest.approx(tuple(by_person.confidence_interval()))
    data["x"] = rng.normal(size=60)
    assert coefficient(data, "y", "x").value == pytest.approx(
        stats.linregress(data.x, data.y).slope
    )


def test_the_cursor_report(simulated, tmp_path):
    simulated.to_csv(path := tmp_path / "trials.csv", index=False)
    text, figures = text_of(cursor_bargaining, path)
    smallest = simulated[simulated["pie"] == 1]
    assert re.search(
        rf" 1 {len(smallest)} {smallest['deal'].mean():.4f} \S+ \S+ 0.4000 0.2857", text
    )
    assert figures == 2


def test_the_pie_report_on_published_data(reference_data):
    path = reference_data / "bargaining" / "konovalov_krajbich_2023.csv"
    text, figures = text_of(shrinking_pie, path)
    hidden, visible = pd.read_csv(path).groupby("rt_visible")["price"].mean()
    assert re.search(rf"First price {hidden:.2f} \S+ \S+ {visible:.2f} \S+ \S+ 45.00", text)
    assert "1,789 bargains" in text and "asks 45 and then 37.5" in text
    assert figures == 2


@pytest.mark.parametrize(
    ("section", "content"),
    [
        (cursor_bargaining, "pie,deal\n3,0\n"),
        (shrinking_pie, "value,price,surplus,accepted\n60,40,20,1\n"),
        (shrinking_pie, "value,price,surplus,accepted,rt,price2\n60,70,-10,0,2,30\n"),
    ],
)
def test_one_bare_row_is_still_reported(section, content, tmp_path):
    (path := tmp_path / "pilot.csv").write_text(content, encoding="utf-8")
    assert text_of(section, path)[1] >= 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("role,pie,deal\nInformed,3,1\nproposer,3,0\n", "informed or uninformed"),
        ("role,value,price,surplus,accepted,rt\nseller,60,40,20,1,7\n", "only buyers"),
    ],
)
def test_rows_of_the_wrong_role_are_refused(content, cause, tmp_path):
    (path := tmp_path / "pilot.csv").write_text(content, encoding="utf-8")
    with pytest.raises(Refusal, match=cause):
        analysis.read(path)
