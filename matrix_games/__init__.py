import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Self

from otree.api import BaseConstants, BaseGroup, BaseSubsession, models

from kstep.games.beliefs import read_chances
from kstep.games.draws import digest
from kstep.games.matrix import Game
from kstep.games.matrix_games import MatrixGames, attention
from kstep.games.settings import MAX_ROUNDS
from kstep.lab import charts, export, lookups, sessions
from kstep.lab.beliefs import with_belief_points
from kstep.lab.decision_pages import Missed, ResultsPage, Wait
from kstep.lab.groups import GroupPlayer
from kstep.lab.pages import InstructionsPage, Lobby, QuizPage

from .board import Board

doc = "Two-player games in normal form: random 2x2 games, named games, or your own."


class C(BaseConstants):
    NAME_IN_URL = __name__
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = MAX_ROUNDS  # a session creates only as many as its `rounds` setting
    RULES = MatrixGames
    EXAMPLE = Game("example", own=((12, 4), (7, 19)), other=((3, 16), (21, 9)))
    QUIZ = Game("quiz", own=((6, 25), (14, 2)), other=((18, 11), (5, 23)))


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(GroupPlayer):
    game = models.LongStringField()
    game_role = models.IntegerField()  # oTree keeps the name `role` for itself
    payoffs = models.LongStringField()
    row_order = models.StringField()
    column_order = models.StringField()
    action = models.IntegerField(min=1)
    partner = models.StringField()
    other_action = models.IntegerField()
    prompted = models.BooleanField()
    belief = models.StringField()
    belief_points = models.FloatField()
    lookups = models.LongStringField()

    def is_prompted(self) -> bool:
        return self.rules.prompts(self.participant.id_in_session, self.study.seed)

    def game_in(self, round_number: int) -> tuple[Game, int]:
        """The game as this person sees it, and their role in it."""
        seat, seed = self.participant.id_in_session, self.study.seed
        if self.cohort:
            game = self.rules.schedule(seed, self.cohort - 1, f"c{self.cohort}")[round_number - 1]
            role = self.id_in_group
        else:  # neighbouring seats get the same games, in opposite roles
            game = self.rules.schedule(seed, (seat - 1) // 2, f"s{seat}")[round_number - 1]
            role = 1 + (seat + int(digest(game.name), 16)) % 2
        return game.seen_by(role), role

    def deal(self) -> None:
        game, self.game_role = self.game_in(self.round_number)
        self.game, self.payoffs = game.name, json.dumps([game.own, game.other])
        self.prompted = self.is_prompted()
        # A game that comes again looks the same, so that people can learn it.
        seed = self.seed("layout", self.participant.id_in_session, game.name)
        self.row_order, self.column_order = (
            " ".join(map(str, self.rules.display_order(actions, f"{seed}:{side}")))
            for side, actions in enumerate(game.shape)
        )

    def own_game(self) -> Game:
        return Game.from_lists(self.game, *json.loads(self.payoffs))

    def board(self) -> Board:
        rows, columns = (list(map(int, o.split())) for o in (self.row_order, self.column_order))
        chosen = (self.field_maybe_none("action"), self.field_maybe_none("other_action"))
        return Board(self.own_game(), rows, columns, *chosen)

    def boxes(self) -> list[str]:
        return list(self.own_game().columns()) if self.rules.covered else []

    def forecast(self) -> list[tuple[str, int]]:
        """Each column's letter, and the chance that was given to it."""
        percents = read_chances(self.belief, self.own_game().shape[1])
        return [(letter, percents[action - 1]) for letter, action in self.board().columns]

    def score_belief(self, other_action: int | None) -> dict[str, Any]:
        percents = read_chances(self.belief, self.own_game().shape[1])
        return {"belief_points": self.rules.score_chances(percents, other_action)}

    def against(self, other: Self | None) -> dict[str, Any]:
        action = other.action if other else None
        outcome = {
            "partner": other.participant.code if other else None,
            "other_action": action,
            "points": self.own_game().payoff(self.action, action),
        }
        return with_belief_points(self, outcome, action)

    def comparable(self) -> dict[str, Any]:
        return {"game": self.game, "game_role": 3 - self.game_role}

    @classmethod
    def outcomes(cls, players: Sequence[Self]) -> list[dict[str, Any]]:
        if len(players) == 1:
            return [players[0].against(None)]
        return [player.against(other) for player, other in (players, players[::-1])]

    @classmethod
    def chart(cls, session: Any) -> charts.Chart | None:
        by_round = defaultdict(list)
        for number, payoffs, action in sorted(
            cls.answers(session, "round_number", "payoffs", "action")
        ):
            totals = [sum(row) for row in json.loads(payoffs)[0]]
            by_round[str(number)].append(totals[action - 1] == max(totals))
        return charts.shares(dict(list(by_round.items())[-20:])) if by_round else None

    def export_row(self) -> dict[str, Any]:
        row = super().export_row() | self.own_game().columns()
        row["role"] = row.pop("game_role")
        del row["payoffs"], row["lookups"]
        if self.rules.covered and self.shown_at:
            row |= attention(self.own_game(), lookups.log_of(self).looks())
        return row


creating_session = sessions.prepare


def action_max(player: Player) -> int:
    return len(player.row_order.split())


def belief_error_message(player: Player, belief: str) -> bool:
    return not read_chances(belief, player.own_game().shape[1])


def custom_export(players: Iterable[Player]) -> export.Rows:
    return export.decision_table(__name__, players)


def custom_export_lookups(players: Iterable[Player]) -> export.Rows:
    return lookups.table(__name__, players)


class Instructions(InstructionsPage):
    @staticmethod
    def vars_for_template(player: Player) -> dict[str, Any]:
        return {
            "board": Board(C.EXAMPLE, [1, 2], [1, 2], action=2, other_action=1),
            "example_points": [player.rules.score_chances((70, 30), action) for action in (1, 2)],
        }


class Quiz(QuizPage):
    @staticmethod
    def vars_for_template(player: Player) -> dict[str, Any]:
        return {"board": Board(C.QUIZ, [1, 2], [1, 2])}

    @staticmethod
    def answers(rules: MatrixGames) -> dict[str, Any]:
        return {
            "own": C.QUIZ.own[0][1],
            "other": C.QUIZ.other[1][0],
            "partner": "same" if rules.matching == "fixed" else "drawn",
        }


class Choose(lookups.CoveredPage):
    @staticmethod
    def get_form_fields(player: Player) -> list[str]:
        return ["action", "belief"] if player.prompted else ["action"]


class Results(ResultsPage):
    pass


page_sequence = [Instructions, Quiz, Lobby, Choose, Missed, Wait, Results]
