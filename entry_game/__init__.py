import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Self

from otree.api import BaseConstants, BaseGroup, BaseSubsession, models

from kstep.games.entry_game import EntryGame
from kstep.games.settings import MAX_ROUNDS
from kstep.lab import charts, export, sessions
from kstep.lab.decision_pages import DecisionPage, Missed, ResultsPage, Wait
from kstep.lab.groups import GroupPlayer
from kstep.lab.pages import InstructionsPage, Lobby, QuizPage

doc = "Everyone chooses at once whether to enter a market that has room for only some."


class C(BaseConstants):
    NAME_IN_URL = __name__
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = MAX_ROUNDS  # a session creates only as many as its `rounds` setting
    RULES = EntryGame


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(GroupPlayer):
    capacity = models.IntegerField()
    entered = models.BooleanField()
    entrants = models.IntegerField()

    def capacity_in(self, round_number: int) -> int:
        """A cohort shares one order. Strangers share the capacities, each in their own order."""
        rng = random.Random(self.seed("capacities", self.cohort))
        capacities = self.rules.schedule(rng, people=self.in_round(1).group_size)
        if not self.cohort:
            random.Random(self.seed("order", self.participant.id_in_session)).shuffle(capacities)
        return capacities[round_number - 1]

    def deal(self) -> None:
        self.capacity = self.capacity_in(self.round_number)

    def comparable(self) -> dict[str, Any]:
        return {"capacity": self.capacity}

    @classmethod
    def outcomes(cls, players: Sequence[Self]) -> list[dict[str, Any]]:
        entries = [player.entered for player in players]
        payoffs, entrants = players[0].rules.payoffs(entries, players[0].capacity), sum(entries)
        return [{"entrants": entrants, "points": points} for points in payoffs]

    @classmethod
    def chart(cls, session: Any) -> charts.Chart | None:
        entries = defaultdict(list)
        for capacity, entered in sorted(cls.answers(session, "capacity", "entered")):
            entries[str(capacity)].append(entered)
        return charts.shares(entries) if entries else None


creating_session = sessions.prepare


def custom_export(players: Iterable[Player]) -> export.Rows:
    return export.decision_table(__name__, players)


class Instructions(InstructionsPage):
    @staticmethod
    def vars_for_template(player: Player) -> dict[str, Any]:
        rules = player.rules
        capacity = rules.group_size // 2
        counts = range(max(capacity - 2, 1), min(capacity + 2, rules.group_size) + 1)
        example = [(entrants, rules.payoff(True, capacity, entrants)) for entrants in counts]
        return {"capacity": capacity, "example": example}


class Quiz(QuizPage):
    @staticmethod
    def answers(rules: EntryGame) -> dict[str, Any]:
        return {
            "out": rules.stay_out_pay,
            "alone": rules.payoff(True, capacity=rules.group_size, entrants=1),
            "crowded": "less",
        }


class Enter(DecisionPage):
    form_fields = ["entered"]


class Results(ResultsPage):
    pass


page_sequence = [Instructions, Quiz, Lobby, Enter, Missed, Wait, Results]
