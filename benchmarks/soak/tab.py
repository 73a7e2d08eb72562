"""What a browser does with a page: load it, keep its socket open, and count down."""

import asyncio
import html
import re
import time
from contextlib import suppress
from typing import Any

import requests

from benchmarks.soak.notes import MARGIN, Notes
from kstep_cli.load.clients import Presence, Socket

RETRY_SECONDS = 0.4
SILENCE_SECONDS = 8  # as in presence.js
UNREACHABLE = (requests.ConnectionError, requests.exceptions.ChunkedEncodingError)


async def fetch(
    http: requests.Session, url: str, form: dict[str, object] | None = None
) -> requests.Response:
    """Tries again for as long as the server is down."""
    while True:
        with suppress(*UNREACHABLE):
            method = "GET" if form is None else "POST"
            response = await asyncio.to_thread(http.request, method, url, data=form)
            response.raise_for_status()
            return response
        await asyncio.sleep(RETRY_SECONDS)


class Closable(Socket):
    """A socket that may be given up at any moment, even while it opens."""

    def on_handshake(self, event: Any) -> None:
        if not self.opened.done():
            super().on_handshake(event)

    def give_up(self) -> None:
        self.opened.cancel()
        if hasattr(self, "transport"):
            self.transport.close()


class Pings(Closable, Presence):
    def __init__(self, url: str) -> None:
        super().__init__(url)
        self.messages: asyncio.Queue[bytes] = asyncio.Queue()

    def on_message(self, data: bytes) -> None:
        super().on_message(data)
        self.messages.put_nowait(data)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self.messages.put_nowait(b"")


class Tab:
    """One person's browser tab. It writes what it is shown in `notes`."""

    def __init__(self, notes: Notes) -> None:
        self.notes, self.http = notes, requests.Session()
        self.url = self.html = self.game = self.page = ""
        self.shown = self.ends = 0.0
        self.stale = asyncio.Event()  # the page's script would load it again
        self.socket: asyncio.Task[None] | None = None

    def find(self, pattern: str) -> str:
        found = re.search(pattern, self.html)
        return html.unescape(found[1]) if found else ""

    def address(self, name: str) -> str:
        return f"ws://{self.url.split('/')[2]}" + self.find(rf'data-{name}="([^"]+)"')

    @property
    def waits(self) -> bool:
        return bool(self.find(r'data-kind="(\w+)"'))

    def left(self) -> float:
        """On the page's own countdown."""
        return self.ends - time.time()

    async def load(self, url: str = "", form: dict[str, object] | None = None) -> None:
        self.close()
        sent = time.time()
        response = await fetch(self.http, url or self.url, form)
        self.url, self.html, self.shown = response.url, response.text, time.time()
        self.game, self.page = self.url.split("/")[-3:-1] if "/p/" in self.url else ("", "")
        self.ends = self.shown + float(self.find(r'data-seconds="([\d.]+)"') or "inf")
        self.notes.pages.append((sent, self.shown))
        self.note_sign(sent)
        if ending := self.find(r'data-ending="([^"]+)"'):
            self.notes.endings.add(ending)
            self.notes.totals |= {self.find(r'id="total">\$([\d.]+)')} - {""}
            self.notes.saw_code |= bool(self.find(r'id="code"[^>]*>(\w+)'))
        self.stale.clear()
        if self.page:
            self.socket = asyncio.create_task(self.keep_in_touch())

    def note_sign(self, sent: float) -> None:
        """In a real-time game only its own socket says whether someone is away."""
        at_ease = self.page not in ("Missed", "Play", "Receipt") and self.left() > MARGIN
        if at_ease or self.page == "Lobby":
            self.notes.signs.append((sent, time.time()))

    async def keep_in_touch(self) -> None:
        lost = False
        while True:
            socket, heard = Pings(self.address("presence")), 0.0
            try:
                with suppress(OSError):  # TimeoutError is one
                    await asyncio.wait_for(socket.open(), SILENCE_SECONDS)
                    while message := await asyncio.wait_for(socket.messages.get(), SILENCE_SECONDS):
                        if message == b"reload" or (lost and self.waits):
                            return self.stale.set()
                        self.note_sign(time.time())
                        if self.page == "Lobby" and heard:
                            self.notes.lobby.append((heard, time.time()))
                        heard = time.time()
            finally:
                socket.give_up()
            lost = True
            await asyncio.sleep(1)

    def close(self) -> None:
        if self.socket:
            self.socket.cancel()

    async def linger(self, seconds: float) -> bool:
        """Leave the page alone. False if it has gone on by itself meanwhile."""
        left = float("inf") if self.waits else self.left()
        try:
            await asyncio.wait_for(self.stale.wait(), max(min(seconds, left, 10**6), 0.001))
        except TimeoutError:
            if seconds < left:
                return True
            await self.load(form={"timeout_happened": 1})
        else:
            await self.load()
        return False
