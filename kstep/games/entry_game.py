"""The market entry game (Sundali, Rapoport and Seale 1995): enter only if there is room."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from kstep import Refusal
from kstep.games.settings import (
    MAX_GROUP,
    MAX_ROUNDS,
    GroupSettings,
    Record,
    Seat,
    convert,
    setting,
)
from kstep.tables import Column

# The published capacities, 1, 3, ..., 19, as shares of the published group of 20.
CAPACITY_SHARES = [Fraction(capacity, 20) for capacity in range(1, 20, 2)]


COLUMNS = (
    Column("stay_out_pay", float, "Pay for staying out.", "points"),
    Column("entry_slope", float, "An entrant's gain for each free place.", "points"),
    Column("capacity", int, "The market's capacity.", "people"),
    Column("entered", bool, "1 for entering, 0 for staying out."),
    Column("entrants", int, "Entrants in the group, this person included.", "people"),
)


@dataclass(frozen=True)
class EntryGame(GroupSettings):
    """Everyone chooses at once whether to enter a market of limited capacity.

    Example:
        >>> game = EntryGame(group_size=12, capacities="2, 4, 6")
    """

    procedure = (
        "In the entry game (Sundali, Rapoport and Seale 1995), groups of {group_size} chose at "
        "once whether to enter a market. Staying out paid {stay_out_pay} points, and entering paid "
        "{entry_slope} more for each free place."
    )
    row = "one choice to enter or stay out"
    choice = "entered"
    columns = COLUMNS

    rounds: int = setting(10, "Rounds played for pay.", low=1, high=MAX_ROUNDS)
    point_value: Fraction = setting(Fraction(1, 4), "Money paid for one point.", low=0, high=10**6)
    endowment: Fraction = setting(Fraction(40), "Points given to cover losses.", low=0, high=10**9)
    group_size: int = setting(20, "People in a group.", low=2, high=MAX_GROUP)
    feedback: bool = setting(False, "Show each round's result. Strangers never see one.")
    capacities: str = setting(
        "", "Capacities, with commas between; empty scales 1, 3, ..., 19 to the group."
    )
    stay_out_pay: Fraction = setting(Fraction(1), "Points for staying out.", low=0, high=10**6)
    entry_slope: Fraction = setting(
        Fraction(2), "Points an entrant gains for each free place.", low=0.001, high=10**6
    )

    def check(self) -> None:
        super().check()
        for capacity in self.capacity_list():
            if not 1 <= capacity <= self.group_size:
                raise Refusal(f"capacity {capacity} is not between 1 and {self.group_size}")

    def plays_short(self, people: int) -> bool:
        return people >= max(2, *self.capacity_list(people))

    def capacity_list(self, people: int = 0) -> list[int]:
        """`people` is the size of a group that started short."""
        size = people or self.group_size
        if self.capacities:
            words = self.capacities.strip("[]()").replace(",", " ").split()
            return [convert("each capacity", word, int) for word in words or [self.capacities]]
        scaled = (int(share * size + Fraction(1, 2)) for share in CAPACITY_SHARES)
        return sorted({min(max(capacity, 1), size - 1) for capacity in scaled})

    def schedule(self, rng: random.Random, people: int = 0) -> list[int]:
        """A capacity for each round. Every capacity comes up once before any repeats."""
        capacities = self.capacity_list(people)
        order: list[int] = []
        while len(order) < self.rounds:
            order += rng.sample(capacities, len(capacities))
        return order[: self.rounds]

    def payoff(self, entered: bool, capacity: int, entrants: int) -> Fraction:
        """`entrants` includes this player if they entered."""
        return self.stay_out_pay + entered * entry_gain(capacity, entrants, self.entry_slope)

    def payoffs(self, entries: Sequence[bool], capacity: int) -> list[Fraction]:
        entrants = sum(entries)
        return [self.payoff(entered, capacity, entrants) for entered in entries]

    def stimuli(self, seat: Seat, seed: int) -> list[Record]:
        capacities = self.schedule(random.Random(f"{seed}:{seat.cohort}"))
        return [{"capacity": capacity} for capacity in capacities]

    def round_points(self, group: Sequence[Record]) -> Sequence[Fraction]:
        return self.payoffs([bool(row["entered"]) for row in group], int(group[0]["capacity"]))


def entry_gain(capacity: Any, entrants: Any, slope: Any) -> Any:
    """What entering pays beyond staying out. Works on numbers and on arrays."""
    return slope * (capacity - entrants)
