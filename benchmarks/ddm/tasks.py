"""The simulated data that kstep and its peers are timed on."""

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.diffusion.theory import wiener


def _trials(
    rng: np.random.Generator, person: np.ndarray, spread: float, share: float
) -> pd.DataFrame:
    """Buyers who differ by `spread` times a typical amount, and guess on a `share` of trials."""
    z = spread * rng.standard_normal((5, person.max() + 1))[:, person]
    surplus = 5 * rng.integers(-10, 11, person.size)
    drift = -0.3 + 0.3 * z[0] + (0.03 + 0.008 * z[1]) * surplus
    accepted, rt = wiener.simulate(drift, 2.2 * np.exp(0.2 * z[2]), expit(0.2 * z[3]), rng)
    rt += 0.45 * np.exp(0.2 * z[4])
    guess = rng.random(person.size) < share
    rt[guess] = rng.uniform(0, rt.max(), guess.sum())
    accepted[guess] = rng.random(guess.sum()) < 0.5
    return pd.DataFrame(
        {"participant": person, "surplus": surplus, "accepted": accepted.astype(int), "rt": rt}
    )


def pooled(trials: int = 2000) -> pd.DataFrame:
    return _trials(np.random.default_rng(1), np.zeros(trials, int), spread=0, share=0.02)


def hierarchical(people: int = 40, trials: int = 60) -> pd.DataFrame:
    """In the units that kstep's priors are stated in, so that a peer can use the same numbers."""
    table = _trials(np.random.default_rng(2), np.repeat(np.arange(people), trials), 1, share=0.05)
    surplus = (table.surplus - table.surplus.mean()) / table.surplus.std(ddof=0)
    return table.assign(surplus=surplus, rt=table.rt / table.rt.median())
