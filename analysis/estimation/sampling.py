"""Draws from a posterior by nutpie, repeated with more care until the diagnostics pass."""

import ctypes
import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from scipy import stats
from scipy.special import logsumexp, softmax

from analysis.estimation.parallel import IN_TASK, MACHINES, Machines
from kstep import Refusal

try:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # ArviZ announces its next version
        import nutpie
        from arviz_stats.base import array_stats
        from nutpie.compiled_pyfunc import from_pyfunc
    MISSING_LIBRARY = None
except ImportError as error:  # refused only when it is needed, so that `help` works without it
    MISSING_LIBRARY = error.name

LogDensity = Callable[[np.ndarray], tuple[float, np.ndarray]]

CHAINS = 4
# Each attempt's draws, as a multiple of the first's, and its target acceptance rate.
ATTEMPTS = ((1, 0.9), (2, 0.95), (4, 0.98))
MOST_DIVERGENT = 0.001  # as a share of draws
LEAST_ESS = 400
# The most R-hat and least ESS for the main results, and for the individual differences behind them.
STRICT, LOOSE = (1.01, LEAST_ESS), (1.05, 100)
MOST_PARETO_K = 0.7
TAILS = 10  # degrees of freedom of the importance sampler's proposal
BATCH, BATCHES = 400, 30
RESAMPLED = 1000


def check_installed() -> None:
    if MISSING_LIBRARY:
        hint = 'run pip install ".[bayes]" in the kstep checkout'
        raise Refusal(f"sampling needs {MISSING_LIBRARY}: {hint}")


@dataclass(frozen=True)
class Mixing:
    """The worst values over some quantities."""

    rhat: float
    bulk_ess: float
    tail_ess: float

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        each = np.ascontiguousarray(values.transpose(2, 0, 1))
        return cls(
            float(np.max(array_stats.rhat(each))),
            float(np.min(array_stats.ess(each, method="bulk"))),
            float(np.min(array_stats.ess(each, method="tail", prob=(0.05, 0.95)))),
        )

    def problems(self, most_rhat: float, least_ess: float) -> list[str]:
        ess = min(self.bulk_ess, self.tail_ess)
        failed = {
            f"R-hat is {self.rhat:.3f}, above {most_rhat}": not self.rhat <= most_rhat,
            f"the effective sample size is {ess:.0f}, below {least_ess}": not ess >= least_ess,
        }
        return [problem for problem, found in failed.items() if found]


@dataclass(frozen=True)
class Chains:
    values: np.ndarray  # chain, draw, quantity
    stats: dict[str, np.ndarray]  # the sampler's own, by chain and draw
    main: Mixing
    individual: Mixing | None

    @property
    def divergences(self) -> int:
        return int(self.stats["diverging"].sum())

    @property
    def problems(self) -> list[str]:
        found = self.main.problems(*STRICT)
        if self.individual:
            found += [f"in individual differences, {x}" for x in self.individual.problems(*LOOSE)]
        if self.stats["diverging"].mean() > MOST_DIVERGENT:
            found.append(f"{self.divergences:,} transitions diverged")
        return found

    def diagnostics(self) -> dict[str, Any]:
        behind = asdict(self.individual) if self.individual else {}
        return {
            "chains": self.values.shape[0],
            "draws": self.values.shape[1],
            "divergences": self.divergences,
            **asdict(self.main),
            **{f"individual_{name}": value for name, value in behind.items()},
        }


def nuts(
    log_density: LogDensity, centre: np.ndarray, spread: np.ndarray, seed: int, **settings: Any
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Points by chain and draw, and the sampler's statistics. Chains start around `centre`."""

    def for_chain() -> LogDensity:
        # Python would build and drop a state for nutpie's thread at every gradient, at a fifth of
        # the whole cost. One more reference keeps it.
        ctypes.pythonapi.PyGILState_Ensure()
        return log_density

    model = from_pyfunc(
        centre.size,
        for_chain,
        lambda *_: lambda point: {"point": point},
        [np.dtype(float)],
        [centre.shape],
        ["point"],
        make_initial_point_fn=lambda key: np.random.default_rng(key).normal(centre, spread),
    )
    trace = nutpie.sample(model, seed=seed, save_warmup=False, **settings)
    names = ("diverging", "energy", "n_steps", "step_size")
    return trace.posterior["point"].values, {n: trace.sample_stats[n].values for n in names}


def sample(
    log_density: LogDensity,
    centre: np.ndarray,
    spread: np.ndarray,
    seed: int,
    draws: int,
    quantities: Callable[[np.ndarray], np.ndarray] = np.asarray,
    main: int | None = None,
    progress: bool = False,
) -> Chains:
    """`quantities` turns a row for each point into a row of what is kept and diagnosed.

    Any after the first `main` describe individual differences.
    """
    for multiple, target in ATTEMPTS:
        points, record = nuts(
            log_density,
            centre,
            spread,
            seed,
            chains=CHAINS,
            cores=1 if IN_TASK.get() else effective_n_jobs((MACHINES.get() or Machines()).cores),
            draws=draws * multiple,
            tune=300 * multiple,
            target_accept=target,
            progress_bar=progress,
        )
        values = quantities(points.reshape(-1, centre.size)).reshape(*points.shape[:2], -1)
        run = Chains(
            values,
            record,
            Mixing.of(values[..., :main]),
            Mixing.of(values[..., main:]) if main else None,
        )
        if not run.problems:
            break
    return run


def hdi(draws: np.ndarray) -> tuple[float, float]:
    """The narrowest interval that holds 95% of the draws."""
    low, high = array_stats.hdi(draws.ravel(), 0.95)
    return float(low), float(high)


def waic_terms(loglik: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From draws by decisions: each decision's expected log predictive density, and its penalty."""
    penalty = loglik.var(axis=0, ddof=1)
    return logsumexp(loglik, axis=0) - np.log(len(loglik)) - penalty, penalty


def total(terms: np.ndarray) -> dict[str, float]:
    """A sum over decisions, with its standard error."""
    return {"elpd": float(terms.sum()), "error": float(terms.std() * np.sqrt(len(terms)))}


def information_criteria(loglik: np.ndarray) -> dict[str, dict[str, float]]:
    """WAIC and PSIS-LOO as expected log predictive densities, from chains by draws by decisions."""
    waic, penalty = waic_terms(loglik.reshape(-1, loglik.shape[2]))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # heavy tails are counted below
        loo, shape, effective = array_stats.loo(loglik, chain_axis=0, draw_axis=1)
    return {
        "waic": {**total(waic), "effective_parameters": float(penalty.sum())},
        "loo": {
            **total(loo),
            "effective_parameters": float(effective.sum()),
            "unreliable_terms": int((shape > MOST_PARETO_K).sum()),
        },
    }


def importance_sample(
    log_densities: Callable[[np.ndarray], np.ndarray], size: int, rng: np.random.Generator
) -> np.ndarray | None:
    """Equally weighted draws from a posterior that is roughly standard normal, if this works.

    The proposal is a growing mixture of Student's t, each new part fitted to the weighted draws
    so far, until the weights' tail and effective number pass. For a few parameters this is far
    quicker than NUTS.
    """
    parts = [stats.multivariate_t(np.zeros(size), np.eye(size), TAILS)]
    points, heights, proposed = np.empty((0, size)), np.empty(0), np.empty(0)
    for _ in range(BATCHES):
        new = parts[-1].rvs(BATCH, rng).reshape(BATCH, size)
        proposed = np.logaddexp(proposed, parts[-1].logpdf(points))
        proposed = np.r_[proposed, logsumexp([part.logpdf(new) for part in parts], axis=0)]
        points, heights = np.vstack([points, new]), np.r_[heights, log_densities(new)]
        ratios = heights - proposed
        ratios = np.fmax(ratios - np.nanmax(ratios), -300)
        weights = softmax(ratios)
        effective = 1 / (weights @ weights)
        if effective >= LEAST_ESS:
            smoothed, shape = array_stats.psislw(-ratios)  # it expects log-likelihoods
            if shape < MOST_PARETO_K:
                evenly = (np.arange(RESAMPLED) + rng.random()) / RESAMPLED
                return points[np.searchsorted(softmax(smoothed).cumsum()[:-1], evenly)]
        trust = effective / (effective + size)
        spread = trust * np.cov(points.T, aweights=weights, ddof=0) + (1 - trust) * parts[-1].shape
        parts.append(stats.multivariate_t(weights @ points, spread, TAILS))
    return None
