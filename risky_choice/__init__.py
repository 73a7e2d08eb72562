from collections.abc import Iterable
from typing import Any

from otree.api import BaseConstants, BaseGroup, BaseSubsession, models

from kstep.games.risky_choice import Gamble, RiskyChoice, buys
from kstep.games.settings import MAX_ROUNDS
from kstep.lab import charts, export, sessions
from kstep.lab.decision_pages import DecisionPage, Missed
from kstep.lab.decisions import DecisionPlayer
from kstep.lab.pages import InstructionsPage, QuizPage

doc = "Each person says the most that they would pay for each of several gambles."


class C(BaseConstants):
    NAME_IN_URL = __name__
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = MAX_ROUNDS  # a session creates only as many as its `rounds` setting
    RULES = RiskyChoice


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(DecisionPlayer):
    x1 = models.IntegerField()
    x2 = models.IntegerField()
    p_x1 = models.FloatField()
    p_x2 = models.FloatField()
    wtp = models.IntegerField(min=0)
    price = models.IntegerField()
    bought = models.BooleanField()
    ticket = models.IntegerField()
    prize = models.IntegerField()

    def schedule(self) -> list[Gamble]:
        return self.rules.schedule(self.seed("gambles"), self.participant.id_in_session)

    @property
    def gamble(self) -> Gamble:
        return Gamble(self.x1, self.x2, round(100 * self.p_x1), round(100 * self.p_x2))

    def deal(self) -> None:
        for name, value in self.schedule()[self.round_number - 1].columns().items():
            setattr(self, name, value)

    def answer(self) -> None:
        self.price, self.ticket = self.rules.luck(self.participant.draw_seed, self.round_number)
        self.bought, self.prize = buys(self.wtp, self.price), self.gamble.prize(self.ticket)
        self.points = self.rules.payoff(self.wtp, self.price, self.prize)
        super().answer()

    @classmethod
    def chart(cls, session: Any) -> charts.Chart | None:
        answers = cls.answers(session, "wtp", "x1", "p_x1", "x2", "p_x2")
        means = [(wtp, x1 * p1 + x2 * p2) for wtp, x1, p1, x2, p2 in answers]
        percents = [100 * wtp / mean for wtp, mean in means if mean]
        return charts.histogram(percents, top=200, marker=100) if percents else None


creating_session = sessions.prepare


def wtp_max(player: Player) -> int:
    return player.rules.budget


def custom_export(players: Iterable[Player]) -> export.Rows:
    return export.decision_table(__name__, players)


def tenths(rules: RiskyChoice, *counts: int) -> list[int]:
    """Amounts for examples, whatever the budget."""
    return [rules.budget * count // 10 for count in counts]


class Instructions(InstructionsPage):
    @staticmethod
    def vars_for_template(player: Player) -> dict[str, Any]:
        rules = player.rules
        low, high, wtp, cheap, dear = tenths(rules, 2, 8, 4, 1, 7)
        return {
            "gamble": Gamble(low, high, low_percent=30, high_percent=45),
            "wtp": wtp,
            "cheap": cheap,
            "dear": dear,
            "totals": {
                name: rules.payoff(wtp, cheap, prize)
                for name, prize in (("high", high), ("low", low), ("zero", 0))
            },
        }


class Quiz(QuizPage):
    @staticmethod
    def vars_for_template(player: Player) -> dict[str, Any]:
        names = ("wtp", "cheap", "dear", "prize")
        return dict(zip(names, tenths(player.rules, 6, 2, 9, 5), strict=True))

    @staticmethod
    def answers(rules: RiskyChoice) -> dict[str, Any]:
        wtp, cheap, dear, prize = tenths(rules, 6, 2, 9, 5)
        return {
            "bought": rules.payoff(wtp, cheap, prize),
            "kept": rules.payoff(wtp, dear, prize),
            "limit": "whether",
        }


class Value(DecisionPage):
    form_fields = ["wtp"]


page_sequence = [Instructions, Quiz, Value, Missed]
