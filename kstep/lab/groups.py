"""A Player who decides at the same time as a group.

A cohort moves in step, as `play.rounds` describes. Strangers never wait; their paid rounds are
scored afterwards.
"""

import math
from collections.abc import Sequence
from typing import Any, Self

from otree.api import models

from kstep.games.draws import shuffled
from kstep.lab.decisions import DecisionPlayer
from kstep.lab.internals import database
from kstep.lab.internals.database import shared_field
from kstep.lab.play import absence, clock
from kstep.lab.play.rounds import advance, await_those_here, call, open_round
from kstep.tables import Status

LOADING_SECONDS = 1.5  # for the decision page to open, before its time runs regardless


class GroupPlayer(DecisionPlayer):
    """The base of a Player in a game of simultaneous moves. Override `outcomes`.

    Example:
        ```python
        class Player(GroupPlayer):
            gift = models.IntegerField(min=0)

            @classmethod
            def outcomes(cls, players):
                payoffs = players[0].rules.payoffs([player.gift for player in players])
                return [{"points": points} for points in payoffs]
        ```
    """

    __abstract__ = True

    opened_at = shared_field(models.FloatField, initial=0)
    awaited = shared_field(models.BooleanField, initial=False)
    scored = shared_field(models.BooleanField, initial=False)
    group_size = shared_field(models.IntegerField, initial=0)
    group_answers = shared_field(models.IntegerField)
    drawn_with = shared_field(models.LongStringField)

    @classmethod
    def outcomes(cls, players: Sequence[Self]) -> list[dict[str, Any]]:
        """Score one round of one group.

        Args:
            players: The group's members who answered, who may be fewer than `group_size`.

        Returns:
            For each of them, the fields to set, `points` among them.
        """
        raise NotImplementedError

    @classmethod
    def grouped(cls, members: Sequence[Self]) -> None:
        """These people have just become a group, and their round is open."""

    def comparable(self) -> dict[str, Any]:
        """Field values of the decisions that a stranger's may be scored against."""
        return {"round_number": self.round_number}

    def record(self, outcome: dict[str, Any], answers: int) -> None:
        for name, value in (outcome | {"points": float(outcome["points"])}).items():
            setattr(self, name, value)
        self.group_answers = answers

    @classmethod
    def start(cls, players: Sequence[Self]) -> None:
        rules = players[0].rules
        size = rules.group_size if rules.matching == "fixed" else len(players)
        for first in range(0, len(players), size):
            super().start(cohort := players[first : first + size])
            for index, player in enumerate(cohort):
                player.id_in_group = index % rules.group_size + 1
            open_round(cohort)

    def is_open(self) -> bool:
        return not self.status and bool(self.opened_at or not self.rules.waits)

    def show(self) -> None:
        self.group_size = self.size
        super().show()

    @property
    def size(self) -> int:
        """People in this person's group. It is smaller than planned if some did not come."""
        return self.group_size or self.rules.group_size

    def is_dealt(self) -> bool:
        return bool(self.opened_at) or super().is_dealt()

    def can_play(self) -> bool:
        return not self.participant.away

    def return_seconds(self) -> float:
        """How long those who are here wait for others, if they cannot play without them."""
        return 0

    def lead_seconds(self) -> float:
        """From the round's opening until the time for a decision runs regardless."""
        reading = self.rules.feedback and self.round_number > 1
        return self.rules.feedback_seconds * reading + LOADING_SECONDS

    def clock_started(self) -> float:
        if not self.opened_at:
            return self.shown_at
        latest = clock.deadline(self.opened_at, self.lead_seconds())
        return min(self.shown_at or latest, latest)

    def seconds_left(self) -> float | None:
        return super().seconds_left() if self.awaited or not self.opened_at else None

    def still_awaited(self) -> Any:
        here = {"subsession_id": self.subsession_id, "cohort": self.cohort}
        return database.find(type(self), status="", awaited=True, **here)

    def longest_wait(self) -> float | None:
        """Until the time of the slowest in this round runs out."""
        if not (seconds := self.rules.decision_seconds):
            return None
        model = type(self)
        times = self.still_awaited().with_entities(model.shown_at, model.opened_at)
        lead = self.lead_seconds()
        starts = [min(shown or math.inf, opened + lead) for shown, opened in times]
        return clock.seconds_left(max(starts), seconds) if starts else None

    def seconds_held(self) -> float | None:
        """If nobody can play this round, how much longer it is kept for those who are away."""
        if self.scored or self.still_awaited().with_entities(type(self).id).first():
            return None
        staying = [p for p in self.cohort_players() if not p.participant.status]
        played = any(p.status in (Status.ANSWERED, Status.TIMED_OUT) for p in staying)
        if played or not any(p.participant.away and not p.status for p in staying):
            return None
        if all(player.participant.away for player in staying):
            return math.inf  # the wait costs nobody anything
        since = max(absence.changed_at(player.participant) for player in staying)
        return max(clock.seconds_left(since, self.return_seconds()), 0) or None

    def decided(self) -> None:
        if self.opened_at:
            advance(self)

    def current_round(self) -> Self | None:
        """This person's round that has opened, and in which they are yet to decide."""
        model = type(self)
        return next(iter(self.all_rounds(model.opened_at > 0, model.status == "")), None)

    def rejoin(self) -> None:
        """This person has come back while this round is open."""

    def come_back(self) -> None:
        super().come_back()
        if player := self.current_round():
            player.opened_at = clock.now() + LOADING_SECONDS - player.lead_seconds()  # a full time
            player.rejoin()
            await_those_here(players := player.cohort_players())
            for other in players:
                call(other)  # their wait has changed
            advance(player)

    def stakes(self) -> dict[str, Any]:
        stakes = super().stakes()
        if player := self.current_round():
            if (held := player.seconds_held()) is None:
                stakes["meanwhile"] = "goes on"
            elif held < stakes["seconds"]:
                stakes |= {"meanwhile": "waits", "seconds": round(held)}
        return stakes

    @classmethod
    def resume(cls, session: Any) -> None:
        super().resume(session)
        under_way = database.find(cls, cls.opened_at > 0, session=session, scored=False)
        for player in {player.cohort: player for player in under_way}.values():
            advance(player)

    def group_answers_to(self, field: str) -> list[Any]:
        """One field of each answer in the group, without the cost of loading its players."""
        model = type(self)
        answers = database.find(model, group_id=self.group_id, status=Status.ANSWERED.value)
        return [value for (value,) in answers.with_entities(getattr(model, field))]

    def cohort_players(self) -> list[Self]:
        return database.with_participants(
            type(self), subsession_id=self.subsession_id, cohort=self.cohort
        )

    def score_paid(self, paid: Sequence[Self], final: bool) -> bool:
        return all(player.score_as_stranger(final) for player in paid)

    def score_as_stranger(self, final: bool) -> bool:
        if self.scored or self.status != Status.ANSWERED:
            return True
        if self.cohort:
            return False  # they answered and left, and their group has yet to
        model = type(self)
        pool = database.with_participants(
            model,
            model.participant_id != self.participant_id,
            session_id=self.session_id,
            status=Status.ANSWERED.value,
            **self.comparable(),
        )
        by_person = {other.participant.code: other for other in reversed(pool)}  # their first
        if len(by_person) < self.group_size - 1 and not final:
            return False
        seed = f"{self.participant.draw_seed}:{self.app}:{self.round_number}"
        drawn = shuffled(by_person, seed)[: self.group_size - 1]
        group = [self, *(by_person[code] for code in drawn)]
        self.record(self.outcomes(group)[0], len(group))
        self.drawn_with, self.scored = " ".join(drawn), True
        return True

    def export_row(self) -> dict[str, Any]:
        names = ("group_size", "group_answers", "drawn_with")
        return (
            super().export_row()
            | {name: self.field_maybe_none(name) for name in names}
            | {"cohort": self.cohort or None, "group": self.group.id_in_subsession or None}
        )
