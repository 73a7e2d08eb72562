"""Three stages of alternating offers over a shrinking, covered pie (Johnson et al. 2002)."""

import itertools
import random
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar

from kstep import Refusal
from kstep.games import lookups
from kstep.games.settings import MAX_ROUNDS, GroupSettings, PairSettings, Record, Seat, setting
from kstep.tables import Column, Table

STAGES = (1, 2, 3)
BOXES = tuple(f"pie_{stage}" for stage in STAGES)
LARGEST = 10**6


COLUMNS = (
    Column("role", int, "1 offers in stages 1 and 3, and answers in stage 2; 2 the reverse."),
    Column("partner", str, "The other person's participant code."),
    *(Column(f"pie_{n}", int, f"The pie in stage {n}.", "points") for n in STAGES),
    Column("perfect_offer", int, "The subgame-perfect offer_1: pie_2 - pie_3.", "points"),
    *(
        column
        for n in STAGES
        for column in (
            Column(f"offer_{n}", int, f"What the responder of stage {n} would get.", "points"),
            Column(f"accepted_{n}", bool, f"1 if offer_{n} was accepted."),
        )
    ),
    *(
        column
        for n in STAGES[1:]
        for column in (
            Column(f"rt_{n}", float, f"As rt, for this person's move in stage {n}.", "s"),
            Column(f"rt_check_{n}", str, f"As rt_check, for rt_{n}."),
        )
    ),
    Column("looks", int, "Openings of a box in stage 1; alternating_offers_lookups has all."),
    *(
        Column(f"pie_{n}_seconds", float, f"Time for which pie_{n} was open in stage 1.", "s")
        for n in STAGES
    ),
    Column(
        "lookahead",
        int,
        "2 if pie_3 was open for 0.2 s at once in stage 1; else 1 if pie_2 was; else 0.",
    ),
)


@dataclass(frozen=True)
class AlternatingOffers(GroupSettings, PairSettings):
    """Two people take turns to offer a share of a pie that shrinks.

    Example:
        >>> game = AlternatingOffers(rounds=4, first_pie=1000)
    """

    procedure = (
        "In alternating offers, the three pies averaged {first_pie}, {second_pie} and {third_pie} "
        "points, and varied by up to {pie_spread}. There were {rounds} rounds, with {matching} "
        "partners."
    )
    assumptions = (
        "Each proposer is assumed to look 0, 1 or 2 stages ahead with equal chances; for the cost, "
        "every first offer is accepted."
    )
    row = (
        "one person's side of a bargain, in which they move once a stage; rt is of their first move"
    )
    choice = "offer_1"
    columns = COLUMNS

    FIXED_ROLES: ClassVar[bool] = True

    rounds: int = setting(8, "Rounds played for pay.", low=1, high=MAX_ROUNDS)
    point_value: Fraction = setting(Fraction(1, 100), "Money for one point.", low=0, high=10**6)
    bot_model: str = setting(
        "lookahead share=0.42 per_stage=-0.06 noise=0.04",
        "The model that simulated players follow.",
    )
    group_size: int = setting(2, "People in a group.", low=2, high=2, editable=False)
    matching: str = setting(
        "random",
        "random: a new partner every round. fixed: the same one.",
        choices=("random", "fixed"),
    )
    feedback: bool = setting(True, "Both always learn how a round ended.", editable=False)
    first_pie: int = setting(500, "The first stage's average pie, in points.", low=1, high=LARGEST)
    second_pie: int = setting(250, "The second stage's.", low=1, high=LARGEST)
    third_pie: int = setting(125, "The third stage's.", low=1, high=LARGEST)
    pie_spread: int = setting(
        25,
        "Each round, each pie moves from its average by up to this, so that people must look.",
        low=0,
    )

    @classmethod
    def more_tables(cls, main: Table) -> tuple[Table, ...]:
        return (lookups.table(main.name, "pie_1, pie_2 or pie_3."),)

    @property
    def average_pies(self) -> tuple[int, int, int]:
        return self.first_pie, self.second_pie, self.third_pie

    def check(self) -> None:
        super().check()
        closest = min(a - b for a, b in itertools.pairwise(self.average_pies))
        if closest <= 2 * self.pie_spread or self.third_pie <= self.pie_spread:
            raise Refusal(
                f"the pies {self.average_pies}, each give or take a pie_spread of "
                f"{self.pie_spread}, must shrink at every stage and stay above 0"
            )

    def pies(self, seed: str) -> list[int]:
        rng, spread = random.Random(seed), self.pie_spread
        return [pie + rng.randint(-spread, spread) for pie in self.average_pies]

    def equal_split(self) -> Fraction:
        return Fraction(self.first_pie, 2)

    def stimuli(self, seat: Seat, seed: int) -> list[Record]:
        person = f"{seed}:{seat.participant}"
        shown = {"role": seat.role, "lookahead": random.Random(person).randrange(len(STAGES))}
        rounds = range(self.rounds if seat.role == proposer(1) else 0)
        return [shown | {"pie_1": self.pies(f"{person}:{n}")[0]} for n in rounds]

    def round_points(self, group: Sequence[Record]) -> Sequence[float]:
        return [points(role, 1, row["pie_1"], row["offer_1"]) for row in group for role in (1, 2)]

    def minutes(self) -> float:
        return 4 + self.rounds * 1.25


def proposer(stage: int) -> int:
    """The role that makes this stage's offer."""
    return 2 - stage % 2


def points(role: int, stage: int, pie: int, offer: int) -> int:
    """From a deal at this stage. The offer is what the responder gets."""
    return pie - offer if role == proposer(stage) else offer


def perfect_offer(pies: Sequence[int]) -> int:
    """The subgame-perfect first offer: what the responder could keep by saying no."""
    return pies[1] - pies[2]


def lookahead(looks: Sequence[lookups.Look]) -> int:
    """How many stages beyond the first the farthest pie lies that was seen."""
    return max(map(BOXES.index, lookups.seen(looks)), default=0)
