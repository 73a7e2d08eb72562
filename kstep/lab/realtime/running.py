"""The cohorts that this server is running. Call these functions from any thread."""

import asyncio
import logging
from typing import Any

from kstep.lab.internals import downloads
from kstep.lab.play import clock
from kstep.lab.realtime import channel
from kstep.lab.realtime.cohort import Cohort
from kstep.lab.realtime.store import DatabaseStore, patiently

log = logging.getLogger("kstep")
RESTART_SECONDS = 3
# The session's code, because SQLite gives a deleted session's row numbers to the next.
Key = tuple[Any, str, int, int]  # the Player class, that code, the subsession and the cohort
cohorts: dict[Key, Cohort | None] = {}


def key_of(player: Any) -> Key:
    return type(player), player.session.code, player.subsession_id, player.cohort


def ensure(player: Any) -> None:
    """Run this player's cohort, from wherever the database says that it is, unless it runs."""
    key = key_of(player)

    async def keep() -> None:
        if key in cohorts:
            return
        cohorts[key] = None
        downloads.playing.add(key)
        while True:
            try:
                await run(key)
                break
            except Exception:
                log.exception("A cohort failed, and will go on from its next round")
                await asyncio.sleep(RESTART_SECONDS)
        del cohorts[key]
        downloads.playing.remove(key)

    clock.spawn(keep)


async def run(key: Key) -> None:
    model, session, *place = key
    if not (course := await patiently(model.load_course, *place)):
        return
    names = {p.code: channel.name(model.get_folder_name(), p.code) for p in course.people}
    lines = {code: channel.lines[name] for code, name in names.items()}
    cohort = cohorts[key] = Cohort(course, lines, DatabaseStore(model, session, course.people))
    await cohort.run()
    for name in names.values():
        channel.lines.pop(name).listener = None


def withdraw(player: Any) -> None:
    key, person = key_of(player), player.id

    async def end() -> None:
        if cohort := cohorts.get(key):
            cohort.members[person].end()

    clock.spawn(end)
