"""A Player who takes turns with one partner. Each turn is timed as a decision of its own.

A round is over for both when either ends it or misses a turn. A pair does not begin a round while
one of them is away.
"""

import json
from collections.abc import Sequence
from typing import Any, Self

from otree.api import models

from kstep.lab.groups import LOADING_SECONDS, GroupPlayer
from kstep.lab.internals import database
from kstep.lab.internals.database import shared_field
from kstep.lab.pages import WaitingPage
from kstep.lab.play import clock
from kstep.lab.play.rounds import call
from kstep.tables import Status

TIMING = ("rt", "rt_server", "rt_check")


class TurnPlayer(GroupPlayer):
    """The base of a Player who takes turns. Override `moved` and `outcomes`.

    Example:
        ```python
        class Player(TurnPlayer):
            def moved(self, partner):
                return partner if self.id_in_group == 1 else None  # one move each
        ```
    """

    __abstract__ = True

    turn_at = shared_field(models.FloatField, initial=0)  # 0 while it is not this person's turn
    timings = shared_field(models.LongStringField, initial="[]")

    def moved(self, partner: Self) -> Self | None:
        """This person has moved. Returns who moves next, or None if the round is over."""
        raise NotImplementedError

    def other(self) -> Self | None:
        model = type(self)
        return database.find(model, model.id != self.id, group=self.group).first()

    @classmethod
    def grouped(cls, members: Sequence[Self]) -> None:
        if len(members) == 2 and not any(p.status or p.participant.away for p in members):
            min(members, key=lambda player: player.id_in_group).turn_at = clock.now()

    def rejoin(self) -> None:
        if partner := self.other():
            self.grouped([self, partner])

    def can_play(self) -> bool:
        partner = self.other()
        return bool(partner and (self.turn_at or partner.turn_at))

    def return_seconds(self) -> float:
        return float(self.rules.return_seconds)

    def was_cut_short(self) -> bool:
        """Whether the round had begun when this person's partner went away."""
        return self.status == Status.PARTNER_LEFT and self.can_play()

    def is_open(self) -> bool:
        return not self.status and bool(self.turn_at)

    def clock_started(self) -> float:
        if not self.turn_at:
            return self.opened_at
        latest = self.turn_at + LOADING_SECONDS
        return max(super().clock_started(), min(self.shown_at or latest, latest))

    def seconds_left(self) -> float | None:
        return super().seconds_left() if self.turn_at else None

    def longest_wait(self) -> float | None:
        """Nobody can say how many turns the other pairs will take."""
        partner = self.other()
        if not self.status and partner and partner.turn_at:
            return partner.seconds_left()
        return self.seconds_held()

    def answer(self) -> None:
        timing = {name: self.field_maybe_none(name) for name in TIMING}
        self.timings = json.dumps([*json.loads(self.timings), timing])
        self.participant.missed, self.turn_at = 0, 0
        partner = self.other()
        assert partner
        if mover := self.moved(partner):
            mover.turn_at, mover.shown_at, mover.page_loads = clock.now(), 0, 0
            mover.set_alarm()
            call(mover)
        else:
            partner.status = Status.ANSWERED.value
            super().answer()

    def decided(self) -> None:
        if (partner := self.other()) and not partner.status and not partner.participant.away:
            closed = self.status == Status.INTERRUPTED
            partner.status = (Status.INTERRUPTED if closed else Status.PARTNER_LEFT).value
        if partner:
            call(partner)
        super().decided()

    def export_row(self) -> dict[str, Any]:
        first, *later = json.loads(self.timings) or [dict.fromkeys(TIMING)]
        row = super().export_row() | first
        for move, timing in enumerate(later, 2):
            row |= {f"{name}_{move}": timing[name] for name in ("rt", "rt_check")}
        return row


class AwaitTurn(WaitingPage):
    """Shown while it is the partner's turn. Put it before each page on which a person moves."""

    @staticmethod
    def is_displayed(player: Any) -> bool:
        return bool(player.opened_at) and not (player.status or player.turn_at)

    def seconds_left(self) -> float | None:
        return self.player.longest_wait()
