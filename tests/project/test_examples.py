"""The output that the manual shows is what its commands print."""

from itertools import zip_longest

import pandas as pd
import pytest

from docs import examples


def check(page, folder, data=None):
    shown = (examples.DOCS / page).read_text("utf-8")
    assert shown.startswith(examples.MARK)
    printed = examples.rerun(shown, folder, data, slow=False)
    for ours, theirs in zip_longest(shown.splitlines(), printed.splitlines(), fillvalue=""):
        assert examples.agree(ours, theirs), f"run python -m docs.examples --quick docs/{page}"


def test_the_tutorial(tmp_path):
    check("tutorial.md", tmp_path)
    assert 'id="recovery"' in (tmp_path / "pilot/simulated/report.html").read_text("utf-8")


def test_adding_a_game(tmp_path):
    check("how-to/adding-a-game.md", tmp_path)
    trial = tmp_path / "giving/trial"
    rows = pd.read_csv(trial / "public_goods.csv")
    given = rows.groupby(["round", "group"])["gift"].transform("sum")
    assert list(rows["points"]) == pytest.approx(list(20 - rows["gift"] + 0.4 * given))
    paid = rows.loc[rows["paid"] == 1, "points"].sum()
    assert pd.read_csv(trial / "payment.csv")["total"].sum() == pytest.approx(24 * 5 + paid)
    assert "Each person had 20 tokens" in (trial / "report.html").read_text("utf-8")


@pytest.mark.parametrize("name", sorted(page.name for page in examples.DOCS.glob("worked/*.md")))
def test_a_worked_analysis(name, tmp_path, reference_data):
    check(f"worked/{name}", tmp_path, reference_data)


@pytest.mark.parametrize(
    ("printed", "same"),
    [
        ("tau   1.0616 of 67", True),
        ("tau 1.0715 of 67", False),
        ("tau -1.0615 of 67", False),
        ("tau 1.0615 of 68", False),
        ("phi 1.0615 of 67", False),
        ("tau 1.0615", False),
    ],
)
def test_only_spacing_and_last_digits_may_differ(printed, same):
    assert examples.agree("tau 1.0615 of 67", printed) == same
