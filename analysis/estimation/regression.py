"""Least squares with cluster-robust 95% intervals, as Stata and statsmodels compute them."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.estimation.clusters import Clusters
from analysis.estimation.intervals import critical


class Estimate(NamedTuple):
    value: float  # nan if the rows do not determine it
    interval: tuple[float, float] | None = None  # None if they are too few


def regress(
    outcome: Any, clusters: Clusters, *predictors: Any, within: np.ndarray | None = None
) -> Estimate:
    """The coefficient of the first predictor or, without any, the mean.

    There is one constant, or one for each value of `within`.
    """
    columns = np.array([outcome, *predictors], float).T
    if within is None:
        y, x, absorbed = columns[:, 0], np.c_[columns[:, 1:], np.ones(len(columns))], 0
    else:
        columns = columns - pd.DataFrame(columns).groupby(within).transform("mean").to_numpy()
        y, x, absorbed = columns[:, 0], columns[:, 1:], len(np.unique(within))
    if len(y) < x.shape[1] or np.linalg.matrix_rank(x, 1e-6) < x.shape[1]:
        return Estimate(np.nan)
    weights = np.linalg.pinv(x)
    coefficients = weights @ y
    reach = margin(weights[0] * (y - x @ coefficients), clusters, x.shape[1] + absorbed)
    value = float(coefficients[0])
    return Estimate(value, None if np.isnan(reach) else (value - reach, value + reach))


def margin(influence: np.ndarray, clusters: Clusters, coefficients: int = 1) -> float:
    """Half a 95% t interval, from what each decision adds to an estimate's error."""
    groups = np.arange(len(influence)) if clusters.codes is None else clusters.codes
    if not groups.any() or len(influence) <= coefficients:
        return np.nan
    # As in Stata, t has G - 1 degrees of freedom, or N - K without clusters.
    counted = groups[: len(groups) - coefficients + 1] if clusters.codes is None else groups
    return critical(Clusters(counted)) * math.sqrt(variance(influence, groups, coefficients))


def variance(influence: np.ndarray, groups: np.ndarray, coefficients: int = 1) -> float:
    """The sandwich, times G / (G - 1) x (N - 1) / (N - K)."""
    sums, rows = np.bincount(groups, influence), len(influence)
    return float(sums.var(ddof=1) * len(sums) * (rows - 1) / (rows - coefficients))
