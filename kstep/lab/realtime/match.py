"""A trial being played: the server's clock on one side, two people's lines on the other."""

import asyncio
import math
from collections.abc import Sequence
from typing import Any

from kstep.games.realtime import Facts, News, Trial
from kstep.lab.play import clock
from kstep.lab.realtime.line import Line, now_ms


class Match:
    def __init__(self, trial: Trial, lines: Sequence[Line]) -> None:
        self.trial, self.lines = trial, lines
        self.origin = round(now_ms()) - trial.start  # the trial's time 0 on the server's clock
        self.finished = asyncio.Event()
        self.timer: asyncio.TimerHandle | None = None
        self.timer_due: int | None = None
        self.quality: list[Facts] = []
        for line in lines:
            line.take_quality()
        clock.check_loop()
        clock.stall_listeners.add(self.stalled)
        self.tell([])

    def view(self, role: int) -> Facts:
        return {"origin": self.origin} | self.trial.view(role)

    def act(self, role: int, action: list[Any]) -> None:
        self.tell(self.trial.act(role, action, self.catch_up()))

    def leave(self, role: int) -> None:
        self.trial.leave(role, self.catch_up())
        self.tell([])

    def cut_off(self, role: int) -> None:
        self.trial.cut_off(role, self.catch_up())
        self.tell([])

    def stalled(self, seconds: float) -> None:
        now = math.ceil(now_ms() - self.origin)
        self.tell(self.trial.stall(max(now - round(1000 * seconds), self.trial.start), now))

    def catch_up(self) -> int:
        clock.check_loop()
        # Rounded up, so that what arrives after a deadline is never stamped as before it.
        now = math.ceil(now_ms() - self.origin)
        if now >= self.trial.due:
            for role, line in enumerate(self.lines):
                if line.quiet:
                    self.trial.falter(role)
            self.tell(self.trial.advance(now))
        return now

    def ring(self) -> None:
        self.timer_due = None  # it may have rung early
        self.catch_up()
        self.tell([])

    def tell(self, news: News) -> None:
        for role, change in news:
            self.lines[role].send(change)
        if self.trial.over:
            self.stop()
        elif self.trial.due != self.timer_due:
            if self.timer:
                self.timer.cancel()
            self.timer_due = self.trial.due
            delay = (self.origin + self.trial.due - now_ms()) / 1000
            self.timer = asyncio.get_running_loop().call_later(delay, self.ring)

    def stop(self) -> None:
        clock.stall_listeners.discard(self.stalled)
        if self.timer:
            self.timer.cancel()
        self.quality = self.quality or [line.take_quality() for line in self.lines]
        self.finished.set()
