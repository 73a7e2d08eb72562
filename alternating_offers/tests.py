import random

from otree.api import SubmissionMustFail, expect

from kstep.games.alternating_offers import BOXES
from kstep.lab import lookups
from kstep.lab.bots import ModelBot

from . import Instructions, Move, Quiz, Results

PARTS = 10**6  # offers are planned for a pie of this size, before the real one is dealt
LEAST = 0.85  # a bot accepts this much of what it would offer itself


class PlayerBot(ModelBot):
    def play_round(self):
        if self.round_number == 1:
            yield Instructions
            yield Quiz, self.quiz_answers(Quiz)
        while self.can_decide():
            yield from self.move()
        player = self.player
        if player.status == "answered":
            pie = player.pie()
            expect(player.points + player.other().points, pie if player.deal_made() else 0)
            yield Results

    def move(self):
        player, ahead = self.player, self.person_seed("lookahead") % len(BOXES)
        share = self.choice("offer_1", lambda _: {"pie_1": PARTS, "lookahead": ahead}) / PARTS
        name, pie = player.move_field(), player.pie()
        proposes, offer = player.proposes(), player.offer()
        if proposes and self.round_number == 1 and player.stage == 1:
            for illegal in (-1, pie + 1, 0.5, ""):
                yield SubmissionMustFail(Move, {name: illegal})
        rng = random.Random(self.person_seed("looks", self.round_number, name))
        known = BOXES[: max(ahead + 1, self.player.stage)]
        rt = f"{6 + float(self.thinking_time()):.3f}"
        looks = lookups.simulated(self.player, [*known, rng.choice(known)], rt, rng)
        value = round(share * pie) if proposes else offer >= LEAST * share * pie
        yield Move, {name: value, "rt": rt, "lookups": looks}
