"""Two cursors bargain over a pie that only one side knows (Camerer, Nave and Smith 2019)."""

import random
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar

from kstep import Refusal
from kstep.games.realtime import (
    LONGEST,
    PAIRING,
    QUALITY,
    ROLES,
    Facts,
    News,
    RealTimeSettings,
    Refused,
    Trial,
    milliseconds,
    whole,
)
from kstep.games.settings import MAX_MISSED, MAX_ROUNDS, convert, setting
from kstep.tables import Column, Table

INFORMED, UNINFORMED = ROLES
SAMPLE_MS = 25
MAX_STEPS = 200


def read_pies(text: str) -> list[Fraction]:
    words = text.strip("[]()").replace(",", " ").split() or [text]
    return [convert("each pie", word, Fraction) for word in words]


COLUMNS = (
    Column("rt", float, "From the start of the opening to first touching the cursor.", "s"),
    *PAIRING,
    Column("role", str, "informed or uninformed."),
    Column("pies", str, "The equally likely pies.", "points"),
    Column("step", float, "The distance between places on the line.", "points"),
    Column("opening_seconds", float, "Time to place the cursors unseen.", "s"),
    Column("bargaining_seconds", float, "Time to bargain.", "s"),
    Column("hold_seconds", float, "How long a match had to last.", "s"),
    Column("buzzer_deals", bool, "1 if any match at the deadline was a deal."),
    Column("reveal_after_strike", bool, "1 if the pie was also shown after a strike."),
    Column("pie", float, "The amount to divide.", "points"),
    Column("opening_offer", float, "The informed cursor when bargaining began.", "points"),
    Column("opening_demand", float, "The uninformed cursor when bargaining began.", "points"),
    Column("deal", bool, "1 for a deal, 0 for a strike; empty if either side was absent."),
    Column("agreed", float, "What a deal gave the uninformed player.", "points"),
    Column("duration", float, "From the start of bargaining to the end of the trial.", "s"),
    *QUALITY,
    Column(
        "trace",
        str,
        "On the informed player's row, every change of either cursor as who:place:server:browser. "
        "who is 0 for informed and 1 for uninformed; place is in steps; the times are ms from the "
        "start of bargaining, on arrival at the server and by the browser's synchronised clock.",
    ),
)


@dataclass(frozen=True)
class CursorBargaining(RealTimeSettings):
    """Two people move cursors along a line until they match, or time runs out.

    Example:
        >>> game = CursorBargaining(rounds=60, pies="2, 4, 6")
    """

    procedure = (
        "In cursor bargaining (Camerer, Nave and Smith 2019), the pie was drawn from {pies} points "
        "and shown to one player. Both set a cursor in private for {opening_seconds} s, then "
        "bargained for {bargaining_seconds} s over the uninformed player's share, in steps of "
        "{step}. A match held for {hold_seconds} s was a deal. Roles were fixed and pairs were "
        "drawn anew, for {practice_rounds} practice and {rounds} real rounds."
    )
    row = "one person's side of a trial"
    choice = "deal"
    columns = COLUMNS

    ROLE_NAMES: ClassVar[tuple[str, str]] = ("informed", "uninformed")

    rounds: int = setting(120, "Rounds played for pay.", low=1, high=MAX_ROUNDS)
    paid_rounds: int = setting(18, "Rounds drawn for payment; 0 pays them all.", low=0)
    practice_rounds: int = setting(15, "Unpaid rounds at the start.", low=0, high=100)
    max_missed: int = setting(8, MAX_MISSED, low=0)
    bot_model: str = setting("", "Unused: simulated players concede by rule.", editable=False)
    pies: str = setting(
        "1, 2, 3, 4, 5, 6", "Equally likely pies, in points; repeat one to make it likelier."
    )
    step: Fraction = setting(Fraction(1, 5), "Points between places on the line.", low=0.001)
    opening_seconds: Fraction = setting(
        Fraction(2), "Time to place one's cursor, unseen by the partner.", low=0.1, high=60
    )
    bargaining_seconds: Fraction = setting(Fraction(10), "Time to bargain.", low=0.1, high=60)
    hold_seconds: Fraction = setting(
        Fraction(3, 2), "How long a match must last to be a deal.", low=0.05, high=60
    )
    buzzer_deals: bool = setting(False, "A match at the deadline is a deal, however short.")
    reveal_after_strike: bool = setting(False, "The uninformed also learn the pie after no deal.")

    @classmethod
    def more_tables(cls, main: Table) -> tuple[Table, ...]:
        return (main.beside("practice", "one person's side of a practice trial"),)

    def check(self) -> None:
        super().check()
        if min(self.pie_list) <= 0:
            raise Refusal(f"each pie must be above 0, not {float(min(self.pie_list)):g}")
        if max(self.pie_list) % self.step or self.steps > MAX_STEPS:
            raise Refusal(
                f"a step of {float(self.step):g} must divide the largest pie into at most "
                f"{MAX_STEPS} equal steps"
            )
        if self.hold_seconds > self.bargaining_seconds:
            raise Refusal("hold_seconds exceeds bargaining_seconds, so no match could last")

    @cached_property
    def pie_list(self) -> list[Fraction]:
        return read_pies(self.pies)

    @cached_property
    def steps(self) -> int:
        """The line runs from 0 to the largest pie."""
        return int(max(self.pie_list) / self.step)

    def payoffs(self, pie: Fraction, agreed: Fraction | None) -> tuple[Fraction, Fraction]:
        return (Fraction(0), Fraction(0)) if agreed is None else (pie - agreed, agreed)

    def equal_split(self) -> Fraction:
        return min(self.pie_list) / 2

    def trial_seconds(self) -> Fraction:
        return self.opening_seconds + self.bargaining_seconds

    def trial(self, conditions: Facts, seed: str) -> "CursorTrial":
        rng = random.Random(seed)
        starts = [rng.randint(0, self.steps) for _ in ROLES]  # anywhere, or they would tell the pie
        return CursorTrial(self, rng.choice(self.pie_list), starts)


class CursorTrial(Trial):
    """Time 0 is when the cursors become visible, so the opening has negative times."""

    def __init__(self, rules: CursorBargaining, pie: Fraction, starts: list[int]) -> None:
        super().__init__()
        self.rules, self.pie, self.at = rules, pie, list(starts)
        self.start, self.due = -milliseconds(rules.opening_seconds), 0
        self.deadline = milliseconds(rules.bargaining_seconds)
        self.hold = milliseconds(rules.hold_seconds)
        self.live = False
        self.first_touch: list[int | None] = [None, None]
        self.openings: list[int] = []
        self.since: int | None = None  # when the present match began
        self.agreed: Fraction | None = None
        self.trace = [f"{role}:{starts[role]}:{self.start}:{self.start}" for role in ROLES]

    def on_due(self) -> News:
        if not self.live:
            self.live, self.openings = True, list(self.at)
            self.compare(0)
            return [(role, self.view(role)) for role in ROLES]
        if self.since is not None and (
            self.rules.buzzer_deals or self.since + self.hold <= self.deadline
        ):
            self.agreed = self.at[INFORMED] * self.rules.step
        self.absent = {role for role in ROLES if self.first_touch[role] is None}
        self.end(self.due)
        return []

    def act(self, role: int, action: list[Any], now: int) -> News:
        if len(action) != 3 or action[0] != "move":
            raise Refused("malformed")
        place, sent = whole(action[1], 0, self.rules.steps), whole(action[2], -LONGEST, LONGEST)
        if self.over:
            raise Refused("out of turn")
        news: Facts = {"other": place}
        if self.first_touch[role] is None:
            self.first_touch[role], news["other_idle"] = sent, False
        elif place == self.at[role]:
            return []
        self.at[role] = place
        self.trace.append(f"{role}:{place}:{now}:{sent}")
        if not self.live:
            return []
        if not self.compare(now):
            return [(1 - role, news)]
        for gone in self.cut:
            self.cut_off(gone, now)
        match = {"since": self.since}
        return [(1 - role, news | match), (role, match)]

    def cut_off(self, role: int, now: int) -> None:
        """To hold a match, one has to do nothing."""
        self.cut.add(role)
        if self.since is None:
            self.leave(role, now)

    def compare(self, now: int) -> bool:
        """Whether a match began or ended. Nobody is bound by a start that they never touched."""
        matched = self.at[0] == self.at[1] and None not in self.first_touch
        changed = matched != (self.since is not None)
        self.since = now if matched else None
        self.due = min(now + self.hold, self.deadline) if matched else self.deadline
        return changed

    def view(self, role: int) -> Facts:
        view: Facts = {
            "phase": "live" if self.live else "opening",
            "from": 0 if self.live else self.start,
            "until": self.deadline if self.live else 0,
            "own": self.at[role],
            "own_idle": self.first_touch[role] is None,
        }
        if role == INFORMED:
            view["pie"] = float(self.pie)
        if self.live:
            idle = self.first_touch[1 - role] is None
            view |= {"other": self.at[1 - role], "other_idle": idle, "since": self.since}
        return view

    def result(self, role: int) -> Facts:
        deal = self.agreed is not None
        told = role == INFORMED or deal or (self.rules.reveal_after_strike and not self.void)
        return {"deal": deal, "agreed": as_float(self.agreed)} | (
            {"pie": float(self.pie)} if told else {}
        )

    def points(self, role: int) -> Fraction:
        return self.rules.payoffs(self.pie, self.agreed)[role]

    def record(self, role: int) -> Facts:
        record: Facts = {"pie": float(self.pie)}
        if not self.over:
            return record
        touched = self.first_touch[role]
        offer, demand = [float(at * self.rules.step) for at in self.openings] or (None, None)
        return record | {
            "rt": None if touched is None else max(touched - self.start, 0) / 1000,
            "opening_offer": offer,
            "opening_demand": demand,
            "deal": None if self.void else self.agreed is not None,
            "agreed": as_float(self.agreed),
            "duration": self.ended / 1000,
            "trace": " ".join(self.trace) if role == INFORMED else None,
        }


def as_float(amount: Fraction | None) -> float | None:
    return None if amount is None else float(amount)
