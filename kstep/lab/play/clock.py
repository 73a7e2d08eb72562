"""The server's event loop, and the clock behind every time limit.

The clock reads as seconds since 1970, but setting the computer's time does not move it. Time in
which the server could not listen is added to every limit that was running.
"""

import asyncio
import bisect
import time
from collections.abc import Callable, Coroutine
from contextvars import ContextVar
from functools import partial
from typing import Any

BEAT_SECONDS = 0.1
STALL_SECONDS = 0.5  # a shorter silence is within the allowance for an answer to arrive
OUTAGE_SECONDS = 5  # after a longer one, pages have to connect again

# Unlike `time.monotonic`, these also count the time for which a laptop sleeps.
ticks: Callable[[], float] = time.perf_counter
if hasattr(time, "clock_gettime"):
    ticks = partial(time.clock_gettime, getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))

loop: asyncio.AbstractEventLoop | None = None  # none under `otree test` and `kstep simulate`
origin = time.time() - ticks()
resumed_at = 0.0
beat_at = float("inf")
stalls: list[tuple[float, float]] = []  # (end, length), in order, since `resumed_at`
stall_listeners: set[Callable[[float], None]] = set()  # each is told the stall's length
queued_at: ContextVar[float | None] = ContextVar("queued_at", default=None)
tasks: set[asyncio.Task[Any]] = set()  # the loop itself keeps only weak references


def now() -> float:
    return origin + ticks()


def arrival() -> float:
    """When the present request or alarm reached the server, however long it has queued since."""
    return queued_at.get() or now()


def queued() -> float:
    """The seconds since then."""
    return now() - arrival()


def not_before(moment: float) -> None:
    """Keep the clock ahead of a stored time, in case the computer's was set back since."""
    global origin
    origin += max(moment - now(), 0)


def start() -> None:
    global loop
    loop = asyncio.get_running_loop()
    resume()
    beat()


def beat() -> None:
    check_loop()
    asyncio.get_running_loop().call_later(BEAT_SECONDS, beat)


def check_loop() -> None:
    """From the loop: tell the listeners if it has just stood still."""
    global beat_at
    since, beat_at = beat_at, now()
    if beat_at - since > STALL_SECONDS:
        note_silence(since)
        for listener in list(stall_listeners):
            listener(beat_at - since)


def note_silence(since: float) -> None:
    """The server has kept people waiting from then until now."""
    end, noted = now(), stalls[-1][0] if stalls else resumed_at
    length = end - max(since, noted)
    if length > OUTAGE_SECONDS:
        resume()
    elif stalls and since < noted and end - since > STALL_SECONDS:  # the last one goes on
        stalls[-1] = (end, stalls[-1][1] + length)
    elif length > STALL_SECONDS:
        stalls.append((end, length))


def resume() -> None:
    """Note that the server has just started, or has been out of reach."""
    global resumed_at
    resumed_at = now()
    stalls.clear()


def deadline(started: float, seconds: float) -> float:
    """The end of a time limit. It is longer by each stall, and starts afresh after an outage."""
    note_silence(beat_at)  # whatever wakes first after a stall may be ahead of the beat
    started = max(started, resumed_at)
    end = started + seconds
    for stalled_until, length in stalls[bisect.bisect(stalls, (started, 0)) :]:
        if stalled_until - length > end + STALL_SECONDS * 2:
            break
        end += min(length, stalled_until - started)
    return end


def seconds_left(started: float, seconds: float) -> float:
    """For a countdown. To judge a limit, use `is_over`."""
    return deadline(started, seconds) - now()


def is_over(started: float, seconds: float) -> bool:
    """Whether a time limit had ended when the present request or alarm arrived."""
    return deadline(started, seconds) <= arrival()


def spawn(job: Callable[[], Coroutine[Any, Any, Any]]) -> None:
    """Run a coroutine on the server's loop, from any thread."""

    def begin() -> None:
        queued_at.set(None)  # or the job would inherit the caller's
        tasks.add(task := asyncio.ensure_future(job()))
        task.add_done_callback(tasks.discard)

    if loop:
        loop.call_soon_threadsafe(begin)
