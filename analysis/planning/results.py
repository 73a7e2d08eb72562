"""Power and recovery, each with its Monte Carlo error (Morris, White and Crowther 2019)."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from analysis.estimation.model import Model
from analysis.estimation.names import model_class
from analysis.estimation.results import Result, as_rows
from analysis.planning.designs import Prices

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TARGET = 0.8  # the power that is usually asked for
KEYS = ["parameter", "trials", "participants"]


def share(hits: int, count: int) -> tuple[float, float]:
    """With two more hits and two more misses in its error, which is then never 0."""
    tempered = (hits + 2) / (count + 4)
    return hits / count, math.sqrt(tempered * (1 - tempered) / (count + 4))


def summarise(
    draws: pd.DataFrame,
    nulls: Mapping[str, float],
    runs: int,
    costs: Mapping[tuple[int, int], float],
) -> pd.DataFrame:
    rows = []
    for name, own in draws.groupby("parameter", sort=False):
        truth, null = own["truth"].iloc[0], nulls.get(str(name), math.nan)
        for (participants, trials), cost in costs.items():
            cell = own[(own["participants"] == participants) & (own["trials"] == trials)]
            row = dict(zip(KEYS, (name, trials, participants), strict=True))
            row |= {"cost": round(cost, 2), "truth": truth, "null": null}
            rejected = int(((cell["low"] > null) | (cell["high"] < null)).sum())
            row["power"], row["power_se"] = (
                (null, null) if math.isnan(null) else share(rejected, runs)
            )
            rows.append(row | (recovery(cell) if len(cell) else {}) | {"failed": runs - len(cell)})
    return pd.DataFrame(rows).dropna(axis=1, how="all")


def recovery(cell: pd.DataFrame) -> dict[str, Any]:
    misses = cell["estimate"] - cell["truth"]
    rmse = math.sqrt((misses**2).mean())
    covered = cell["truth"].between(cell["low"], cell["high"])
    coverage, coverage_se = share(int(covered.sum()), len(cell))
    return {
        "bias": misses.mean(),
        "bias_se": misses.sem(),
        "rmse": rmse,
        "rmse_se": (misses**2).sem() / (2 * rmse or 1),  # type: ignore[operator]
        "coverage": coverage,
        "coverage_se": coverage_se,
        "median": cell["estimate"].median(),
        "width": (cell["high"] - cell["low"]).median(),
    }


@dataclass(frozen=True, eq=False, repr=False)
class Power(Result):
    """`table` has a row for each parameter and design; `_se` marks a Monte Carlo error."""

    frame: pd.DataFrame = field(metadata=as_rows("designs"))
    draws: pd.DataFrame = field(repr=False)  # every run's estimates and intervals
    truths: tuple[Model, ...] = field(repr=False)  # one a treatment
    design: str
    runs: int
    seed: int
    prices: Prices

    def cheapest(self, target: float = TARGET) -> pd.DataFrame:
        """For each test, the cheapest design that reached this power, if any did."""
        enough = self.frame[self.frame.get("power", self.frame["cost"] * math.nan) >= target]
        return enough.sort_values(["cost", "trials"]).drop_duplicates("parameter").sort_index()

    def derived(self) -> dict[str, Any]:
        given = [truth.given() for truth in self.truths]
        return {"model": self.truths[0].name, "given": given, "prices": asdict(self.prices)}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], **rebuilt: Any) -> Self:
        truths = tuple(model_class(saved["model"])(**given) for given in saved["given"])
        return super().from_dict(saved, truths=truths, prices=Prices(**saved["prices"]))

    def lines(self) -> list[str]:
        lines = [f"Simulated: {self.runs:,} studies of each size, from {self.design}"]
        for label, truth in zip("AB", self.truths, strict=False):
            brief = truth.replace(**{name: f"{v:.5g}" for name, v in truth.fixed.items()})
            lines.append(f"{label}: " * (len(self.truths) > 1) + str(brief))
        best = self.cheapest().set_index("parameter")
        for name, rows in self.frame.groupby("parameter", sort=False):
            null = rows.iloc[0].get("null", math.nan)
            title = f"{name} = {rows['truth'].iloc[0]:.4g}"
            lines += ["", title if math.isnan(null) else f"{title}, tested against {null:g}"]
            lines.append(shown(rows.dropna(axis=1, how="all")))
            if (rows["coverage"] + 2 * rows["coverage_se"] < 0.95).any():
                lines.append("Some coverage is below 95%: those intervals and tests are too bold.")
            if name in best.index:
                lines.append(
                    "Cheapest with {target:.0%} power: participants {participants:.0f}, trials "
                    "{trials:.0f}, cost {cost:,.0f}.".format(target=TARGET, **best.loc[str(name)])
                )
            elif not math.isnan(null):
                lines.append(f"None of these reached {TARGET:.0%} power.")
        errors = "Monte Carlo standard errors are in brackets. Tests are two-sided, at 5%."
        return [*lines, "", f"Note: {errors}"]

    def plot(self) -> "Figure":
        from analysis.planning.figure import curves

        return curves(self.frame, TARGET, len(self.truths))


def shown(rows: pd.DataFrame) -> str:
    cells = rows[["participants", "trials"]].assign(cost=rows["cost"].map("{:,.0f}".format))
    digits = max(2, 1 - math.floor(math.log10(rows["rmse"].min() or 1)) + 1)
    for name, places in {"power": 2, "bias": digits, "rmse": digits, "coverage": 2}.items():
        if name in rows:
            pairs = zip(rows[name], rows.get(f"{name}_se", rows[name] * math.nan), strict=True)
            cells[name] = [f"{a:.{places}f} ({b:.{places}f})" if a == a else "" for a, b in pairs]
    if rows["failed"].any():
        cells["failed"] = rows["failed"]
    return cells.to_string(index=False)
