"""A bad line between a browser and a server on loopback, for benchmarks and tests."""

import asyncio
import re
import threading
import time
from contextlib import suppress
from typing import Self

REQUEST = re.compile(rb"(?:GET|HEAD|POST) \S+(?= HTTP/1\.1\r\n)")


class Proxy:
    """A TCP proxy to `port` that delays bytes by `delay` seconds each way.

    A new connection first waits for `handshake` seconds. `requests` lists all that was asked,
    as in "GET /login", whether or not it got through.

        with Proxy(server.port, delay=0.12) as line:
            page.goto(line.through(link))
            line.cut()
            line.mend()
    """

    def __init__(self, port: int, delay: float = 0, handshake: float = 0) -> None:
        self.target, self.delay, self.handshake = port, delay, handshake
        self.requests: list[str] = []
        self.down = False
        self.holding_up = self.holding_down = False  # keep bytes back, to and from the server
        self.writers: set[asyncio.StreamWriter] = set()

    def __enter__(self) -> Self:
        listening = threading.Event()
        self.thread = threading.Thread(target=lambda: asyncio.run(self.serve(listening)))
        self.thread.start()
        listening.wait()
        return self

    def __exit__(self, *_: object) -> None:
        self.cut()
        self.loop.call_soon_threadsafe(self.finished.set)
        self.thread.join()

    def through(self, url: str) -> str:
        return url.replace(f":{self.target}/", f":{self.port}/")

    def asked(self, start: str) -> int:
        return sum(request.startswith(start) for request in self.requests)

    def cut(self) -> None:
        """Break every connection, and each new one, until `mend`."""
        self.down = True
        for writer in list(self.writers):
            self.loop.call_soon_threadsafe(writer.transport.abort)

    def mend(self) -> None:
        self.down = self.holding_up = self.holding_down = False

    async def serve(self, listening: threading.Event) -> None:
        self.loop, self.finished = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self.connect, "127.0.0.1", 0)
        self.port = server.sockets[0].getsockname()[1]
        listening.set()
        await self.finished.wait()
        server.close()

    async def connect(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        ends = {writer}
        with suppress(OSError, asyncio.CancelledError):
            await asyncio.sleep(self.handshake)
            if self.down:
                await self.read(reader)
            else:
                answers, onward = await asyncio.open_connection("127.0.0.1", self.target)
                ends.add(onward)
                self.writers |= ends
                await asyncio.gather(
                    self.carry(reader, onward, "holding_up"),
                    self.carry(answers, writer, "holding_down"),
                )
        self.writers -= ends
        for end in ends:
            end.close()

    async def read(self, reader: asyncio.StreamReader) -> bytes:
        with suppress(OSError):
            data = await reader.read(65536)
            if found := REQUEST.match(data):
                self.requests.append(found[0].decode())
            return data
        return b""

    async def carry(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, holding: str
    ) -> None:
        queue: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

        async def deliver() -> None:
            while True:
                due, data = await queue.get()
                await asyncio.sleep(due - time.monotonic())
                while getattr(self, holding) and not writer.is_closing():
                    await asyncio.sleep(0.01)
                if not data or writer.is_closing():
                    return writer.close()
                writer.write(data)

        delivery = asyncio.create_task(deliver())
        while data := await self.read(reader):
            queue.put_nowait((time.monotonic() + self.delay, data))
        queue.put_nowait((time.monotonic() + self.delay, b""))
        await delivery
