from otree.api import SubmissionMustFail, expect

from kstep.lab.bots import ModelBot

from . import Choose, Instructions, Quiz, Results


class PlayerBot(ModelBot):
    def play_round(self):
        if self.round_number == 1:
            yield Instructions
            yield Quiz, self.quiz_answers(Quiz)
        if self.round_number == 1 and self.participant.id_in_session == 1:
            for illegal in (0, 3, "A", ""):
                yield SubmissionMustFail(Choose, {"action": illegal})
        action = self.response()
        yield Choose, {"action": action, "rt": self.thinking_time()}
        expect(self.player.points, self.player.reward(action))
        yield Results

    def response(self):
        """The advice depends on the others, so it cannot be planned for as in `choice`."""
        import pandas as pd

        player = self.player
        design = pd.DataFrame({"advice": [player.advice], "policy": player.policy})
        model = self.model()
        return int(model.simulate(design, self.person_seed(self.round_number))["action"].iloc[0])
