"""The one maximum-likelihood estimator."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.estimation.fits import Fit
from analysis.estimation.folds import generator
from analysis.estimation.intervals import (
    DRAWS,
    TIE,
    Bootstrap,
    critical,
    on_bound,
    profile,
    sandwich,
)
from analysis.estimation.likelihood import IMPOSSIBLE, Surface
from analysis.estimation.search import Optimum, across_jumps, maximise
from kstep import Refusal

if TYPE_CHECKING:
    from analysis.estimation.model import Model

SHARP = 0.1  # on a logarithmic scale, an error below this is small enough for a parabola


@dataclass
class Uncertainty:
    """By the index of the free parameter, on the search scale."""

    ends: dict[int, tuple[float, float]] = field(default_factory=dict)
    errors: dict[int, float] = field(default_factory=dict)
    covariance: np.ndarray | None = None
    method: str = ""


def estimate(model: "Model", data: pd.DataFrame, seed: int, intervals: bool) -> Fit:
    likelihood = model.likelihood(data)
    surface = Surface(likelihood, model.fixed)
    free, rng = surface.free, generator(seed)
    if len(free) == 1 and free[0].jumps:
        peak, spread = search_and_resample(surface, rng, intervals)
    else:
        peak = maximise(surface, rng)
        spread = smooth_intervals(surface, peak) if intervals and free else Uncertainty()
    if peak.height <= IMPOSSIBLE:
        raise Refusal(f"some of these decisions are impossible under {model}")

    names = [parameter.name for parameter in likelihood.parameters]
    params = dict(zip(names, surface.values(peak.point).tolist(), strict=True))
    ends = {free[i].name: (free[i].value(a), free[i].value(b)) for i, (a, b) in spread.ends.items()}
    bound = [p.name for p, hit in zip(free, on_bound(surface, peak.point), strict=True) if hit]
    unidentified = [p.name for p in free if ends.get(p.name) == (p.low, p.high)]
    lost, why = model.unidentified({name: ends.get(name, (v, v)) for name, v in params.items()})
    lost = [p.name for p in free if p.name in lost]
    ends |= {p.name: (p.low, p.high) for p in free if p.name in lost and p.name in ends}
    notes = [f"{name} plays no part in these data." for name in model.fixed if name not in names]
    notes += [*likelihood.notes, *(likelihood.clusters.notes if ends else ())]
    notes += [f"The data cannot identify {' or '.join(lost)}, since {why}."] * bool(lost)
    for p in (p for p in free if p.name not in lost):
        if p.name in unidentified:
            notes.append(f"{p.name} is not identified: no value in its range can be ruled out.")
        elif p.unit and p.name in ends and ends[p.name][1] == p.high:
            notes.append(f"The data give {p.name} no upper limit; the search ends at {p.high:.4g}.")
        elif p.name in bound:
            notes.append(f"The estimate of {p.name} is on a bound of its range.")
    if not peak.converged:
        notes.append("The search did not converge: do not rely on these estimates.")
    weights = likelihood.weights
    n = len(surface.terms(peak.point)) if weights is None else round(float(weights.sum()), 6)
    errors = {free[i].name: e * free[i].slope(peak.point[i]) for i, e in spread.errors.items()}
    covariance = None
    if spread.covariance is not None:
        slopes, labels = surface.slopes(peak.point), [p.name for p in free]
        covariance = pd.DataFrame(spread.covariance * np.outer(slopes, slopes), labels, labels)
    return Fit(
        model=model,
        data=data,
        params=params,
        free=tuple(p.name for p in free),
        intervals=ends,
        errors={name: error for name, error in errors.items() if name not in lost},
        loglik=peak.height,
        n=int(n) if n == int(n) else n,
        converged=peak.converged,
        on_bound=tuple(bound),
        unidentified=tuple(dict.fromkeys([*unidentified, *lost])),
        method=f"maximum likelihood ({peak.method})",
        interval_method=f"{spread.method}; {likelihood.clusters}" if ends else "",
        seed=seed,
        notes=tuple(notes),
        covariance=covariance,
        clusters=likelihood.clusters,
    )


def search_and_resample(
    surface: Surface, rng: np.random.Generator, intervals: bool
) -> tuple[Optimum, Uncertainty]:
    """Where the likelihood jumps, neither a local search nor its curvature means anything."""
    bootstrap = Bootstrap(surface, rng)
    points, sums = across_jumps(surface, bootstrap.sums)
    heights = sums.sum(axis=1)
    best = points[[np.argmax(heights >= heights.max() - TIE)]]
    peak = Optimum(best, surface.height(best), True, "global grid search")
    if not intervals:
        return peak, Uncertainty()
    low, high = bootstrap.interval(points, sums)
    # If everyone chose alike, so does every resample. The likelihood ratio still has a width.
    near = points[heights >= peak.height - critical(surface.likelihood.clusters) ** 2 / 2]
    ends = min(low, near[0]), max(high, near[-1])
    ends = (
        surface.low[0] if ends[0] == points[0] else ends[0],
        surface.high[0] if ends[1] == points[-1] else ends[1],
    )
    method = f"percentile bootstrap of {DRAWS} draws, no narrower than the likelihood ratio's"
    return peak, Uncertainty({0: ends}, method=method)


def smooth_intervals(surface: Surface, peak: Optimum) -> Uncertainty:
    """Sandwich intervals; the profile likelihood where a parabola does not describe the peak."""
    t = critical(surface.likelihood.clusters)
    covariance, inflation, regular = sandwich(surface, peak.point)
    errors = np.sqrt(np.abs(np.diag(covariance)))
    spread, profiled = Uncertainty(covariance=covariance), []
    for i, (centre, error) in enumerate(zip(peak.point, errors, strict=True)):
        cutoff = inflation[i] * t**2 / 2
        # A second peak of nearly the same height belongs in the interval too.
        others = [
            replace(other, height=peak.height)
            for other in peak.others
            if other.height > peak.height - cutoff and abs(other.point[i] - centre) > t * error
        ]
        ends = []
        if regular[i] and not others:
            ends, spread.errors[i] = [centre - t * error, centre + t * error], float(error)
        if not ends or (surface.free[i].rugged and error > SHARP):
            for top in (peak, *others):
                ends += profile(surface, top, i, inflation[i])
            profiled.append(surface.free[i].name)
        spread.ends[i] = min(ends), max(ends)
    methods = ["sandwich"] * bool(spread.errors)
    methods += [f"profile likelihood for {', '.join(profiled)}"] * bool(profiled)
    spread.method = ", ".join(methods)
    return spread
