"""Looks into covered boxes: what a browser may report, and how it is summed up."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self

from kstep.tables import Column, Table
from kstep.tables.schema import PERSON

DEVICES = ("mouse", "touch", "pen", "keyboard")
GLANCE = 0.2  # s; a shorter look is a pointer or the Tab key passing through
MAX_LOOKS = 5000  # in one round
MAX_SECONDS = 10**7


class Look(NamedTuple):
    box: str
    opened: float  # s since the decision was first shown
    closed: float
    device: str


@dataclass
class Visit:
    """One load of a page with boxes."""

    stage: int
    looks: list[Look] = field(default_factory=list)


@dataclass
class Log:
    """One person's looks in one round. It only grows, so a report may arrive twice, or late."""

    visits: list[Visit]

    @classmethod
    def from_text(cls, text: str | None) -> Self:
        stored = json.loads(text or "[]")
        return cls([Visit(v["stage"], [Look(*look) for look in v["looks"]]) for v in stored])

    def to_text(self) -> str:
        return json.dumps([asdict(visit) for visit in self.visits], separators=(",", ":"))

    def merge(self, report: str | bytes, boxes: Collection[str]) -> None:
        """`report` is JSON: for each visit's index, all its looks so far. Nonsense is ignored."""
        try:
            reported = json.loads(report)
        except (ValueError, RecursionError):
            return
        room = MAX_LOOKS - len(self.looks())
        for index, visit in enumerate(self.visits if isinstance(reported, dict) else ()):
            looks = reported.get(str(index))
            new = looks[len(visit.looks) :][:room] if isinstance(looks, list) else []
            if all(is_look(look, boxes) for look in new):
                visit.looks += [Look(*look) for look in new]
                room -= len(new)

    def looks(self, stage: int | None = None) -> list[Look]:
        return [look for v in self.visits if stage in (None, v.stage) for look in v.looks]

    def records(self) -> Iterator[dict[str, Any]]:
        numbered = ((n, v, look) for n, v in enumerate(self.visits, 1) for look in v.looks)
        for number, (page_load, visit, look) in enumerate(numbered, 1):
            yield {"stage": visit.stage, "page_load": page_load, "look": number, **look._asdict()}


def is_look(value: Any, boxes: Collection[str]) -> bool:
    match value:
        case [str(box), int() | float() as opened, int() | float() as closed, str(device)]:
            return box in boxes and device in DEVICES and 0 <= opened <= closed <= MAX_SECONDS
    return False


def seconds(looks: Sequence[Look], boxes: Collection[str]) -> float:
    return round(sum(look.closed - look.opened for look in looks if look.box in boxes), 3)


def seen(looks: Sequence[Look]) -> set[str]:
    """The boxes that were open long enough to be read."""
    return {look.box for look in looks if round(look.closed - look.opened, 3) >= GLANCE}


def table(app: str, box: str) -> Table:
    """The exported table of looks. `box` says what its boxes are named."""
    return Table(
        f"{app}_lookups",
        "one opening of a covered box",
        (
            *PERSON,
            Column("round", int, "Round, from 1."),
            Column("stage", int, "Stage of the round; 1 in a game without stages."),
            Column("page_load", int, "Pages with boxes loaded in this round, up to this one."),
            Column("look", int, "Place in the order of this person's looks in this round."),
            Column("box", str, box),
            Column("opened", float, "Since the decision was first shown, on the clock of rt.", "s"),
            Column("closed", float, "On the same clock.", "s"),
            Column("device", str, "What opened the box: mouse, touch, pen or keyboard."),
        ),
    )
