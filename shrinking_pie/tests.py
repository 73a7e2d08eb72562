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
            expect(trial.points, record[f"{record['role']}_profit"])
            expect(record["sold"], 1 in (record["accepted"], record["accepted2"]))
