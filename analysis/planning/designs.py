"""What simulated people would be shown, and what they would be paid."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from analysis.estimation.model import Model
from analysis.reading.cells import filled
from analysis.reading.people import codes, people
from kstep import Refusal, catalogue
from kstep.files import read_rows
from kstep.games import GroupSettings, Seat
from kstep.games.pay import earnings
from kstep.games.settings import GameSettings

USUAL_TRIALS = 20
# These describe the people who made a file, not its design.
STALE = ("file", "partner", "status", "source", "bot_model", "participant.visited")


class Design(ABC):
    name: str
    trials: int  # unless others are asked for
    notes: tuple[str, ...] = ()
    pays = False  # whether it has rules of pay

    @abstractmethod
    def draw(self, participants: int, trials: int, rng: np.random.Generator) -> pd.DataFrame:
        """One study's rows, without choices."""

    def minutes(self, trials: int) -> float:
        return GameSettings().minutes() + (trials - 1) / 2

    def bonus(self, played: pd.DataFrame, participants: int, trials: int) -> float:
        """What a participant of this simulated study earns on average, beyond the fee."""
        return 0.0


@dataclass(frozen=True)
class Prices:
    fee: float = 5.0  # for taking part
    bonus: float | None = None  # each person's mean earnings, in place of the simulated ones
    hourly: float = 0.0  # the least pay for an hour
    commission: float = 0.0  # the recruiter's, as a share of all pay

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not 0 <= value < math.inf:
                raise Refusal(f"{name} must be 0 or more, not {value}")
        if self.commission > 1:
            raise Refusal(f"commission is a share, so write {self.commission / 100:g}")

    def per_person(self, bonus: float, minutes: float) -> float:
        pay = self.fee + (bonus if self.bonus is None else self.bonus)
        return max(pay, self.hourly * minutes / 60) * (1 + self.commission)


class FromTable(Design):
    """Resamples a table's participants or, if it names none, deals its rows to everyone."""

    def __init__(self, table: pd.DataFrame, model: Model) -> None:
        kind = model.kind(table)
        self.name = "the table given"
        if kind.missing(kind.typed(table).columns) or table.filter(kind.choices).isna().all(
            axis=None
        ):
            rows = kind.designed(table)
        else:
            rows = model.checked(table)[0]
        self.named = "participant" in rows and bool(rows["participant"].notna().all())
        rows = rows.iloc[np.argsort(filled(rows, "round", 1), kind="stable")]
        self.person = people(rows)
        self.rows = rows.drop(columns=list(STALE), errors="ignore").reset_index(drop=True)
        if self.named:
            self.own_rows = list(pd.Series(self.person).groupby(self.person).indices.values())
            self.units = self.together(rows)
            self.trials = int(np.median([len(own) for own in self.own_rows]))
        else:
            self.trials = min(len(rows), USUAL_TRIALS) if kind.design or kind.numbers else 1
        how = "participants are resampled" if self.named else "rows are dealt at random"
        self.notes = (f"The table's {how}, and repeated if there are too few trials.",)

    def together(self, rows: pd.DataFrame) -> list[np.ndarray]:
        """The people who are resampled as one, because they play each other."""
        first = rows.iloc[[own[0] for own in self.own_rows]]
        met = next((c for c in ("cohort", "group") if c in first and first[c].notna().all()), None)
        unit = codes(first, "file", "session", met) if met else np.arange(len(first))
        order = np.argsort(codes(first, "group"), kind="stable")
        return [
            order[members] for members in pd.Series(order).groupby(unit[order]).indices.values()
        ]

    def draw(self, participants: int, trials: int, rng: np.random.Generator) -> pd.DataFrame:
        picked: list[np.ndarray] = []
        sessions: list[int] = []
        while len(picked) < participants:
            if self.named:
                new = [self.own_rows[p] for p in self.units[rng.integers(len(self.units))]]
            else:
                new = [rng.choice(len(self.rows), min(trials, len(self.rows)), replace=False)]
            sessions += [len(picked)] * len(new)
            picked += [np.resize(own, trials) for own in new]
        return (
            self.rows.iloc[np.concatenate(picked[:participants])]
            .assign(
                session=np.repeat(sessions[:participants], trials), **seats(participants, trials)
            )
            .reset_index(drop=True)
        )


class FromGame(Design):
    """A game's own stimuli, paid by its own rules."""

    pays = True

    def __init__(self, game: str | GameSettings, changes: Mapping[str, Any]) -> None:
        rules = catalogue.game(game)() if isinstance(game, str) else game
        names = [each.name for each in fields(rules)]
        if unknown := [name for name in changes if name not in names]:
            raise Refusal(f"{rules.name} has no setting {unknown[0]}; it has {', '.join(names)}")
        self.rules: Any = replace(rules, **changes)
        self.name, self.trials = rules.name, self.rules.rounds
        self.notes = (rules.assumptions,) if rules.assumptions else ()

    def lasting(self, trials: int) -> Any:
        return replace(self.rules, rounds=trials, paid_rounds=min(self.rules.paid_rounds, trials))

    def session(self, participants: int, trials: int) -> Any:
        return self.lasting(trials).with_files(read_rows).for_session(participants)

    def draw(self, participants: int, trials: int, rng: np.random.Generator) -> pd.DataFrame:
        rules, person = self.session(participants, trials), np.arange(participants)
        grouped, size = isinstance(rules, GroupSettings), vars(rules).get("group_size", 1)
        if grouped and rules.waits and participants % size:
            raise Refusal(f"{participants} participants do not make groups of {size}")
        # By default, a fixed group is a cohort, and people who are rematched are all one.
        rematched = grouped and rules.matching == "random"
        cohort = person // (vars(rules).get("cohort_size") or (participants if rematched else size))
        group, role = (np.repeat(part[:, None], trials, axis=1) for part in np.divmod(person, size))
        if rematched:
            sides = role * rules.FIXED_ROLES
            keys = rng.random(role.shape), np.broadcast_to(cohort[:, None], role.shape), sides
            place = np.lexsort(keys, axis=0).argsort(axis=0)
            group = place % (participants // size) if rules.FIXED_ROLES else place // size
        seed = int(rng.integers(2**62))
        shown = [
            rules.stimuli(Seat(n + 1, c + 1, n % size + 1), seed)
            for n, c in enumerate(cohort.tolist())
        ]
        who = np.repeat(person, [len(own) for own in shown])
        turn = np.concatenate([np.arange(len(own)) for own in shown])
        columns: dict[str, Any] = {"participant": who + 1, "round": turn + 1}
        if grouped:
            columns |= {"session": 1, "cohort": cohort[who] + 1, "group": group[who, turn] + 1}
        for name in (column.name for column in rules.tables()[0].columns):
            if name in vars(rules) and name != "bot_model":
                value = vars(rules)[name]
                columns[name] = float(value) if isinstance(value, Fraction | bool) else value
        stimuli = pd.DataFrame([row for own in shown for row in own])
        columns |= {str(n): c.astype(int) if c.dtype == bool else c for n, c in stimuli.items()}
        return pd.DataFrame(columns)

    def minutes(self, trials: int) -> float:
        return self.lasting(trials).minutes()

    def bonus(self, played: pd.DataFrame, participants: int, trials: int) -> float:
        rules, groups = self.session(participants, trials), defaultdict(list)
        names = played.columns.tolist()
        for place, cells in enumerate(played.to_numpy(object).tolist()):
            row = dict(zip(names, cells, strict=True))
            groups[(row["round"], row["group"]) if "group" in row else place].append(row)
        full = max(map(len, groups.values()))  # strangers may leave someone over
        points = [
            p for rows in groups.values() if len(rows) == full for p in rules.round_points(rows)
        ]
        return float(earnings(rules, [Fraction(math.fsum(points) / len(points))]))


def seats(participants: int, trials: int) -> dict[str, np.ndarray]:
    """A row for each round of each person, one person after another."""
    person, turn = np.divmod(np.arange(participants * trials), trials)
    return {"participant": person + 1, "round": turn + 1}
