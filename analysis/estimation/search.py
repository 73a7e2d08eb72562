"""Finding the highest point of a likelihood."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize
from threadpoolctl import ThreadpoolController

from analysis.estimation.likelihood import Surface

JUMPY_GRID = 241
ZOOMS = ((16, 9), (8, 9), (2, 9))  # how many of the best points to look around, with how many each
ROUGH = 1e-6  # the relative gain at which a rough climb stops
SCREENED = 12  # candidate starts for each free parameter


@dataclass(frozen=True)
class Optimum:
    point: np.ndarray
    height: float
    converged: bool
    method: str
    others: tuple["Optimum", ...] = ()  # other local maxima that were met


thread_pools = functools.cache(ThreadpoolController)


def maximise(surface: Surface, rng: np.random.Generator) -> Optimum:
    if len(surface.free) == 1 and np.isfinite(surface.high - surface.low).all():
        return along_line(surface)
    if not surface.free:
        return ascend(surface, np.empty(0))
    points = starts(surface, rng)
    if len(points) == 1:
        return ascend(surface, points[0])
    # A rough climb from each start shows which one to finish.
    first, *others = sorted((ascend(surface, u, ROUGH) for u in points), key=lambda p: -p.height)
    method = f"L-BFGS-B from {len(points)} starts"
    return replace(ascend(surface, first.point), method=method, others=tuple(others))


def starts(surface: Surface, rng: np.random.Generator) -> list[np.ndarray]:
    """The model's own guess, then the best points of a Latin hypercube."""
    likelihood, free = surface.likelihood, surface.free
    count = SCREENED * len(free)
    low, high = np.array([[p.scaled(end) for end in p.span] for p in free]).T
    shares = (np.array([rng.permutation(count) for _ in free]).T + 0.5) / count
    points = []
    if guess := likelihood.guess:
        points.append(np.array([p.scaled(guess.get(p.name, sum(p.span) / 2)) for p in free]))
    if len(points) < likelihood.starts:
        points += sorted(low + shares * (high - low), key=surface.height, reverse=True)
    return [np.clip(point, surface.low, surface.high) for point in points[: likelihood.starts]]


def ascend(surface: Surface, start: np.ndarray, tolerance: float = 1e-12) -> Optimum:
    if not len(start):
        return Optimum(start, surface.height(start), True, "every parameter fixed")
    # Near one a unit, so that the first step is not a leap into a corner.
    size = max(abs(surface.height(start)), 1.0)

    def descent(point: np.ndarray) -> tuple[float, np.ndarray]:
        height, gradient = (
            surface.with_gradient(point) if surface.analytic else surface.with_differences(point)
        )
        return -height / size, -gradient / size

    with thread_pools().limit(limits=1):  # on matrices this small, more threads halve the speed
        result = optimize.minimize(
            descent,
            start,
            jac=True,
            method="L-BFGS-B",
            bounds=optimize.Bounds(surface.low, surface.high),
            options={"ftol": tolerance, "gtol": 1e-8, "maxiter": 500, "maxcor": 20},
        )
    # A line search can fail at the very top, where rounding hides any further gain.
    uphill = np.clip(result.x - result.jac, surface.low, surface.high) - result.x
    converged = bool(result.success or np.abs(uphill).max() < 1e-5)
    return Optimum(result.x, surface.height(result.x), converged, "L-BFGS-B")


def along_line(surface: Surface) -> Optimum:
    """A grid over the whole range, then Brent's method at its highest peaks."""
    grid = np.linspace(surface.low[0], surface.high[0], surface.free[0].grid)
    heights = np.array([surface.height(point) for point in grid[:, None]])
    padded = np.r_[-np.inf, heights, -np.inf]
    peaks = np.flatnonzero((heights > padded[:-2]) & (heights >= padded[2:]))
    method = "grid search, then Brent's method"
    if np.ptp(heights) < 1e-9:  # flat: rounding must not choose the estimate
        return Optimum(grid[:1], float(heights[0]), True, method)
    found = []
    for index in peaks[np.argsort(-heights[peaks])][:3]:
        result = optimize.minimize_scalar(
            lambda u: -surface.height(np.array([u])),
            bounds=(grid[max(index - 1, 0)], grid[min(index + 1, len(grid) - 1)]),
            method="bounded",
            options={"xatol": 1e-6},
        )
        better = -result.fun > heights[index] + 1e-9
        point, height = (result.x, -result.fun) if better else (grid[index], heights[index])
        found.append(Optimum(np.array([point]), float(height), True, method))
    first, *others = sorted(found, key=lambda peak: -peak.height)
    return replace(first, others=tuple(others))


def across_jumps(
    surface: Surface, summarise: Callable[[np.ndarray], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Searches one parameter on a grid, then on finer grids around its best points.

    Returns the points tried, in order, and for each the terms as `summarise` adds them up.
    """
    low, high = surface.low[0], surface.high[0]
    step = (high - low) / (JUMPY_GRID - 1)
    seen: dict[float, np.ndarray] = {}

    def visit(points: np.ndarray) -> None:
        for point in np.clip(points, low, high).round(12):
            if point not in seen:
                seen[point] = summarise(surface.weighted(surface.terms(np.array([point]))))

    visit(np.linspace(low, high, JUMPY_GRID))
    for best, count in ZOOMS:
        for centre in sorted(seen, key=lambda point: -seen[point].sum())[:best]:
            visit(centre + np.linspace(-step, step, 2 * count - 1))
        step /= count - 1
    points = sorted(seen)
    return np.array(points), np.array([seen[point] for point in points])
