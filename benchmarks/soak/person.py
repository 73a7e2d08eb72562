"""One simulated participant, who may be late, slow or idle, reload, leave and come back."""

import asyncio
import random
import time
from dataclasses import dataclass, field

from benchmarks.soak import real_time
from benchmarks.soak.designs import Session
from benchmarks.soak.notes import MARGIN, Answer, Notes
from benchmarks.soak.tab import Tab

# Each kind of person, how common they are, and their chance on a page of each slip.
KINDS: dict[str, tuple[int, dict[str, float]]] = {
    "steady": (3, {}),
    "hasty": (3, {}),  # leaves after the last answer, without waiting for the receipt
    "late": (1, {}),
    "slow": (3, {"last moment": 0.7, "too late": 0.1}),
    "reloading": (2, {"reload": 0.4, "second tab": 0.2}),
    "idle": (2, {"idle": 0.25}),
    "returning": (2, {"go out": 0.15}),
    "leaving": (2, {"leave": 0.15}),
}
CHOICES = {
    "guess": range(0, 101, 10),  # coarse, so that there are ties
    "entered": range(2),
    "action": range(1, 3),
    "wtp": range(101),
    "offer": range(101),
    "accepted": range(2),
}
FOR_EVER = float("inf")


@dataclass
class Person:
    """`take_part` plays until they have their total or leave, and `open_link` brings them back."""

    session: Session
    name: str  # their Prolific ID or seat label
    link: str
    kind: str
    rng: random.Random
    pace: float  # mean seconds on a page
    notes: Notes = field(default_factory=Notes)

    def __post_init__(self) -> None:
        self.tab = Tab(self.notes)
        self.patience = 60 * self.session.settings["away_minutes"]

    def __str__(self) -> str:
        session, place = self.session, self.session.settings["panel"]
        return f"{session.config} {session.code} ({place}), {self.name} ({self.kind})"

    def slip(self) -> str:
        """What goes wrong on this page, if anything."""
        is_done = self.tab.page in ("Wait", "Results") and self.tab.find(r"Round (\d+) of \1\b")
        if self.kind == "hasty" and is_done:
            return "leave"
        chances = KINDS[self.kind][1]
        return self.rng.choices([*chances, ""], [*chances.values(), 1 - sum(chances.values())])[0]

    def absence(self) -> float:
        """Mostly short enough to come back from."""
        return self.patience * self.rng.choice((0.05, 0.2, 0.2, 0.5, 1.2))

    def thought(self) -> float:
        return self.rng.uniform(0.5, 1.5) * self.pace

    async def open_link(self) -> None:
        await self.tab.load(self.link)
        if not self.tab.page and not self.tab.find(r'data-ending="([^"]+)"'):
            await self.tab.load(self.link, {})

    async def take_part(self) -> None:
        await asyncio.sleep(self.session.opens + self.rng.uniform(0, 3 * self.pace))
        if self.kind == "late":
            await asyncio.sleep(self.rng.uniform(0, 2 * self.patience))
        await self.open_link()
        try:
            while self.tab.page and not self.notes.totals:
                slip = await real_time.play(self) if self.tab.page == "Play" else self.slip()
                if slip == "leave":
                    return await asyncio.sleep(self.thought())
                await self.use_page(slip)
        finally:
            self.tab.close()

    async def use_page(self, slip: str) -> None:
        tab = self.tab
        if slip == "go out":
            tab.close()
            await asyncio.sleep(self.absence())
            await self.open_link()
        elif tab.page == "Play":
            await tab.load()
        elif slip == "reload":
            if await tab.linger(self.thought() / 2):
                await tab.load()
        elif tab.waits and tab.page != "Missed":
            await tab.linger(FOR_EVER)
        elif column := tab.find(r'name="(guess|entered|action|wtp|offer_\d|accepted_\d)"'):
            await self.decide(column, slip)
        elif tab.page == "Missed":
            if await tab.linger(self.absence() if self.kind == "idle" else self.thought()):
                self.notes.returns += 1
                await tab.load(form={})
        elif await tab.linger(self.thought() * (3 if slip else 1)):
            agrees: dict[str, object] = {
                "consented": self.rng.random() > 0.02,
                "screen_width": 1280,
            }
            quiz = self.session.quiz(tab.game) if tab.page == "Quiz" else {}
            await tab.load(form=agrees if tab.page == "Consent" else quiz)

    async def decide(self, column: str, slip: str) -> None:
        tab, url = self.tab, self.tab.url
        game, number, shown = tab.game, int(tab.find(r"Round (\d+)")), tab.shown
        value, other = self.rng.sample(CHOICES[column.split("_")[0]], 2)
        last_moment = tab.left() - MARGIN - 0.1
        if slip == "too late":  # as on a line that holds the answer up
            await asyncio.sleep(tab.left() + self.rng.uniform(0, 2))
        else:
            seconds = {"idle": FOR_EVER, "last moment": last_moment}.get(slip, self.thought())
            if not await tab.linger(seconds if slip == "idle" else min(seconds, last_moment)):
                return

        def form(choice: int) -> dict[str, object]:
            is_yes_or_no = column.startswith(("entered", "accepted"))
            return {column: bool(choice) if is_yes_or_no else choice, "rt": 0}

        answer = Answer(game, number, column, value, (shown, FOR_EVER), tab.left() >= MARGIN)
        self.notes.answers.append(answer)
        await tab.load(form=form(value))
        answer.span = (shown, time.time())
        answer.acknowledged = tab.page != "Missed" and "dropped out" not in self.notes.endings
        if slip == "second tab" and tab.url != url:
            await tab.load(url, form(other))  # from a tab that is out of date
