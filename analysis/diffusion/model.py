"""The drift-diffusion model of a choice and its response time."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.diffusion import pooled
from analysis.diffusion.kinds import KIND
from analysis.diffusion.predictors import (
    SECONDS,
    Predictors,
    covariate,
    parameter_names,
    seconds,
    usable,
    varying,
)
from analysis.diffusion.theory import wiener
from analysis.estimation.fits import Fit
from analysis.estimation.likelihood import Likelihood
from analysis.estimation.model import Model, Option
from analysis.reading.kind import Kind, recognise
from kstep import Refusal
from kstep.games.sheets import column_name
from kstep.tables import Status

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LIMITS = {
    "boundary": (1e-6, 1e6),
    "start": (1e-6, 1 - 1e-6),
    "non_decision": (0.0, 1e9),
    "contaminants": (0.0, 1.0),
}


class Names(Option):
    """A list of names, or text with commas between them."""

    def read(self, value: Any) -> tuple[str, ...]:
        names = map(column_name, value.split(",") if isinstance(value, str) else value or ())
        return tuple(dict.fromkeys(name for name in names if name not in ("", "none")))


class Ranges(dict[str, tuple[float, float]]):
    """Also knows `boundary[1]`, for whichever levels the data turn out to have."""

    varying: list[str]

    def __contains__(self, name: object) -> bool:
        base, _, level = str(name).partition("[")
        return super().__contains__(name) or (base in self.varying and level.endswith("]"))

    def __missing__(self, name: str) -> tuple[float, float]:
        return dict(self)[name.partition("[")[0]]


class DriftDiffusion(Model):
    """Evidence drifts, at a rate linear in the covariates, until it settles the choice.

    Args:
        drift_intercept: The drift where every covariate is 0.
        drift_surplus: Its slope. Each covariate has one, named `drift_<column>`.
        boundary: The distance between accepting and rejecting.
        start: Where evidence begins, as a share of that distance.
        non_decision: The time that is not spent deciding, in seconds.
        contaminants: The share of responses that are uniform in time.

    Example:
        >>> analysis.DriftDiffusion(condition="rt_visible").fit(data.shrinking_pie)
    """

    name = "ddm"
    title = "Drift diffusion"
    kinds = ("shrinking_pie", "choice_and_time")
    OPTIONS = (
        Names("drift", ("surplus",), "the columns that the drift depends on, as A,B; or none"),
        Option("condition", None, "a column whose levels get their own parameters", column_name),
        Names(
            "vary", (), "the parameters that the condition changes (default: all but contaminants)"
        ),
        Option("deadline", None, "in rt's unit; by default, the deadline column", float),
        Option("truncated", False, "trials that passed the deadline were removed from the data"),
        Option("time_unit", None, "of rt and deadline (default s)", choices=tuple(SECONDS)),
        Option("hierarchical", False, "sample a Bayesian model with parameters by participant"),
    )

    def ranges(self) -> dict[str, tuple[float, float]]:
        if (deadline := self.options["deadline"]) is not None and not deadline > 0:
            raise Refusal(f"the deadline must be above 0, not {deadline}")
        if taken := {"intercept", "rt", "accepted"} & set(self.options["drift"]):
            raise Refusal(f"the drift cannot depend on a column called {min(taken)}")
        names = parameter_names(self.options)
        ranges = Ranges({name: LIMITS.get(name, (-1e9, 1e9)) for name in names})
        ranges.varying = varying(self.options)
        return ranges

    def kind(self, data: pd.DataFrame) -> Kind:
        return recognise(data, [KIND.name])  # a shrinking_pie table is one of these too

    def select(self, data: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        data, notes = usable(data, self.options)
        names = Predictors.of(data, self.options, self.fixed).names
        if stray := [name for name in self.fixed if name not in names]:
            raise Refusal(f"these data have no {stray[0]}; the parameters are {', '.join(names)}")
        if len(data) <= (free := len(names) - len(self.fixed)):
            raise Refusal(f"{len(data)} trials are too few to estimate {free} parameters")
        return data, notes

    def likelihood(self, data: pd.DataFrame) -> Likelihood:
        return pooled.likelihood(data, self.options, self.fixed)

    def fit_checked(self, data: pd.DataFrame, notes: list[str], seed: int, intervals: bool) -> Fit:
        if not self.options["hierarchical"]:
            return super().fit_checked(data, notes, seed, intervals)
        from analysis.diffusion.posterior import sample_posterior

        data, left_out = self.select(data)
        return sample_posterior(self, data, [*notes, *left_out], seed)

    def formats(self) -> tuple[str, ...]:
        return (".nc",) if self.options["hierarchical"] else ()

    def details(self, fit: Fit) -> dict[str, Any]:
        contrasts = pooled.contrasts(fit) if self.options["condition"] else {}
        return {"contrasts": contrasts} if contrasts else {}

    def by_trial(self, data: pd.DataFrame) -> tuple[Predictors, np.ndarray]:
        """Five rows: each trial's drift, boundary, start, non-decision time and contaminants."""
        design = Predictors.of(self.kind(data).designed(data), self.options, self.fixed)
        self.require(*(name for name in design.names if not name.startswith("contaminants")))
        values = np.array([[self.fixed.get(name, 0.0) for name in row] for row in design.labels])
        own = values[:, design.level]
        return design, np.vstack([(own[:-4] * design.covariates).sum(axis=0), own[-4:]])

    def predict(self, data: pd.DataFrame) -> pd.DataFrame:
        """The chance of each outcome, and the mean time of each answer, contaminants aside."""
        data = self.kind(data).designed(data)
        # A round that someone missed altogether has no surplus, and so no prediction.
        covariates = [covariate(data, name) for name in self.options["drift"]]
        known = ~np.isnan(sum(covariates, np.zeros(len(data))))
        design, (drift, boundary, start, delay, _) = self.by_trial(data[known])
        distinct, row = np.unique(
            [design.deadline - delay, drift, boundary, start], axis=1, return_inverse=True
        )
        (accept, slow_accept), (reject, slow_reject) = (
            wiener.outcomes(upper, *distinct)[:, row.ravel()] for upper in (True, False)
        )
        late = np.where(np.isfinite(design.deadline), np.maximum(1 - accept - reject, 0), 0)
        columns = {
            "p_accept": accept,
            "p_reject": reject,
            "p_timed_out": late,
            "rt_accept": (slow_accept + delay) / seconds(self.options),
            "rt_reject": (slow_reject + delay) / seconds(self.options),
        }
        table = pd.DataFrame(columns, index=np.flatnonzero(known))
        return table.reindex(range(len(data))).set_axis(data.index)

    def simulate(self, design: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
        """A trial that passes its deadline is left empty or, if `truncated`, removed."""
        known, (drift, boundary, start, delay, share) = self.by_trial(design)
        rng = np.random.default_rng(seed)
        accepted, rt = wiener.simulate(drift, boundary, start, rng)
        rt += delay
        guessed = rng.random(len(rt)) < share
        rt[guessed] = rng.uniform(0, known.window(rt)[guessed])
        accepted[guessed] = rng.random(guessed.sum()) < 0.5
        late = rt > known.deadline
        table = design.assign(
            accepted=np.where(late, math.nan, accepted) if late.any() else accepted.astype(int),
            rt=np.where(late, math.nan, rt / seconds(self.options)),
        )
        if "status" in table:
            table["status"] = np.where(late, Status.TIMED_OUT.value, Status.ANSWERED.value)
        return table[~late] if self.options["truncated"] else table

    def plot(self, fit: Fit) -> "Figure":
        from analysis.diffusion.figures import curves

        return curves(fit)
