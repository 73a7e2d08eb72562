"""oTree's one lock on the database, which now also keeps queueing from costing anyone time."""

import asyncio
from typing import Literal

from otree.database import db

from kstep.lab.environment import is_scratch
from kstep.lab.play import clock


class Lock(asyncio.Lock):
    """Serves in order of arrival, so an answer that beat its deadline is ahead of the alarm."""

    async def acquire(self) -> Literal[True]:
        clock.queued_at.set(clock.queued_at.get() or clock.now())
        await super().acquire()
        self.taken_at = clock.now()
        clock.note_silence(clock.arrival())  # a queue that is this slow holds up every page
        return True

    def release(self) -> None:
        clock.note_silence(self.taken_at)  # nobody could load a page meanwhile
        clock.queued_at.set(None)
        super().release()


lock = Lock()


def give_way() -> None:
    """From a thread that holds the lock for a long job: commit, and let the queue go first."""

    async def queue_again() -> None:
        lock.release()
        await lock.acquire()

    db.commit()
    if clock.loop and lock.locked() and not is_scratch():
        asyncio.run_coroutine_threadsafe(queue_again(), clock.loop).result()
