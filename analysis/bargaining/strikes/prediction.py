"""Strikes predicted from the pie, from the process and from both, for people not trained on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from analysis.bargaining.strikes import roc
from analysis.bargaining.strikes.features import KEYS, WITH_PIE, trace_features, traced_trials
from analysis.bargaining.strikes.folds import make_folds
from analysis.bargaining.strikes.learners import LEARNERS
from analysis.estimation.folds import generator, split
from analysis.estimation.parallel import in_parallel
from analysis.estimation.results import Result, as_rows
from kstep import Refusal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SETS = ("pie", "process", "both")
FEWEST = 10  # strikes, and deals: in all, and at any second that is scored
MOST_TRAINING = 6000  # trials a fold
MOST_SHUFFLED = 2000  # test trials a fold, for the features' importance


@dataclass(frozen=True, eq=False, repr=False)
class StrikePrediction(Result):
    """`table` has the AUC by time, learner and features, and its gain over the pie alone."""

    frame: pd.DataFrame = field(metadata=as_rows("auc"))
    importance: pd.DataFrame  # feature x learner: the AUC lost at time `at` by shuffling it
    curves: pd.DataFrame  # false alarms x (learner, features), at time `at`
    scores: pd.DataFrame = field(repr=False)  # trial, time, strike, fold, then held-out log odds
    at: float
    seed: int

    def derived(self) -> dict[str, Any]:
        return {"importance": self.importance.to_dict(), "curves": self.curves.to_numpy()}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], **rebuilt: Any) -> Self:
        importance = pd.DataFrame(saved["importance"]).rename_axis("feature")
        columns = pd.MultiIndex.from_product([[*LEARNERS], SETS])
        curves = pd.DataFrame(saved["curves"], roc.FALSE_ALARMS, columns)
        return super().from_dict(saved, importance=importance, curves=curves)

    def by_second(self, learner: str) -> pd.DataFrame:
        rows = self.frame[self.frame["learner"] == learner]
        text = [f"{r.auc:.3f} [{r.low:.3f}, {r.high:.3f}]" for r in rows.itertuples()]
        wide = rows.assign(text=text).set_index(["time", "trials", "strikes", "features"])["text"]
        return wide.unstack()[list(SETS)].rename_axis(columns=None).reset_index()

    def lines(self) -> list[str]:
        lines = ["Strikes predicted on held-out trials", ""]
        for name in LEARNERS:
            areas = self.by_second(name).to_string(index=False)
            lines += [f"{name}: held-out AUC [95% interval]", areas, ""]
        top = self.importance.head(8).rename_axis(None).to_string(float_format="{:.4f}".format)
        return [*lines, f"AUC lost at {self.at:g} s when a feature is shuffled", top, ""]

    def plot(self) -> "Figure":
        from analysis.bargaining.strikes.figures import curves_and_areas

        return curves_and_areas(self)


def predict_strikes(
    data: pd.DataFrame,
    *,
    at: float | None = None,
    hold_out: str | None = None,
    shuffle: bool = False,
    seed: int = 0,
) -> StrikePrediction:
    """Predicts strikes from the pie, from the cursors' paths and from both.

    Args:
        data: Cursor bargaining trials, with their traces.
        at: The second for the ROC curves and the features' importance; by default, the middle.
        hold_out: `session` or `participant`; by default, sessions if there are three.
        shuffle: Swaps outcomes at random, as a check.
        seed: For the folds and the learners.

    Example:
        >>> analysis.predict_strikes(data.cursor_bargaining).plot()
    """
    trials, notes = traced_trials(data)
    rng = generator(seed)
    if shuffle:
        trials = trials.assign(deal=rng.permutation(trials["deal"].to_numpy()))
        notes.append("Outcomes were shuffled, so every AUC should be near 0.5.")
    folds, rows = make_folds(trials, hold_out, rng), trace_features(trials)
    counts = rows.groupby("time")["strike"].agg(["sum", "size"])
    times = counts.index[np.minimum(counts["sum"], counts["size"] - counts["sum"]) >= FEWEST]
    if times.empty:
        raise Refusal(f"predicting strikes needs at least {FEWEST} strikes and {FEWEST} deals")
    at = float(times[len(times) // 2]) if at is None else at
    if at not in times:
        raise Refusal(f"at must be one of the seconds scored: {', '.join(f'{t:g}' for t in times)}")
    rows = rows[rows["time"].isin(times)].drop(columns=KEYS, errors="ignore")
    trial = rows["trial"].to_numpy()

    tasks, tested = [], []
    for fold, allowed in folds.train.items():
        train = rng.permutation(np.flatnonzero(allowed))[:MOST_TRAINING]
        check = checking_part(train, folds.sides[0], trials["deal"].to_numpy(), rng)
        known = rows[np.isin(trial, train)]
        tested.append(rows[folds.test[trial] == fold].assign(fold=fold))
        tasks.append((known, known["trial"].isin(check), tested[-1], at, rng.integers(2**31)))
    found = in_parallel(one_fold, tasks, "Predicting strikes")
    scores = pd.concat([part for part, _ in found]).sort_index()

    table = pd.DataFrame(
        row for _, now in scores.groupby("time") for row in areas(now, folds.sides[:, now["trial"]])
    )
    if table["auc"][table["time"] == at].isna().all():
        raise Refusal(f"at {at:g} s, no fold has both a strike and a deal to tell apart")
    now = scores[scores["time"] == at]
    outcome = now["strike"].to_numpy(), now["fold"].to_numpy()
    curves = {
        (learner, name): roc.curve(now[f"{learner}: {name}"].to_numpy(), *outcome)
        for learner in LEARNERS
        for name in SETS
    }
    shuffled = pd.concat([part for _, part in found])
    losses = {learner: lost_area(part) for learner, part in shuffled.groupby("learner")}
    importance = pd.DataFrame(losses)[list(LEARNERS)].rename_axis("feature")
    notes += [
        f"Held out: {folds.description}. Each second scores only the trials still running.",
        "Intervals are clustered by both players, and take the trained models as given.",
    ]
    if max(allowed.sum() for allowed in folds.train.values()) > MOST_TRAINING:
        notes.append(f"Each fold was trained on a random {MOST_TRAINING:,} of its trials.")
    return StrikePrediction(
        table,
        importance.loc[importance.mean(axis=1).sort_values(ascending=False).index],
        pd.DataFrame(curves, roc.FALSE_ALARMS),
        scores,
        at,
        seed,
        notes=tuple(notes),
    )


def checking_part(
    train: np.ndarray, informed: np.ndarray, deal: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """A quarter of the training trials, for tuning: whole people if there are enough of them."""
    for units in (informed[train], train):
        unit = np.unique(units, return_inverse=True)[1]
        order = np.argsort(rng.permutation(count := unit.max(initial=0) + 1))
        check = split(order, 1, training=count // 4 / count)[unit] == 0
        if all(len(np.unique(deal[train[part]])) == 2 for part in (check, ~check)):
            return train[check]
    raise Refusal(
        "a fold has too few strikes or deals to train on; more pairs or trials are needed"
    )


def one_fold(
    train: pd.DataFrame, check: pd.Series, test: pd.DataFrame, at: float, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Held-out scores, and those at time `at` with each feature in turn shuffled."""
    both = [name for name in train.columns if name not in ("trial", "time", "strike")]
    process = [name for name in both if name not in ("pie", *WITH_PIE)]
    scores, shuffled = test[["trial", "time", "strike", "fold"]].copy(), []
    now = test[test["time"] == at].head(MOST_SHUFFLED)
    # The first copy is left as it is. Time is column 0, and is the same in every row here.
    copies = np.tile(now[["time", *both]].to_numpy(float), (len(both) + 1, 1, 1))
    order = np.random.default_rng(seed).permutation(len(now))
    for column, copy in enumerate(copies):
        copy[:, column] = copy[order, column]
    with threadpool_limits(1):  # boosting's own threads cost more than they save here
        for learner, learn in LEARNERS.items():
            for name, columns in zip(SETS, (["pie"], process, both), strict=True):
                known, unseen = (rows[["time", *columns]].to_numpy(float) for rows in (train, test))
                score = learn(known, train["strike"].to_numpy(), check.to_numpy(), seed)
                scores[f"{learner}: {name}"] = score(unseen)
            if len(now):
                odds = score(np.concatenate(copies)).reshape(len(copies), -1).T
                frame = pd.DataFrame(odds, now.index, ["nothing", *both])
                shuffled.append(frame.join(now[["strike", "fold"]]).assign(learner=learner))
    return scores, pd.concat(shuffled) if shuffled else pd.DataFrame()


def lost_area(shuffled: pd.DataFrame) -> pd.Series:
    outcome = shuffled["strike"].to_numpy(), shuffled["fold"].to_numpy()
    scores = shuffled.drop(columns=["strike", "fold", "learner"])
    auc = scores.apply(lambda column: roc.area(column.to_numpy(), *outcome)[0])
    return auc["nothing"] - auc.drop("nothing")


def areas(now: pd.DataFrame, sides: np.ndarray) -> list[dict[str, Any]]:
    """The table's rows for one second."""
    strike, fold, rows = now["strike"].to_numpy(), now["fold"].to_numpy(), []
    shared = {"time": float(now["time"].iloc[0]), "trials": len(now), "strikes": int(strike.sum())}
    for learner in LEARNERS:
        found = {
            name: roc.area(now[f"{learner}: {name}"].to_numpy(), strike, fold) for name in SETS
        }
        for name, (auc, influence) in found.items():
            reach, gain = roc.reach(influence, sides), auc - found["pie"][0]
            gain_reach = roc.reach(influence - found["pie"][1], sides)
            low, high = np.clip([auc - reach, auc + reach], 0, 1).tolist()
            rows.append(
                {**shared, "learner": learner, "features": name, "auc": auc, "low": low}
                | {"high": high, "gain": gain}
                | {"gain_low": gain - gain_reach, "gain_high": gain + gain_reach}
            )
    return rows
