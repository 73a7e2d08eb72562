"""What a real-time game needs from the server: sockets of its own, and a loop that never stalls."""

import asyncio
import gc
import sys
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.protocols.websockets.websockets_impl import WebSocketProtocol

# The loop gives up the interpreter at every read and write of a socket. While a thread renders a
# page or an export, it would wait 5 ms, Python's default, to get it back each time.
SWITCH_SECONDS = 0.00002
protocols: dict[bytes, type[asyncio.Protocol]] = {}


class Uncompressed(WebSocketProtocol):
    """Compressing one download would stop every cursor, and each socket would hold 300 kB."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.available_extensions = None


class Upgrading(H11Protocol):
    def handle_upgrade(self, event: Any) -> None:
        ours = (kind for prefix, kind in protocols.items() if event.target.startswith(prefix))
        self.ws_protocol_class = next(ours, Uncompressed) if event.method == b"GET" else None
        super().handle_upgrade(event)

    def timeout_keep_alive_handler(self) -> None:
        """After a stall, timers ring before the requests that came meanwhile have been read."""
        self.timeout_keep_alive_task = self.loop.call_later(0.1, super().timeout_keep_alive_handler)


async def tune() -> None:
    sys.setswitchinterval(SWITCH_SECONDS)
    gc.collect()
    gc.freeze()  # or each full collection would walk all that was imported


def serve_directly(prefix: str, protocol: type[asyncio.Protocol]) -> None:
    """Hand sockets whose path starts with `prefix` to `protocol`, past ASGI and oTree."""
    protocols[prefix.encode()] = protocol
