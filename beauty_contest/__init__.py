from collections.abc import Iterable, Sequence
from typing import Any, Self

from otree.api import BaseConstants, BaseGroup, BaseSubsession, models

from kstep.games.beauty_contest import BeautyContest, others_mean
from kstep.games.settings import MAX_ROUNDS
from kstep.lab import charts, export, sessions
from kstep.lab.beliefs import with_belief_points
from kstep.lab.decision_pages import DecisionPage, Missed, ResultsPage, Wait
from kstep.lab.groups import GroupPlayer
from kstep.lab.pages import InstructionsPage, Lobby, QuizPage

doc = "Everyone guesses a number; the closest to p times the group's mean or median wins."


class C(BaseConstants):
    NAME_IN_URL = __name__
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = MAX_ROUNDS  # a session creates only as many as its `rounds` setting
    RULES = BeautyContest


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(GroupPlayer):
    guess = models.FloatField()
    target = models.FloatField()
    won = models.BooleanField()
    prompted = models.BooleanField()
    belief = models.FloatField()
    others_mean = models.FloatField()
    belief_points = models.FloatField()

    def is_prompted(self) -> bool:
        return self.rules.prompts(self.participant.id_in_session, self.study.seed)

    def deal(self) -> None:
        self.prompted = self.is_prompted()

    def winners(self) -> int:
        """How many shared the prize with this winner, as their share of it shows."""
        share = self.points - (self.belief_points if self.prompted else 0)
        return round(self.rules.prize / share) if share > 0 else 1

    def score_belief(self, guesses: Sequence[float]) -> dict[str, Any]:
        truth = others_mean(guesses, self.guess)
        points = self.rules.score_estimate(self.belief, truth, self.rules.max_guess)
        return {"belief_points": points, "others_mean": None if truth is None else float(truth)}

    @classmethod
    def outcomes(cls, players: Sequence[Self]) -> list[dict[str, Any]]:
        rules, guesses = players[0].rules, [player.guess for player in players]
        target = float(rules.target(guesses))
        results = zip(players, rules.winners(guesses), rules.payoffs(guesses), strict=True)
        return [
            with_belief_points(player, {"target": target, "won": won, "points": points}, guesses)
            for player, won, points in results
        ]

    @classmethod
    def chart(cls, session: Any) -> charts.Chart | None:
        answers = cls.answers(session, "round_number", "guess")
        latest = max((number for number, _ in answers), default=0)
        guesses = [guess for number, guess in answers if number == latest]
        rules = sessions.rules_of(session, __name__)
        if not guesses:
            return None
        return charts.histogram(guesses, rules.max_guess, marker=float(rules.target(guesses)))


creating_session = sessions.prepare


def guess_error_message(player: Player, guess: float) -> bool:
    return not player.rules.is_legal(guess)  # Guess.html words the error


def belief_error_message(player: Player, belief: float) -> bool:
    return not player.rules.is_legal(belief)


def custom_export(players: Iterable[Player]) -> export.Rows:
    return export.decision_table(__name__, players)


class Instructions(InstructionsPage):
    @staticmethod
    def vars_for_template(player: Player) -> dict[str, Any]:
        rules = player.rules
        percents = (15, 40, 86)[-rules.group_size :]
        guesses = [round(rules.max_guess * percent / 100, rules.decimals) for percent in percents]
        return {
            "example": list(zip(guesses, rules.payoffs(guesses), strict=True)),
            "centre": rules.centre(guesses),
            "target": rules.target(guesses),
        }


class Quiz(QuizPage):
    @staticmethod
    def centre(rules: BeautyContest) -> int:
        """A value that makes the target a whole number, where there is one."""
        step = rules.p.denominator
        return rules.max_guess * 3 // 5 // step * step or rules.max_guess

    @staticmethod
    def vars_for_template(player: Player) -> dict[str, Any]:
        return {"centre": Quiz.centre(player.rules)}

    @staticmethod
    def answers(rules: BeautyContest) -> dict[str, Any]:
        return {"target": rules.p * Quiz.centre(rules), "winner": "target", "tie": rules.prize / 2}


class Guess(DecisionPage):
    @staticmethod
    def get_form_fields(player: Player) -> list[str]:
        return ["guess", "belief"] if player.prompted else ["guess"]

    @staticmethod
    def vars_for_template(player: Player) -> dict[str, Any]:
        return {"step": f"{10**-player.rules.decimals:g}"}


class Results(ResultsPage):
    @staticmethod
    def vars_for_template(player: Player) -> dict[str, Any]:
        rules = player.rules
        guesses, wins = player.group_answers_to("guess"), player.group_answers_to("won")
        winning = {guess for guess, won in zip(guesses, wins, strict=True) if won}
        return {
            "centre": rules.centre(guesses),
            "winning": sorted(winning),
            "chart": charts.histogram(guesses, rules.max_guess, player.guess, player.target),
        }


page_sequence = [Instructions, Quiz, Lobby, Guess, Missed, Wait, Results]
