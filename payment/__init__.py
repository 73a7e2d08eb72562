from collections.abc import Iterable
from typing import Any

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession
from starlette.responses import Response

from kstep.lab import endings, export, receipts, sessions
from kstep.lab.pages import StudyPage
from kstep.lab.study import Ending

doc = "Draws the paid rounds and shows the receipt, whichever way the study ended."


class C(BaseConstants):
    NAME_IN_URL = "payment"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    pass


creating_session = sessions.prepare


def custom_export(players: Iterable[Player]) -> export.Rows:
    return export.payment_table(player.participant for player in players)


class Receipt(StudyPage):
    def detour(self) -> str:
        return ""

    def on_get(self) -> Response:
        endings.end(self.participant, Ending.FINISHED)
        return super().on_get()

    def on_post(self) -> Response:
        return self.stay()  # the receipt is the last page, and can always be opened again

    @staticmethod
    def vars_for_template(player: Any) -> dict[str, Any]:
        return receipts.receipt(player.participant)


page_sequence = [Receipt]
