"""A cohort's way through a game: who meets whom in each period, and the rows that record it.

It has no clock and no database, so live play and the bots share it.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from kstep.games.pairing import Rota
from kstep.games.realtime import ROLES, Facts, Period, RealTimeSettings, Trial
from kstep.tables import Status

Row = dict[str, Any]  # of `TrialRow`
OWN_DOING = (Status.ANSWERED, Status.TIMED_OUT)


def role_of(place: int) -> int:
    """Places are dealt at random, from 1."""
    return (place - 1) % 2


@dataclass(frozen=True)
class Person:
    key: int  # of the Player
    place: int
    code: str
    away: bool = False
    ended: bool = False

    @property
    def role(self) -> int:
        return role_of(self.place)


@dataclass(frozen=True)
class Meeting:
    period: Period
    pair: int
    people: tuple[Person, Person]  # by role
    trial: Trial
    seed: str


class Course:
    def __init__(
        self,
        rules: RealTimeSettings,
        seed: str,
        turn: int,
        people: Sequence[Person],
        history: Iterable[Any] = (),
    ) -> None:
        self.rules, self.seed, self.turn, self.people = rules, seed, turn, people
        self.rota, self.played = Rota(), 0
        places = {person.key: person.place for person in people}
        for row in history:
            self.rota.note(places[row.player_id], places.get(row.partner), row.status in OWN_DOING)
            if row.partner:  # whoever has left already has rows for the rounds to come
                self.played = max(self.played, row.trial)

    def remaining(self) -> list[Period]:
        return self.rules.periods()[self.played :]

    def conditions(self, period: Period) -> Facts:
        return self.rules.conditions(period, self.turn)

    def open(
        self, period: Period, here: Sequence[Person], absent: Sequence[Person] = ()
    ) -> tuple[list[Meeting], list[Row]]:
        """The meetings' rows have no status yet, so a restart can tell what it interrupted."""
        by_place = {person.place: person for person in here}
        first, second = ([p.place for p in here if p.role == role] for role in ROLES)
        meetings, rows = [], []
        pairs = self.rota.pair(first, second, f"{self.seed}:{period.number}")
        for pair, (a, b) in enumerate(pairs, 1):
            seed, people = f"{self.seed}:{period.number}:{pair}", (by_place[a], by_place[b])
            trial = self.rules.trial(self.conditions(period), seed)
            meetings.append(meeting := Meeting(period, pair, people, trial, seed))
            rows += [self.meeting_row(meeting, role, {}) for role in ROLES]
        for person in absent:
            self.rota.note(person.place, None, True)
            rows.append(self.unplayed_row(period, person, Status.TIMED_OUT))
        return meetings, rows

    def unplayed_row(self, period: Period, person: Person, status: Status) -> Row:
        points = float(self.rules.missed_points) if status == Status.TIMED_OUT else None
        return self.row(period, person, {}) | {"status": status.value, "points": points}

    def close(self, meeting: Meeting, quality: Sequence[Facts] = ({}, {})) -> list[Row]:
        rows = []
        for role, person in enumerate(meeting.people):
            status = meeting.trial.status(role)
            self.rota.note(person.place, meeting.people[1 - role].place, status in OWN_DOING)
            points = float(meeting.trial.points(role)) if status in OWN_DOING else None
            outcome = {"status": status.value, "points": points}
            rows.append(self.meeting_row(meeting, role, quality[role]) | outcome)
        return rows

    def meeting_row(self, meeting: Meeting, role: int, quality: Facts) -> Row:
        record = {"pair": meeting.pair} | meeting.trial.record(role) | quality
        partner = {"partner": meeting.people[1 - role].key}
        return self.row(meeting.period, meeting.people[role], record) | partner

    def row(self, period: Period, person: Person, record: Facts) -> Row:
        record = {"role": self.rules.ROLE_NAMES[person.role]} | self.conditions(period) | record
        return {
            "player_id": person.key,
            "trial": period.number,
            "block": period.block,
            "round_number": period.round,
            "practice": period.practice,
            "partner": None,
            "status": "",
            "points": None,
            "trace": record.pop("trace", None),
            "details": json.dumps(record),
        }
