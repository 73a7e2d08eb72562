"""Simulation-based calibration of the hierarchical sampler (Talts et al. 2018).

Parameters are drawn from the prior and data from them. If the sampler is right, the rank of each
true value among the posterior draws is uniform.

python benchmarks/ddm/calibration.py [DATA_SETS]
"""

import sys

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

from analysis import DriftDiffusion
from analysis.diffusion.hierarchical import Problem
from analysis.diffusion.theory import wiener
from analysis.diffusion.theory.hierarchy import person_terms
from analysis.estimation.sampling import nuts

PEOPLE, TRIALS, DEADLINE = 8, 24, 4.0
MODEL = DriftDiffusion(condition="block", vary=["boundary"], deadline=DEADLINE)
# The documented priors, written out again so that a slip in the sampler's own would show.
NAMES = ["intercept", "slope", "boundary", "boundary effect", "start", "delay", "contaminants"]
CENTRE = np.array([0, 0, np.log(2), 0, 0, np.log(0.3), np.log(0.02 / 0.98)])
WIDTH = np.array([2, 2, 1, 0.5, 1, 1, 1])
SCALE = np.array([1, 1, 0.5, 0.25, 0.5, 0.5, 0.5])


def experiment(rng: np.random.Generator) -> tuple[np.ndarray, pd.DataFrame]:
    mean, sd = rng.normal(CENTRE, WIDTH), abs(rng.normal(0, SCALE))
    own = rng.normal(mean, sd, (PEOPLE, len(mean))).T
    person, block = np.repeat(np.arange(PEOPLE), TRIALS), np.arange(PEOPLE * TRIALS) % 2
    surplus = stats.zscore(rng.uniform(size=person.size))
    b0, b1, boundary, effect, start, delay, share = own[:, person]
    boundary = np.exp(boundary + effect * (block - 0.5))
    accepted, rt = wiener.simulate(b0 + b1 * surplus, boundary, expit(start), rng)
    guess = rng.random(person.size) < expit(share)
    rt = np.where(guess, rng.uniform(0, 1.1 * DEADLINE, person.size), rt + np.exp(delay))
    accepted = np.where(guess, rng.random(person.size) < 0.5, accepted)
    data = pd.DataFrame({"participant": person, "block": block, "surplus": surplus, "rt": rt})
    return np.r_[mean, sd, own.ravel()], data.assign(
        accepted=np.where(rt > DEADLINE, np.nan, accepted)
    )


def ranks(seed: int, draws: int) -> pd.Series:
    """From 0 to 1, for the group's parameters, one person's, and the log-likelihood."""
    rng = np.random.default_rng(seed)
    truth, data = experiment(rng)
    while data["accepted"].count() < 20:  # choosing by the data leaves the ranks uniform
        truth, data = experiment(rng)
    problem = Problem.of(data, MODEL.options, MODEL.fixed, unit=1.0)
    settings = {"chains": 1, "tune": 200, "draws": draws, "target_accept": 0.9}
    points = nuts(
        problem.log_density(), problem.centre, problem.spread, seed, progress_bar=False, **settings
    )[0]
    every = np.vstack([truth, problem.quantities(points[0, ::5])])
    own = every[:, 2 * len(NAMES) :].reshape(len(every), len(NAMES), PEOPLE)
    loglik = [person_terms(problem.model, x.copy())[0].sum() for x in own]
    tested = np.column_stack([every[:, : 2 * len(NAMES)], own[:, :, 0], loglik])
    labels = [f"{part} {name}" for part in ("mean", "SD", "own") for name in NAMES]
    below = (tested[1:] < tested[0]).sum(axis=0)
    return pd.Series((below + rng.random(len(below))) / len(tested), [*labels, "log-likelihood"])


def calibrate(data_sets: int, draws: int = 500) -> pd.DataFrame:
    found = pd.DataFrame([ranks(seed, draws) for seed in range(data_sets)])
    return pd.DataFrame(
        {
            "p of uniform ranks": found.apply(lambda x: stats.kstest(x, "uniform").pvalue),
            "50% coverage": (abs(found - 0.5) < 0.25).mean(),
            "95% coverage": (abs(found - 0.5) < 0.475).mean(),
        }
    )


if __name__ == "__main__":
    result = calibrate(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
    print(result.round(3), result.agg(["min", "mean", "max"]).round(3), sep="\n")
