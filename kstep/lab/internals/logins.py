"""Wrong admin passwords and REST keys are logged and slowed, and nobody is locked out."""

import asyncio
import logging
import os
from typing import Any

from otree import settings
from otree.common import AUTH_COOKIE_NAME
from otree.views.cbv import REST_KEY_HEADER, REST_KEY_NAME
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_SECONDS = 5
MAX_ADDRESSES = 10_000
log = logging.getLogger("kstep")


class Slowed:
    """Holds back the reply to a password or key: a second for each wrong one in a row.

    The right one waits as long, or a guesser would not have to wait to learn that they are wrong.
    This wraps all of oTree, so the lock has been released by then: `Slowed(otree.asgi.app)`.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.failures: dict[tuple[str, str], int] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith(("/login", "/api/")):
            return await self.app(scope, receive, send)

        async def send_late(message: Message) -> None:
            if message["type"] == "http.response.start":
                await asyncio.sleep(self.delay(Request(scope), message["status"]))
            await send(message)

        return await self.app(scope, receive, send_late)

    def delay(self, request: Request, status: int) -> int:
        key = request.headers.get(REST_KEY_HEADER)
        if request.scope["path"] == "/login" and request.method == "POST" and status < 400:
            secret, is_wrong = "admin password", status == 200  # the form again
        elif request.scope["path"].startswith("/api/") and key and settings.AUTH_LEVEL:
            secret, is_wrong = "REST key", key != os.environ.get(REST_KEY_NAME)
        else:
            return 0
        address = request.client.host
        count = self.failures.pop((address, secret), 0) + is_wrong
        if is_wrong:
            log.warning("Wrong %s from %r (%d in a row)", secret, address, count)
            self.failures[address, secret] = count
            if len(self.failures) > MAX_ADDRESSES:
                del self.failures[next(iter(self.failures))]
        return min(count, MAX_SECONDS)


def log_out(_: Any, request: Request) -> Response:
    """oTree's own fails for someone who is not logged in."""
    request.session.pop(AUTH_COOKIE_NAME, None)
    return RedirectResponse("/login", 302)
