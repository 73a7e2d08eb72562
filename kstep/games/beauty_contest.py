"""The p-beauty contest (Nagel 1995): guess closest to p times the group's mean or median."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from kstep.games.beliefs import BELIEF, BeliefSettings
from kstep.games.settings import exact, setting
from kstep.tables import Column

COLUMNS = (
    Column("p", float, "The target is p times the statistic."),
    Column("statistic", str, "mean or median."),
    Column("max_guess", int, "Guesses run from 0 to this."),
    Column("decimals", int, "Decimal places that a guess could have."),
    Column("prize", float, "What the winners share.", "points"),
    Column("guess", float, "The guess."),
    Column("target", float, "p times the statistic of the group's guesses."),
    Column("won", bool, "1 if no guess was closer to the target."),
    *BELIEF,
    Column("belief", float, "The stated estimate of others_mean."),
    Column("others_mean", float, "The mean of the others' guesses, where a belief was scored."),
)


@dataclass(frozen=True)
class BeautyContest(BeliefSettings):
    """Everyone guesses a number, and the guess closest to the target wins.

    Example:
        >>> game = BeautyContest(p="1/2", rounds=4)
    """

    procedure = (
        "In the beauty contest (Nagel 1995), groups of {group_size} guessed a number from 0 to "
        "{max_guess}. The guess closest to {p} times the {statistic} won {prize} points."
    )
    row = "one guess"
    choice = "guess"
    columns = COLUMNS

    p: Fraction = setting(Fraction(2, 3), "The target's multiplier.", low=0.001, high=100)
    statistic: str = setting("mean", "What p multiplies.", choices=("mean", "median"))
    max_guess: int = setting(100, "Guesses run from 0 to this.", low=1, high=10**6)
    decimals: int = setting(2, "Decimal places that a guess may have.", low=0, high=4)
    prize: Fraction = setting(Fraction(20), "Points that the winners share.", low=0, high=10**9)

    def is_legal(self, guess: float) -> bool:
        in_range = 0 <= guess <= self.max_guess  # false for nan
        return in_range and round(guess, self.decimals) == guess

    def centre(self, guesses: Sequence[float]) -> Fraction:
        summarise = statistics.mean if self.statistic == "mean" else statistics.median
        return summarise([exact(guess) for guess in guesses])

    def target(self, guesses: Sequence[float]) -> Fraction:
        return self.p * self.centre(guesses)

    def winners(self, guesses: Sequence[float]) -> list[bool]:
        """Exact arithmetic, so that guesses equally far on either side of the target tie."""
        target = self.target(guesses)
        distances = [abs(exact(guess) - target) for guess in guesses]
        closest = min(distances)
        return [distance == closest for distance in distances]

    def payoffs(self, guesses: Sequence[float]) -> list[Fraction]:
        winners = self.winners(guesses)
        share = self.prize / sum(winners)
        return [share * won for won in winners]

    def belief_examples(self) -> list[tuple[Fraction, Fraction]]:
        """Some misses, and the points for each."""
        shares = (Fraction(tenths, 10) for tenths in (0, 1, 3, 10))
        return [(share * self.max_guess, self.belief_points(share**2)) for share in shares]


def others_mean(guesses: Sequence[float], own: float) -> Fraction | None:
    """What a belief is about. One's own guess is left out, or it could be bent to fit."""
    others = len(guesses) - 1
    return (sum(map(exact, guesses)) - exact(own)) / others if others else None
