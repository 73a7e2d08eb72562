"""Theory against machine learning, on answers that none of them has seen."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.estimation.clusters import Clusters, clusters
from analysis.estimation.fits import Fit
from analysis.estimation.folds import generator, split
from analysis.estimation.parallel import in_parallel
from analysis.estimation.regression import regress
from analysis.estimation.results import Result, as_rows
from analysis.reading.people import people
from analysis.risk import regression
from analysis.risk.models import ExpectedUtility, ProspectTheory, RiskModel
from analysis.risk.people import personal_values
from analysis.risk.regression import polynomial
from analysis.risk.tasks import named_people
from kstep import Refusal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TRAINING = 0.7
FEWEST_ROWS, FEWEST_PROBLEMS, FEWEST_EACH = 20, 10, 4
THEORIES = {
    "Expected utility": ExpectedUtility(),
    "Prospect theory": ProspectTheory(),
    "Prospect theory, separate weights": ProspectTheory(weights="separate"),
}
LEVELS = ("pooled", "by person")


@dataclass(frozen=True, eq=False, repr=False)
class RiskComparison(Result):
    """`table` has each model's test MSE, and its excess over prospect theory's at that level."""

    frame: pd.DataFrame = field(metadata=as_rows("models"))
    trained_on: int
    tested_on: int
    seed: int

    def lines(self) -> list[str]:
        title = f"Trained on {self.trained_on:,} answers and tested on {self.tested_on:,}"
        table = self.frame.to_string(index=False, float_format="{:.4g}".format, na_rep="")
        return [title, "", table, ""]

    def plot(self) -> "Figure":
        from analysis.risk.figures import held_out_errors

        return held_out_errors(self.frame)


def compare_risk(data: pd.DataFrame, *, hold_out: str = "answers", seed: int = 0) -> RiskComparison:
    """Expected utility and prospect theory against LASSO and ridge, on held-out answers.

    Args:
        data: Valuations of gambles, or choices between two.
        hold_out: 30% of each person's `answers`, or of the distinct `gambles`.
        seed: For the split.

    Example:
        >>> analysis.compare_risk(data.risky_choice).table
    """
    if hold_out not in ("answers", "gambles"):
        raise Refusal(f"hold_out must be answers or gambles, not {hold_out!r}")
    data, notes = ProspectTheory().checked(data)
    task, rng = ProspectTheory().task(data), generator(seed)
    problems = task.problems()
    if len(data) < FEWEST_ROWS or problems.max() + 1 < FEWEST_PROBLEMS:
        raise Refusal(
            f"a 70/30 split needs at least {FEWEST_ROWS} answers to {FEWEST_PROBLEMS} gambles"
        )
    everyone = people(named_people(data))
    who = everyone if everyone.any() and np.median(np.bincount(everyone)) >= FEWEST_EACH else None
    if who is None:
        notes.append(f"Fitting by person takes several people with {FEWEST_EACH} answers each.")
    units = problems if hold_out == "gambles" else np.arange(len(data))
    within = None if hold_out == "gambles" else who
    keys = rng.random(units.max() + 1)
    fold = split(keys, regression.FOLDS, within=within, training=TRAINING)[units]
    train = fold >= 0
    if (seen := np.isin(problems[~train], problems[train]).mean()) > 0.1:
        notes.append(
            f"{seen:.0%} of test answers are to gambles that were also trained on, which "
            "favours the regressions; kstep risk compare --hold-out gambles tests on new ones."
        )

    guesses = {"Mean answer": [np.full(len(data), task.answers[train].mean())]}
    names = [*THEORIES, *regression.PENALTIES]
    tasks = [(name, data, who, fold, seed) for name in names]
    guesses |= dict(zip(names, in_parallel(predictions, tasks, "Fitting"), strict=True))

    errors = {
        (level, name): (prediction - task.answers)[~train] ** 2
        for name, found in guesses.items()
        for level, prediction in zip(LEVELS, found, strict=False)
    }
    dependence = clusters(named_people(data[~train]))
    rows = [
        (
            level,
            name,
            squares.mean(),
            *excess(squares - errors[level, "Prospect theory"], dependence),
        )
        for (level, name), squares in sorted(errors.items(), key=lambda e: LEVELS.index(e[0][0]))
    ]
    notes.append(
        "Excess is a model's MSE minus prospect theory's, with a 95% interval for this split, "
        f"{dependence}."
    )
    table = pd.DataFrame(rows, columns=["level", "model", "mse", "excess", "low", "high"])
    return RiskComparison(table, int(train.sum()), int((~train).sum()), seed, notes=tuple(notes))


def predictions(
    name: str, data: pd.DataFrame, who: np.ndarray | None, fold: np.ndarray, seed: int
) -> list[np.ndarray]:
    """One model's predictions for every row, from the training rows: pooled, then by person."""
    if name not in THEORIES:
        task = ProspectTheory().task(data)
        first, *second = (polynomial(*gamble) for gamble in task.lotteries)
        found = regression.predictions(name, first - sum(second), task.answers, who, fold)
        return [task.possible(prediction) for prediction in found]
    train = fold >= 0
    fit, task = THEORIES[name].fit_checked(data[train], [], seed, False), THEORIES[name].task(data)
    if who is None:
        return [task.predict(fit.params)]
    own = personal_values(fit, who[train], who.max() + 1)
    return [task.predict(fit.params), task.predict({c: own[c].to_numpy()[who] for c in fit.free})]


def risk_by_person(pooled: Fit) -> pd.DataFrame:
    """From a `pooled` fit of `eu` or `pt`: each person's parameters, drawn towards the group's.

    Example:
        >>> analysis.risk_by_person(analysis.ProspectTheory().fit(data.risky_choice))
    """
    if not isinstance(pooled.model, RiskModel):
        raise Refusal(f"estimates by person are for eu and pt, not {pooled.model.name}")
    named = named_people(pooled.data)
    who = people(named)
    if "participant" not in named or not who.any() or not pooled.free:
        raise Refusal("estimates by person need a participant column, two people and a parameter")
    names = named.filter(["file", "session", "participant"]).groupby(who).first()
    own = personal_values(pooled, who, len(names))
    return pd.concat([names.assign(answers=np.bincount(who)), own], axis=1)


def excess(gaps: np.ndarray, dependence: Clusters) -> tuple[float, ...]:
    found = regress(gaps, dependence)
    return (found.value, *found.interval) if gaps.any() and found.interval else (np.nan,) * 3
