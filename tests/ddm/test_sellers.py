"""From eBay's files to the comparison of models, seller by seller."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest

import analysis
from analysis.diffusion.seller import MODELS, Seller
from analysis.diffusion.sellers import simulate_offers
from benchmarks.ddm import field_recovery
from kstep import Refusal

ZONE = "America/Los_Angeles"
THREADS = """\
anon_item_id,anon_byr_id,anon_slr_id,offr_type_id,status_id,offr_price,src_cre_date,response_time,slr_hist
1,1,9,0,1,80,03jul2012 18:30:00,03jul2012 18:40:00,5
2,1,9,2,7,95,04jul2012 11:00:00,06jul2012 11:00:00,
2,1,9,2,0,90,04jul2012 13:00:00,06jul2012 13:00:00,
2,1,9,0,7,50,04jul2012 10:00:00,06jul2012 10:00:00,6
2,1,9,1,7,60,04jul2012 12:00:00,06jul2012 12:00:00,
2,2,9,0,8,55,04jul2012 09:00:00,04jul2012 09:05:00,7
3,1,9,0,2,70,05jul2012 08:00:09,05jul2012 09:00:00,
3,1,9,0,6,10,05jul2012 08:00:00,05jul2012 08:00:00,8
4,1,9,0,9,99,06jul2012 08:00:00,06jul2012 08:00:00,9
5,1,9,0,0,40,07jul2012 06:00:00,09jul2012 06:00:00,10
6,1,9,0,2,40,10mar2013 01:00:00,10mar2013 04:00:00,11
7,1,9,0,2,40,04nov2012 01:30:00,04nov2012 05:00:00,12
8,1,9,0,7,40,08jul2012 06:00:00,10jul2012 06:00:00,13
9,1,9,0,1,400,08jul2012 06:00:00,08jul2012 07:00:00,14
10,1,9,0,1,40,08jul2012 06:00:00,08jul2012 07:00:00,15
"""


@pytest.fixture
def files(tmp_path):
    threads, listings = tmp_path / "threads.csv", tmp_path / "lists.csv.gz"
    threads.write_text(THREADS, encoding="utf-8")
    prices = "title,start_price_usd,anon_item_id\n" + "".join(
        f"x,100,{i}\n" for i in range(9, 0, -1)
    )
    listings.write_bytes(gzip.compress(prices.encode()))
    return threads, listings


def test_first_offers(files, monkeypatch):
    monkeypatch.setattr("analysis.diffusion.ebay.CHUNK", 2)  # threads straddle chunks
    data = analysis.read_ebay(*files, time_zone=ZONE, seller_zone="America/New_York")
    nan = np.nan
    expected = [
        [1, 0.8, 21.5, 1, 600, 172800],
        [2, 0.5, 13, 0, 3600, 172800],  # countered: answered at the first counter-offer
        [2, 0.55, 12, nan, nan, 300],  # lost to another buyer
        [5, 0.4, 9, nan, nan, 172800],  # expired
        [6, 0.4, 5, 0, 7200, 172800],  # the clocks went forward
    ]
    columns = ["item", "ratio", "hour", "accepted", "rt", "deadline"]
    np.testing.assert_allclose(data.offers[columns], expected)
    assert data.exclusions.set_index("reason")["rows"].to_dict() == {
        "not a first offer": 4,
        "accepted automatically": 1,
        "declined automatically": 1,
        "a time that the clock change skipped or repeated": 1,
        "countered, but the counter-offer is not in the file": 1,
        "no list price": 1,
        "offer above the list price": 1,
    }
    assert analysis.read_ebay(*files, time_zone=ZONE, min_answers=4).offers.empty


def test_the_same_file_saved_another_way(files):
    clean = analysis.read_ebay(*files, time_zone=ZONE).offers
    header, body = THREADS.replace(",", ";").split("\n", 1)
    body = body.replace("03jul2012", "2012-07-03").replace(";80;", ";80,0;").replace("jul", "JUL")
    files[0].write_bytes(
        f"Offers\n{header.upper()}\n\n{body}".replace("\n", "\r\n").encode("utf-8-sig")
    )
    pd.testing.assert_frame_equal(analysis.read_ebay(*files, time_zone=ZONE).offers, clean)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("03jul2012 18:30:00", "03/07/2012 18:30", "line 2: src_cre_date is '03/07/2012 18:30'"),
        ("status_id", "state", "no column status_id"),
        ("\n3,1,9,0,2,70", "\n3,1,9,0,2,many", "line 8: offr_price is 'many'"),
        ("\n4,1,9", "\n4,,9", "line 10: anon_byr_id is empty"),
        (THREADS.split("\n", 1)[1], "", "no offers"),
    ],
)
def test_bad_files(files, old, new, message):
    files[0].write_text(THREADS.replace(old, new), encoding="utf-8")
    with pytest.raises(Refusal, match=message):
        analysis.read_ebay(*files, time_zone=ZONE)


def test_ebay_command(files, run, tmp_path):
    words = ["ddm", "ebay", files[0], "--listings", files[1], "--time-zone"]
    code, _, log = run(*words, ZONE, "--out", tmp_path / "offers.csv")
    assert (code, len(pd.read_csv(tmp_path / "offers.csv"))) == (0, 5)
    assert "Excluded 4 of the rows: not a first offer." in log
    assert "holds the data" in run(*words, ZONE, "--out", files[0])[2]
    assert "not a time zone" in run(*words, "Pacific", "--out", tmp_path / "x.csv")[2]
    assert "no seller answered 50" in run("ddm", "sellers", tmp_path / "offers.csv")[2]


def test_the_published_format(reference_data):
    data = analysis.read_ebay(reference_data / "formats" / "ebay_threads.csv", time_zone=ZONE)
    assert len(data.offers) + data.exclusions["rows"].sum() == 99
    assert data.offers["rt"][:3].tolist() == [2612, 6421, 4234]
    with pytest.raises(Refusal, match="read the listings too"):
        analysis.fit_sellers(data.offers)


def test_the_true_model_is_chosen_most_often(run, tmp_path):
    sellers = [
        field_recovery.seller(model, 150, 4 * n + k)
        for k, model in enumerate(MODELS)
        for n in range(3)
    ]
    pd.concat(sellers).to_csv(tmp_path / "offers.csv", index=False)
    _, out, _ = run(
        "ddm", "sellers", tmp_path / "offers.csv", "--json", "--save", tmp_path / "fits.csv"
    )
    assert json.loads(out)["sellers"] == 12
    best = pd.read_csv(tmp_path / "fits.csv").query("best")
    for true, chosen in best.groupby(best["seller"].str.split().str[0])["model"]:
        assert chosen.mode().tolist() == [true]


def test_parameters_are_recovered_and_related_to_experience():
    rng, sellers = np.random.default_rng(1), []
    truth = {"drift_intercept": -3, "drift_ratio": 4, "start": 0.5, "rate": 1.5, "log_shape": -0.5}
    boundaries = np.geomspace(4, 0.7, 5)
    for seller, boundary in enumerate(boundaries):
        plan = pd.DataFrame({"ratio": rng.uniform(0.3, 1, 100), "hour": rng.uniform(0, 24, 100)})
        plan = plan.assign(seller=seller, experience=10 * seller, deadline=8 * 3600)
        sellers.append(simulate_offers(plan, seller, boundary=boundary, **truth))
    result = analysis.fit_sellers(pd.concat(sellers))
    gamma = result.table.query("model == 'gamma'")
    for name, value in {**truth, "boundary": boundaries}.items():
        assert (abs(gamma[name] - value) < 3.5 * gamma[f"{name}_sd"]).all(), name
    assert result.experience().loc["boundary", "correlation"] == pytest.approx(-1)
    assert "Rank correlation" in result.summary()
    assert analysis.Sellers.from_dict(result.to_dict()).summary() == result.summary()
    assert result.plot().axes[0].lines[0].get_ydata() == pytest.approx(boundaries, rel=0.5)


def test_importance_sampling_agrees_with_nuts(monkeypatch):
    seller = Seller.of(field_recovery.seller("gamma", 80, seed=5), "gamma")
    quick = seller.fit(seed=1)
    monkeypatch.setattr("analysis.diffusion.seller.importance_sample", lambda *_: None)
    slow = seller.fit(seed=1)
    assert (quick.method, slow.method, slow.converged) == ("importance sampling", "NUTS", True)
    assert (abs(quick.draws.mean() - slow.draws.mean()) < 0.2 * slow.draws.std()).all()
    assert quick.elpd.sum() == pytest.approx(slow.elpd.sum(), abs=0.6)
