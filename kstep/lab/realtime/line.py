"""One person's line to the server. It outlasts their sockets, and knows how good it is."""

import asyncio
import json
import statistics
from collections import deque
from dataclasses import dataclass, field
from typing import Any, Protocol

from kstep.games.realtime import FREEZE_MS, Facts, Refused, whole
from kstep.lab.play import clock
from kstep.lab.realtime.wire import Wire

PING_MS = 500
SYNC_PINGS = 8  # sent back to back on a new socket; the clocks go by the quickest of the last 8
STALL_MS = 100  # a timer this late means that the server was silent, not the browser
RATE = 80  # messages a second; a browser sends about 42 at most
BURST = 240  # what a stalled connection may deliver at once
UNATTENDED_GRACE_MS = 10_000  # outside a game
RECONNECT_MS = 5000  # more, after a stall for which pages will have given their sockets up
STARTED = clock.ticks()


def now_ms() -> float:
    return 1000 * (clock.ticks() - STARTED)


class Listener(Protocol):
    grace_ms: int

    def on_connected(self) -> None: ...
    def on_gone(self) -> None: ...
    def on_message(self, message: list[Any]) -> None: ...


@dataclass
class Quality:
    """What is known about a line since this was made."""

    round_trips: deque[float] = field(default_factory=lambda: deque(maxlen=1000))
    longest_gap: int = 0
    unfocused: float = 0
    reconnects: int = 0
    server_lag: float = 0


class Line:
    def __init__(self) -> None:
        self.listener: Listener | None = None
        self.wire: Wire | None = None
        self.pings: deque[float] = deque(maxlen=16)  # unanswered
        self.syncs: deque[tuple[float, float]] = deque(maxlen=SYNC_PINGS)  # round trip, offset
        self.heard = self.beat_due = self.refilled = 0.0
        self.timer: asyncio.TimerHandle | None = None
        self.allowance: float = BURST
        self.clock_tick: float | None = None
        self.blurred_at: float | None = None
        self.quality = Quality()

    @property
    def connected(self) -> bool:
        return self.wire is not None and bool(self.syncs)

    @property
    def quiet(self) -> bool:
        """Whether the last ping but one has had no answer."""
        return not self.connected or now_ms() - self.heard > 2 * PING_MS

    def send(self, message: Facts) -> None:
        if self.wire and self.syncs:
            self.wire.send(message)

    def spend(self, cost: int) -> bool:
        now = now_ms()
        self.allowance = min(self.allowance + (now - self.refilled) * RATE / 1000, BURST)
        self.refilled = now
        if affordable := self.allowance >= cost:
            self.allowance -= cost
        return affordable

    def attach(self, wire: Wire) -> None:
        """The newest tab takes over."""
        if self.wire:
            self.wire.send({"screen": "replaced"})
            self.wire.close()
        self.wire = wire
        self.pings.clear()
        self.syncs.clear()  # a new page has a new clock
        self.quality.reconnects += 1
        self.ping()
        if not self.timer:
            self.expect(0)

    def detach(self, wire: Wire) -> None:
        if wire is self.wire:
            if self.syncs:
                self.heard = min(self.heard + PING_MS, now_ms())
            self.wire = None

    def expect(self, loading_ms: float) -> None:
        """Start watching for silence, after some time for a page to load."""
        self.heard = now_ms() + (0 if self.connected else loading_ms)
        if not self.timer:
            self.beat_in(PING_MS)

    def beat_in(self, delay_ms: float) -> None:
        self.beat_due = now_ms() + delay_ms
        self.timer = asyncio.get_running_loop().call_later(delay_ms / 1000, self.beat)

    def beat(self) -> None:
        now = now_ms()
        lag = now - self.beat_due
        self.quality.server_lag = max(self.quality.server_lag, lag)
        self.heard += lag if lag > STALL_MS else 0
        if lag > FREEZE_MS:
            self.heard = max(self.heard, now + RECONNECT_MS)
        left = self.heard + (self.listener.grace_ms if self.listener else UNATTENDED_GRACE_MS) - now
        if left > 0:
            self.ping()
            self.beat_in(min(PING_MS, left))
            return
        wire, self.wire, self.timer = self.wire, None, None
        if wire:
            wire.transport.abort()
        if self.listener:
            self.listener.on_gone()

    def ping(self) -> None:
        """The server asks, because a background tab answers messages but runs its timers late."""
        if self.wire:
            self.pings.append(asked := round(now_ms(), 2))
            offset = round(min(self.syncs)[1], 2) if self.syncs else None
            self.wire.send({"ping": asked, "offset": offset})

    def receive(self, data: bytes) -> None:
        try:
            self.dispatch(data)
        except Refused as refusal:
            self.send({"refused": str(refusal)})

    def dispatch(self, data: bytes) -> None:
        try:
            message = json.loads(data.decode())
        except ValueError:
            raise Refused("malformed") from None
        match message:
            case ["pong", asked, browser_time, tick]:
                self.on_pong(asked, real(browser_time, 1e14), real(tick, 1e4))
            case ["gap", gap]:
                self.quality.longest_gap = max(self.quality.longest_gap, whole(gap, 0, 10**9))
            case ["focus", bool(focused)]:
                self.count_blur()
                self.blurred_at = None if focused else now_ms()
            case [str(), *_] if self.listener:
                self.listener.on_message(message)
            case _:
                raise Refused("malformed")

    def on_pong(self, asked: Any, browser_time: float, tick: float) -> None:
        """Only these count as signs of life, so that no move or answer can shift a time-out."""
        if asked not in self.pings:
            raise Refused("out of turn")
        self.pings.remove(asked)
        self.heard, self.clock_tick = now_ms(), tick
        round_trip = self.heard - asked
        self.quality.round_trips.append(round_trip)
        self.syncs.append((round_trip, asked + round_trip / 2 - browser_time))
        if len(self.syncs) < SYNC_PINGS:
            self.ping()
        if len(self.syncs) == 1 and self.listener:
            self.listener.on_connected()

    def round_trip(self) -> float | None:
        """In ms, once there have been enough of them to tell."""
        trips = [trip for trip, _ in list(self.syncs)]
        return statistics.median(trips) if len(trips) == SYNC_PINGS else None

    def count_blur(self) -> None:
        if self.blurred_at is not None:
            self.quality.unfocused += now_ms() - self.blurred_at
            self.blurred_at = now_ms()

    def take_quality(self) -> Facts:
        """The exported columns for the time since this was last called."""
        self.count_blur()
        quality, self.quality = self.quality, Quality()
        trips = list(quality.round_trips) or [trip for trip, _ in self.syncs]
        return {
            "round_trip": round(statistics.median(trips), 1) if trips else None,
            "round_trip_max": round(max(trips), 1) if trips else None,
            "clock_tick": self.clock_tick,
            "longest_gap": quality.longest_gap or None,
            "unfocused": round(quality.unfocused),
            "reconnects": quality.reconnects,
            "server_lag": round(quality.server_lag),
        }


def real(value: Any, highest: float) -> float:
    if type(value) not in (int, float) or not 0 <= value <= highest:
        raise Refused("malformed")
    return float(value)
