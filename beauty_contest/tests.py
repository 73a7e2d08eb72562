from otree.api import SubmissionMustFail, expect

from kstep.lab.bots import ModelBot

from . import Guess, Instructions, Quiz, Results


class PlayerBot(ModelBot):
    def play_round(self):
        rules = self.player.rules
        if self.round_number == 1:
            yield Instructions
            yield Quiz, self.quiz_answers(Quiz)
        if not self.can_decide():
            return
        if self.round_number == 1 and self.participant.id_in_session == 1:
            for illegal in (-1, rules.max_guess + 1, 0.00001, "nan", ""):
                yield SubmissionMustFail(Guess, {"guess": illegal})
        prompted = self.player.is_prompted()
        guess = self.choice("guess", lambda _: {"prompted": int(prompted)})
        answer = {"guess": guess, "rt": self.thinking_time()}
        if prompted:  # the average to which this guess would be the answer
            answer["belief"] = round(min(guess / rules.p, rules.max_guess), rules.decimals)
        yield Guess, answer
        expect(self.player.guess, guess)
        if rules.feedback:
            from_belief = self.player.belief_points if prompted else 0
            expect(self.player.points > from_belief, self.player.won and rules.prize > 0)
            yield Results
