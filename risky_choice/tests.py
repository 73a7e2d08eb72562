from otree.api import SubmissionMustFail, expect

from kstep.lab.bots import ModelBot

from . import Instructions, Quiz, Value


class PlayerBot(ModelBot):
    def play_round(self):
        budget = self.player.rules.budget
        if self.round_number == 1:
            yield Instructions
            yield Quiz, self.quiz_answers(Quiz)
        if not self.can_decide():
            return
        if self.round_number == 1 and self.participant.id_in_session == 1:
            for illegal in ("", -1, budget + 1, 2.5):
                yield SubmissionMustFail(Value, {"wtp": illegal})
        gambles = self.player.schedule()
        wtp = round(self.choice("wtp", lambda n: gambles[n - 1].columns()))
        yield Value, {"wtp": wtp, "rt": self.thinking_time()}
        player = self.player
        expect(player.points, budget + (player.price <= wtp) * (player.prize - player.price))
