import random

from otree.api import SubmissionMustFail, expect

from kstep.lab import lookups
from kstep.lab.bots import ModelBot

from . import Choose, Instructions, Quiz, Results


class PlayerBot(ModelBot):
    def play_round(self):
        if self.round_number == 1:
            yield Instructions
            yield Quiz, self.quiz_answers(Quiz)
        if not self.can_decide():
            return
        if self.round_number == 1 and self.participant.id_in_session == 1:
            for illegal in (0, 10, "A", ""):
                yield SubmissionMustFail(Choose, {"action": illegal})
        action = int(self.choice("action", self.stimulus))
        rt = self.thinking_time()
        yield Choose, {"action": action, "rt": rt} | self.belief() | self.looks(rt)
        player = self.player
        expect(player.action, action)
        if player.rules.feedback:
            from_game = player.points - (player.belief_points if player.prompted else 0)
            payoff = player.own_game().own[action - 1][player.other_action - 1]
            expect(abs(from_game - payoff), "<", 1e-6)
            yield Results

    def stimulus(self, round_number):
        player = self.player
        return player.game_in(round_number)[0].columns() | {"prompted": int(player.is_prompted())}

    def belief(self):
        """Leans to the opponent's action with the highest average payoff."""
        if not self.player.prompted:
            return {}
        totals = [sum(row) for row in self.player.own_game().seen_by(2).own]
        percents = [50 // len(totals)] * len(totals)
        percents[totals.index(max(totals))] += 100 - sum(percents)
        return {"belief": " ".join(map(str, percents))}

    def looks(self, rt):
        """At random, and unrelated to the choice."""
        if not (boxes := self.player.boxes()):
            return {}
        rng = random.Random(self.person_seed("looks", self.round_number))
        opened = rng.choices(boxes, k=rng.randint(2, 12))
        return {"lookups": lookups.simulated(self.player, opened, rt, rng)}
