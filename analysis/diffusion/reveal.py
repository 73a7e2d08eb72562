"""What the time of a rejection tells a seller about the buyer's value, and what that is worth."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.diffusion.model import DriftDiffusion
from analysis.diffusion.predictors import OVERRUN, seconds
from analysis.diffusion.theory import wiener
from analysis.diffusion.theory.wiener_survival import log_survival
from analysis.estimation.fits import Fit
from analysis.estimation.results import Result
from kstep import Refusal

if TYPE_CHECKING:
    from matplotlib.figure import Figure


MOST_VALUES = 2001
STEPS = 2000  # of time


@dataclass(frozen=True, eq=False)
class Buyers:
    """A buyer of each value, all equally likely, facing one price. Times are in seconds."""

    values: np.ndarray
    drift: np.ndarray
    boundary: float
    start: float
    delay: float
    share: float
    window: float
    deadline: float

    def log_rejecting(self, rt: np.ndarray) -> np.ndarray:
        """The log density of a rejection, by time and value."""
        t = rt[:, None] - self.delay
        decided = wiener.log_density(t, False, self.drift, self.boundary, self.start)[0]
        with np.errstate(divide="ignore"):
            guessed = np.log(self.share / 2 / self.window * (rt[:, None] <= self.window))
            return np.logaddexp(np.log1p(-self.share) + decided, guessed)

    def silent(self) -> np.ndarray:
        """By value, the chance of no answer, which counts as a rejection."""
        if self.deadline == math.inf:
            return np.zeros(len(self.values))
        slow = log_survival(self.deadline - self.delay, self.drift, self.boundary, self.start)[0]
        return (1 - self.share) * np.exp(slow) + self.share * (1 - self.deadline / self.window)

    def best_price(self, mass: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The last price, which is taken by all who can afford it, and its expected revenue."""
        revenue = self.values * np.cumsum(mass[..., ::-1], axis=-1)[..., ::-1]
        return self.values[revenue.argmax(axis=-1)], revenue.max(axis=-1)


@dataclass(frozen=True, eq=False, repr=False)
class Revealed(Result):
    """Profits are the seller's from the second stage, discounted, for each rejection."""

    price: float
    discount: float
    rt: tuple[float, ...]  # the times that the table is for; if none, five quantiles
    rejections: float  # the chance of one, time-outs included
    blind_price: float  # the best second price without seeing the time
    blind_profit: float
    informed_profit: float
    curve: pd.DataFrame = field(repr=False)  # rt, quantile, mean_value, second_price
    buyers: Buyers = field(repr=False)

    @property
    def gain(self) -> float:
        return self.informed_profit - self.blind_profit

    def posterior(self, rt: float) -> pd.Series:
        """The chance of each value, given a rejection after `rt` seconds."""
        if not 0 < rt <= self.buyers.deadline or rt == math.inf:
            raise Refusal(f"rt must be above 0 and within the deadline, not {rt:g}")
        log = self.buyers.log_rejecting(np.array([float(rt)]))[0]
        if log.max() == -math.inf:
            raise Refusal(f"no buyer rejects by {rt:g} s: the non-decision time is longer")
        odds = np.exp(log - log.max())
        return pd.Series(odds / odds.sum(), pd.Index(self.buyers.values, name="value"))

    def second_price(self, rt: float) -> float:
        return float(self.buyers.best_price(self.posterior(rt).to_numpy())[0])

    def plot(self) -> "Figure":
        from analysis.diffusion.figures import leak

        return leak({"": self})

    def tabulate(self) -> pd.DataFrame:
        times = self.rt or [
            float(np.interp(q, self.curve["quantile"], self.curve["rt"]))
            for q in (0.1, 0.3, 0.5, 0.7, 0.9)
        ]
        rows = [
            (rt, self.posterior(rt) @ self.buyers.values, self.second_price(rt)) for rt in times
        ]
        return pd.DataFrame(rows, columns=["rt", "mean_value", "second_price"])

    def derived(self) -> dict[str, Any]:
        rows = self.tabulate().to_dict("records")
        times = [{**row, "posterior": self.posterior(row["rt"]).tolist()} for row in rows]
        buyers = vars(self.buyers)
        return {"gain": self.gain, "values": buyers["values"], "times": times, "buyers": buyers}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], **rebuilt: Any) -> "Revealed":
        parts: Any = {k: math.inf if v is None else np.array(v) for k, v in saved["buyers"].items()}
        return revealed(Buyers(**parts), saved["price"], saved["discount"], tuple(saved["rt"]))

    def lines(self) -> list[str]:
        lines = [
            f"A first price of {self.price:g} is rejected by {self.rejections:.0%} of buyers",
            "",
        ]
        lines.append("  rejected after   mean value   best second price")
        for rt, value, price in self.tabulate().itertuples(index=False):
            lines.append(f"  {rt:>12.3g} s   {value:>10.1f}   {price:>17g}")
        lines += [
            "",
            f"Without the time, the best second price is {self.blind_price:g}, which earns "
            f"{self.blind_profit:.3f} a rejection.",
            f"Seeing it earns {self.informed_profit:.3f}: a gain of {self.gain:.3f}.",
        ]
        return lines


def buyers_facing(source: Fit | DriftDiffusion, design: pd.DataFrame) -> Buyers:
    model = source.fitted if isinstance(source, Fit) else source
    if not isinstance(model, DriftDiffusion) or not {"surplus", "value"} & {
        *model.options["drift"]
    }:
        raise Refusal("this needs a drift-diffusion model whose drift depends on surplus or value")
    data = source.data if isinstance(source, Fit) else design
    if "deadline" in data and "deadline" not in design:
        design = design.assign(deadline=data["deadline"].max())
    known, own = model.by_trial(design)
    boundary, start, delay, share = own[1:, 0]
    deadline = known.deadline[0]
    if deadline <= delay:
        raise Refusal("the deadline comes before the non-decision time ends")
    window = OVERRUN * deadline
    if deadline == math.inf and share:
        if "rt" not in data:
            raise Refusal("with contaminants this needs a deadline, or a fit in place of a model")
        window = data["rt"].max() * seconds(model.options)
    return Buyers(
        design["value"].to_numpy(float), own[0], boundary, start, delay, share, window, deadline
    )


def reveal(
    source: Fit | DriftDiffusion,
    price: float,
    values: Sequence[float] = range(1, 101),
    discount: float = 0.8,
    rt: Any = (),
    **columns: Any,
) -> Revealed:
    """What the time of a rejection tells a seller, and what that is worth.

    Args:
        source: A fit, or a model with every parameter fixed.
        price: The first price, which was rejected.
        values: The buyer's equally likely values.
        discount: On second-stage profits.
        rt: The times to tabulate, in seconds; by default, five quantiles.
        columns: Whatever else the model depends on.

    Example:
        >>> analysis.reveal(fit, price=45, rt_visible=1).second_price(1.5)
    """
    if not 1 < len(values) <= MOST_VALUES:
        raise Refusal(f"give between 2 and {MOST_VALUES:,} possible values")
    if not (math.isfinite(price) and 0 < discount <= 1):
        raise Refusal("the price must be a number, and the discount above 0 and at most 1")
    worth = np.sort(np.asarray(values, float))
    design = pd.DataFrame({"value": worth, "price": price, "surplus": worth - price, **columns})
    return revealed(buyers_facing(source, design), price, discount, tuple(np.ravel(rt).tolist()))


def revealed(buyers: Buyers, price: float, discount: float, times: tuple[float, ...]) -> Revealed:
    worth = buyers.values

    longest = min(6 * buyers.boundary**2, buyers.deadline - buyers.delay)
    edges = np.r_[
        np.linspace(0, buyers.delay, 50), buyers.delay + np.geomspace(1e-5, 1, STEPS) * longest
    ]
    if buyers.share:
        edges = np.r_[edges, min(buyers.window, buyers.deadline)]
    edges = np.unique(edges)
    rt = (edges[1:] + edges[:-1]) / 2
    mass = np.exp(buyers.log_rejecting(rt)) * np.diff(edges)[:, None]
    signals = np.vstack([mass, buyers.silent()]) / len(worth)
    rejections = float(signals.sum())
    if not rejections > 1e-12:
        raise Refusal(f"no buyer rejects a price of {price:g}")
    blind_price, blind_revenue = buyers.best_price(signals.sum(axis=0))
    prices, revenues = buyers.best_price(signals)
    seen = mass.sum(axis=1) > 0
    weight = mass[seen].sum(axis=1)
    curve = {
        "rt": rt[seen],
        "quantile": (weight.cumsum() - weight / 2) / weight.sum(),
        "mean_value": mass[seen] @ worth / weight,
        "second_price": prices[:-1][seen],
    }
    return Revealed(
        price=float(price),
        discount=discount,
        rt=times,
        rejections=rejections,
        blind_price=float(blind_price),
        blind_profit=float(discount * blind_revenue / rejections),
        informed_profit=float(discount * revenues.sum() / rejections),
        curve=pd.DataFrame(curve),
        buyers=buyers,
    )
