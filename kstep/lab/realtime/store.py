"""A live cohort's reads and writes. They wait out a database that cannot be reached."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from kstep.lab import endings
from kstep.lab.internals import database
from kstep.lab.play import absence, clock
from kstep.lab.realtime.course import Person, Row
from kstep.lab.study import Ending

T = TypeVar("T")
RETRY_SECONDS = 0.5


async def patiently(work: Callable[..., T], *arguments: Any) -> T:
    """`work` must be safe to repeat, since a commit can succeed and its reply be lost."""
    while True:
        try:
            return await database.transaction(work, *arguments)
        except database.Unavailable:
            clock.resume()
            await asyncio.sleep(RETRY_SECONDS)


class DatabaseStore:
    def __init__(self, model: Any, session: str, people: Sequence[Person]) -> None:
        self.model, self.session, self.rows = model, session, model.trial_rows()
        self.away = {person.key: person.away for person in people}
        self.pending: list[Callable[[], None]] = []
        self.turn = asyncio.Lock()

    async def write(self, work: Callable[..., None], *arguments: Any) -> None:
        """All that queued up behind one commit shares the next."""
        self.pending.append(job := partial(work, *arguments))
        async with self.turn:
            if job in self.pending:
                batch = self.pending.copy()
                await patiently(self.carry_out, batch)
                del self.pending[: len(batch)]

    def carry_out(self, batch: list[Callable[[], None]]) -> None:
        # If the session was deleted, its row numbers may be another's by now.
        if database.sessions(code=self.session).first():
            for job in batch:
                job()

    async def for_each(self, people: Sequence[Person], work: Callable[[Any], None]) -> None:
        def each() -> None:
            keys = [person.key for person in people]
            for player in database.with_participants(self.model, self.model.id.in_(keys)):
                work(player)

        await self.write(each)

    async def open(self, rows: list[Row]) -> None:
        await self.write(self.rows.open, rows)

    async def close(self, rows: list[Row]) -> None:
        await self.write(self.rows.close, rows)

    async def drop(self, people: Sequence[Person]) -> None:
        await self.for_each(people, lambda p: endings.end(p.participant, Ending.DROPPED_OUT))

    async def finish(self, people: Sequence[Person], away: bool, early: bool) -> None:
        await self.for_each(people, lambda player: player.finish(away, early))

    def note_away(self, person: Person, away: bool) -> None:
        """Starts their time to come back. Play does not wait for it."""

        def note(player: Any) -> None:
            if not (player.done or player.participant.status):
                absence.set_away(player.participant, away)

        if self.away[person.key] != away:
            self.away[person.key] = away
            clock.spawn(lambda: self.for_each([person], note))
