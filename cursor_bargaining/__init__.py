from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from otree.api import BaseConstants, BaseGroup, BaseSubsession

from kstep.games import cursor_players
from kstep.games.cursor_bargaining import INFORMED, CursorBargaining
from kstep.lab import charts, export, formats, sessions
from kstep.lab.pages import InstructionsPage, Lobby, QuizPage
from kstep.lab.realtime.pages import Connection, PlayPage
from kstep.lab.realtime.players import RealTimePlayer, TrialRow, trial_table

doc = "Two people bargain live, with cursors, over a pie whose size only one of them knows."
MOST_LABELS = 8  # on the number line


class C(BaseConstants):
    NAME_IN_URL = __name__
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1  # every trial is played within one page
    RULES = CursorBargaining


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(RealTimePlayer):
    def play_as_bots(self, meetings: Sequence[Any]) -> None:
        for meeting in meetings:
            seeds = (self.seed("bot", self.cohort, person.place) for person in meeting.people)
            players = [cursor_players.Bargainer.draw(seed) for seed in seeds]
            cursor_players.play(meeting.trial, players, f"{meeting.seed}:bots")

    @classmethod
    def chart(cls, session: Any) -> charts.Chart | None:
        deals = defaultdict(list)
        for trial in sorted(cls.records(session, INFORMED), key=lambda trial: trial["pie"]):
            deals[formats.number(trial["pie"])].append(trial["deal"])
        return charts.shares(deals) if deals else None


class Trial(TrialRow):
    pass


creating_session = sessions.prepare


def custom_export(players: Iterable[Player]) -> export.Rows:
    return trial_table(__name__, players)


def custom_export_practice(players: Iterable[Player]) -> export.Rows:
    return trial_table(f"{__name__}_practice", players, practice=True)


def example(rules: CursorBargaining, share: Fraction) -> dict[str, Fraction]:
    pie, agreed = max(rules.pie_list), rules.step * round(share * rules.steps)
    return {"pie": pie, "agreed": agreed, "kept": rules.payoffs(pie, agreed)[INFORMED]}


class Instructions(InstructionsPage):
    @staticmethod
    def vars_for_template(player: Player) -> dict[str, Any]:
        # Both sides of the equal split, so that the example suggests neither.
        return {"examples": [example(player.rules, Fraction(n, 5)) for n in (1, 4)]}


class Quiz(QuizPage):
    @staticmethod
    def vars_for_template(player: Player) -> dict[str, Any]:
        return example(player.rules, Fraction(1, 3))

    @staticmethod
    def answers(rules: CursorBargaining) -> dict[str, Any]:
        asked = example(rules, Fraction(1, 3))
        return {"informed": asked["kept"], "uninformed": asked["agreed"], "strike": 0}


class Play(PlayPage):
    @staticmethod
    def vars_for_template(player: Player) -> dict[str, Any]:
        rules = player.rules
        spacings = (n for n in range(1, rules.steps + 1) if rules.steps % n == 0)
        every = next(n for n in spacings if rules.steps // n <= MOST_LABELS)
        marks = [
            (f"{n / rules.steps:.5f}", "" if n % every else formats.number(n * rules.step))
            for n in range(rules.steps + 1)
        ]
        return {
            "marks": marks,
            "step": str(float(rules.step)),
            "hold": str(float(rules.hold_seconds)),
        }


page_sequence = [Connection, Instructions, Quiz, Lobby, Play]
