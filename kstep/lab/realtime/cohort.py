"""The trial loop of one cohort: brief, pair, play, commit, show, and again."""

import asyncio
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Protocol

from kstep.games.realtime import ROLES, Facts, Period, milliseconds
from kstep.lab.play import clock
from kstep.lab.realtime.course import OWN_DOING, Course, Meeting, Person, Row
from kstep.lab.realtime.line import Line, now_ms
from kstep.lab.realtime.match import Match
from kstep.lab.realtime.member import LOADING_MS, Member


class Store(Protocol):
    """Each coroutine returns once its work is committed."""

    async def open(self, rows: list[Row]) -> None: ...
    async def close(self, rows: list[Row]) -> None: ...
    async def drop(self, people: Sequence[Person]) -> None: ...
    async def finish(self, people: Sequence[Person], away: bool, early: bool) -> None: ...
    def note_away(self, person: Person, away: bool) -> None: ...


def closes(started: float, seconds: float) -> float:
    """The end of a time limit, on the clock that pages follow."""
    return now_ms() + 1000 * clock.seconds_left(started, seconds)


class Cohort:
    def __init__(self, course: Course, lines: Mapping[str, Line], store: Store) -> None:
        self.course, self.rules, self.store = course, course.rules, store
        self.change = asyncio.Event()
        grace = milliseconds(self.rules.grace_seconds)
        self.members = {p.key: Member(p, lines[p.code], grace, self.changed) for p in course.people}
        self.waiting_since = clock.now()
        self.round_ends = 0.0  # at the latest

    def staying(self) -> list[Member]:
        return [member for member in self.members.values() if not member.ended]

    def changed(self, member: Member) -> None:
        self.change.set()
        self.store.note_away(member.person, member.away)

    async def until(
        self, condition: Callable[[], bool], started: float = 0, seconds: float = math.inf
    ) -> bool:
        while not condition() and (left := clock.seconds_left(started, seconds)) > 0:
            self.change.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(None if left == math.inf else left):
                    await self.change.wait()
        return condition()

    def show(self, member: Member, screen: str, period: Period, **facts: object) -> None:
        place: Facts = {
            "screen": screen,
            "role": self.rules.ROLE_NAMES[member.person.role],
            "trial": period.number,
            "block": period.block,
            "round": period.round,
            "practice": period.practice,
        }
        member.show(place | self.course.conditions(period) | facts)

    async def run(self) -> None:
        early = False
        for index, period in enumerate(self.course.remaining()):
            if period.opens_part or index == 0:  # a restart may have taken a while
                await self.brief(period)
            if early := not await self.gather(period):
                break
            await self.play_round(period)
            await self.drop([m for m in self.staying() if m.time_outs > self.rules.max_missed])
            await self.count_down()
        for away in (True, False):
            people = [member.person for member in self.staying() if member.away == away]
            await self.store.finish(people, away, early)
        for member in self.staying():
            member.end()

    async def brief(self, period: Period) -> None:
        limit = clock.now(), float(self.rules.briefing_seconds)
        sides = Counter(member.person.role for member in self.staying())
        resumed = not period.opens_part
        for member in self.staying():
            member.ready, partners = False, sides[1 - member.person.role]
            facts = {"closes": closes(*limit), "partners": partners, "resumed": resumed}
            self.show(member, "briefing", period, **facts)
        await self.until(lambda: all(m.ready or not m.awaited for m in self.staying()), *limit)
        for member in self.staying():
            if not member.ready:
                member.set_away()
                member.send_screen()
        self.waiting_since = clock.now()
        await self.count_down()

    async def count_down(self) -> None:
        ends = now_ms() + milliseconds(self.rules.feedback_seconds)
        for member in self.staying():
            member.show(member.screen | {"closes": ends, "next": True, "others": False})
        await asyncio.sleep(float(self.rules.feedback_seconds))

    async def gather(self, period: Period) -> bool:
        """Wait until a pair can be formed. False if that is not going to happen."""

        def roles(test: Callable[[Member], bool]) -> int:
            return len({member.person.role for member in self.staying() if test(member)})

        def here() -> int:
            return roles(lambda member: member.available)

        def hopeless() -> bool:
            return roles(lambda _: True) < len(ROLES)

        while True:
            # Whoever is reloading will either be back or be cut off in a moment.
            reloaded = clock.now(), LOADING_MS / 1000 + float(self.rules.grace_seconds)
            await self.until(lambda: not roles(lambda m: m.awaited and not m.available), *reloaded)
            if hopeless() or here() == len(ROLES):
                return not hopeless()
            if not here():  # then the wait costs nobody anything
                for member in self.staying():
                    self.show(member, "paused", period)
                await self.until(lambda: hopeless() or here() > 0)
                self.waiting_since = clock.now()
                continue
            limit = self.waiting_since, float(self.rules.return_seconds)
            for member in self.staying():
                self.show(member, "unpaired", period, closes=closes(*limit))
            if not await self.until(lambda: hopeless() or here() != 1, *limit):
                for member in self.staying():
                    if member.cut:
                        member.set_away()
                return False
            if here() == len(ROLES):
                await self.count_down()

    async def play_round(self, period: Period) -> None:
        here = [member.person for member in self.staying() if member.available]
        absent = [member for member in self.staying() if not member.available]
        missing = [member.person for member in absent]
        # In a thread, because pairing a large cohort would delay the cursors of another.
        meetings, rows = await asyncio.to_thread(self.course.open, period, here, missing)
        await self.store.open(rows)
        for member in absent:
            member.missed_rounds += not period.practice
            member.set_away()
        self.round_ends = now_ms() + milliseconds(self.rules.longest_seconds())
        paired = {person.key for meeting in meetings for person in meeting.people}
        for member in self.staying():
            if member.person.key not in paired:
                self.show(member, "sitting out", period, closes=self.round_ends, others=True)
        async with asyncio.TaskGroup() as trials:
            for meeting in meetings:
                trials.create_task(self.play(meeting))
        self.waiting_since = clock.now()

    async def play(self, meeting: Meeting) -> None:
        trial, pair = meeting.trial, [self.members[person.key] for person in meeting.people]
        match = Match(trial, [member.line for member in pair])
        for role, member in enumerate(pair):
            member.match = match
            self.show(member, "trial", meeting.period)
            if member.ended:  # while the round was being opened
                match.leave(role)
            elif member.cut:
                match.cut_off(role)
        try:
            await match.finished.wait()
        finally:
            match.stop()
        await self.store.close(self.course.close(meeting, match.quality))
        others = any(member.match not in (None, match) for member in self.members.values())
        wait = {"closes": self.round_ends, "others": True} if others else {}
        for role, member in enumerate(pair):
            member.match, member.time_outs = None, member.time_outs + 1 if trial.idle(role) else 0
            if trial.idle(role):
                member.missed_rounds += not meeting.period.practice
                member.set_away()
            status = trial.status(role)
            points = float(trial.points(role)) if status in OWN_DOING else None
            result = {"status": status.value, "points": points} | trial.result(role) | wait
            self.show(member, "result", meeting.period, **result)

    async def drop(self, members: Sequence[Member]) -> None:
        if members:
            await self.store.drop([member.person for member in members])
        for member in members:
            member.end()
