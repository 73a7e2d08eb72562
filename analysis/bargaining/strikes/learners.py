"""LASSO logit and gradient boosting, each tuned on a part of its own training rows.

One model serves every second: time is the first column, and LASSO gets each feature times it.
"""

from collections.abc import Callable

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

Scorer = Callable[[np.ndarray], np.ndarray]  # features to the log odds of a strike
STRENGTHS = (20, 80, 320, 1280)  # scikit-learn's C times the number of rows


def lasso(x: np.ndarray, y: np.ndarray, check: np.ndarray, seed: int) -> Scorer:
    centre, spread = x.mean(axis=0), x.std(axis=0)
    spread = np.where(spread > 1e-6, spread, np.inf)

    def expanded(rows: np.ndarray) -> np.ndarray:
        z = (rows - centre) / spread
        return np.hstack([z, z * z[:, :1]])

    def fitted(rows: np.ndarray, strength: float) -> LogisticRegression:
        return LogisticRegression(
            C=strength / rows.sum(), l1_ratio=1, solver="liblinear", tol=0.01, random_state=seed
        ).fit(z[rows], y[rows])

    def loss(strength: float) -> float:
        odds = fitted(~check, strength).decision_function(z[check])
        return np.logaddexp(0, (1 - 2 * y[check]) * odds).mean()

    z = expanded(x)
    model = fitted(np.ones(len(y), bool), min(STRENGTHS, key=loss))
    return lambda rows: model.decision_function(expanded(rows))


def boosting(x: np.ndarray, y: np.ndarray, check: np.ndarray, seed: int) -> Scorer:
    model = HistGradientBoostingClassifier(
        learning_rate=0.15,
        max_iter=200,
        max_leaf_nodes=8,
        min_samples_leaf=50,  # a trial has a row for each second
        max_bins=63,
        l2_regularization=5,
        early_stopping=True,
        n_iter_no_change=5,
        random_state=seed,
    )
    return model.fit(x[~check], y[~check], X_val=x[check], y_val=y[check]).decision_function


LEARNERS = {"LASSO logit": lasso, "Gradient boosting": boosting}
