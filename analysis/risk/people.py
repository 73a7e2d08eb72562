"""Every person's own parameters, whose logs are taken to be normal."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from analysis.estimation.fits import Fit
from analysis.estimation.shrinkage import shrink
from analysis.risk.models import RiskModel

FIRST_SPREAD = 0.4
NUDGE = 1e-5


def personal_values(pooled: Fit, who: np.ndarray, count: int) -> pd.DataFrame:
    """One row for each of `count` people. `who` gives the person of each row of the fitted data.

    Someone with no rows gets the group's centre.
    """
    model, names = pooled.model, list(pooled.free)
    assert isinstance(model, RiskModel)
    task = model.task(pooled.data)
    ends = {p.name: (max(p.low, 1e-9 * p.high), p.high) for p in model.parameters(task)}

    def values(logs: np.ndarray) -> dict[str, float | np.ndarray]:
        return {**pooled.params, **dict(zip(names, np.exp(logs)[who].T, strict=True))}

    def summed(rows: np.ndarray) -> np.ndarray:
        sums = [np.bincount(who, column, count) for column in rows.reshape(len(who), -1).T]
        return np.transpose(sums).reshape(count, *rows.shape[1:])

    def loglik(logs: np.ndarray) -> np.ndarray:
        return summed(task.terms(values(logs)))

    def information(logs: np.ndarray) -> np.ndarray:
        """Fisher's, which unlike the Hessian is positive however few the answers are."""
        variance = task.moments(values(logs))[1]
        means = slopes(lambda point: task.moments(values(point))[0], logs)
        means /= np.sqrt(np.maximum(variance, 1e-300))[:, None]
        of_noise = 2 * np.diag([name == "noise" for name in names])
        return summed(means[:, :, None] * means[:, None] + of_noise)

    centre = np.log([np.clip(pooled.params[name], *ends[name]) for name in names])
    start = np.tile(centre, (count, 1)), np.full(len(names), FIRST_SPREAD)
    limits = tuple(np.log([ends[name] for name in names]).T)
    logs = shrink(loglik, partial(slopes, loglik), information, *start, limits=limits)[0]
    return pd.DataFrame(np.exp(logs), columns=names)


def slopes(function: Callable[[np.ndarray], np.ndarray], logs: np.ndarray) -> np.ndarray:
    """People do not affect each other, so one nudge to everyone gives all their derivatives."""
    here = function(logs)
    nudges = NUDGE * np.eye(logs.shape[1])
    return np.column_stack([(function(logs + nudge) - here) / NUDGE for nudge in nudges])
