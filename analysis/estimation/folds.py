"""Which rows to hold out."""

import numpy as np
import pandas as pd

from analysis.reading.people import codes
from kstep import Refusal

EARLY = 0.7  # of each session's rounds


def split(
    order: np.ndarray, folds: int, *, within: np.ndarray | None = None, training: float = 1.0
) -> np.ndarray:
    """Deals units into folds, from 0, in the order of their random keys.

    Each stratum of `within` is dealt evenly. Its units beyond the share `training` get -1.
    """
    strata = np.zeros(len(order), int) if within is None else within
    sizes, place = np.bincount(strata), np.argsort(np.lexsort((order, strata)))
    kept = place - (sizes.cumsum() - sizes)[strata] < np.round(training * sizes)[strata]
    return np.where(kept, place % folds, -1)


def later_rounds(data: pd.DataFrame) -> tuple[np.ndarray, str]:
    """The rows to predict from earlier ones, and a note that says which they are."""
    rounds = data["round"].groupby(codes(data, "file", "session"))
    rank = rounds.rank(method="dense").to_numpy()
    later = rank > np.maximum(np.floor(EARLY * rounds.transform("nunique").to_numpy() + 1e-9), 1)
    return later, (
        f"Later rounds: fitted to the first {EARLY:.0%} of each session's rounds and scored on "
        f"the other {later.sum():,} decisions, each given the history before it."
    )


def generator(seed: int) -> np.random.Generator:
    if seed < 0:
        raise Refusal(f"the seed must be 0 or more, not {seed}")
    return np.random.default_rng(seed)
