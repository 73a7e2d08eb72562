"""What a model hands to the estimator."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.estimation.clusters import Clusters

TINY = 1e-300  # keeps the log finite where a chance has underflowed
IMPOSSIBLE = -1e100  # stands in for a log-likelihood of minus infinity, which optimisers dislike


@dataclass(frozen=True)
class Parameter:
    """Searched between `low` and `high`, from starts within `typical` (by default, all of it).

    With a `unit`, the search and the intervals use a scale that is linear below that value and
    logarithmic above it. `jumps` says that the likelihood is not continuous in this parameter.

    Example:
        >>> Parameter("share", 0, 1), Parameter("noise", 0.01, 100, typical=(1, 10), unit=1)
    """

    name: str
    low: float
    high: float
    typical: tuple[float, float] | None = None
    unit: float | None = None
    grid: int = 17  # points that the search begins with, if this is the only free parameter
    jumps: bool = False
    rugged: bool = False  # in small samples: its interval then covers the profile likelihood's too

    @property
    def span(self) -> tuple[float, float]:
        return self.typical or (self.low, self.high)

    @cached_property
    def limits(self) -> tuple[float, float]:
        return self.scaled(self.low), self.scaled(self.high)

    def scaled(self, value: float) -> float:
        if self.unit:
            return math.asinh(value / self.unit)
        return value / (self.span[1] - self.span[0])

    def value(self, scaled: float) -> float:
        if scaled >= self.limits[1]:
            return self.high
        if scaled <= self.limits[0]:
            return self.low
        return self.unit * math.sinh(scaled) if self.unit else float(scaled) * self.slope(scaled)

    def slope(self, scaled: float) -> float:
        return self.unit * math.cosh(scaled) if self.unit else self.span[1] - self.span[0]


@dataclass(frozen=True)
class Likelihood:
    """Each function takes one array: the values of all `parameters`, fixed ones too, in order."""

    parameters: tuple[Parameter, ...]
    terms: Callable[[np.ndarray], np.ndarray]  # each decision's log probability or density
    clusters: Clusters
    weights: np.ndarray | None = None  # how many decisions each term stands for
    scores: Callable[[np.ndarray], np.ndarray] | None = None  # d terms / d values: terms x values
    total: Callable[[np.ndarray], tuple[float, np.ndarray]] | None = None  # the sum, its gradient
    guess: Mapping[str, float] | None = None  # a good first start
    starts: int = 4
    notes: tuple[str, ...] = ()


class Surface:
    """The log-likelihood over the free parameters, on the scale that they are searched on."""

    def __init__(self, likelihood: Likelihood, fixed: Mapping[str, float]) -> None:
        self.likelihood = likelihood
        self.fixed = fixed
        parameters = likelihood.parameters
        self.places = [i for i, p in enumerate(parameters) if p.name not in fixed]
        self.free = [parameters[i] for i in self.places]
        self.low, self.high = np.array([p.limits for p in self.free]).reshape(-1, 2).T
        self.template = np.array([fixed.get(p.name, np.nan) for p in parameters], float)
        self.analytic = bool(likelihood.total or likelihood.scores)

    def values(self, point: np.ndarray) -> np.ndarray:
        values = self.template.copy()
        values[self.places] = [p.value(u) for p, u in zip(self.free, point.tolist(), strict=True)]
        return values

    def weighted(self, terms: np.ndarray) -> np.ndarray:
        weights = self.likelihood.weights
        return terms if weights is None else (terms.T * weights).T

    def terms(self, point: np.ndarray) -> np.ndarray:
        return self.likelihood.terms(self.values(point))

    def height(self, point: np.ndarray) -> float:
        if self.likelihood.total:
            return possible(self.likelihood.total(self.values(point))[0])
        return possible(self.weighted(self.terms(point)).sum())

    def with_gradient(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """The height and its gradient."""
        if self.likelihood.total:
            height, gradient = self.likelihood.total(self.values(point))
            return possible(height), np.nan_to_num(gradient[self.places] * self.slopes(point))
        return self.height(point), np.nan_to_num(self.weighted(self.scores(point)).sum(axis=0))

    def with_differences(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """The height and a cheap gradient, by steps away from the upper bounds."""
        height, steps = self.height(point), np.where(point + 1e-7 < self.high, 1e-7, -1e-7)
        beside = np.array([self.height(point + shift) for shift in np.diag(steps)])
        return height, (beside - height) / steps

    def scores(self, point: np.ndarray) -> np.ndarray:
        if self.likelihood.scores:
            return self.likelihood.scores(self.values(point))[:, self.places] * self.slopes(point)
        return self.derivative(self.terms, point, 1e-5)

    def slopes(self, point: np.ndarray) -> np.ndarray:
        return np.array([p.slope(u) for p, u in zip(self.free, point, strict=True)])

    def derivative(
        self, function: Callable[[np.ndarray], np.ndarray], point: np.ndarray, step: float
    ) -> np.ndarray:
        """Central differences, one column a parameter; one-sided at a bound."""
        columns = []
        for shift in np.eye(len(point)) * step:
            up, down = np.minimum(point + shift, self.high), np.maximum(point - shift, self.low)
            columns.append((function(up) - function(down)) / (up - down).sum())
        return np.array(columns).T

    def holding(self, index: int, scaled: float) -> "Surface":
        parameter = self.free[index]
        return Surface(self.likelihood, {**self.fixed, parameter.name: parameter.value(scaled)})


def possible(height: float) -> float:
    return float(height) if height > IMPOSSIBLE else IMPOSSIBLE  # nan too
