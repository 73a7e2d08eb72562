from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from otree.api import BaseConstants, BaseGroup, BaseSubsession, models

from kstep.games.crowd_advice import DECIMALS, CrowdAdvice
from kstep.games.settings import MAX_ROUNDS
from kstep.lab import charts, export, sessions
from kstep.lab.chains import ChainPlayer
from kstep.lab.decision_pages import DecisionPage, Missed
from kstep.lab.pages import GamePage, InstructionsPage, QuizPage
from kstep.tables import Status

doc = "People choose one after another, with no information, all of it, or a recommendation."


class C(BaseConstants):
    NAME_IN_URL = __name__
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = MAX_ROUNDS  # a session creates only as many as its `rounds` setting
    RULES = CrowdAdvice


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(ChainPlayer):
    reward_1 = models.FloatField()
    reward_2 = models.FloatField()
    earlier = models.LongStringField()
    advice = models.IntegerField()
    equilibrium_action = models.IntegerField()
    action = models.IntegerField(min=1, max=2)

    def own_policy(self) -> str:
        return self.rules.policy_of(self.participant.id_in_session, self.seed("policy"))

    def deal(self) -> None:
        self.join(self.own_policy())
        chain = self.rules.chain(self.policy, self.seed("rewards", self.chain))
        earlier = [player.action for player in self.in_chain(status=Status.ANSWERED.value)]
        self.reward_1, self.reward_2 = chain.rewards
        self.earlier = " ".join(map(str, earlier))
        self.advice = chain.advice(earlier)
        self.equilibrium_action = chain.equilibrium(self.position)

    def reward(self, action: int) -> float:
        return self.reward_1 if action == 1 else self.reward_2

    def answer(self) -> None:
        self.points = self.reward(self.action)
        super().answer()

    @classmethod
    def chart(cls, session: Any) -> charts.Chart | None:
        """It shows no reward, so a class may see it while it plays."""
        by_place = defaultdict(list)
        for position, action in sorted(cls.answers(session, "position", "action")):
            by_place[str(position)].append(action == 2)
        return charts.shares(dict(list(by_place.items())[:20])) if by_place else None


creating_session = sessions.prepare


def custom_export(players: Iterable[Player]) -> export.Rows:
    return export.decision_table(__name__, players)


def example_rewards(rules: CrowdAdvice) -> list[float]:
    planner = rules.planner
    return [round(planner.first.value(0.4), DECIMALS), round(planner.second.value(0.8), DECIMALS)]


class Instructions(InstructionsPage):
    @staticmethod
    def vars_for_template(player: Player) -> dict[str, Any]:
        return {"example": example_rewards(player.rules)}


class Quiz(QuizPage):
    vars_for_template = staticmethod(Instructions.vars_for_template)

    @staticmethod
    def answers(rules: CrowdAdvice) -> dict[str, Any]:
        return {"same": example_rewards(rules)[0], "again": "new", "free": "yes"}


class Choose(DecisionPage):
    form_fields = ["action"]

    @staticmethod
    def vars_for_template(player: Player) -> dict[str, Any]:
        shown = map(int, player.earlier.split()) if player.policy == "transparent" else ()
        return {"history": [(action, player.reward(action)) for action in shown]}


class Results(GamePage):
    @staticmethod
    def is_displayed(player: Player) -> bool:
        return player.status == Status.ANSWERED


page_sequence = [Instructions, Quiz, Choose, Missed, Results]
