"""Settings as frozen dataclasses, read from the flat values of an oTree session config."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, TypeVar

from kstep import Refusal
from kstep.tables.schema import DECISION, GROUP_DECISION, PAGE_DECISION, Column, Table

if TYPE_CHECKING:
    from kstep.games.sheets import Reader

T = TypeVar("T")
MAX_ROUNDS = 500
MAX_GROUP = 1000
TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
MAX_MISSED = (
    "Time-outs in a row that one may have. Rounds that pass while one is away do not count."
)
KINDS = {int: "a whole number", bool: "true or false"}
Record = dict[str, Any]  # a row of a game's table, by column


class Seat(NamedTuple):
    """A simulated person's place in a planned study. Each number counts from 1."""

    participant: int
    cohort: int  # the people who can meet each other
    role: int  # their place in a group


def setting(
    default: T,
    doc: str,
    *,
    low: float | None = None,
    high: float | None = None,
    choices: tuple[str, ...] = (),
    editable: bool = True,
) -> T:
    """Declares one setting of a game, which is checked whenever the game is made.

    Args:
        default: Its value unless a session changes it.
        doc: Its meaning, for the reference and the codebook.
        low: The least that a number may be.
        high: The most that a number may be.
        choices: The words that a text may be.
        editable: Whether the form that creates a session offers it.

    Example:
        >>> tokens: int = setting(20, "Tokens that each person has.", low=1)
    """
    limits = {"doc": doc, "low": low, "high": high, "choices": choices, "editable": editable}
    return dataclasses.field(default=default, metadata=limits)


def exact(number: float | str | Fraction | Decimal) -> Fraction:
    """The number as it was written: 0.1 is a tenth, not the nearest binary fraction."""
    text = f"{number:f}" if isinstance(number, Decimal) else str(number).strip()
    if len(text.lower().partition("e")[2]) > 3:  # 1e999999999 would take hours to expand
        raise ValueError(f"{text} is too large or too small")
    return Fraction(text)


def convert(name: str, value: Any, kind: Any) -> Any:
    try:
        if kind is str:
            return str(value).strip()
        if kind is bool:
            return TRUTHS[str(value).strip().lower()]
        number = exact(value)
        if kind is int and number.denominator != 1:
            raise ValueError
        return kind(number)
    except (KeyError, ValueError, ZeroDivisionError, OverflowError):
        raise Refusal(f"{name} must be {KINDS.get(kind, 'a number')}, not {value!r}") from None


@dataclass(frozen=True)
class Settings:
    """Converts and checks every field on construction, so an instance is always valid."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            name, written = field.name, getattr(self, field.name)
            value = convert(name, written, field.type)
            low, high, choices = (field.metadata[key] for key in ("low", "high", "choices"))
            if choices and (value := value.lower()) not in choices:
                raise Refusal(f"{name} must be one of {', '.join(choices)}, not {written!r}")
            if low is not None and value < exact(low):
                raise Refusal(f"{name} must be at least {low}, not {written}")
            if high is not None and value > exact(high):
                raise Refusal(f"{name} must be at most {high}, not {written}")
            object.__setattr__(self, name, value)
        self.check()

    def check(self) -> None:
        """Refuse combinations of values that make no sense together."""

    @classmethod
    def from_config(cls, config: Mapping[str, Any], app: str = "") -> Self:
        """`<app>_<name>` wins over `<name>`, so that one session can hold several games."""
        names = [field.name for field in dataclasses.fields(cls)]
        keys = {name: f"{app}_{name}" if f"{app}_{name}" in config else name for name in names}
        return cls(**{name: config[key] for name, key in keys.items() if key in config})

    def to_config(self) -> dict[str, Any]:
        """The flat values that oTree's admin form can edit."""
        fields = (field for field in dataclasses.fields(self) if field.metadata["editable"])
        values = {field.name: getattr(self, field.name) for field in fields}
        return {name: flat(v) if isinstance(v, Fraction) else v for name, v in values.items()}


def snake_case(name: str) -> str:
    return re.sub("(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def flat(number: Fraction) -> str:
    """Decimals where they are exact (0.05), otherwise a ratio (2/3)."""
    decimal = f"{float(number):.12g}"
    return decimal if Fraction(decimal) == number else str(number)


@dataclass(frozen=True)
class GameSettings(Settings):
    """The declaration of a game: its settings, rules, columns and how to simulate it.

    Subclass it for a game of your own, or `DecisionSettings` if it has one decision page a round,
    or `GroupSettings` if a group decides at once. Each field is a session setting.

    Attributes:
        name: What commands and exports call it; by default, the class's name in snake_case.
        title: Its name in prose.
        procedure: What people did, for the report. `{tokens}` stands for that setting's value.
        row: What one row of its table is.
        columns: Its own columns. A study's own settings become columns without being listed.
        choice: The column that holds the decision; by default, the first of `columns`.
        assumptions: What `stimuli` and `round_points` take for granted, for `kstep power` to say.

    Example:
        >>> @dataclass(frozen=True)
        ... class PublicGoods(GroupSettings):
        ...     columns = (Column("gift", int, "Tokens given."),)
        ...     tokens: int = setting(20, "Tokens that each person has.", low=1)
        ...
        ...     def payoffs(self, gifts):
        ...         return [self.tokens - gift + 0.4 * sum(gifts) for gift in gifts]
    """

    name: ClassVar[str]
    title: ClassVar[str]
    procedure: ClassVar[str] = ""
    row: ClassVar[str] = "one decision"
    columns: ClassVar[tuple[Column, ...]] = ()
    choice: ClassVar[str] = ""
    assumptions: ClassVar[str] = ""
    SHARED_COLUMNS: ClassVar[tuple[Column, ...]] = DECISION

    rounds: int = setting(1, "Rounds played for pay.", low=1, high=MAX_ROUNDS)
    paid_rounds: int = setting(1, "Rounds drawn for payment; 0 pays them all.", low=0)
    point_value: Fraction = setting(Fraction(1), "Money paid for one point.", low=0, high=10**6)
    endowment: Fraction = setting(Fraction(0), "Points given to cover losses.", low=0, high=10**9)
    bot_model: str = setting("ch tau=1.5", "The model that simulated players follow.")
    missed_points: Fraction = setting(Fraction(0), "What a missed round pays.", editable=False)

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = snake_case(cls.__name__)
        if "title" not in vars(cls):
            cls.title = str(cls.name).replace("_", " ").capitalize()
        if not cls.choice and isinstance(cls.columns, tuple | list) and cls.columns:
            cls.choice = cls.columns[0].name

    @classmethod
    def tables(cls, app: str = "") -> tuple[Table, ...]:
        """What the game exports, its table of decisions first. `app` names them if it is a copy."""
        columns = {column.name: column for column in (*cls.SHARED_COLUMNS, *cls.columns)}
        built_in = next(base for base in cls.__mro__ if base.__module__.startswith("kstep."))
        inherited = {field.name for field in dataclasses.fields(built_in)}
        for field in dataclasses.fields(cls):
            if field.name not in inherited and field.metadata["editable"]:
                kind = field.type if field.type in (int, bool, str) else float
                columns.setdefault(field.name, Column(field.name, kind, field.metadata["doc"]))
        main = Table(app or cls.name, cls.row, tuple(columns.values()))
        return (main, *cls.more_tables(main))

    @classmethod
    def more_tables(cls, main: Table) -> tuple[Table, ...]:
        """Any tables beside the main one, each named `<main.name>_<suffix>`."""
        return ()

    def stimuli(self, seat: Seat, seed: int) -> list[Record]:
        """For planning: the columns, other than settings, that one person sees in each round.

        `seed` is the same for everyone in a simulated study. Someone whose decisions are not in
        the main table gets no rows.
        """
        return [{}] * self.rounds

    def round_points(self, group: Sequence[Record]) -> Sequence[Fraction | float]:
        """For planning: what a group's members earn, from their rows of one round.

        By default, this is the game's `payoffs` of their choices.
        """
        return self.payoffs([row[self.choice] for row in group])

    def payoffs(self, *moves: Any, **stimuli: Any) -> Sequence[Any]:
        """Each member's points, from a group's choices."""
        raise Refusal(f"{self.name} has no payoffs or round_points, so give the bonus with --bonus")

    def check(self) -> None:
        if self.paid_rounds > self.rounds:
            raise Refusal(f"paid_rounds ({self.paid_rounds}) exceeds rounds ({self.rounds})")

    @property
    def rounds_to_pay(self) -> int:
        return self.paid_rounds or self.rounds

    @property
    def all_rounds(self) -> int:
        """The rounds that count for pay."""
        return self.rounds

    @property
    def has_draw(self) -> bool:
        """Whether only some of the rounds are paid."""
        return self.rounds_to_pay < self.all_rounds

    @property
    def waits(self) -> bool:
        """Whether people must be there at the same time."""
        return False

    @property
    def is_timed(self) -> bool:
        return True

    @property
    def points_if_stranded(self) -> Fraction:
        """For each paid round, if the others left before a single round could be completed."""
        return Fraction(0)

    def safe_points(self) -> Fraction:
        """What the safest choice is sure to earn in any round. Override it if that can be below 0,
        or missing a round would pay better than playing it."""
        return Fraction(0)

    def for_session(self, seats: int) -> Self:
        """Fix, when a session is created, whatever follows from its size and other settings."""
        return dataclasses.replace(self, missed_points=min(self.safe_points(), Fraction(0)))

    def with_files(self, read_rows: "Reader") -> Self:
        """Take in any file that a setting names, so that the session never needs it again."""
        return self

    def minutes(self) -> float:
        """A rough duration for planning: instructions and quiz, then the rounds."""
        return 3 + self.rounds * 0.5


@dataclass(frozen=True)
class DecisionSettings(GameSettings):
    """Games with one decision page a round. `GameSettings` has an example."""

    SHARED_COLUMNS: ClassVar[tuple[Column, ...]] = PAGE_DECISION

    decision_seconds: int = setting(120, "Time for a decision; 0 is no limit.", low=0, high=86400)
    max_missed: int = setting(3, MAX_MISSED, low=0)

    @property
    def is_timed(self) -> bool:
        return bool(self.decision_seconds)


@dataclass(frozen=True)
class LobbySettings(GameSettings):
    """Games whose players gather first. A cohort is the people who can meet each other."""

    EQUAL_GROUPS: ClassVar[bool] = True  # false where those left over take turns to sit out

    group_size: int = setting(2, "People in a group.", low=2, high=2)
    cohort_size: int = setting(
        0, "People who start together; 0 is the whole session in a lab, one group online.", low=0
    )

    def check(self) -> None:
        super().check()
        if 0 < self.cohort_size < self.group_size or not self.divides(self.cohort_size):
            raise Refusal(
                f"a cohort_size of {self.cohort_size} does not make groups of {self.group_size}"
            )

    def plays_short(self, people: int) -> bool:
        """Whether a session that is one group can start with only this many."""
        return people >= 2

    def divides(self, people: int) -> bool:
        return not (self.EQUAL_GROUPS and self.group_size and people % self.group_size)

    @property
    def waits(self) -> bool:
        return True

    @property
    def rematches(self) -> bool:
        """Whether people meet others from round to round."""
        return self.rounds > 1


@dataclass(frozen=True)
class PairSettings(LobbySettings):
    """Games in which nobody can complete a round without their partner."""

    return_seconds: Fraction = setting(
        Fraction(180), "If no pair can be formed for this long, the game ends.", low=1, high=3600
    )
    stranded_points: Fraction = setting(
        Fraction(-1),
        "Points for each paid round if partners left before any could be completed; "
        "-1 takes the game's own equal split.",
        low=-1,
        high=10**6,
    )

    def equal_split(self) -> Fraction:
        return Fraction(0)

    @property
    def points_if_stranded(self) -> Fraction:
        return max(self.stranded_points, Fraction(0))

    def for_session(self, seats: int) -> Self:
        points = self.equal_split() if self.stranded_points < 0 else self.stranded_points
        return dataclasses.replace(super().for_session(seats), stranded_points=points)


@dataclass(frozen=True)
class GroupSettings(DecisionSettings, LobbySettings):
    """Games in which a group decides at once. `GameSettings` has an example."""

    SHARED_COLUMNS = GROUP_DECISION
    FIXED_ROLES: ClassVar[bool] = False  # whether people keep their place when groups change

    group_size: int = setting(
        0, "People in a group; 0 is the whole session.", low=0, high=MAX_GROUP
    )
    matching: str = setting(
        "fixed",
        "fixed: the same group every round. random: new groups every round. "
        "strangers: nobody waits, and the others are drawn afterwards for pay.",
        choices=("fixed", "random", "strangers"),
    )
    feedback: bool = setting(True, "Show each round's result. Strangers never see one.")
    feedback_seconds: int = setting(30, "Time to read a result.", low=1, high=3600)

    def check(self) -> None:
        super().check()
        if self.group_size == 1:
            raise Refusal("group_size must be at least 2: a group needs two people")

    def for_session(self, seats: int) -> Self:
        size, feedback = self.group_size or seats, self.feedback and self.waits
        return dataclasses.replace(super().for_session(seats), group_size=size, feedback=feedback)

    @property
    def waits(self) -> bool:
        return self.matching != "strangers"

    @property
    def rematches(self) -> bool:
        return self.matching == "random" and super().rematches
