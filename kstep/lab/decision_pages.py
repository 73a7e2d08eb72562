"""The pages of one round: decide, come back after a time-out, wait, see the result."""

from typing import Any

from starlette.responses import Response

from kstep.lab.decisions import GRACE
from kstep.lab.internals.pages import is_bot
from kstep.lab.pages import GamePage, WaitingPage
from kstep.lab.play import clock, response_times
from kstep.tables import Status

EARLY = 0.5  # s by which the browser's countdown may end before the server's


class DecisionPage(GamePage):
    """An oTree form page that is timed, and stores nothing unless it is answered in time.

    Its template extends `kstep/Decision.html` and fills the block `decision`.

    Example:
        ```python
        class Give(DecisionPage):
            form_fields = ["gift"]
        ```
    """

    form_model = "player"

    @staticmethod
    def is_displayed(player: Any) -> bool:
        return player.is_open()

    def on_get(self) -> Response:
        if self.player.is_overdue():
            self.player.time_out()
        if self.player.is_open():
            self.player.show()
        return super().on_get()

    def on_post(self) -> Response:
        player = self.player
        ran_out = "timeout_happened" in self.posted
        if self.forced and player.is_open():
            player.show()
            player.time_out()
        elif player.is_overdue(grace=-EARLY if ran_out else GRACE):
            player.time_out()
        if not player.is_open():
            return self.move_on()
        return self.stay() if ran_out or not player.shown_at else super().on_post()

    def submitted(self) -> None:
        player = self.player
        browser, tick = (response_times.read(self.posted_text(name)) for name in ("rt", "tick"))
        # A bot reports how long it would have taken, without taking that long.
        server = (browser or 0) if is_bot(self.participant) else clock.arrival() - player.shown_at
        player.rt, player.rt_check = response_times.check(browser, server, tick, player.page_loads)
        player.rt_server = round(server, 4)
        player.answer()

    def seconds_left(self) -> float | None:
        return self.player.seconds_left()

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        # After a reload the browser's clock starts again, from the time that has passed here.
        elapsed = 0 if self.player.page_loads == 1 else clock.now() - self.player.shown_at
        return super().get_context_data(elapsed=f"{elapsed:.4f}", **context)


class Missed(GamePage):
    """Has no countdown, so that only a person can leave it, never an idle tab."""

    template_name = "kstep/Missed.html"

    @staticmethod
    def is_displayed(player: Any) -> bool:
        return player.status == Status.TIMED_OUT and player.participant.away

    def submitted(self) -> None:
        self.player.come_back()


class Wait(WaitingPage):
    """Shown until the group's round has been scored. Put it after `Missed`."""

    template_name = "kstep/Wait.html"

    @staticmethod
    def is_displayed(player: Any) -> bool:
        return bool(player.opened_at) and not player.scored

    def seconds_left(self) -> float | None:
        return self.player.longest_wait()


class ResultsPage(GamePage):
    """Shown after an answered round, if the `feedback` setting is on.

    `kstep/Results.html` shows the app's `outcome.html` and the round's points.

    Example:
        ```python
        class Results(ResultsPage):
            template_name = "kstep/Results.html"
        ```
    """

    @staticmethod
    def is_displayed(player: Any) -> bool:
        return player.rules.feedback and player.status == Status.ANSWERED

    def on_post(self) -> Response:
        ran_out = "timeout_happened" in self.posted and not self.forced
        return self.stay() if ran_out and (self.seconds_left() or 0) > EARLY else super().on_post()

    def seconds_left(self) -> float | None:
        """The group's next round is open, so reading cannot take for ever."""
        player, rules = self.player, self.player.rules
        if player.round_number == rules.rounds or not rules.decision_seconds:
            return None
        opened_at = player.in_round(player.round_number + 1).opened_at
        return clock.deadline(opened_at, rules.feedback_seconds) - clock.now()
