"""A person in a running cohort: what their screen shows, and whether they can be paired."""

from collections.abc import Callable
from typing import Any

from kstep.games.realtime import Facts, Refused
from kstep.lab.realtime.course import Person
from kstep.lab.realtime.line import Line
from kstep.lab.realtime.match import Match

LOADING_MS = 15_000  # for pages to connect, at the start and after a restart


class Member:
    def __init__(
        self, person: Person, line: Line, grace_ms: int, changed: Callable[["Member"], None]
    ) -> None:
        self.person, self.line, self.grace_ms, self.changed = person, line, grace_ms, changed
        self.ready = False  # has said so since the last briefing or absence
        self.away, self.ended = person.away, person.ended
        self.cut = False  # their line is down; unlike being away, that ends without a click
        self.time_outs = 0  # in a row
        self.missed_rounds = 0  # that count for pay, since they were last here
        self.match: Match | None = None
        self.screen: Facts = {"screen": "over"} if self.ended else {}
        line.listener = self
        line.expect(LOADING_MS)

    @property
    def awaited(self) -> bool:
        return not (self.away or self.cut or self.ended)

    @property
    def available(self) -> bool:
        return self.awaited and self.ready and self.line.connected

    def show(self, screen: Facts) -> None:
        if not self.ended:
            self.screen = screen
            self.send_screen()

    def send_screen(self) -> None:
        """The whole state, so that a page that has just loaded needs nothing else."""
        if self.screen:
            view = self.match.view(self.person.role) if self.match and not self.ended else {}
            state = {"ready": self.ready, "away": self.away, "missed_rounds": self.missed_rounds}
            self.line.send(self.screen | state | view)

    def set_away(self) -> None:
        self.ready, self.away = False, True
        self.changed(self)

    def end(self) -> None:
        if self.match:
            self.match.leave(self.person.role)
        self.ended, self.screen = True, {"screen": "over"}
        self.send_screen()
        self.changed(self)

    def on_connected(self) -> None:
        self.cut = False
        if self.match:
            self.match.trial.cut.discard(self.person.role)
        self.send_screen()
        self.changed(self)

    def on_gone(self) -> None:
        self.cut = True
        if self.match:
            self.match.cut_off(self.person.role)
        self.changed(self)

    def on_message(self, message: list[Any]) -> None:
        match message:
            case ["ready"]:
                # Only a click does this, so an idle tab is never paired twice.
                self.ready, self.away, self.missed_rounds = True, False, 0
                self.send_screen()
                self.changed(self)
            case [kind, int(trial), *arguments]:
                if not self.match or trial != self.screen.get("trial"):
                    raise Refused("out of turn")
                self.match.act(self.person.role, [kind, *arguments])
            case _:
                raise Refused("malformed")
