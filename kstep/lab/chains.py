"""A Player who takes the next place in a chain of people, and never waits for one.

A chain is held by one person at a time. If they do not answer, the place goes to the next
arrival. Nobody sees a chain twice, since they would know more than its policy shows.
"""

from collections import Counter
from typing import Any

from otree.api import models

from kstep.lab.decisions import DecisionPlayer
from kstep.lab.internals import database
from kstep.lab.internals.database import shared_field
from kstep.tables import Status


class ChainPlayer(DecisionPlayer):
    """The base of a Player who sees earlier people's answers. Its rules need `chain_length`.

    Example:
        ```python
        class Player(ChainPlayer):
            def deal(self):
                self.join("show all")
                self.seen = len(self.in_chain(status="answered"))
        ```
    """

    __abstract__ = True

    policy = shared_field(models.StringField, max_length=40)  # chains of two policies never mix
    chain = shared_field(models.IntegerField)
    position = shared_field(models.IntegerField)
    chain_open = shared_field(models.BooleanField, initial=False)

    def join(self, policy: str) -> None:
        """The longest chain that is free, so that as many as possible fill; or else a new one."""
        model, among = type(self), {"session_id": self.session_id, "policy": policy}
        places = database.find(model, chain_open=True, **among)
        lengths: Counter[int] = Counter()
        barred = set()
        for chain, status, person in places.with_entities(
            model.chain, model.status, model.participant_id
        ):
            lengths[chain] += status == Status.ANSWERED
            if not status or person == self.participant_id:
                barred.add(chain)
        free = sorted(lengths.keys() - barred, key=lambda chain: (-lengths[chain], chain))
        chain = free[0] if free else database.highest(model.chain, **among) + 1
        self.policy, self.chain, self.position = policy, chain, lengths[chain] + 1
        self.chain_open = True

    def in_chain(self, **values: Any) -> list[Any]:
        """In order of position."""
        chain = {"session_id": self.session_id, "policy": self.policy, "chain": self.chain}
        found = database.find(type(self), **chain, **values)
        return sorted(found, key=lambda player: player.position)

    def decided(self) -> None:
        if self.status == Status.ANSWERED and self.position == self.rules.chain_length:
            for player in self.in_chain():
                player.chain_open = False

    def export_row(self) -> dict[str, Any]:
        place = {"policy": self.policy, "chain": self.chain, "position": self.position}
        return super().export_row() | place
