"""Each person's own values, drawn towards the group's as far as their decisions are few.

People's values are taken to be normal. Their mean and spread are estimated by EM, with a Laplace
approximation to each person's posterior, and all people take each step at once.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

ROUNDS = 30
LEAST_SPREAD = 0.01
LONGEST_STEP = 0.5
ByPerson = Callable[[np.ndarray], np.ndarray]  # of everyone's values: [person, parameter]


def shrink(
    loglik: ByPerson,
    gradient: ByPerson,
    information: ByPerson,
    values: np.ndarray,
    spread: np.ndarray,
    *,
    limits: Sequence[Any] = (-np.inf, np.inf),
    prior: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From first `values` and their `spread`: everyone's values, their mean and their spread.

    `prior` holds the centre and SD of the mean's prior, and the scale of the spread's.
    """
    count, centre, reach = len(values), values[0], np.ones((len(values), 1))
    for _ in range(ROUNDS):
        covariance = np.linalg.inv(information(values) + np.diag(spread**-2))
        step = np.einsum("pij,pj->pi", covariance, gradient(values) - (values - centre) / spread**2)
        step /= np.maximum(np.abs(step).max(axis=1, keepdims=True) / LONGEST_STEP, 1)
        tried = np.clip(values + reach * step, *limits)
        old, new = (loglik(x) - (((x - centre) / spread) ** 2).sum(1) / 2 for x in (values, tried))
        better = (new >= old)[:, None]
        values, reach = np.where(better, tried, values), np.where(better, 1, reach / 3)
        centre = values.mean(axis=0)
        if prior is not None:
            centre += (prior[0] - centre) / (1 + count * (prior[1] / spread) ** 2)
        squares = ((values - centre) ** 2 + np.einsum("pii->pi", covariance)).sum(axis=0)
        variance = squares / count if prior is None else (squares + prior[2] ** 2 / 4) / (count + 1)
        spread = np.maximum(np.sqrt(variance), LEAST_SPREAD)
    return values, centre, spread
