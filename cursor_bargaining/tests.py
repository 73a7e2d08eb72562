from otree.api import expect

from kstep.lab.bots import ModelBot

from . import Instructions, Quiz


class PlayerBot(ModelBot):
    """The trials are played, in simulated time, when the first bot reaches the Play page."""

    def play_round(self):
        yield Instructions
        yield Quiz, self.quiz_answers(Quiz)
        for trial in self.player.decisions():
            record = trial.record
            share = record["agreed"] or 0
            if record["role"] == "informed" and record["deal"]:
                share = record["pie"] - share
            expect(round(trial.points, 6), round(share, 6))
