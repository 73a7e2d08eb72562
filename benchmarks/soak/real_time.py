"""A person on the Play page of a real-time game, over its own socket."""

import asyncio
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from benchmarks.soak.notes import MARGIN, Answer, Notes, Trial
from benchmarks.soak.tab import Closable
from kstep_cli.load.clients import Client, now_ms

if TYPE_CHECKING:
    from benchmarks.soak.person import Person

SILENCE_SECONDS = 1.5  # these three are as in channel.js and stage.js
CONNECTING_SECONDS = 6
UNSEATED_SECONDS = 8
LOOK_SECONDS = 0.05


class Stage(Closable, Client):
    """Notes each trial and its result, and which answers the server says that it holds."""

    def __init__(self, url: str, notes: Notes) -> None:
        super().__init__(url)
        self.notes, self.heard = notes, time.time() + CONNECTING_SECONDS
        self.seated_by = time.time() + UNSEATED_SECONDS

    def on_message(self, data: bytes) -> None:
        self.heard = time.time()
        super().on_message(data)

    def on_view(self, message: dict[str, Any], arrived: float) -> None:
        view, trials = self.view, self.notes.trials
        if view.get("practice", True):
            return
        if view["screen"] == "trial":
            trials.setdefault(view["round"], Trial(time.time(), time.time() - self.time() / 1000))
            for answer in self.notes.answers[-1:] if view.get("answer") is not None else ():
                answer.acknowledged |= (answer.round, answer.column) == (view["round"], self.column)
        elif view["screen"] == "result" and (trial := trials.get(view["round"])):
            trial.result, trial.ended = view, min(trial.ended, time.time())

    @property
    def column(self) -> str:
        """What this person has to do now, if anything, as the export names it."""
        view = self.view
        if view.get("screen") != "trial":
            return ""
        if "stage" not in view:
            return "cursor"
        name = {("seller", "price"): "price", ("buyer", "answer"): "accepted"}
        own = name.get((view["role"], view["phase"]), "")
        return own and own + "2" * (view["stage"] == 2)

    def left(self) -> float:
        """On the page's own countdown."""
        view = self.view
        end = view["origin"] + view["until"] if self.column else view.get("closes", 0)
        return (end - now_ms() - self.offset) / 1000

    @property
    def lost(self) -> bool:
        return self.closed.is_set() or time.time() - self.heard > SILENCE_SECONDS


class Player:
    """Does one thing for each turn, briefing or absence, after a delay that depends on its slip."""

    def __init__(self, person: "Person") -> None:
        self.person, self.notes, self.rng = person, person.notes, person.rng
        self.task: tuple[Any, ...] = ()
        self.slip, self.since, self.due = "", 0.0, 0.0

    def look(self, stage: Stage) -> str:
        """Acts if it is time to. Returns the slip that takes them off the page, if one does."""
        view, now = stage.view, time.time()
        called = view["away"] or (view["screen"] == "briefing" and not view["ready"])
        what = stage.column or "ready" * (called and view["screen"] != "trial")
        if not called and (not what or self.due == float("inf")) and self.slip != "idle":
            self.notes.signs.append((stage.heard, now))
        task = (what, view["away"] or view.get("trial"), what == "ready" and view["away"])
        if task != self.task:
            self.task, self.since = task, now
            self.slip = self.person.slip() if what else ""
            self.due = now + self.delay(stage, what)
        if now < self.due:
            return ""
        if self.slip in ("reload", "second tab", "go out", "leave"):
            if trial := self.notes.trials.get(view["round"]):
                trial.cut_off = True
            return self.slip
        self.due = float("inf")
        if what == "ready":
            self.notes.returns += view["away"]
            stage.send(["ready"])
        elif what == "cursor":
            self.move(stage)
        elif what:
            self.choose(stage)
        return ""

    def delay(self, stage: Stage, what: str) -> float:
        if self.slip == "idle":
            return self.person.absence() if what == "ready" else float("inf")
        if self.slip in ("last moment", "too late") and what not in ("ready", "cursor"):
            return stage.left() - (MARGIN + 0.15 if self.slip == "last moment" else 0)
        return self.rng.uniform(0.2, 0.9)

    def move(self, stage: Stage) -> None:
        view = stage.view
        gives_in = view["phase"] == "live" and self.rng.random() < 0.15
        stage.act("move", view["other"] if gives_in else self.rng.randint(0, 15), stage.time())
        if not view["practice"] and (view["phase"] == "opening" or stage.left() >= MARGIN):
            self.notes.trials[view["round"]].touched = True
        if view.get("since") is None and not gives_in:
            self.due = time.time() + self.rng.uniform(0.3, 0.9)

    def choose(self, stage: Stage) -> None:
        view, now = stage.view, time.time()
        if view.get("answer") is not None:  # given before a reload
            return
        game, rt = self.person.tab.game, round(1000 * (now - self.since))
        value = self.rng.randint(0, 100 if view["phase"] == "price" else 1)
        if not view["practice"]:
            for earlier in self.notes.given(game, view["round"], stage.column):
                value = earlier.value
            span, in_time = (self.since, now + 1), stage.left() >= MARGIN
            answer = Answer(game, view["round"], stage.column, value, span, in_time)
            self.notes.answers.append(answer)
        stage.act("shown", view["stage"], stage.time() - rt)
        stage.act(view["phase"], view["stage"], value, rt)

    def reconnected(self) -> None:
        """As a page does, send again whatever the server turns out to lack."""
        if self.due == float("inf") and self.slip != "idle":
            self.due = 0


async def play(person: "Person") -> str:
    """Until the page is left. Returns the slip that led to it, if any."""
    player = Player(person)
    while not person.tab.stale.is_set():
        stage = Stage(person.tab.address("address"), person.notes)
        try:
            with suppress(OSError):
                await asyncio.wait_for(stage.open(), CONNECTING_SECONDS)
                player.reconnected()
                while not (stage.lost or person.tab.stale.is_set()):
                    screen = stage.view.get("screen")
                    if screen == "over" or (not screen and time.time() > stage.seated_by):
                        return ""
                    if screen and (slip := player.look(stage)):
                        return slip
                    await asyncio.sleep(LOOK_SECONDS)
        finally:
            stage.give_up()
        await asyncio.sleep(0.2)
    return ""
