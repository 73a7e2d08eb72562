"""What every model is: immutable, with a value fixing a parameter and no value estimating it."""

import inspect
from abc import ABC
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Self, overload

import numpy as np
import pandas as pd

from analysis.estimation.clusters import clusters_by_round
from analysis.estimation.estimator import estimate
from analysis.estimation.fits import Fit, Fits, plot_estimates
from analysis.estimation.folds import generator
from analysis.estimation.likelihood import Likelihood, Parameter
from analysis.estimation.parallel import Backend, in_parallel
from analysis.reading.cells import replacing
from analysis.reading.kind import Kind, recognise
from analysis.reading.screening import exclusion_notes, screen
from kstep import Refusal
from kstep.games.settings import convert, snake_case
from kstep.games.sheets import column_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure


Values = Mapping[str, float]
PREDICTION_DRAWS = 1000


class Unfixed(Refusal):
    """A prediction was asked of a model with a parameter still to estimate."""


@dataclass(frozen=True)
class Option:
    """A choice that is not estimated: a keyword in Python, `--like-this` on the command line.

    `parse` reads the value from text. An option whose default is False is a switch.

    Example:
        >>> OPTIONS = (Option("level", 2, "steps that everyone thinks", parse=int),)
    """

    name: str
    default: Any
    help: str
    parse: Callable[[str], Any] = str
    choices: tuple[str, ...] = ()

    def read(self, value: Any) -> Any:
        if self.default is False:
            return convert(self.name, value, bool)
        try:
            parsed = self.parse(value) if isinstance(value, str) else value
        except ValueError as error:
            raise Refusal(f"{self.name} cannot be {value!r}: {error}") from None
        if self.choices and parsed not in (*self.choices, self.default):
            raise Refusal(f"{self.name} must be one of {', '.join(self.choices)}, not {value!r}")
        return tuple(parsed) if isinstance(parsed, list) else parsed


class Keywords:
    """A model's signature, for `help` and completion: its parameters, then its options."""

    def __get__(self, model: Any, cls: "type[Model]") -> inspect.Signature | None:
        if inspect.isabstract(cls) or not cls.kinds:
            return None
        defaults = dict.fromkeys(cls().ranges()) | {o.name: o.default for o in cls.OPTIONS}
        keyword = partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
        return inspect.Signature([keyword(name, default=value) for name, value in defaults.items()])


class Model(ABC):
    """What every model is. A keyword fixes a parameter; one that is left out is estimated.

    A model of your own needs `kinds`, `PARAMETERS`, `log_probability` and `draw`. For more control,
    write `ranges`, `likelihood`, `predict` and `simulate` in their place.

    Example:
        >>> class Noisy(analysis.Model):
        ...     kinds = ("public_goods",)
        ...     PARAMETERS = (analysis.Parameter("share", 0.01, 0.99),)
        ...
        ...     def log_probability(self, data, values):
        ...         return stats.binom.logpmf(data["gift"], data["tokens"], values["share"])
        ...
        ...     def draw(self, data, values, rng):
        ...         return rng.binomial(data["tokens"].astype(int), values["share"])
    """

    name: ClassVar[str]  # on the command line; by default, as in `my-model` for MyModel
    title: ClassVar[str]  # in prose and tables
    kinds: ClassVar[tuple[str, ...]] = ()  # the games, or other kinds of table, that it explains
    PARAMETERS: ClassVar[tuple[Parameter, ...]] = ()
    OPTIONS: ClassVar[tuple[Option, ...]] = ()
    SHARED_ARGS: ClassVar[dict[str, str]] = {}  # for `help`, on parameters of a whole family
    compared: ClassVar[bool] = True  # whether `kstep compare` includes it unasked
    parallel: ClassVar[Backend] = "auto"  # how its folds and groups share the cores
    learns: ClassVar[bool] = False  # whether its players heed feedback, and so have `next_choice`
    picks_rounds: ClassVar[bool] = False  # whether it has the option `rounds`
    trains: ClassVar[bool] = False  # whether fitting it trains a network
    __signature__ = Keywords()

    options: Mapping[str, Any]
    fixed: Mapping[str, float]

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = snake_case(cls.__name__).replace("_", "-")
        if "title" not in vars(cls):
            cls.title = cls.name.replace("-", " ").capitalize()
        if isinstance(cls.kinds, str):
            cls.kinds = (cls.kinds,)
        if cls.__doc__ and "Args:" in cls.__doc__:  # an option's help is written once
            more = cls.SHARED_ARGS | {
                o.name: f"{o.help[:1].upper()}{o.help[1:]}." for o in cls.OPTIONS
            }
            lines = "".join(f"\n    {name}: {text}" for name, text in more.items())
            cls.__doc__ = inspect.cleandoc(cls.__doc__).replace(
                "\n\nExample:", f"{lines}\n\nExample:"
            )

    def __init__(self, **values: Any) -> None:
        if not self.kinds:
            raise Refusal(f'{self.name} must name its games, as in kinds = ("my_game",)')
        options = {o.name: o.read(values.pop(o.name, o.default)) for o in self.OPTIONS}
        object.__setattr__(self, "options", MappingProxyType(options))
        ranges = self.ranges()
        fixed = {}
        for name, value in values.items():
            if name not in ranges:
                raise Refusal(f"{self.name} has no parameter {name!r}; it has {', '.join(ranges)}")
            if value is not None:
                fixed[name] = convert(name, value, float)
                low, high = ranges[name]
                if not low <= fixed[name] <= high:
                    raise Refusal(f"{name} must be between {low:g} and {high:g}, not {value}")
        object.__setattr__(self, "fixed", MappingProxyType(fixed))

    def log_probability(self, data: pd.DataFrame, values: Values) -> Any:
        """The log probability, or density, of each row's choice under these values."""
        raise Refusal(f"{self.name} needs a method log_probability(self, data, values)")

    def draw(self, data: pd.DataFrame, values: Values, rng: np.random.Generator) -> Any:
        """A random choice for each row."""
        raise Refusal(f"{self.name} needs a method draw(self, data, values, rng)")

    def ranges(self) -> dict[str, tuple[float, float]]:
        """Every parameter's name and the values that it may be fixed at. May use `options`."""
        return {parameter.name: (parameter.low, parameter.high) for parameter in self.PARAMETERS}

    def likelihood(self, data: pd.DataFrame) -> Likelihood:
        """`data` is checked and holds only the rows to explain."""
        names = [parameter.name for parameter in self.PARAMETERS]

        def terms(array: np.ndarray) -> np.ndarray:
            values = dict(zip(names, array.tolist(), strict=True))
            with np.errstate(all="ignore"):  # the estimator reports what is impossible
                return self.by_row(self.log_probability, data, values).astype(float)

        return Likelihood(self.PARAMETERS, terms, clusters_by_round(data))

    def predict(self, data: pd.DataFrame) -> pd.DataFrame:
        """The predictions alone, with the index of `data`. By default, the mean of many draws."""
        self.require(*self.ranges())
        kind, rng = self.kind(data), np.random.default_rng(0)
        design = kind.designed(data)
        draws = (self.by_row(self.draw, design, self.fixed, rng) for _ in range(PREDICTION_DRAWS))
        if kind.type_of(choice := kind.choices[0]) is str:
            raise Refusal(f"{choice} is text, so {self.name} needs a method predict(self, data)")
        means = pd.DataFrame({f"predicted_{choice}": sum(draws) / PREDICTION_DRAWS}, data.index)
        means.attrs["notes"] = [f"Each prediction is the mean of {PREDICTION_DRAWS:,} draws."]
        return means

    def simulate(self, design: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
        """`design` with simulated choices added."""
        self.require(*self.ranges())
        kind = self.kind(design)
        drawn = self.by_row(self.draw, kind.designed(design), self.fixed, generator(seed))
        return replacing(design, {kind.choices[0]: drawn}, *kind.choices)

    def by_row(self, method: Callable[..., Any], data: pd.DataFrame, *more: Any) -> np.ndarray:
        """Calls one of the author's two methods, and names the usual slips."""
        try:
            result = np.asarray(method(data, *more))
        except KeyError as error:
            raise Refusal(f"{self.name} needs {error}, which is no column or parameter") from error
        if result.shape != (len(data),):
            raise Refusal(f"{self.name}'s {method.__name__} must give one value for each row")
        return result

    def next_choice(self, history: pd.DataFrame, seed: int) -> float:
        """If the model `learns`: one simulated person's choice in the last row of their history."""
        raise Refusal(f"{self.name} learns, so it needs a method next_choice(self, history, seed)")

    @classmethod
    def contenders(cls, data: pd.DataFrame) -> tuple[str, ...]:
        """The models that `compare` should use in place of the usual ones, for such a table."""
        return ()

    def formats(self) -> tuple[str, ...]:
        """The endings that its fit can be saved with, beyond those of every result."""
        return ()

    def unidentified(self, intervals: Mapping[str, tuple[float, float]]) -> tuple[list[str], str]:
        """The parameters that mean nothing where others may have these values, and why."""
        return [], ""

    def remarks(self, fit: Fit) -> list[str]:
        """More notes on a fit."""
        return []

    def steps(self, fit: Fit) -> pd.DataFrame:
        raise Refusal(f"{self.name} has no steps of thinking")

    def select(self, data: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        """The checked rows that this model is meant to explain, and notes on any left out."""
        return data, []

    def unsuited(self, data: pd.DataFrame) -> str:
        """Why the model should stay out of the default comparison on this table, if it should."""
        return ""

    def details(self, fit: Fit) -> dict[str, Any]:
        """More results, as JSON values, for `fit --json` and the summary."""
        return {}

    def plot(self, fit: Fit) -> "Figure":
        return plot_estimates(fit)

    @overload
    def fit(self, data: pd.DataFrame, *, seed: int = 0, intervals: bool = True) -> Fit: ...
    @overload
    def fit(
        self, data: pd.DataFrame, by: str, *, seed: int = 0, intervals: bool = True
    ) -> Fits: ...
    def fit(
        self, data: pd.DataFrame, by: str | None = None, *, seed: int = 0, intervals: bool = True
    ) -> Fit | Fits:
        """Estimates the parameters that are not fixed, by maximum likelihood.

        Args:
            data: A table of decisions.
            by: A column, to fit once for each of its values.
            seed: For starts and resampling.
            intervals: False skips them, which is faster.
        """
        data, notes = self.checked(data)
        if by is None:
            return self.fit_checked(data, notes, seed, intervals)
        by = by if by in data else column_name(by)
        if by not in data:
            raise Refusal(f"there is no column {by!r} to fit by")
        groups = {
            "(empty)" if pd.isna([key])[0] else getattr(key, "item", lambda k=key: k)(): rows
            for key, rows in data.groupby(data[by].convert_dtypes(), dropna=False)
        }
        tasks = [(rows, notes, seed, intervals) for rows in groups.values()]
        fits = in_parallel(self.fit_checked, tasks, f"Fitting by {by}", self.parallel)
        return Fits(by, dict(zip(groups, fits, strict=True)))

    def fit_checked(self, data: pd.DataFrame, notes: list[str], seed: int, intervals: bool) -> Fit:
        data, left_out = self.select(data)
        fit = estimate(self, data, seed, intervals)
        fit = replace(fit, notes=(*notes, *left_out, *fit.notes, *self.remarks(fit)))
        return replace(fit, details=self.details(fit))

    def kind(self, data: pd.DataFrame) -> Kind:
        return recognise(data, self.kinds)

    def checked(self, data: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        """Typed and checked decisions, and notes on the rows that were excluded."""
        kind = self.kind(data)
        data, excluded = screen(kind.typed(data), kind)
        notes = exclusion_notes(excluded)
        if data.empty:
            raise Refusal(" ".join(["there are no decisions to fit.", *notes]))
        if "source" in data and (data["source"] == "bot").all():
            notes.append("Simulated data: every decision was made by a bot.")
        return kind.checked(data).copy(), notes  # a fit keeps its data as it was

    def require(self, *names: str) -> list[float]:
        """The fixed values that predicting or simulating cannot do without."""
        if missing := [name for name in names if name not in self.fixed]:
            raise Unfixed(f"{self.name} needs a value for {' and '.join(missing)}")
        return [self.fixed[name] for name in names]

    def given(self) -> dict[str, Any]:
        """The keywords that rebuild this model."""
        defaults = {option.name: option.default for option in self.OPTIONS}
        return {**self.fixed, **{k: v for k, v in self.options.items() if v != defaults[k]}}

    def replace(self, **values: Any) -> Self:
        """A copy with other values; None frees a parameter."""
        return type(self)(**{**self.given(), **values})

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"models are immutable; use .replace({name}=...)")

    def __getstate__(self) -> tuple[dict[str, Any]]:
        return (self.given(),)

    def __setstate__(self, state: tuple[dict[str, Any]]) -> None:
        Model.__init__(self, **state[0])

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other.given() == self.given()

    def __hash__(self) -> int:
        return hash((self.name, frozenset(self.fixed.items())))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in self.given().items())})"

    def __str__(self) -> str:
        texts = {k: ",".join(v) if isinstance(v, tuple) else v for k, v in self.given().items()}
        return " ".join([self.name, *(f"{name}={text}" for name, text in texts.items())])
