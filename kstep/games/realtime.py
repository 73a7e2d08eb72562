"""What the real-time games share: their schedule, and a trial as a state machine.

A trial never reads a clock. It is told the time, in whole milliseconds, so the server, the bots
and the tests all run the same code. Its two players are roles 0 and 1.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar

from kstep.games.settings import MAX_MISSED, PairSettings, setting
from kstep.tables import Column, Status

ROLES = (0, 1)
LONGEST = 10**7  # ms; no time that a browser reports can be further from zero
FREEZE_MS = 1000  # a server that stands still this long has spoilt a trial
Facts = dict[str, Any]
News = list[tuple[int, Facts]]  # (role, what has changed in that role's view)
PAIRING = (
    Column("cohort", int, "People who could meet each other."),
    Column("pair", int, "Pair within the cohort and round; empty for a round missed altogether."),
    Column("partner", str, "The partner's participant code."),
)
# Empty for bots, and where a trial was missed or interrupted.
QUALITY = (
    Column("round_trip", float, "Median time from the server to this browser and back.", "ms"),
    Column("round_trip_max", float, "The slowest such trip in the trial.", "ms"),
    Column("clock_tick", float, "The step of the browser's clock.", "ms"),
    Column("longest_gap", int, "The longest the browser went between its 25 ms samples.", "ms"),
    Column("unfocused", int, "Time for which the window was hidden or not in focus.", "ms"),
    Column("reconnects", int, "Reloads and other new connections during the trial."),
    Column("server_lag", int, "The latest that one of the server's half-second timers ran.", "ms"),
)


class Refused(Exception):
    """A message that the rules do not allow. It has changed nothing."""


def whole(value: Any, low: int, high: int) -> int:
    if type(value) is not int:
        raise Refused("malformed")
    if not low <= value <= high:
        raise Refused("out of range")
    return value


def milliseconds(seconds: Fraction) -> int:
    return round(1000 * seconds)


@dataclass(frozen=True)
class Period:
    number: int  # from 1, counting practice
    block: int
    round: int  # practice and real rounds are each numbered from 1, across the blocks
    practice: bool
    opens_part: bool  # the first of a block's practice rounds, or of its real ones


class Trial:
    start = 0  # the time at which it begins
    due: int  # when something next happens by itself

    def __init__(self) -> None:
        self.over = False
        self.ended = 0
        self.absent: set[int] = set()  # left, or did not act: the trial is void for the other
        self.interrupted = False  # by the server: it is void for both
        self.cut: set[int] = set()  # whose line is down

    @property
    def void(self) -> bool:
        return self.interrupted or bool(self.absent)

    def advance(self, now: int) -> News:
        """Let everything happen that was due by now, at the time that it was due."""
        news = []
        while not self.over and self.due <= now:
            news += self.on_due()
        return news

    def end(self, now: int) -> None:
        self.over, self.ended = True, now

    def leave(self, role: int, now: int) -> None:
        if not self.over:
            self.absent.add(role)
            self.end(now)

    def cut_off(self, role: int, now: int) -> None:
        """This person's line has been down for the grace time."""
        self.leave(role, now)

    def falter(self, role: int) -> None:
        """A time limit is about to end, and this person's line has only just gone quiet."""

    def needs_action(self) -> bool:
        """Whether anyone has to act now. If not, what was recorded stands, whatever fails."""
        return True

    def stall(self, start: int, end: int) -> News:
        """The server stood still between these times."""
        news = self.advance(start)
        while not (self.over or self.needs_action()) and self.due <= end:
            start = self.due
            news += self.advance(start)
        spoilt = end - start >= FREEZE_MS or self.due <= end
        if spoilt and not self.over and self.needs_action():
            self.interrupted = True
            self.end(start)
        return news

    def idle(self, role: int) -> bool:
        """Whether this person must say that they are back before they are paired again."""
        return role in self.absent

    def status(self, role: int) -> Status:
        if self.interrupted:
            return Status.INTERRUPTED
        if role in self.absent:
            return Status.TIMED_OUT
        return Status.PARTNER_LEFT if self.absent else Status.ANSWERED

    def on_due(self) -> News:
        raise NotImplementedError

    def act(self, role: int, action: list[Any], now: int) -> News:
        """Apply what a player sent, or raise `Refused`. Call `advance` first."""
        raise NotImplementedError

    def view(self, role: int) -> Facts:
        """All that this role may know while the trial runs."""
        raise NotImplementedError

    def result(self, role: int) -> Facts:
        """All that this role may know afterwards, beside its status and points."""
        raise NotImplementedError

    def points(self, role: int) -> Fraction:
        raise NotImplementedError

    def record(self, role: int) -> Facts:
        """The game's own columns of this role's exported row."""
        raise NotImplementedError


@dataclass(frozen=True)
class RealTimeSettings(PairSettings):
    EQUAL_GROUPS: ClassVar[bool] = False
    ROLE_NAMES: ClassVar[tuple[str, str]]

    group_size: int = setting(2, "People in a group.", low=2, high=2, editable=False)
    practice_rounds: int = setting(0, "Unpaid rounds before each block.", low=0, high=100)
    feedback_seconds: Fraction = setting(
        Fraction(3), "The least time to read a result.", low=0, high=600
    )
    briefing_seconds: Fraction = setting(
        Fraction(60), "Time to read one's role and say Ready, before each part.", low=1, high=3600
    )
    grace_seconds: Fraction = setting(
        Fraction(5, 2), "Someone silent for longer is cut off.", low=1, high=60
    )
    max_missed: int = setting(3, MAX_MISSED, low=0)
    max_round_trip_ms: int = setting(
        300, "Slower connections are turned away; 0 skips the check.", low=0, high=10_000
    )

    @property
    def blocks(self) -> int:
        return 1

    @property
    def all_rounds(self) -> int:
        return self.blocks * self.rounds

    @property
    def rounds_to_pay(self) -> int:
        return self.blocks * (self.paid_rounds or self.rounds)

    def periods(self) -> list[Period]:
        periods: list[Period] = []
        for block in range(self.blocks):
            for practice, count in ((True, self.practice_rounds), (False, self.rounds)):
                for index in range(count):
                    number, within = len(periods) + 1, block * count + index + 1
                    periods.append(Period(number, block + 1, within, practice, index == 0))
        return periods

    def minutes(self) -> float:
        return 5 + len(self.periods()) * float(self.trial_seconds() + self.feedback_seconds) / 60

    def trial_seconds(self) -> Fraction:
        """How long the slowest pair of a round typically takes."""
        raise NotImplementedError

    def longest_seconds(self) -> Fraction:
        """How long a trial can take."""
        return self.trial_seconds()

    def conditions(self, period: Period, turn: int) -> Facts:
        """What everyone is told about a period. `turn` counts cohorts, for counterbalancing."""
        return {}

    def trial(self, conditions: Facts, seed: str) -> Trial:
        raise NotImplementedError
