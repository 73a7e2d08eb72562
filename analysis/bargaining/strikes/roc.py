"""ROC curves and the area under them, comparing trials only within a fold.

Scores of different folds come from different models. Pooling them would push the area below 0.5
where there is nothing to predict, since a fold with many strikes is trained on few.
"""

import numpy as np
from scipy.stats import rankdata
from sklearn.metrics import roc_curve

from analysis.estimation.clusters import Clusters
from analysis.estimation.intervals import critical
from analysis.estimation.regression import variance

FALSE_ALARMS = np.linspace(0, 1, 201)


def area(scores: np.ndarray, strike: np.ndarray, fold: np.ndarray) -> tuple[float, np.ndarray]:
    """The share of pairs of a strike and a deal that are ranked rightly, and each trial's
    influence on it (DeLong, DeLong and Clarke-Pearson 1988)."""
    right, pairs = np.zeros((2, len(scores)))
    for number in np.unique(fold):
        rows = np.flatnonzero(fold == number)
        ranks = rankdata(scores[rows])
        for outcome in (0, 1):
            own = strike[rows] == outcome
            others, below = (~own).sum(), ranks[own] - rankdata(scores[rows[own]])
            right[rows[own]], pairs[rows[own]] = below if outcome else others - below, others
    if not pairs.any():
        return np.nan, pairs
    auc = right.sum() / pairs.sum()
    return float(auc), 2 * (right - auc * pairs) / pairs.sum()


def reach(influence: np.ndarray, sides: np.ndarray) -> float:
    """Half a 95% interval, clustered by both players (Cameron, Gelbach and Miller 2011)."""
    informed, uninformed, pair = (
        np.unique(key, return_inverse=True)[1] for key in (*sides, sides[0] << 32 | sides[1])
    )
    fewer = min(informed, uninformed, key=np.max)
    if not fewer.any():
        return np.nan
    first, second, both = (variance(influence, each) for each in (informed, uninformed, pair))
    return critical(Clusters(fewer)) * np.sqrt(max(first + second - both, first, second))


def curve(scores: np.ndarray, strike: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """The share of strikes caught at each of FALSE_ALARMS: the folds' curves, weighted by pairs."""
    total, weight = np.zeros_like(FALSE_ALARMS), 0
    for number in np.unique(fold):
        y = strike[fold == number]
        if pairs := int(y.sum()) * int((1 - y).sum()):
            alarms, caught, _ = roc_curve(y, scores[fold == number])
            total, weight = total + pairs * np.interp(FALSE_ALARMS, alarms, caught), weight + pairs
    return total / weight
