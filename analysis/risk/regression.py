"""LASSO and ridge, pooled and by person. Penalties are chosen by folds within the training rows."""

import warnings
from itertools import combinations

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lasso_path

from kstep import Refusal

FOLDS = 4


def ridge(x: np.ndarray, y: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    left, sizes, right = np.linalg.svd(x, full_matrices=False)
    return right.T @ ((sizes * (y @ left))[:, None] / (sizes[:, None] ** 2 + penalties))


def lasso(x: np.ndarray, y: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    x = np.asfortranarray(x)
    gram = {"precompute": x.T @ x, "Xy": x.T @ y} if len(x) > x.shape[1] else {"precompute": False}
    with warnings.catch_warnings():
        # The features are nearly collinear: predictions settle long before coefficients do.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return lasso_path(
            x, y, alphas=penalties / len(x), tol=1e-3, max_iter=500, check_input=False, **gram
        )[1]


# On sums of squares, for standardised features and answers: (method, pooled, by person).
PENALTIES = {
    "LASSO": (lasso, np.geomspace(300, 0.1, 15), np.geomspace(100, 1, 9)),
    "Ridge": (ridge, np.geomspace(1e5, 0.01, 15), np.geomspace(1e5, 10, 9)),
}


def predictions(
    name: str, x: np.ndarray, y: np.ndarray, who: np.ndarray | None, fold: np.ndarray
) -> list[np.ndarray]:
    """For every row: the pooled prediction and, given `who`, that plus the person's own departure
    from it, which is a second regression on that person's residuals.

    `fold` is from 0 in the training rows, and -1 in the test rows.
    """
    method, pooled_penalties, own_penalties = PENALTIES[name]
    everyone, train = np.zeros(len(y), int), fold >= 0
    spread = x[train].std(axis=0)
    x = (x - x[train].mean(axis=0)) / np.where(spread > 0, spread, np.inf)

    def fitted(x: np.ndarray, y: np.ndarray, groups: np.ndarray, grid: np.ndarray) -> np.ndarray:
        centre, scale = y[train].mean(), y[train].std() or 1.0
        y = (y - centre) / scale
        members = np.split(np.argsort(groups, kind="stable"), np.bincount(groups).cumsum()[:-1])

        def predict(known: np.ndarray, wanted: np.ndarray, penalties: np.ndarray) -> np.ndarray:
            result = np.zeros((len(y), len(penalties)))
            for rows in members:
                if len(seen := rows[known[rows]]):
                    rows = rows[wanted[rows]]
                    result[rows] = x[rows] @ method(x[seen], y[seen], penalties)
            return result[wanted]

        errors = sum(
            ((predict(train & (fold != k), fold == k, grid) - y[fold == k, None]) ** 2).sum(axis=0)
            for k in range(FOLDS)
        )
        chosen = grid[: np.argmin(errors) + 1]  # the path down to it gives LASSO its warm starts
        return centre + scale * predict(train, np.ones(len(y), bool), chosen)[:, -1]

    pooled = fitted(x, y, everyone, pooled_penalties)
    if who is None:
        return [pooled]
    level = np.full((len(x), 1), np.sqrt(x.shape[1]) / 2)  # lightly penalised: a person's own mean
    return [pooled, pooled + fitted(np.hstack([x, level]), y - pooled, who, own_penalties)]


BASIC = ("high", "low", "p_high", "p_low", "p_zero")
FACTORS = (*BASIC, *(f"{name}^2" for name in BASIC))
TERMS = [term for size in (1, 2, 3) for term in combinations(range(len(FACTORS)), size)]
NAMES = [" * ".join(FACTORS[i] for i in term) for term in TERMS]


def polynomial(prizes: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """[gamble, feature], from [gamble, outcome] arrays.

    Five variables, their squares, and every product of two or three of those ten. The high prize
    is the one farther from 0, so that losses mirror gains.
    """
    counts = (prizes != 0) & (chances > 0)
    if (counts.sum(axis=1) > 2).any():
        raise Refusal("the polynomial features are for gambles with at most two prizes besides 0")
    order = np.lexsort((-chances, -prizes, -np.abs(prizes) * counts))[:, :2]
    sizes, odds = (np.take_along_axis(part * counts, order, axis=1) for part in (prizes, chances))
    basic = np.vstack([sizes.T, odds.T, (1 - odds.sum(axis=1)).round(12)])
    factors = np.vstack([basic, basic**2])
    return np.array([factors[list(term)].prod(axis=0) for term in TERMS]).T
