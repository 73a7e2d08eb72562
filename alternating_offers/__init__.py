from collections.abc import Iterable, Sequence
from typing import Any, Self

from otree.api import BaseConstants, BaseGroup, BaseSubsession, models

from kstep.games import alternating_offers as game
from kstep.games.alternating_offers import BOXES, STAGES, AlternatingOffers
from kstep.games.lookups import seconds
from kstep.games.settings import MAX_ROUNDS
from kstep.lab import charts, export, lookups, sessions
from kstep.lab.decision_pages import Missed, ResultsPage, Wait
from kstep.lab.pages import InstructionsPage, Lobby, QuizPage
from kstep.lab.turns import AwaitTurn, TurnPlayer

doc = "Two people take turns to offer a share of a shrinking pie, whose sizes are in covered boxes."


class C(BaseConstants):
    NAME_IN_URL = __name__
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = MAX_ROUNDS  # a session creates only as many as its `rounds` setting
    RULES = AlternatingOffers
    # Unlike the real pies, so that they are no reason not to look.
    EXAMPLE = (90, 70, 20)
    QUIZ = (80, 60, 30)


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(TurnPlayer):
    pie_1 = models.IntegerField()
    pie_2 = models.IntegerField()
    pie_3 = models.IntegerField()
    offer_1 = models.IntegerField()
    offer_2 = models.IntegerField()
    offer_3 = models.IntegerField()
    accepted_1 = models.BooleanField()
    accepted_2 = models.BooleanField()
    accepted_3 = models.BooleanField()
    stage = models.IntegerField(initial=1)
    partner = models.StringField()
    lookups = models.LongStringField()

    def deal(self) -> None:
        seed = self.seed("pies", self.round_number, self.group.id_in_subsession)
        self.pie_1, self.pie_2, self.pie_3 = self.rules.pies(seed)

    @classmethod
    def grouped(cls, members: Sequence[Self]) -> None:
        super().grouped(members)
        if len(members) == 2:
            for player, other in (members, members[::-1]):
                player.partner = other.participant.code

    def pies(self) -> list[int]:
        return [self.pie_1, self.pie_2, self.pie_3]

    def pie(self) -> int:
        return self.pies()[self.stage - 1]

    def boxes(self) -> Sequence[str]:
        return BOXES

    def proposes(self) -> bool:
        return self.id_in_group == game.proposer(self.stage)

    def move_field(self) -> str:
        return f"{'offer' if self.proposes() else 'accepted'}_{self.stage}"

    def offer(self) -> int | None:
        return self.field_maybe_none(f"offer_{self.stage}")

    def deal_made(self) -> bool:
        return bool(self.field_maybe_none(f"accepted_{self.stage}"))

    def moved(self, partner: Self) -> Self | None:
        setattr(partner, self.move_field(), getattr(self, self.move_field()))
        if self.proposes():
            return partner
        if self.deal_made() or self.stage == STAGES[-1]:
            return None
        self.stage = partner.stage = self.stage + 1
        return self

    @classmethod
    def outcomes(cls, players: Sequence[Self]) -> list[dict[str, Any]]:
        stage, made = players[0].stage, players[0].deal_made()
        terms = (stage, players[0].pie(), players[0].offer() or 0)
        return [{"points": game.points(p.id_in_group, *terms) * made} for p in players]

    @classmethod
    def chart(cls, session: Any) -> charts.Chart | None:
        answers = cls.answers(session, "id_in_group", "offer_1", "pie_1")
        percents = [100 * offer / pie for role, offer, pie in answers if role == 1]
        return charts.histogram(percents, 100) if percents else None

    def export_row(self) -> dict[str, Any]:
        row = super().export_row()
        del row["lookups"], row["stage"]
        row |= {"role": self.id_in_group, "perfect_offer": game.perfect_offer(self.pies())}
        if (log := lookups.log_of(self)).visits:
            looks = log.looks(stage=1)
            row |= {f"{box}_seconds": seconds(looks, [box]) for box in BOXES}
            row |= {"looks": len(looks), "lookahead": game.lookahead(looks)}
        return row


creating_session = sessions.prepare


def custom_export(players: Iterable[Player]) -> export.Rows:
    return export.decision_table(__name__, players)


def custom_export_lookups(players: Iterable[Player]) -> export.Rows:
    return lookups.table(__name__, players)


class Instructions(InstructionsPage):
    pass


class Quiz(QuizPage):
    @staticmethod
    def answers(rules: AlternatingOffers) -> dict[str, Any]:
        return {"keep": game.points(2, 2, C.QUIZ[1], 25), "next": "responder", "none": 0}


class Turn(AwaitTurn):
    pass


class Move(lookups.CoveredPage):
    def stage(self) -> int:
        return self.player.stage

    @staticmethod
    def get_form_fields(player: Player) -> list[str]:
        return [player.move_field()]

    @staticmethod
    def error_message(player: Player, values: dict[str, int]) -> dict[str, str] | None:
        name, pie = player.move_field(), player.pie()
        return None if 0 <= values[name] <= pie else {name: "illegal"}  # Move.html words the error


class Results(ResultsPage):
    @staticmethod
    def is_displayed(player: Player) -> bool:
        return ResultsPage.is_displayed(player) or player.was_cut_short()


page_sequence = [
    Instructions,
    Quiz,
    Lobby,
    *[Turn, Move] * len(STAGES),
    Turn,
    Missed,
    Wait,
    Results,
]
