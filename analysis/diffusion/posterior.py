"""The result of sampling the model with parameters by participant."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.diffusion.hierarchical import Problem
from analysis.diffusion.pooled import contrast_pairs
from analysis.diffusion.theory.hierarchy import parameters
from analysis.diffusion.theory.likelihood import trial_terms
from analysis.estimation.fits import Fit, prose
from analysis.estimation.folds import generator
from analysis.estimation.sampling import Chains, check_installed, hdi, information_criteria
from analysis.reading import Place
from kstep import Refusal

if TYPE_CHECKING:
    from xarray import DataTree

    from analysis.estimation.model import Model

MOST_TERMS = 25_000_000  # draws times trials, beyond which the pointwise likelihood is thinned
FEWEST_DRAWS = 100  # a chain


@dataclass(frozen=True, eq=False)
class Draws:
    """A run's draws in the model's own terms. Each array begins with chain and draw."""

    problem: Problem
    run: Chains

    def split(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Group means, group SDs, and coefficients by coefficient and person."""
        size = len(self.problem.coefficients)
        means, sds, own = np.split(self.run.values, [size, 2 * size], axis=2)
        return means, sds, own.reshape(*own.shape[:2], size, -1)

    def named(self, coefficients: np.ndarray) -> dict[str, np.ndarray]:
        """The parameters that follow from coefficients, which run along the third axis."""
        first = np.moveaxis(coefficients, 2, 0)
        values = parameters(self.problem.model, first.reshape(len(first), -1).copy())[0]
        labels = self.problem.design.labels
        values = values.reshape(*labels.shape, *first.shape[1:])
        return {label: values[place] for place, label in np.ndenumerate(labels)}

    def loglik(self, coefficients: np.ndarray) -> np.ndarray:
        """Each trial's, in the sampler's order, at one draw of everyone's coefficients."""
        model = self.problem.model
        return trial_terms(model.trials, parameters(model, coefficients.copy())[0])[0]

    def pointwise(self) -> np.ndarray:
        """The log-likelihood by chain, draw and row of the data."""
        own, order = self.split()[2], self.problem.order
        chains, draws = own.shape[:2]
        step = min(math.ceil(chains * draws * len(order) / MOST_TERMS), draws // FEWEST_DRAWS)
        own = own[:, ::step]
        out = np.empty((*own.shape[:2], len(order)))
        for place in np.ndindex(own.shape[:2]):
            out[place][order] = self.loglik(own[place])
        return out


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Fit):
    """`params` are posterior means for the median participant, and `intervals` are 95% HDIs."""

    people: int = 0
    sampled: Draws | None = field(default=None, repr=False)

    @property
    def draws(self) -> Draws:
        if self.sampled is None:
            raise Refusal("the JSON of a posterior holds no draws; save them as .nc")
        return self.sampled

    @property
    def aic(self) -> float:
        return math.nan  # a count of parameters says nothing here; see WAIC and LOO

    bic = aic

    @cached_property
    def participants(self) -> pd.DataFrame:
        """Each participant's posterior means, in order of appearance."""
        firsts = np.unique(self.draws.problem.person, return_index=True)[1]
        who = self.data[[c for c in ("session", "participant") if c in self.data]].iloc[firsts]
        own = self.draws.named(self.draws.split()[2])
        return who.reset_index(drop=True).assign(**{k: own[k].mean((0, 1)) for k in self.free})

    def simulate(self, design: pd.DataFrame | None = None, seed: int = 0) -> pd.DataFrame:
        """People who were fitted get their own posterior means; others, the median person's."""
        design = self.data if design is None else design
        who = [c for c in ("session", "participant") if c in self.data]
        if not (who and set(who) <= set(design)):
            return super().simulate(design, seed)
        known = {tuple(row[c] for c in who): row for row in self.participants.to_dict("records")}
        seeds, parts = np.random.default_rng(seed), []
        for key, rows in design.reset_index(drop=True).groupby(who, dropna=False):
            own = {name: known.get(key, self.params)[name] for name in self.free}
            parts.append(self.model.replace(**own).simulate(rows, int(seeds.integers(2**32))))
        table = pd.concat(parts).sort_index()
        return table.set_axis(design.index[table.index])

    @cached_property
    def trace(self) -> "DataTree":
        """For ArviZ: the posterior, the pointwise log-likelihood and the sampler's statistics."""
        import xarray as xr

        means, sds, own = self.draws.split()
        group, each = self.draws.named(means), self.draws.named(own)
        pairs = contrast_pairs(self.draws.problem.design)
        by = ("chain", "draw")
        variables = {
            **{name: (by, group[name]) for name in self.free},
            **{name: (by, group[a] - group[b]) for name, (a, b) in pairs.items()},
            **{f"participant_{name}": ((*by, "participant"), each[name]) for name in self.free},
            "group_sd": ((*by, "coefficient"), sds),
        }
        coords = {
            "participant": self.participants["participant"].astype(str).tolist(),
            "coefficient": self.draws.problem.coefficients,
        }
        observed = {c: ("trial", self.data[c].to_numpy(float)) for c in ("accepted", "rt")}
        groups = {
            # netCDF takes a slash for a path.
            "posterior": xr.Dataset({k.replace("/", "|"): v for k, v in variables.items()}, coords),
            "log_likelihood": xr.Dataset({"rt": ((*by, "trial"), self.draws.pointwise())}),
            "sample_stats": xr.Dataset({k: (by, v) for k, v in self.draws.run.stats.items()}),
            "observed_data": xr.Dataset(observed),
        }
        for name, part in groups.items():
            groups[name] = part.assign_coords(
                {d: range(part.sizes[d]) for d in by if d in part.dims}
            )
        return xr.DataTree.from_dict(groups)

    def save(self, path: Place) -> None:
        """A name ending in .nc gets the draws, for `arviz.from_netcdf`."""
        if Path(path).suffix.lower() == ".nc":
            self.trace.to_netcdf(path, engine="h5netcdf")
        else:
            super().save(path)

    def lines(self) -> list[str]:
        rows = {name: (value, self.intervals.get(name)) for name, value in self.params.items()}
        for name, contrast in self.details["contrasts"].items():
            rows[name] = contrast["estimate"], contrast["interval"]
        width = max(map(len, rows))
        lines = [f"{self.model.title}: {self.n:,} decisions by {self.people:,} participants", ""]
        for name, (value, ends) in rows.items():
            beside = "95% HDI [{:.4g}, {:.4g}]".format(*ends) if ends else "fixed"
            lines.append(f"  {name:<{width}}  {value:>10.4g}  {beside}")
        lines += [
            "",
            f"Method: {self.method}",
            f"Diagnostics: {prose(self.details['diagnostics'])}",
        ]
        lines += [f"{name.upper()}: {prose(self.details[name])}" for name in ("waic", "loo")]
        return lines


def described(draws: np.ndarray) -> dict[str, Any]:
    return {"estimate": float(draws.mean()), "interval": hdi(draws)}


def sample_posterior(model: "Model", data: pd.DataFrame, notes: list[str], seed: int) -> Posterior:
    check_installed()
    generator(seed)  # refuses a negative one
    problem = Problem.of(data, model.options, model.fixed)
    run = problem.sample(seed)
    draws = Draws(problem, run)
    means, sds, own = draws.split()
    group: Mapping[str, np.ndarray] = draws.named(means)
    free = tuple(name for name in group if name not in model.fixed)
    contrasts = {
        name: group[a] - group[b] for name, (a, b) in contrast_pairs(problem.design).items()
    }
    criteria = information_criteria(draws.pointwise())
    if run.problems:
        notes.append(f"Sampling did NOT converge: {'; '.join(run.problems)}. Do not rely on it.")
    elif run.divergences:
        notes.append(f"{run.divergences} of {run.stats['diverging'].size:,} transitions diverged.")
    if doubtful := criteria["loo"]["unreliable_terms"]:
        notes.append(
            f"LOO and WAIC are approximate for {doubtful:,} of the trials (Pareto k > 0.7)."
        )
    return Posterior(
        model=model,
        data=data,
        params={name: model.fixed.get(name, float(x.mean())) for name, x in group.items()},
        free=free,
        intervals={name: hdi(group[name]) for name in free},
        errors={name: float(group[name].std()) for name in free},
        loglik=float(draws.loglik(own.mean(axis=(0, 1))).sum()),
        n=len(data),
        converged=not run.problems,
        method="hierarchical Bayes (NUTS by nutpie); posterior means for the median participant",
        interval_method="95% highest-density intervals",
        seed=seed,
        notes=tuple(notes),
        details={
            "contrasts": {
                name: {**described(x), "probability_below_0": float((x < 0).mean())}
                for name, x in contrasts.items()
            },
            "group_sd": {
                name: described(sds[..., k]) for k, name in enumerate(problem.coefficients)
            },
            "diagnostics": run.diagnostics(),
            **criteria,
        },
        people=own.shape[-1],
        sampled=draws,
    )
