"""Networks that predict play in 2x2 games (after Zhu, Peterson, Enke and Griffiths 2025)."""

import importlib.util
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from analysis.estimation.fits import Fit
from analysis.estimation.folds import generator
from analysis.estimation.likelihood import Likelihood
from analysis.estimation.model import Model, Option, Unfixed
from analysis.games.design import first_responses
from analysis.games.model import rounds
from analysis.neural.network import Network, bundled, marks, out_of_range
from analysis.neural.table import TwoByTwo, is_two_by_two
from analysis.reading import Place
from analysis.reading.cells import replacing
from kstep import Refusal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FEWEST_GAMES = 50  # for the default comparison; a game's two roles count as two
MOST_MEMBERS = 100
ROUNDS = rounds("first")
WEIGHTS = Option("weights", None, "a .npz from fit --save, to use in place of training")


def members(default: int) -> Option:
    return Option("members", default, f"networks to train and average (default {default})", int)


@dataclass(frozen=True, eq=False, repr=False)
class NetworkFit(Fit):
    """AIC and BIC are left empty: weight decay makes a count of weights meaningless."""

    network: Any = field(default=None, repr=False)
    trained: int = 0  # how many weights were

    @property
    def size(self) -> int:
        return self.trained

    @property
    def aic(self) -> float:
        return math.nan

    @property
    def bic(self) -> float:
        return math.nan

    @property
    def fitted(self) -> Model:
        if self.trained and self.network is None:
            raise Refusal("the JSON of a fit holds no weights; save them as .npz")
        return self.model.replace(weights=self.network) if self.trained else self.model

    def save(self, path: Place) -> None:
        """As any fit; or as .npz, the weights for `weights=` and `--weights`."""
        write = self.network.save if Path(path).suffix.lower() == ".npz" else super().save
        write(path)


class NeuralModel(Model):
    kinds = ("matrix_games",)
    OPTIONS: ClassVar[tuple[Option, ...]] = (ROUNDS, WEIGHTS, members(1))
    picks_rounds = True
    trains = True
    parallel = "threading"  # JAX releases the GIL, and new processes would each compile again

    def ranges(self) -> dict[str, tuple[float, float]]:
        if not 1 <= self.options.get("members", 1) <= MOST_MEMBERS:
            raise Refusal(f"members must be from 1 to {MOST_MEMBERS}")
        return {}

    def formats(self) -> tuple[str, ...]:
        return (".npz",) if self.trains else ()

    def given_network(self) -> Network | None:
        network = self.options["weights"]
        network = Network.load(network) if isinstance(network, str | Path) else network
        if network and network.structure != self.name:
            raise Refusal(f"those weights are of {network.structure}, not of {self.name}")
        return network

    def network(self) -> Network:
        if network := self.given_network():
            return network
        raise Unfixed(f"{self.name} needs --weights")

    def unsuited(self, data: pd.DataFrame) -> str:
        if not is_two_by_two(data).all():
            return "it is for 2x2 games."
        if len(TwoByTwo.of(data).payoffs) < FEWEST_GAMES:
            return f"training takes at least {FEWEST_GAMES} different games."
        if not all(map(importlib.util.find_spec, ("jax", "optax"))):
            return 'it needs pip install ".[neural]" in the kstep checkout.'
        return ""

    def select(self, data: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        first = self.options["rounds"] == "first"
        return first_responses(data, "matrix_games") if first else (data, [])

    def likelihood(self, data: pd.DataFrame) -> Likelihood:
        raise Refusal(f"{self.name} is trained by gradient descent, not by maximum likelihood")

    def fit_checked(self, data: pd.DataFrame, notes: list[str], seed: int, intervals: bool) -> Fit:
        data, left_out = self.select(data)
        generator(seed)  # refuses a negative one
        payoffs, counts = TwoByTwo.of(data).played()
        if not counts.size:
            raise Refusal("there are no decisions to fit: every count is 0")
        if given := self.given_network():
            network, method, remarks = given, "weights as given", out_of_range(payoffs, given.span)
        else:
            from analysis.neural.training import train

            network = train(self.name, payoffs, counts, self.options["members"], seed)
            method = f"AdamW on the log-likelihood; the mean of {self.options['members']}"
            remarks = ("These are the games trained on; kstep compare holds games out.",)
        chances, n = network.chances(payoffs), round(float(counts.sum()), 6)
        return NetworkFit(
            model=self,
            data=data,
            loglik=float((counts * np.log(chances)).sum()),
            n=int(n) if n == int(n) else n,
            converged=bool(np.isfinite(chances).all()),
            method=method,
            seed=seed,
            notes=(*notes, *left_out, *remarks),
            details={"mean_squared_error": float(np.mean((chances - counts / counts.sum(0)) ** 2))},
            network=network,
            trained=0 if given else network.size,
        )

    def predict(self, data: pd.DataFrame) -> pd.DataFrame:
        network, games = self.network(), TwoByTwo.of(self.kind(data).designed(data))
        first, second = network.chances(games.payoffs)[:, games.game]
        predictions = pd.DataFrame({"p_1": first, "p_2": second}, index=data.index)
        predictions.attrs["notes"] = out_of_range(games.payoffs, network.span)
        return predictions

    def simulate(self, design: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
        first = self.predict(design)["p_1"].to_numpy()
        second = np.random.default_rng(seed).random(len(design)) >= first
        return replacing(design, {"action": 1 + second}, "count_1", "count_2")

    def plot(self, fit: Fit) -> "Figure":
        from analysis.games.figures import standard_figure

        return standard_figure([fit])


class NeuralPlay(NeuralModel):
    """The free network. Predicting uses the bundled weights; fitting trains new ones.

    Args:

    Example:
        >>> analysis.NeuralPlay().predict(data.matrix_games)
    """

    name = "neural"
    title = "Free network"
    OPTIONS = (ROUNDS, WEIGHTS, members(4))

    def network(self) -> Network:
        return self.given_network() or bundled()


class BundledNetwork(NeuralModel):
    """The free network as it was trained on the games of Zhu et al. (2025). Nothing is fitted.

    Args:

    Example:
        >>> analysis.BundledNetwork().predict(data.matrix_games)
    """

    name = "neural-bundled"
    title = "Bundled network"
    OPTIONS = (ROUNDS,)
    trains = False

    def given_network(self) -> Network:
        return bundled()

    def unsuited(self, data: pd.DataFrame) -> str:
        if not is_two_by_two(data).all():
            return "it is for 2x2 games."
        games = TwoByTwo.of(data).payoffs
        if seen := np.isin(marks(games), bundled().trained_on).sum():
            return f"it was trained on {seen:,} of these {len(games):,} games."
        return ""

    def fit_checked(self, data: pd.DataFrame, notes: list[str], seed: int, intervals: bool) -> Fit:
        if why := self.unsuited(data):
            notes = [*notes, f"This is no test of the bundled network: {why}"]
        return super().fit_checked(data, notes, seed, intervals)


class NeuralLevelK(NeuralModel):
    """Quantal level 2, with own and belief noise that a network makes from the game.

    Args:

    Example:
        >>> analysis.NeuralLevelK(members=3).fit(data.matrix_games)
    """

    name = "neural-qlk"
    title = "Level 2, noise from a network"


class NeuralQRE(NeuralModel):
    """Logit QRE, with each player's precision made from the game by a network.

    Args:

    Example:
        >>> analysis.NeuralQRE().fit(data.matrix_games)
    """

    name = "neural-qre"
    title = "QRE, noise from a network"
