"""Parametric EWA's likelihood with its analytic gradient."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from analysis.estimation.model import Values
from analysis.learning.attractions import few_actions, many_actions
from analysis.learning.choices import ChoiceHistories
from analysis.learning.histories import Histories
from analysis.learning.model import written

RULE = ("delta", "phi", "kappa", "precision")


def functions(
    past: Histories, places: np.ndarray, first: np.ndarray, names: list[str], held: Values
) -> dict[str, Any]:
    """`terms`, `scores` and `total`. `held` has the experience, and what a special case fixes."""
    few = isinstance(past, ChoiceHistories)
    habits = [name for name in names if name not in RULE]
    compute = with_few(past, first) if few else with_many(past, first, habits)
    if few:  # its rows go history by history
        places = np.argsort(past.order)[places]
    counted = np.bincount(places, minlength=len(past.rows)).astype(float)
    wanted = [1 + [*RULE, *habits].index(name) for name in names]

    def at(array: np.ndarray) -> np.ndarray:
        """[the log chance, then its derivatives; row]"""
        return compute({**held, **dict(zip(names, array.tolist(), strict=True))})

    def total(array: np.ndarray) -> tuple[float, np.ndarray]:
        sums = np.einsum("kr,r->k", at(array), counted)  # a matrix product would start threads
        return sums[0], sums[wanted]

    return {
        "terms": lambda array: at(array)[0, places],
        "scores": lambda array: at(array)[wanted][:, places].T,
        "total": total,
    }


def rule(values: Values) -> tuple[float, ...]:
    return tuple(float(values[name]) for name in (*RULE, "experience"))


def with_few(past: Histories, first: np.ndarray) -> Callable[[Values], np.ndarray]:
    order, received = past.order, past.chosen * past.paid
    exists = np.arange(first.shape[1]) < past.sizes[:, :1]
    leads = [(part - part[:, :1]) * exists for part in (first, received, past.paid - received)]
    gaps = np.array([*leads, past.chosen, exists]).transpose(2, 0, 1)[1:].take(order, axis=2)
    fresh, informed, out = past.previous[order] < 0, past.informed[order], np.empty((5, len(order)))

    def compute(values: Values) -> np.ndarray:
        few_actions(fresh, informed, gaps, rule(values), out)
        return out

    return compute


def with_many(
    past: Histories, first: np.ndarray, habits: list[str]
) -> Callable[[Values], np.ndarray]:
    rows = past.order, past.previous, past.informed, past.sizes[:, 0].copy()
    arrays = np.array(first, order="C"), past.chosen, past.paid, past.covers

    @lru_cache(1)
    def masses(numbers: tuple[float, ...]) -> np.ndarray:
        out = np.zeros((5, *past.covers.shape[:2]))
        many_actions(*rows, *arrays, numbers, out)
        return out

    def compute(values: Values) -> np.ndarray:
        mass = masses(rule(values))
        chance = written(past, mass[0], values)
        slopes = [*(past.writing(values)[0] * mass[1:]).sum(axis=1)]
        for name in habits:  # the chance is linear in each
            high, low = (written(past, mass[0], {**values, name: end}) for end in (1, 0))
            slopes.append(high - low)
        return np.vstack([np.log(chance), slopes / chance])

    return compute
