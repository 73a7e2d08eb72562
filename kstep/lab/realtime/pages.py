"""The two pages of a real-time game: the connection check, and play."""

from typing import Any

from starlette.responses import Response

from kstep.lab import endings
from kstep.lab.internals.pages import is_bot
from kstep.lab.pages import GamePage, WaitingPage
from kstep.lab.realtime import channel, running
from kstep.lab.study import Ending

CHECKS = 3  # one bad moment must not cost anyone their place


class Connection(GamePage):
    """Goes by the server's own measurement of the game socket, not by what the page posts."""

    template_name = "kstep/realtime/Connection.html"

    @staticmethod
    def is_displayed(player: Any) -> bool:
        return bool(player.rules.max_round_trip_ms) and not is_bot(player.participant)

    def on_post(self) -> Response:
        player = self.player
        round_trip = channel.lines[channel.name(player.app, self.participant.code)].round_trip()
        if self.forced or (round_trip is not None and round_trip <= player.rules.max_round_trip_ms):
            return super().on_post()
        # A page that is sent again, because its reply was lost, is no second try.
        tries_left = str(CHECKS - player.failed_checks)
        player.failed_checks += self.posted_text("tries_left") in ("", tries_left)
        if player.failed_checks == CHECKS:
            endings.end(self.participant, Ending.UNSUITABLE_DEVICE)
        return self.stay()

    @staticmethod
    def vars_for_template(player: Any) -> dict[str, Any]:
        return {"game_url": channel.address(player), "tries_left": CHECKS - player.failed_checks}


class PlayPage(WaitingPage):
    """Holds every trial. It carries nothing about any of them: all that comes by the socket."""

    @staticmethod
    def is_displayed(player: Any) -> bool:
        return bool(player.cohort) and (not player.done or player.participant.away)

    def get_template_name(self) -> str:
        """Someone who was away when the game ended goes on only by saying that they are back."""
        return "kstep/Missed.html" if self.player.done else super().get_template_name()

    def on_post(self) -> Response:
        if self.player.done:
            self.player.come_back()
        return self.stay()

    def on_get(self) -> Response:
        if self.player.cohort and not self.player.done:
            if is_bot(self.participant):
                self.player.simulate_cohort()
            else:
                running.ensure(self.player)
        return super().on_get()

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        rules = self.player.rules
        return super().get_context_data(
            game_url=channel.address(self.player),
            role=rules.ROLE_NAMES[self.player.side],
            real_rounds=rules.all_rounds,
            practice_rounds=rules.blocks * rules.practice_rounds,
            **context,
        )
