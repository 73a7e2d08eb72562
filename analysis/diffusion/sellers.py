"""The four models of non-decision time, fitted seller by seller and compared by WAIC."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import stats

from analysis.diffusion.kinds import KIND
from analysis.diffusion.seller import HOUR, MODELS, Seller, shape_covariates
from analysis.diffusion.theory import wiener
from analysis.estimation.parallel import in_parallel
from analysis.estimation.results import Result, as_rows
from analysis.estimation.sampling import check_installed
from analysis.reading.cells import numbers, refuse_where, require
from kstep import Refusal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RELATED = ("drift_intercept", "drift_ratio", "boundary", "start", "non_decision")
FEWEST_ANSWERS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Sellers(Result):
    """`table` has a row for each seller and model. Times are in hours."""

    frame: pd.DataFrame = field(metadata=as_rows("table"))
    seed: int

    @property
    def best(self) -> pd.DataFrame:
        """Each seller's row for the model with the lowest WAIC."""
        return self.frame[self.frame["best"]].set_index("seller")

    def chosen(self) -> pd.Series:
        """How many sellers each model fits best."""
        return self.best["model"].value_counts().reindex(list(MODELS), fill_value=0)

    def experience(self) -> pd.DataFrame:
        """Spearman's correlation of each parameter with experience, across sellers."""
        known = self.best[self.best["converged"]].dropna(subset="experience")
        rows = []
        if len(known) > 4 and known["experience"].nunique() > 1:
            for name in RELATED:
                rho, p = stats.spearmanr(known["experience"], known[name])
                # Bonett and Wright's standard error, on Fisher's scale.
                reach = 1.96 * np.sqrt((1 + rho**2 / 2) / (len(known) - 3))
                centre = np.arctanh(np.clip(rho, -0.999999, 0.999999))
                rows.append((name, rho, *np.tanh([centre - reach, centre + reach]), p, len(known)))
        columns = ["parameter", "correlation", "low", "high", "p", "sellers"]
        return pd.DataFrame(rows, columns=columns).set_index("parameter")

    def plot(self) -> "Figure":
        from analysis.diffusion.figures import by_experience

        return by_experience(self.best)

    def derived(self) -> dict[str, Any]:
        return {
            "sellers": len(self.best),
            "converged": bool(self.frame["converged"].all()),
            "chosen": self.chosen().to_dict(),
            "experience": self.experience().to_dict("index"),
        }

    def lines(self) -> list[str]:
        lines = [
            f"Non-decision time of {len(self.best):,} sellers: the model with the lowest WAIC",
            "",
        ]
        for model, count in self.chosen().items():
            lines.append(f"  {model:<12} {count:>6,}  {count / len(self.best):>4.0%}")
        if len(related := self.experience()):
            lines += ["", "Rank correlation with experience, under each seller's best model", ""]
        for name, (rho, low, high, p, _) in related.iterrows():
            lines.append(
                f"  {name:<16} {rho:>6.2f}  95% interval [{low:.2f}, {high:.2f}], p {p:.2g}"
            )
        return lines


def checked(offers: pd.DataFrame) -> pd.DataFrame:
    offers = KIND.checked(KIND.typed(offers))
    if missing := [name for name in ("seller", "rt", "ratio", "hour") if name not in offers]:
        hint = " (the offer over the list price; read the listings too)" * (missing[0] == "ratio")
        raise Refusal(f"a table of offers needs the column {missing[0]}{hint}")
    optional = {name: np.nan for name in ("deadline", "experience") if name not in offers}
    offers = offers.assign(**optional)
    offers = offers.assign(**{c: numbers(offers, c) for c in ("ratio", "hour", "experience")})
    require(offers, "ratio", 0, 10)
    require(offers, "hour", 0, 24)
    answered = offers["accepted"].notna()
    refuse_where(offers, offers["seller"].isna(), "seller", "every offer needs one")
    refuse_where(offers, answered & ~(offers["rt"] > 0), "rt", "an answer takes some time")
    unexplained = ~answered & ~(offers["deadline"] > 0)
    refuse_where(offers, unexplained, "deadline", "an unanswered offer is censored at that time")
    return offers


def fit_seller(seller: Hashable, offers: pd.DataFrame, seed: int) -> list[dict[str, Any]]:
    fits = {model: Seller.of(offers, model).fit(seed) for model in MODELS}
    best = max(fits, key=lambda model: fits[model].elpd.sum())
    return [
        {
            "seller": seller,
            "offers": len(offers),
            "experience": offers["experience"].mean(),
            "model": model,
            "best": model == best,
            "waic": -2 * fit.elpd.sum(),
            "waic_gap": 2 * (fits[best].elpd - fit.elpd).sum(),
            "waic_gap_error": 2 * (fits[best].elpd - fit.elpd).std() * np.sqrt(len(offers)),
            "converged": fit.converged,
            "method": fit.method,
            **fit.draws.mean(),
            **fit.draws.std().add_suffix("_sd"),
        }
        for model, fit in fits.items()
    ]


def fit_sellers(offers: pd.DataFrame, min_answers: int = 50, seed: int = 0) -> Sellers:
    """Fits four models of non-decision time to each seller, and compares them by WAIC.

    Args:
        offers: With seller, accepted, rt (s), ratio and hour; optionally deadline and experience.
        min_answers: Sellers with fewer are left out.
        seed: For the sampling.

    Example:
        >>> analysis.fit_sellers(ebay.offers).chosen()
    """
    if min_answers < FEWEST_ANSWERS or seed < 0:
        raise Refusal(f"min_answers must be {FEWEST_ANSWERS} or more, and the seed 0 or more")
    check_installed()
    offers = checked(offers)
    answers = offers.groupby("seller")["accepted"].count()
    enough = answers.index[answers >= min_answers]
    if enough.empty:
        most = max(answers, default=0)
        raise Refusal(
            f"no seller answered {min_answers} offers (at most {most}); see --min-answers"
        )
    groups = offers[offers["seller"].isin(enough)].groupby("seller")
    tasks = [(seller, rows, seed) for seller, rows in groups]
    # Threads will do, since the compiled likelihood releases the GIL.
    done = in_parallel(fit_seller, tasks, "Fitting sellers", using="threading")
    fits = pd.DataFrame([row for rows in done for row in rows])
    notes = []
    if few := len(answers) - len(enough):
        notes.append(f"Left out {few:,} of the sellers: fewer than {min_answers} answers.")
    if failed := (~fits["converged"]).sum():
        notes.append(f"{failed:,} of the {len(fits):,} fits did NOT converge; see that column.")
    return Sellers(fits, seed, notes=tuple(notes))


def simulate_offers(design: pd.DataFrame, seed: int = 0, **values: float) -> pd.DataFrame:
    """Adds accepted and rt (s) to ratio, hour and deadline (s), from parameters in hours.

    Give a constant `non_decision`, or else `rate` and any coefficients of the log shape.
    """
    rng = np.random.default_rng(seed)
    if unknown := set(values) - {*RELATED, "rate", *MODELS["offer"]}:
        raise Refusal(f"the field models have no parameter {min(unknown)}")
    if missing := {*RELATED[:4], "rate" if "rate" in values else "non_decision"} - set(values):
        raise Refusal(f"simulating needs a value for {min(missing)}")
    drift = values["drift_intercept"] + values["drift_ratio"] * design["ratio"].to_numpy(float)
    accepted, rt = wiener.simulate(drift, values["boundary"], values["start"], rng)
    if "rate" in values:
        log_shape = shape_covariates(design) @ [values.get(name, 0) for name in MODELS["offer"]]
        rt += rng.gamma(np.exp(log_shape), 1 / values["rate"])
    else:
        rt += values["non_decision"]
    late = rt * HOUR > np.asarray(design.get("deadline", np.inf))
    return design.assign(
        accepted=np.where(late, np.nan, accepted), rt=np.where(late, np.nan, rt * HOUR)
    )
