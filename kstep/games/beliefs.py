"""Paid questions about what the others will do, scored by the quadratic rule (Brier 1950).

The rule is proper: expected points are highest for the answer that one really believes.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from kstep import Refusal
from kstep.games.draws import shuffled
from kstep.games.settings import GroupSettings, Record, Seat, exact, setting
from kstep.tables import Column

LONGEST_BLOCK = 100
PLACES = 4  # pages show no more, and pay is to follow from what they show
PRIZE = "Points for a perfect belief."
BELIEF = (
    Column("prompted", bool, "1 if this person was drawn to state a belief with every choice."),
    Column("belief_prize", float, "What a perfect belief earns.", "points"),
    Column("belief_points", float, "The part of `points` that the belief earned.", "points"),
)


@dataclass(frozen=True)
class BeliefSettings(GroupSettings):
    belief_share: Fraction = setting(
        Fraction(0),
        "Share of people, drawn at random, who are paid to state a belief with every choice. "
        "0.5 measures what the question does to their choices.",
        low=0,
        high=1,
    )
    belief_prize: Fraction = setting(Fraction(5), PRIZE, low=0, high=10**6)

    def check(self) -> None:
        super().check()
        if self.belief_share.denominator > LONGEST_BLOCK:
            raise Refusal("belief_share must be a whole per cent, or a simple ratio such as 1/3")

    def prompts(self, seat: int, seed: int) -> bool:
        """A share of 2/5 draws two of every five seats, so a half-full session is balanced too."""
        drawn, size = self.belief_share.as_integer_ratio()
        block, place = divmod(seat - 1, size)
        return place in shuffled(range(size), f"{seed}:beliefs:{block}")[:drawn]

    def stimuli(self, seat: Seat, seed: int) -> list[Record]:
        asked = {"prompted": self.prompts(seat.participant, seed)} if self.belief_share else {}
        return [asked] * self.rounds

    def belief_points(self, squared_error: Fraction) -> Fraction:
        return round(self.belief_prize * (1 - squared_error), PLACES)

    def score_chances(self, percents: Sequence[int], action: int | None) -> Fraction:
        """Actions count from 1. With nothing to predict, every belief earns the prize."""
        misses = (Fraction(percent, 100) - (j == action) for j, percent in enumerate(percents, 1))
        return self.belief_points(sum(miss**2 for miss in misses) / Fraction(2) * bool(action))

    def chance_examples(self) -> list[tuple[tuple[int, int], list[Fraction]]]:
        """Some forecasts of two actions, and the points that each earns under either action."""
        forecasts = [(percent, 100 - percent) for percent in (100, 70, 50, 30, 0)]
        return [(both, [self.score_chances(both, j) for j in (1, 2)]) for both in forecasts]

    def score_estimate(self, estimate: float, truth: Fraction | None, span: int) -> Fraction:
        miss = Fraction(0) if truth is None else (exact(estimate) - truth) / span
        return self.belief_points(miss**2)


def read_chances(text: str, actions: int) -> list[int]:
    """`70 30` as whole per cents. Empty unless there is one an action and they add up to 100."""
    if not re.fullmatch(" ".join(["[0-9]{1,3}"] * actions), text):
        return []
    percents = list(map(int, text.split()))
    return percents if sum(percents) == 100 else []
