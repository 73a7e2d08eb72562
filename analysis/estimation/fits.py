"""Estimates that say how they were computed."""

import math
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np
import pandas as pd

from analysis.estimation.clusters import Clusters
from analysis.estimation.names import model_class
from analysis.estimation.results import Result, loaded, with_tuples
from analysis.reading.people import codes, people
from kstep import Refusal, __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.estimation.model import Model

K = TypeVar("K")
V = TypeVar("V")
MOST_COMPARED = 6  # groups; more are people or games rather than treatments


class Frozen(Mapping[K, V]):
    """A read-only dictionary that, unlike a mapping proxy, can be sent to another process."""

    def __init__(self, items: Mapping[K, V]) -> None:
        self._items = dict(items)

    def __getitem__(self, key: K) -> V:
        return self._items[key]

    def __iter__(self) -> Iterator[K]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return repr(self._items)


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Result):
    """A model's estimates, as `Model.fit` returns them.

    Example:
        >>> fit.params["tau"], fit.intervals["tau"], fit.loglik, fit.predict()
    """

    model: "Model"  # as it was given, with its free parameters still free
    data: pd.DataFrame = field(repr=False)  # the rows that were fitted; empty once loaded
    n: float  # decisions
    loglik: float
    converged: bool
    method: str
    seed: int
    params: Mapping[str, float] = field(default_factory=dict)  # fixed ones too
    free: tuple[str, ...] = ()
    intervals: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # 95%
    errors: Mapping[str, float] = field(default_factory=dict)  # robust, where they are valid
    on_bound: tuple[str, ...] = ()
    unidentified: tuple[str, ...] = ()
    interval_method: str = ""
    details: Mapping[str, Any] = field(default_factory=dict)
    covariance: pd.DataFrame | None = field(default=None, repr=False)  # robust; nan if invalid
    clusters: Clusters = field(default=Clusters(), repr=False)
    version: str = __version__

    def __post_init__(self) -> None:
        for name in ("params", "intervals", "errors", "details"):
            object.__setattr__(self, name, Frozen(getattr(self, name)))

    @property
    def size(self) -> int:
        """How many parameters were estimated."""
        return len(self.free)

    @property
    def aic(self) -> float:
        return 2 * self.size - 2 * self.loglik

    @property
    def bic(self) -> float:
        return math.log(self.n) * self.size - 2 * self.loglik

    @property
    def fitted(self) -> "Model":
        """The model with every parameter fixed at its estimate."""
        return self.model.replace(**self.params)

    def predict(self, data: pd.DataFrame | None = None) -> pd.DataFrame:
        return self.fitted.predict(self.data if data is None else data)

    def simulate(self, design: pd.DataFrame | None = None, seed: int = 0) -> pd.DataFrame:
        return self.fitted.simulate(self.data if design is None else design, seed=seed)

    def plot(self) -> "Figure":
        """The model's own figure or, without the data, the estimates and their intervals."""
        return self.model.plot(self) if len(self.data) else plot_estimates(self)

    def steps(self) -> pd.DataFrame:
        """Each person's posterior over the model's types, such as steps of thinking."""
        if self.data.empty:
            raise Refusal("a saved fit holds no decisions; call fit.fitted.fit(data).steps()")
        return self.model.steps(self)

    def tabulate(self) -> pd.DataFrame:
        """One row a parameter. A fixed one has no interval."""
        rows = [
            (name, value, self.errors.get(name), *self.intervals.get(name, (None, None)))
            for name, value in self.params.items()
        ]
        columns = ["parameter", "estimate", "error", "low", "high"]
        return pd.DataFrame(rows, columns=columns).set_index("parameter").astype(float)

    def derived(self) -> dict[str, Any]:
        about = {"model": self.model.name, "options": self.model.options}
        return {
            **about,
            "aic": self.aic,
            "bic": self.bic,
            "details": [*self.details],
            **self.details,
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], **rebuilt: Any) -> Self:
        fixed = {k: v for k, v in saved["params"].items() if k not in saved["free"]}
        intervals = {
            name: (-math.inf if low is None else low, math.inf if high is None else high)
            for name, (low, high) in saved["intervals"].items()
        }
        return super().from_dict(
            saved,
            model=model_class(saved.get("name", saved["model"]))(**saved["options"], **fixed),
            intervals=intervals,
            details={name: with_tuples(saved[name]) for name in saved["details"]},
        )

    def lines(self) -> list[str]:
        width = max(map(len, self.params), default=0)
        lines = [f"{self.model.title}: {self.n:,} decisions", ""]
        for name, value in self.params.items():
            beside = "" if name in self.free else "fixed"
            if name in self.intervals:
                beside = "95% interval [{:.5g}, {:.5g}]".format(*self.intervals[name])
            lines.append(f"  {name:<{width}}  {value:>10.5g}  {beside}".rstrip())
        lines += ["", f"Log-likelihood {self.loglik:.2f}, AIC {self.aic:.2f}, BIC {self.bic:.2f}"]
        lines.append(f"Method: {self.method}")
        if self.interval_method:
            lines.append(f"Intervals: {self.interval_method}")
        for name, detail in self.details.items():
            lines.append(f"{name.replace('_', ' ').capitalize()}:{block(detail)}")
        return lines


@dataclass(frozen=True, eq=False, repr=False)
class Fits(Result, Mapping[Hashable, Fit]):
    """One fit for each value of the column `by`, as a dictionary.

    Example:
        >>> fits = analysis.QRE().fit(table, by="treatment")
        >>> fits["high"].params, fits.differences()
    """

    by: str
    groups: Mapping[Hashable, Fit]
    saved_differences: dict[str, dict[str, Any]] | None = field(default=None, repr=False)

    def __getitem__(self, key: Hashable) -> Fit:
        return self.groups[key]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.groups)

    def __len__(self) -> int:
        return len(self.groups)

    def plot(self) -> "Figure":
        return plot_estimates(self)

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], **rebuilt: Any) -> Self:
        fits = map(loaded, saved["groups"].values())
        groups = dict(zip(saved["values"], fits, strict=True))
        return cls(saved["by"], groups, with_tuples(saved["differences"]))

    def tabulate(self) -> pd.DataFrame:
        tables = {
            key: fit.tabulate().assign(n=fit.n, loglik=fit.loglik) for key, fit in self.items()
        }
        return pd.concat(tables, names=[self.by])

    def derived(self) -> dict[str, Any]:
        """The keys of a single fit, with names such as `tau[high]`, and then each group in full."""
        groups = {key: fit.to_dict() for key, fit in self.items()}
        by_group = {
            part: {f"{k}[{key}]": v for key, fit in groups.items() for k, v in fit[part].items()}
            for part in ("params", "intervals")
        }
        return {
            "model": next(iter(self.values())).model.name,
            "n": sum(fit.n for fit in self.values()),
            "loglik": sum(fit.loglik for fit in self.values()),
            "converged": all(fit.converged for fit in self.values()),
            **by_group,
            "values": [key if isinstance(key, int | float) else str(key) for key in self],
            "differences": self.differences(),
            "groups": groups,
        }

    def differences(self) -> dict[str, dict[str, Any]]:
        """Each later group against the first, if there are few and nobody is in two of them."""
        if self.saved_differences is not None:
            return self.saved_differences
        if not 2 <= len(self) <= MOST_COMPARED:
            return {}
        everyone = pd.concat([fit.data for fit in self.values()])
        group = np.repeat(range(len(self)), [len(fit.data) for fit in self.values()])
        met = any(fit.clusters.met for fit in self.values())
        unit = codes(everyone, "file", "session", "cohort") if met else people(everyone)
        unnamed = "participant" not in everyone and self.by in ("round", "game", "role")
        if unnamed or pd.Series(group).groupby(unit).nunique().max() > 1:
            return {}
        (base, first), *others = self.items()
        return {
            f"{name}[{key}] - {name}[{base}]": dict(
                zip(("estimate", "interval"), difference(fit, first, name), strict=True)
            )
            for key, fit in others
            for name in fit.intervals
            if name in first.intervals
        }

    def lines(self) -> list[str]:
        lines = [f"Estimates by {self.by}"]
        lines += [f"\n{self.by} = {key}\n{fit.summary()}" for key, fit in self.items()]
        if differences := self.differences():
            lines.append(f"\nDifferences, taking the groups as independent:{block(differences)}")
        return lines


def plot_estimates(result: Result) -> "Figure":
    from analysis.output.style import interval_panels

    return interval_panels(result.tabulate())


def difference(later: Fit, first: Fit, name: str) -> tuple[float, tuple[float, float]]:
    """The estimate, and a 95% interval that keeps any skew of the two (Zou and Donner 2008)."""
    a, (a_low, a_high) = later.params[name], later.intervals[name]
    b, (b_low, b_high) = first.params[name], first.intervals[name]
    below, above = math.hypot(a - a_low, b_high - b), math.hypot(a_high - a, b - b_low)
    return a - b, (a - b - below, a - b + above)


def block(detail: Any) -> str:
    """A table of results takes a line an entry; anything else stays on its label's line."""
    if isinstance(detail, Mapping) and all(isinstance(item, Mapping) for item in detail.values()):
        return "".join(f"\n  {key}: {prose(item)}" for key, item in detail.items())
    return f" {prose(detail)}"


def prose(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key.replace('_', ' ')} {prose(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(prose, value))}]"
    return f"{value:.5g}" if isinstance(value, float) else str(value)
