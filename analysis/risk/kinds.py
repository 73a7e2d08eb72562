"""Valuations of one gamble, and choices between two.

A gamble's prizes are x1, x2, ... and their chances p_x1, p_x2, ... (or p1, p2, ...). In a choice,
the names start with a_ and b_. One prize may have no chance column, and then gets the remaining
chance; otherwise the remaining chance pays 0.
"""

import numpy as np
import pandas as pd

from analysis.reading.cells import filled, refuse_where, require
from analysis.reading.kind import Kind
from kstep import Refusal

LARGEST_PRIZE = 1e12
ROUNDING = 0.0101  # chances of 0.17, 0.17 and 0.67 are meant to add up to 1


def lottery(data: pd.DataFrame, prefix: str = "") -> tuple[np.ndarray, np.ndarray]:
    """Prizes and chances, [row, outcome]. The last outcome is the 0 that any remainder pays."""
    prizes: list[np.ndarray] = []
    chances, implied = [], []
    for i in range(1, 10):
        prize = f"{prefix}x{i}"
        chance = next((c for c in (f"{prefix}p_x{i}", f"{prefix}p{i}") if c in data), None)
        if prize not in data:
            if chance:
                raise Refusal(f"there is a column {chance}, but no {prize}")
            continue
        require(data, prize, -LARGEST_PRIZE, LARGEST_PRIZE, optional=i > 1 and bool(chance))
        if chance:
            require(data, chance, 0, 1, optional=True)
            refuse_where(data, data[chance].isna() & data[prize].notna(), chance, "it has a prize")
            refuse_where(data, data[prize].isna() & (data[chance] > 0), prize, "it has a chance")
            named = chance
        else:
            implied.append((len(prizes), f"{prefix}p_x{i}"))
        prizes.append(filled(data, prize, 0))
        chances.append(filled(data, chance or "", 0))
    if len(implied) > 1:
        raise Refusal(f"the column {implied[-1][1]} is missing: only one chance may be left out")
    table = np.column_stack([*chances, np.zeros(len(data))])
    left = 1 - table.sum(axis=1)
    if (left < -ROUNDING).any():
        refuse_where(data, left < -ROUNDING, named, "the gamble's chances add up to more than 1")
    table[:, implied[0][0] if implied else -1] = np.where(left > 1e-9, left, 0)
    return np.column_stack([*prizes, np.zeros(len(data))]), table / table.sum(axis=1)[:, None]


def check_valuations(data: pd.DataFrame) -> None:
    lottery(data)
    if len(given := [name for name in VALUATIONS.choices if name in data]) > 1:
        raise Refusal(f"there are columns {' and '.join(given)}; keep the one to be explained")
    for name in given:
        require(data, name, -LARGEST_PRIZE, LARGEST_PRIZE)
    require(data, "budget", 0, optional=True)
    if "budget" in data:
        require(data, "wtp", 0, filled(data, "budget", np.inf))


def check_choices(data: pd.DataFrame) -> None:
    lottery(data, "a_")
    lottery(data, "b_")


VALUATIONS = Kind(
    "risky_choice",
    design=("x1",),
    choices=("wtp", "ce", "median_ce"),
    numbers=(r"(x|p|p_x)\d", "ce", "median_ce"),
    check=check_valuations,
)
CHOICES = Kind(
    "gamble_pairs",
    design=("a_x1", "b_x1"),
    choices=("chose_a",),
    numbers=(r"[ab]_(x|p|p_x)\d",),
    flags=("chose_a",),
    check=check_choices,
)
