"""Who has a page open. Every page keeps one small socket, which never touches the database."""

import asyncio
import statistics
import time
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from itsdangerous import BadSignature
from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect
from websockets.exceptions import ConnectionClosed

from kstep.lab.internals import pages, server
from kstep.lab.play import clock

PING_SECONDS = 2
SILENCE_SECONDS = 6  # longer than this without a sign of life counts as gone
MAX_SOCKETS = 8  # for one person


@dataclass
class Link:
    sockets: list[WebSocket] = field(default_factory=list)
    heard_at: float = 0
    connected: bool = False
    hidden: bool = False  # the tab is in the background
    stale_page: int = 0  # a socket that opens late for this page must still hear that it is over
    round_trips: deque[float] = field(default_factory=lambda: deque(maxlen=15))

    @property
    def present(self) -> bool:
        return self.connected and not clock.is_over(self.heard_at, SILENCE_SECONDS)

    @property
    def round_trip_ms(self) -> int | None:
        return round(1000 * statistics.median(list(self.round_trips))) if self.round_trips else None


links: defaultdict[str, Link] = defaultdict(Link)


def page_sent(participant: Any) -> str:
    """Count the person as here until the page's socket takes over, and give its address."""
    link = links[participant.code]
    link.heard_at, link.connected, link.stale_page = clock.now(), True, 0
    return f"/presence/{server.sign(f'{participant.code}-{pages.page_index(participant)}')}"


def is_present(participant: Any) -> bool:
    return pages.is_bot(participant) or links[participant.code].present


def here_until(participant: Any) -> float:
    """The last moment at which they counted as present, which is now if they still do."""
    link = links[participant.code]
    if is_present(participant):
        return clock.now()
    return link.heard_at + (SILENCE_SECONDS if link.connected else PING_SECONDS / 2)


def wake(participant: Any) -> None:
    """Make the person's page load again. That request waits for the current one to commit."""
    link = links[participant.code]
    link.stale_page = pages.page_index(participant)

    for socket in list(link.sockets):
        clock.spawn(partial(tell, socket))  # apart, since the last page's socket may be closing


async def tell(socket: WebSocket) -> None:
    with suppress(ConnectionClosed, OSError, RuntimeError):
        await socket.send_text("reload")


async def listen(socket: WebSocket) -> None:
    try:
        code, page = server.unsign(socket.path_params["token"]).split("-")
    except (BadSignature, ValueError):
        return await socket.close()
    link = links[code]
    if len(link.sockets) >= MAX_SOCKETS:
        return await socket.close()
    await socket.accept()
    link.sockets.append(socket)
    try:
        with suppress(WebSocketDisconnect, ConnectionClosed, OSError, KeyError):
            await keep_in_touch(socket, link, int(page))
    finally:
        link.sockets.remove(socket)
        link.connected = bool(link.sockets)
    return None


async def keep_in_touch(socket: WebSocket, link: Link, page: int) -> None:
    """The server asks, because a background tab answers messages but runs its timers late."""
    while True:
        if link.stale_page >= page:  # every time, so that no lost call leaves anyone waiting
            await socket.send_text("reload")
        asked = time.monotonic()
        await socket.send_text("ping")
        async with asyncio.timeout(3 * SILENCE_SECONDS):
            link.hidden = await socket.receive_text() == "hidden"
        link.round_trips.append(time.monotonic() - asked)
        link.heard_at, link.connected = clock.now(), True
        with suppress(TimeoutError):
            async with asyncio.timeout(PING_SECONDS):
                await socket.receive_text()  # raises as soon as the tab closes
                return  # a page never speaks unasked


server.add_route(WebSocketRoute("/presence/{token}", listen))
