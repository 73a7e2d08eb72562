"""A table of choices and times, as the arrays that the likelihood takes. Times are in seconds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from analysis.diffusion.theory.likelihood import Trials
from analysis.reading.cells import filled, numbers, refuse_where
from analysis.reading.screening import exclusion_notes
from kstep import Refusal

SECONDS = {"ms": 0.001, "s": 1.0, "min": 60.0, "h": 3600.0}
OTHERS = ("boundary", "start", "non_decision", "contaminants")
MOST_LEVELS = 12
# Contaminants run a little past a deadline, so that someone who has walked away is one too.
OVERRUN = 1.1


def parameter_names(options: Mapping[str, Any]) -> list[str]:
    return ["drift_intercept", *(f"drift_{name}" for name in options["drift"]), *OTHERS]


def varying(options: Mapping[str, Any]) -> list[str]:
    """The parameters that have a value for each level of the condition."""
    names = parameter_names(options)
    if not options["condition"]:
        if options["vary"]:
            raise Refusal("vary needs a condition: name its column with --condition")
        return []
    if unknown := set(options["vary"]) - {*names, "drift"}:
        raise Refusal(f"{min(unknown)} cannot vary; choose from drift, {', '.join(names)}")
    wanted = options["vary"] or names[:-1]
    return [n for n in names if n in wanted or ("drift" in wanted and n.startswith("drift_"))]


def seconds(options: Mapping[str, Any]) -> float:
    return SECONDS[options["time_unit"] or "s"]


def deadlines(data: pd.DataFrame, options: Mapping[str, Any]) -> np.ndarray:
    """In the table's unit; infinite where there is none."""
    if options["deadline"] is not None:
        return np.full(len(data), float(options["deadline"]))
    limits = filled(data, "deadline", np.inf)
    return np.where(limits > 0, limits, np.inf)


def covariate(data: pd.DataFrame, name: str) -> np.ndarray:
    if name not in data:
        raise Refusal(
            f"there is no column {name} for the drift to depend on; "
            "name the covariates with --drift A,B, or use --drift none"
        )
    values = numbers(data, name, flag=True).to_numpy(float)
    refuse_where(data, np.isinf(values), name, "must be finite")
    return values


def usable(data: pd.DataFrame, options: Mapping[str, Any]) -> tuple[pd.DataFrame, list[str]]:
    """The rows that the likelihood can use, and notes on how the others were treated."""
    if "rt" not in data:
        raise Refusal("there is no column rt; --column rt=NAME says which of yours that is")
    rt, limit = data["rt"].to_numpy(float), deadlines(data, options)
    answered, limited = data["accepted"].notna().to_numpy(), np.isfinite(limit)
    if options["truncated"]:
        if not limited.any():
            raise Refusal("truncated data needs the deadline: give --deadline, or that column")
        refuse_where(data, answered & (rt > limit), "rt", "truncated data ends at its deadline")
    reasons = {
        "no response time": answered & ~(rt > 0),
        "no answer, and no deadline to censor it at (see --deadline)": ~answered & ~limited,
        "no answer, in data fitted as truncated": ~answered & options["truncated"],
        **{f"no {name}": np.isnan(covariate(data, name)) for name in options["drift"]},
    }
    if (condition := options["condition"]) in data:
        reasons[f"no {condition}"] = data[condition].isna().to_numpy()
    keep, excluded = np.ones(len(data), bool), {}
    for reason, rows in reasons.items():
        excluded[reason], keep = (keep & rows).sum(), keep & ~rows
    notes = exclusion_notes(excluded)
    in_time = keep & answered & (rt <= limit)
    if not in_time.any():
        raise Refusal(" ".join(["no answer has a response time within the deadline.", *notes]))
    if np.ptp(rt[in_time]) == 0:
        raise Refusal(f"every rt is {rt[in_time][0]:g}, and the model needs times that vary")
    if np.ptp(data["accepted"].to_numpy(float)[in_time]) == 0:
        notes.append("Every answer was the same, so the estimates rest on response times alone.")
    if count := (keep & ~in_time).sum():
        notes.append(f"{count:,} of the trials passed their deadline and count as censored.")
    if not options["time_unit"] and "schema_version" not in data:
        notes += unit_notes(rt[in_time])
    return (data if keep.all() else data[keep]), notes


def unit_notes(rt: np.ndarray) -> list[str]:
    median, slow = np.quantile(rt, [0.5, 0.95])
    if 100 <= median < 10_000 and slow < 60_000:
        raise Refusal(
            f"the median rt is {median:,.0f}, which looks like milliseconds; declare the unit "
            "with --time-unit ms (time_unit='ms' in Python), or with s if these are seconds"
        )
    note = f"rt was taken as seconds, so the median is {median / 3600:.2g} hours (see --time-unit)."
    return [note] if median >= 100 else []


@dataclass(frozen=True)
class Predictors:
    """What is known before the choice, and which parameter serves each level of the condition."""

    covariates: np.ndarray  # a row each, after the intercept's ones
    deadline: np.ndarray
    level: np.ndarray  # each trial's, from 0
    levels: tuple[str, ...]
    labels: np.ndarray  # parameters by levels: `boundary`, or `boundary[1]` if it varies

    @classmethod
    def of(cls, data: pd.DataFrame, options: Mapping[str, Any], fixed: Mapping[str, float]) -> Self:
        covariates = np.ones((1 + len(options["drift"]), len(data)))
        for row, name in enumerate(options["drift"], 1):
            covariates[row] = covariate(data, name)
            refuse_where(data, np.isnan(covariates[row]), name, "the drift depends on it")
        level, levels = levels_of(data, options["condition"])
        varies = [name for name in varying(options) if name not in fixed]
        labels = [
            [f"{name}[{label}]" if name in varies else name for label in levels]
            for name in parameter_names(options)
        ]
        limit = deadlines(data, options) * seconds(options)
        return cls(covariates, limit, level, levels, np.array(labels, object))

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self.labels.flat))

    def window(self, rt: np.ndarray) -> np.ndarray:
        """How late a contaminant can be: without a deadline, as late as the slowest response."""
        return np.where(np.isfinite(self.deadline), OVERRUN * self.deadline, np.nanmax(rt))

    def trials(
        self, data: pd.DataFrame, options: Mapping[str, Any], cell: np.ndarray, cells: int
    ) -> tuple[Trials, np.ndarray]:
        """The trials sorted by cell, and the row that each came from."""
        rt = data["rt"].to_numpy(float) * seconds(options)
        side = np.nan_to_num(2 * data["accepted"].to_numpy(float) - 1)
        side[rt > self.deadline] = 0
        rt = np.where(side == 0, self.deadline, rt)
        order = np.argsort(cell, kind="stable")
        trials = Trials(
            rt[order],
            side[order],
            np.ascontiguousarray(self.covariates[:, order]),
            self.window(rt)[order],
            self.deadline[order] if options["truncated"] else np.empty(0),
            np.searchsorted(cell[order], np.arange(cells + 1)).astype(np.uint64),
        )
        return trials, order


def levels_of(data: pd.DataFrame, condition: str | None) -> tuple[np.ndarray, tuple[str, ...]]:
    if not condition:
        return np.zeros(len(data), np.intp), ("",)
    if condition not in data:
        raise Refusal(f"there is no column {condition!r} to take the condition from")
    refuse_where(data, data[condition].isna(), condition, "the parameters depend on it")
    level, levels = pd.factorize(data[condition].convert_dtypes(), sort=True)
    if len(levels) > MOST_LEVELS:
        raise Refusal(
            f"{condition} has {len(levels):,} values, and a condition may have {MOST_LEVELS}; "
            "use --by for separate fits, or --drift for a covariate"
        )
    return level, tuple(map(str, levels))
