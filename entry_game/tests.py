from otree.api import SubmissionMustFail, expect

from kstep.lab.bots import ModelBot

from . import Enter, Instructions, Quiz, Results


class PlayerBot(ModelBot):
    def play_round(self):
        rules = self.player.rules
        if self.round_number == 1:
            yield Instructions
            yield Quiz, self.quiz_answers(Quiz)
        if not self.can_decide():
            return
        if self.round_number == 1 and self.participant.id_in_session == 1:
            yield SubmissionMustFail(Enter, {})
        entered = bool(self.choice("entered", lambda n: {"capacity": self.player.capacity_in(n)}))
        yield Enter, {"entered": entered, "rt": self.thinking_time()}
        expect(self.player.entered, entered)
        if rules.feedback:
            expect(self.player.entrants, ">=", entered)
            yield Results
