"""What a table is, and the columns that every table of decisions starts with."""

import re
from dataclasses import dataclass
from enum import StrEnum

SCHEMA_VERSION = 1


class Status(StrEnum):
    ANSWERED = "answered"
    TIMED_OUT = "timed out"
    PARTNER_LEFT = "partner left"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class Column:
    """One column of an exported table, as the codebook describes it.

    Args:
        name: One that ends in `_ij` stands for a family: `own_11`, `own_12` and so on.
        type: `int`, `float`, `bool` or `str`.
        meaning: A sentence.
        unit: Such as `points` or `s`.

    Example:
        >>> gift = Column("gift", int, "What the person gave.", "tokens")
    """

    name: str
    type: type
    meaning: str
    unit: str = ""

    def covers(self, name: str) -> bool:
        return bool(re.fullmatch(re.sub("_ij$", "_(ij|[1-9][1-9])", self.name), name))


@dataclass(frozen=True)
class Table:
    """Exported as `<name>.csv`. An empty cell means no value, never 0."""

    name: str
    row: str  # what one row is
    columns: tuple[Column, ...]

    def column(self, name: str) -> Column | None:
        return next((column for column in self.columns if column.covers(name)), None)

    def beside(self, suffix: str, row: str) -> "Table":
        """Another table of the same game, with the same columns."""
        return Table(f"{self.name}_{suffix}", row, self.columns)


SESSION = (
    Column("schema_version", int, "Version of the table format."),
    Column("session", str, "oTree's session code."),
)
PERSON = (
    *SESSION,
    Column("participant", str, "oTree's participant code."),
    Column("source", str, "human or bot."),
)
DECISION = (
    *PERSON,
    Column("bot_model", str, "The model that a bot followed, as in `ch tau=1.5`."),
    Column("treatment", str, "The session's treatment label."),
    Column("round", int, "Round, from 1."),
    Column("status", str, "answered, timed out, partner left or interrupted."),
    Column("rt", float, "Response time, from the browser's monotonic clock.", "s"),
    Column("points", float, "What the round earned; empty if it was not scored.", "points"),
    Column("paid", bool, "1 if the round was drawn for payment."),
)
# Games with one decision page a round.
PAGE_DECISION = (
    *DECISION,
    Column("rt_server", float, "From first sending the page to receiving the answer.", "s"),
    Column(
        "rt_check",
        str,
        "ok; reloaded (rt spans several page loads); coarse (the clock ticks slower than 20 ms); "
        "lagged (over 5 s short of the server's time); missing or impossible "
        "(the browser's time was absent or exceeded the server's, and rt is empty).",
    ),
)
# Those of them in which a group decides at once.
GROUP_DECISION = (
    *PAGE_DECISION,
    Column("matching", str, "fixed, random or strangers."),
    Column("feedback", bool, "1 if results were shown after each round."),
    Column("cohort", int, "People who could meet each other; empty for strangers."),
    Column("group", int, "Group within the session and round; empty for strangers."),
    Column("group_size", int, "People in a group, as the decision page stated."),
    Column("group_answers", int, "Answers that the round was scored on, this one included."),
    Column("drawn_with", str, "Strangers: the participants drawn to score a paid round."),
)
