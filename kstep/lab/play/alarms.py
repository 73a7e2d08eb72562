"""Database work that the server does at a set time, whether or not any browser is still there.

Alarms live in memory and may ring for nothing: every job first checks the database for what is
due. `watch` sets them again after a restart.
"""

import asyncio
import logging
from collections.abc import Callable
from typing import Any

from kstep.lab.internals import database
from kstep.lab.play import clock

log = logging.getLogger("kstep")
pending: dict[tuple[Any, ...], asyncio.TimerHandle] = {}
RETRY_SECONDS = 1


def at(when: float, job: Callable[..., None], *arguments: Any) -> None:
    """Run `job(*arguments)` in a transaction. Of two alarms for one job, the earlier stands."""

    def schedule(loop: asyncio.AbstractEventLoop) -> None:
        key, moment = (job, *arguments), loop.time() + when - clock.now()
        if key in pending:
            if pending[key].when() <= moment:
                return
            pending[key].cancel()
        pending[key] = loop.call_at(moment, clock.spawn, lambda: ring(job, arguments))

    if clock.loop:
        clock.loop.call_soon_threadsafe(schedule, clock.loop)


async def ring(job: Callable[..., None], arguments: tuple[Any, ...]) -> None:
    pending.pop((job, *arguments), None)
    try:
        await database.transaction(job, *arguments)
    except database.Unavailable:
        clock.resume()
        at(clock.now() + RETRY_SECONDS, job, *arguments)
    except Exception:
        log.exception("%s failed, and will be tried again", job.__name__)
        at(clock.now() + 10 * RETRY_SECONDS, job, *arguments)
