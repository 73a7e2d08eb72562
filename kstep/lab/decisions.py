"""A Player who makes one timed decision a round. The server, not the browser, ends the time."""

from typing import Any

from otree.api import models

from kstep.lab import endings, export
from kstep.lab.internals import database
from kstep.lab.internals.database import shared_field
from kstep.lab.play import absence, alarms, clock, presence
from kstep.lab.players import GamePlayer
from kstep.lab.sessions import study_of
from kstep.lab.study import Ending
from kstep.tables import Status

GRACE = 1  # s for an answer given at the last moment to arrive


class DecisionPlayer(GamePlayer):
    """The base of a Player who decides alone. Override `deal`, and set `points` in `decided`.

    Example:
        ```python
        class Player(DecisionPlayer):
            kept = models.IntegerField(min=0, max=10)

            def decided(self):
                if self.status == "answered":
                    self.points = self.kept
        ```
    """

    __abstract__ = True

    status = shared_field(models.StringField, initial="", max_length=20)
    shown_at = shared_field(models.FloatField, initial=0)
    page_loads = shared_field(models.IntegerField, initial=0)
    rt = shared_field(models.FloatField)
    rt_server = shared_field(models.FloatField)
    rt_check = shared_field(models.StringField, max_length=20)
    points = shared_field(models.FloatField)
    paid = shared_field(models.BooleanField, initial=False)

    def deal(self) -> None:
        """Set up what this person faces in this round."""

    def begun(self) -> bool:
        return super().begun() or bool(self.shown_at)

    @property
    def missed(self) -> bool:
        return self.status == Status.TIMED_OUT

    def is_dealt(self) -> bool:
        return bool(self.shown_at)

    def is_open(self) -> bool:
        return not self.status

    def show(self) -> None:
        if not self.shown_at:
            self.shown_at = clock.now()
            self.deal()
            self.set_alarm()
        self.page_loads += 1

    def clock_started(self) -> float:
        return self.shown_at

    def seconds_left(self) -> float | None:
        started, seconds = self.clock_started(), self.rules.decision_seconds
        return clock.seconds_left(started, seconds) if started and seconds else None

    def is_overdue(self, grace: float = GRACE) -> bool:
        left = None if self.status else self.seconds_left()
        return left is not None and left + clock.queued() <= -grace

    def set_alarm(self) -> None:
        if not self.status and (left := self.seconds_left()) is not None:
            alarms.at(clock.now() + left + GRACE, expire, type(self), self.id)

    def answer(self) -> None:
        self.status = Status.ANSWERED.value
        self.participant.missed = 0
        self.decided()

    def time_out(self) -> None:
        self.miss()
        self.decided()

    def miss(self) -> None:
        """The choice stays empty, where oTree would store 0 or False."""
        self.status, self.points = Status.TIMED_OUT.value, float(self.rules.missed_points)
        participant = self.participant
        if participant.status:
            return
        participant.missed += not participant.away
        absence.set_away(participant, True)
        presence.wake(participant)
        if participant.missed > self.rules.max_missed:
            endings.end(participant, Ending.DROPPED_OUT)

    def decided(self) -> None:
        """This decision is over, one way or another."""

    def all_rounds(self, *conditions: Any) -> list[Any]:
        return database.find(type(self), *conditions, participant=self.participant).all()

    def decisions(self) -> list[Any]:
        return self.all_rounds(type(self).status != "")

    def completed(self) -> bool:
        return self.in_round(self.rules.rounds).status not in ("", Status.INTERRUPTED)

    def withdraw(self, status: Status) -> None:
        for player in self.all_rounds(type(self).status == ""):
            under_way = player.clock_started()
            if status == Status.TIMED_OUT:
                player.miss()
            elif under_way:
                player.status = status.value
            if under_way:
                player.decided()

    @classmethod
    def resume(cls, session: Any) -> None:
        for player in database.find(cls, session=session, status=""):
            player.set_alarm()

    @classmethod
    def answers(cls, session: Any, *fields: str) -> list[Any]:
        """The named fields of the answers so far. In a lab, where they may be projected, a round
        is held back until everyone has played it."""
        query = database.find(cls, session=session, status=Status.ANSWERED.value)
        if not study_of(session).online:
            to_play = database.still_taking_part(cls, session=session, status="")
            if first := to_play.filter_by(visited=True).with_entities(cls.round_number).first():
                query = query.filter(cls.round_number < first.round_number)
        return query.with_entities(*(getattr(cls, name) for name in fields)).all()

    def bare_row(self) -> dict[str, Any]:
        """Of a round that was never dealt, because the person had left."""
        return export.decision_columns(self, self)

    def export_row(self) -> dict[str, Any]:
        """This decision's columns. Extend it to export something that is not a field."""
        timing = {name: self.field_maybe_none(name) for name in ("rt", "rt_server", "rt_check")}
        return self.bare_row() | timing | self.added_fields()


def expire(model: type[DecisionPlayer], key: int) -> None:
    if player := database.get(model, key):
        if player.is_overdue():
            player.time_out()
        else:
            player.set_alarm()
