"""Models side by side on the same decisions: AIC, BIC and prediction of held-out data."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from analysis.estimation.fits import Fit
from analysis.estimation.folds import generator, later_rounds, split
from analysis.estimation.model import Model
from analysis.estimation.names import model_from_text
from analysis.estimation.parallel import in_parallel
from analysis.estimation.results import Result, as_rows, loaded, plain
from analysis.reading.kind import recognise
from kstep import Refusal, catalogue
from kstep.games.sheets import column_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INDEPENDENT = "AIC and BIC count decisions as independent, so they overstate differences."


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """Models side by side. `table` has a row for each, the best first, and `fits` their fits."""

    frame: pd.DataFrame = field(metadata=as_rows("models", "model"))
    fits: Mapping[str, Fit] = field(repr=False)
    data_notes: tuple[str, ...]  # those of the notes that say which rows were used

    @property
    def model_notes(self) -> tuple[str, ...]:
        return self.notes[len(self.data_notes) :]

    def derived(self) -> dict[str, Any]:
        models = [
            {**self.fits[row["model"]].to_dict(), "name": self.fits[row["model"]].model.name, **row}
            for row in plain(self.frame)
        ]
        return {"n": models[0]["n"], "models": models, "columns": [*self.frame]}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], **rebuilt: Any) -> Self:
        result = super().from_dict(saved, fits={m["model"]: loaded(m) for m in saved["models"]})
        return replace(result, frame=result.frame[saved["columns"]])

    def lines(self) -> list[str]:
        places = {c: 2 if re.search("loglik|ic$", c) else 4 for c in self.frame.columns[1:]}
        formats: Any = {column: f"{{:.{digits}f}}".format for column, digits in places.items()}
        table = self.frame.rename_axis(None).to_string(formatters=formats, na_rep="")
        n = next(iter(self.fits.values())).n
        return [f"{n:,} decisions; the best model is first", "", table, ""]

    def plot(self) -> "Figure":
        """How far each model is behind the best."""
        from analysis.output.style import literal, panels

        held = "held_out_loglik" in self.table
        scores = self.table["held_out_loglik" if held else "bic"]
        gaps = (scores - scores.iloc[0]).abs()
        figure, (ax,) = panels(height=1 + 0.35 * len(gaps))
        bars = ax.barh([literal(label) for label in gaps.index], gaps, height=0.6)
        ax.bar_label(bars, [f"{gap:,.1f}" for gap in gaps], padding=3, fontsize=9)
        ax.invert_yaxis()
        ax.set_xlabel("Held-out log-likelihood below the best" if held else "BIC above the best")
        return figure


def compare(
    models: Iterable[Model] | None,
    data: pd.DataFrame,
    *,
    folds: int = 5,
    hold_out: str | None = None,
    rounds: str | None = None,
    seed: int = 0,
    intervals: bool = False,
) -> Comparison:
    """Ranks models by how well they predict held-out decisions, and gives their AIC and BIC.

    Args:
        models: Those to compare; None takes all that suit this table.
        data: A table of decisions. Only the rows that every model explains are used.
        folds: For cross-validation; 0 holds nothing out.
        hold_out: A column whose values stay together; by default, games or else people.
        rounds: `first` leaves out decisions made after feedback, and `all` keeps them.
        seed: For folds and starts.
        intervals: Whether the fits get intervals.

    Example:
        >>> analysis.compare([analysis.Nash(), analysis.QRE()], table).table
    """
    if folds < 0 or folds == 1:
        raise Refusal(f"folds must be 0, or at least 2, not {folds}")
    asked = list(dict.fromkeys(models or ()))
    if not asked and rounds != "first":
        asked = contenders(data)
    models = asked or usual_models(recognise(data).name)
    learning = any(model.learns for model in models)
    hold_out = hold_out or ("participant" if learning else None)
    if rounds:
        models = [m.replace(rounds=rounds) if m.picks_rounds else m for m in models]
    data_notes: list[str] = []
    notes = []
    if not asked:
        checked = models[0].checked(data)[0]
        reasons = {model: model.unsuited(checked) for model in models}
        notes += [f"Left out {model.name}: {why}" for model, why in reasons.items() if why]
        models = [model for model in models if not reasons[model]]
    for model in models:  # likelihoods can be compared only on the rows that all of them explain
        data, excluded = model.checked(data)
        data, left_out = model.select(data)
        data_notes += excluded + left_out
    fold, what, kind = np.zeros(len(data), int), "", models[0].kind(data)
    if folds:
        if hold_out and column_name(hold_out) not in data:
            raise Refusal(f"there is no column {hold_out!r} to hold out")
        units, what = kind.held_out(data, column_name(hold_out or ""))
        count = units.max() + 1
        fold = split(generator(seed).permutation(count), folds)[units]
        notes.append(
            f"Held out: {count:,} {what}, in {min(folds, count)} folds."
            if count > 1
            else f"Nothing was held out: that takes two or more {what}."
        )

    names = [model.name for model in models]
    fits, rows = {}, {}
    tests = [None, *(fold == k for k in range(fold.max() + 1) if fold.any())]
    later, note = later_rounds(data) if learning and folds else (np.zeros(0, bool), "")
    if later.any():
        tests.append(later)
        notes.append(note)
    tasks = [(model, data, test, seed, intervals) for test in tests for model in models]
    fussiest = min(models, key=lambda model: model.parallel == "auto")
    results = in_parallel(fit_or_fold, tasks, "Comparing models", fussiest.parallel)
    for index, model in enumerate(models):
        label = model.name if names.count(model.name) == 1 else str(model)
        fit, *scores = results[index :: len(models)]
        fits[label] = fit
        on_later = {"later_loglik": scores.pop()[0]} if later.any() else {}
        row = {"parameters": fit.size, "loglik": fit.loglik, "aic": fit.aic, "bic": fit.bic}
        if (errors := kind.squared_errors(data, fit.fitted.predict)).size:
            row["mse"] = errors.mean()
        if fold.any():
            row["held_out_loglik"] = sum(loglik for loglik, _ in scores)
            if errors.size:
                row["held_out_mse"] = np.concatenate([part for _, part in scores]).mean()
        rows[label] = row | on_later
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")
    if "held_out_mse" in table:
        notes += add_completeness(table, *kind.error_range(data, what))
    order = -table["held_out_loglik"] if fold.any() else table["bic"]
    notes += [f"{label} did not converge." for label, fit in fits.items() if not fit.converged]
    on_data, best_first = tuple(dict.fromkeys(data_notes)), table.loc[order.sort_values().index]
    return Comparison(best_first, fits, on_data, notes=(*on_data, *notes, INDEPENDENT))


def contenders(data: pd.DataFrame) -> list[Model]:
    """The models that a family puts forward for this table, if any does, and the study's own."""
    kind = recognise(data).name
    for cls in catalogue.MODELS.values():
        if kind in cls.kinds and (names := cls.contenders(data)):
            own = [c for c in catalogue.MODELS.own().values() if c.compared and kind in c.kinds]
            return [*map(model_from_text, names), *(c() for c in own if c.learns)]
    return []


def usual_models(kind: str) -> list[Model]:
    if models := [cls() for cls in catalogue.MODELS.values() if cls.compared and kind in cls.kinds]:
        return models
    raise Refusal(f"there are no models to compare on a {kind} table")


def fit_or_fold(
    model: Model, data: pd.DataFrame, test: np.ndarray | None, seed: int, intervals: bool
) -> Any:
    if test is None:
        return model.fit_checked(data, [], seed, intervals)
    return held_out(model, data, test, seed)


def held_out(
    model: Model, data: pd.DataFrame, test: np.ndarray, seed: int
) -> tuple[float, np.ndarray]:
    """One fold. It depends on its arguments alone, so folds may run in any order or process."""
    trained = model.fit_checked(data[~test], [], seed, intervals=False).fitted
    scored = trained.fit_checked(data[test], [], seed, intervals=False)
    return scored.loglik, model.kind(data).squared_errors(data[test], trained.predict)


def add_completeness(table: pd.DataFrame, chance: float, noise: float) -> list[str]:
    """Sets each held-out error between that of random choice and that of sampling noise alone."""
    if chance == 0:
        return []
    table["held_out_r2"] = 1 - table["held_out_mse"] / chance
    if np.isnan(noise):
        return [f"Random choice has an MSE of {chance:.4f}."]
    if noise < chance:
        table["completeness"] = (chance - table["held_out_mse"]) / (chance - noise)
    return [f"Random choice has an MSE of {chance:.4f}; sampling noise alone gives {noise:.4f}."]
