"""What happened, as seen from outside the server. Times are seconds since 1970."""

import asyncio
import time
from dataclasses import dataclass, field
from typing import Any

MARGIN = 1.5  # s left on a page's own countdown, for an answer to be clearly in time
LATE_SECONDS = 0.4  # if this process is later than that, its notes of the time prove nothing
Span = tuple[float, float]


@dataclass
class Answer:
    """One choice that was sent, named as the export names it."""

    game: str
    round: int
    column: str
    value: int
    span: Span  # from showing the page to the server's reply
    in_time: bool
    acknowledged: bool = False


@dataclass
class Trial:
    """One real-time trial, as one person saw it."""

    began: float
    origin: float  # of the trial's own times
    touched: bool = False  # moved the cursor in time
    cut_off: bool = False  # by their own doing
    result: dict[str, Any] = field(default_factory=dict)
    ended: float = float("inf")


@dataclass
class Notes:
    """What one person did and saw."""

    answers: list[Answer] = field(default_factory=list)
    trials: dict[int, Trial] = field(default_factory=dict)
    signs: list[Span] = field(default_factory=list)  # of being here and not away: sent, answered
    returns: int = 0  # presses of "I am back"
    lobby: list[Span] = field(default_factory=list)  # when its page was known to be open
    endings: set[str] = field(default_factory=set)
    totals: set[str] = field(default_factory=set)  # on the receipt
    saw_code: bool = False
    pages: list[Span] = field(default_factory=list)

    def given(self, game: str, number: int, column: str) -> list[Answer]:
        return [a for a in self.answers if (a.game, a.round, a.column) == (game, number, column)]


@dataclass
class Trouble:
    """What the server was put through, and when this process was itself running late."""

    stalls: list[Span] = field(default_factory=list)
    kills: list[Span] = field(default_factory=list)  # until it answered again
    large_sessions: list[Span] = field(default_factory=list)
    late: list[Span] = field(default_factory=list)

    @property
    def outages(self) -> list[Span]:
        return self.stalls + self.kills

    async def watch_own_clock(self) -> None:
        while True:
            before = time.time()
            await asyncio.sleep(0.05)
            if time.time() - before > LATE_SECONDS:
                self.late.append((before, time.time()))


def overlap(span: Span, others: list[Span]) -> float:
    shared = ((max(span[0], start), min(span[1], end)) for start, end in others)
    return sum(end - start for start, end in shared if start < end)
