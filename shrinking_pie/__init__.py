from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from otree.api import BaseConstants, BaseGroup, BaseSubsession

from kstep.games.shrinking_pie import BUYER, SELLER, ShrinkingPie
from kstep.lab import charts, export, formats, sessions
from kstep.lab.pages import InstructionsPage, Lobby, QuizPage
from kstep.lab.realtime.pages import Connection, PlayPage
from kstep.lab.realtime.players import RealTimePlayer, TrialRow, trial_table

doc = "A seller names up to two prices, and may or may not see how fast the buyer answers."
CHART_BINS = 5  # on each side of no surplus


class C(BaseConstants):
    NAME_IN_URL = __name__
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1  # every trial is played within one page
    RULES = ShrinkingPie


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(RealTimePlayer):
    def play_as_bots(self, meetings: Sequence[Any]) -> None:
        from . import bots

        bots.play(meetings, self.rules, self.seed("bot", self.cohort))

    @classmethod
    def chart(cls, session: Any) -> charts.Chart | None:
        width = sessions.rules_of(session, __name__).max_value / CHART_BINS
        answers = defaultdict(list)
        for bargain in sorted(cls.records(session, BUYER), key=lambda bargain: bargain["surplus"]):
            answers[formats.number(bargain["surplus"] // width * width)].append(bargain["accepted"])
        return charts.shares(answers) if answers else None


class Trial(TrialRow):
    @property
    def missed(self) -> bool:
        """A buyer who missed only an answer still has a bargain to show."""
        return super().missed and not (self.points or self.record.get("sold"))

    def fine(self) -> float:
        """What missed answers took from this person's profit."""
        bargain, rules = self.record, self.rules
        if bargain["role"] != "buyer":
            return 0
        stage, price = (1, bargain["price"]) if bargain["accepted"] else (2, bargain["price2"])
        profit = rules.profits(bargain["value"], price, stage)[BUYER] if bargain["sold"] else 0
        return round(float(profit) - self.points, 6)


creating_session = sessions.prepare


def published_names(player: Player, row: dict[str, Any]) -> dict[str, Any]:
    seller = row["participant" if player.side == SELLER else "partner"]
    return {"seller": seller, "deadline": player.rules.answer_seconds}


def custom_export(players: Iterable[Player]) -> export.Rows:
    buyers = (player for player in players if player.side == BUYER)
    return trial_table(__name__, buyers, more=published_names)


def custom_export_sellers(players: Iterable[Player]) -> export.Rows:
    sellers = (player for player in players if player.side == SELLER)
    return trial_table(f"{__name__}_sellers", sellers, more=published_names)


def custom_export_practice(players: Iterable[Player]) -> export.Rows:
    return trial_table(f"{__name__}_practice", players, practice=True, more=published_names)


def example(rules: ShrinkingPie, value: str, price: str) -> dict[str, Any]:
    """For a value and a price given as shares of the highest."""
    worth, cost = (round(Fraction(share) * rules.max_value) for share in (value, price))
    (buyer, seller), (buyer2, seller2) = (rules.profits(worth, cost, stage) for stage in (1, 2))
    profits = {"buyer": buyer, "seller": seller, "buyer2": buyer2, "seller2": seller2}
    return {"value": worth, "price": cost} | profits


class Instructions(InstructionsPage):
    @staticmethod
    def vars_for_template(player: Player) -> dict[str, Any]:
        return example(player.rules, "0.9", "0.65")


class Quiz(QuizPage):
    @staticmethod
    def vars_for_template(player: Player) -> dict[str, Any]:
        return example(player.rules, "0.5", "0.2")

    @staticmethod
    def answers(rules: ShrinkingPie) -> dict[str, Any]:
        asked = example(rules, "0.5", "0.2")
        return {"buyer": asked["buyer"], "seller": asked["seller2"], "told": "end"}


class Play(PlayPage):
    pass


page_sequence = [Connection, Instructions, Quiz, Lobby, Play]
