"""From points to money, exactly."""

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

from kstep.games.settings import GameSettings


def to_money(amount: Fraction, places: int) -> Decimal:
    """Round once, half up, to the currency's smallest unit."""
    return Decimal(math.floor(amount * 10**places + Fraction(1, 2))).scaleb(-places)


def from_stored(points: float) -> Fraction:
    """Points are stored as floats; this gives back a third of a prize as exactly a third."""
    return Fraction(points).limit_denominator(10**7)


def average(points: Sequence[Fraction]) -> Fraction:
    return sum(points, Fraction(0)) / max(len(points), 1)


def total_points(rules: GameSettings, paid_points: Sequence[Fraction]) -> Fraction:
    """Someone with too few rounds to draw from, through no fault of their own, gets their average
    for each one missing."""
    return rules.endowment + average(paid_points) * rules.rounds_to_pay


def earnings(rules: GameSettings, paid_points: Sequence[Fraction]) -> Fraction:
    """Money from one game. Losses use up the endowment, and never reach the fee."""
    return max(total_points(rules, paid_points), Fraction(0)) * rules.point_value
