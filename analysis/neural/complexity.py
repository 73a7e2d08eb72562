"""A game complexity index: the noise that a network fits to each game, explained by LASSO."""

import functools
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from analysis.estimation.clusters import clusters
from analysis.estimation.folds import generator, split
from analysis.estimation.parallel import in_parallel
from analysis.estimation.regression import regress
from analysis.estimation.results import Result
from analysis.games.design import game_numbers
from analysis.games.kinds import MATRIX_GAMES
from analysis.games.response_times import TimeSlope, timed
from analysis.neural.features import interpretable
from analysis.neural.models import FEWEST_GAMES, BundledNetwork, NeuralLevelK
from analysis.neural.network import BUNDLED, Network, on_scale, out_of_range
from analysis.neural.structures import Readout, level_two
from analysis.neural.table import TwoByTwo
from analysis.reading.people import people
from kstep import Refusal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEMBERS, FOLDS = 3, 5
PENALTIES = np.geomspace(0.3, 0.003, 21)
LEEWAY = 1.03  # the sparsest LASSO within this ratio of the least error is chosen


@dataclass(frozen=True, eq=False, repr=False)
class ComplexityIndex(Result):
    """Mean 0 and standard deviation 1 on the games that it was fitted to. Higher is noisier."""

    coefficients: dict[str, float]  # for one standard deviation of each feature
    centres: dict[str, float]
    spreads: dict[str, float]
    noise_per_unit: float  # the rise in log noise for one unit of the index
    span: tuple[float, float]
    validation: dict[str, float]

    def of(self, payoffs: np.ndarray) -> np.ndarray:
        return self.of_scaled(on_scale(payoffs, *self.span))

    def of_scaled(self, payoffs: np.ndarray) -> np.ndarray:
        features = interpretable(payoffs)
        parts = (
            weight * (features[name] - self.centres[name]) / self.spreads[name]
            for name, weight in self.coefficients.items()
        )
        return sum(parts, np.zeros(len(payoffs))).round(10)

    def tabulate(self) -> pd.DataFrame:
        columns = {"weight": self.coefficients, "centre": self.centres, "spread": self.spreads}
        return pd.DataFrame(columns).rename_axis("feature")

    def plot(self) -> "Figure":
        from analysis.output.style import panels

        figure, (ax,) = panels(height=1 + 0.25 * len(self.coefficients))
        ax.barh([*self.coefficients][::-1], [*self.coefficients.values()][::-1])
        ax.set_xlabel("Complexity, for one standard deviation of the feature")
        return figure

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            index = cls.from_dict(json.loads(Path(path).read_text(encoding="utf-8")))
            index.of(np.ones((1, 2, 2, 2)))
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise Refusal(f"{path} is not an index that kstep games index --save wrote") from None
        return index

    def lines(self) -> list[str]:
        lines = ["Complexity, for one standard deviation of each feature"]
        lines += [f"  {name:<30}{weight:>8.3f}" for name, weight in self.coefficients.items()]
        lines += ["", f"On held-out games, in {FOLDS} folds"]
        lines += [f"  {name:<30}{value:>8.4f}" for name, value in self.validation.items()]
        return lines


@functools.cache
def bundled_index() -> ComplexityIndex:
    return ComplexityIndex.load(BUNDLED / "complexity.json")


def complexity(games: pd.DataFrame, index: ComplexityIndex | None = None) -> pd.Series:
    """The complexity of each row of `games` for its decider, by `index` or the bundled one.

    Example:
        >>> analysis.complexity(data.matrix_games)
    """
    index, table = index or bundled_index(), TwoByTwo.of(MATRIX_GAMES.designed(games))
    scores = pd.Series(index.of(table.payoffs)[table.game], games.index, name="complexity")
    scores.attrs["notes"] = out_of_range(table.payoffs, index.span)
    return scores


def fit_complexity(data: pd.DataFrame, *, seed: int = 0) -> ComplexityIndex:
    """A new index from the choices in `data`, validated on games that it has not seen.

    Example:
        >>> analysis.fit_complexity(data.matrix_games, seed=1).save("index.json")
    """
    model = NeuralLevelK()
    data, notes = model.checked(data)
    data, left_out = model.select(data)
    table = TwoByTwo.of(data)
    unit = game_numbers(data, "matrix_games")[np.unique(table.game, return_index=True)[1]]
    payoffs, counts = table.played()
    unit = pd.factorize(unit[table.counts.any(axis=0)])[0]
    if len(payoffs) < FEWEST_GAMES:
        raise Refusal(f"an index takes at least {FEWEST_GAMES} different games, not {len(payoffs)}")
    order = generator(seed).permutation(unit.max() + 1)
    unit, folds = order[unit], split(order, FOLDS)[unit]

    tasks = [(payoffs, counts, unit, folds == fold, seed) for fold in range(FOLDS)]
    means = by_name(
        pd.concat(in_parallel(tested, tasks, "Validating the index", "threading")).mean()
    )
    validation = {"r2_of_noise": 1 - means.pop("missed") / means.pop("all"), **means}
    index = fitted(payoffs, counts, unit, seed)[1]
    return replace(index, validation=validation, notes=(*notes, *left_out))


def fitted(
    payoffs: np.ndarray, counts: np.ndarray, unit: np.ndarray, seed: int
) -> tuple[Network, ComplexityIndex, float]:
    from analysis.neural.training import train

    network = train(NeuralLevelK.name, payoffs, counts, MEMBERS, seed)
    noise = network.averaged(payoffs, own_noise)
    return network, explained(payoffs, noise, unit, network.span), noise.mean()


def own_noise(out: Readout, scaled: np.ndarray) -> np.ndarray:
    """Minus the log of the decider's precision, up to a constant."""
    return -out.level[:, 0]


def tested(
    payoffs: np.ndarray, counts: np.ndarray, unit: np.ndarray, test: np.ndarray, seed: int
) -> pd.DataFrame:
    """Squared errors on the test games: of their noise, and of their choices given each noise."""
    network, index, mean = fitted(payoffs[~test], counts[:, ~test], unit[~test], seed)
    games, share = payoffs[test], counts[0, test] / counts[:, test].sum(axis=0)
    noises = {
        "constant": lambda out, scaled: np.full(len(scaled), mean),
        "index": lambda out, scaled: mean + index.noise_per_unit * index.of_scaled(scaled),
        "network": own_noise,
    }

    def choice(name: str, out: Readout, scaled: np.ndarray) -> np.ndarray:
        level = np.column_stack([-noises[name](out, scaled), out.level[:, 1:]])
        return level_two(replace(out, level=level), scaled)

    noise, guess = (network.averaged(games, noises[name]) for name in ("network", "index"))
    errors = {"missed": noise - guess, "all": noise - mean}
    for name in noises:
        chance = network.averaged(games, functools.partial(choice, name))
        errors[f"mse_with_{name}_noise"] = chance - share
    return pd.DataFrame(errors) ** 2


def explained(
    payoffs: np.ndarray, noise: np.ndarray, unit: np.ndarray, span: tuple[float, float]
) -> ComplexityIndex:
    from sklearn.linear_model import Lasso, LassoCV
    from sklearn.model_selection import GroupKFold

    features = pd.DataFrame(interpretable(on_scale(payoffs, *span)))
    features = features.loc[:, features.std() > 1e-9]
    x = ((features - features.mean()) / features.std()).to_numpy()
    folds = list(GroupKFold(FOLDS).split(x, groups=unit))
    search = LassoCV(alphas=PENALTIES * noise.std(), cv=folds, max_iter=10_000).fit(x, noise)
    errors = search.mse_path_.mean(axis=1)
    penalty = search.alphas_[np.argmax(errors <= LEEWAY * errors.min())]
    slopes = Lasso(penalty, max_iter=10_000).fit(x, noise).coef_
    size = float((x @ slopes).std())
    weights = pd.Series(slopes / (size or 1), features.columns).sort_values(key=lambda w: -w.abs())
    kept = weights[weights != 0]
    centres, spreads = features.mean()[kept.index], features.std()[kept.index]
    return ComplexityIndex(by_name(kept), by_name(centres), by_name(spreads), size, span, {})


def by_name(values: pd.Series) -> dict[str, float]:
    return {str(name): float(value) for name, value in values.items()}


def time_and_complexity(data: pd.DataFrame, index: ComplexityIndex | None = None) -> TimeSlope:
    """Do the games in `data` that `index` calls complex take longer? By default, the bundled one.

    Example:
        >>> analysis.time_and_complexity(data.matrix_games).slope
    """
    model = BundledNetwork()
    data = timed(model.select(model.checked(data)[0])[0])
    rows = data[["rt"]].assign(complexity=complexity(data, index).to_numpy())
    who = people(data) if "participant" in data else np.zeros(len(data), int)
    # What slows one person down in a game slows the others too, so take the wider interval.
    units = clusters(data), clusters(data.filter([]), games=game_numbers(data, "matrix_games"))
    fits = [(regress(np.log(rows["rt"]), u, rows["complexity"], within=who), u) for u in units]
    found, unit = max(fits, key=lambda fit: np.ptp(fit[0].interval or 0))
    if np.isnan(found.value):
        raise Refusal("each person's games are all equally complex")
    return TimeSlope.of(rows, found, f"a constant for each person and {unit}")
