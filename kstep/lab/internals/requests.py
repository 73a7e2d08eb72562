"""One transaction a request: read it whole, take the lock, commit, and only then answer."""

import asyncio
import logging
from contextlib import nullcontext
from typing import Any

import otree.middleware
from otree.database import db
from starlette.concurrency import run_in_threadpool
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kstep.lab.environment import is_scratch
from kstep.lab.internals import lock, text
from kstep.lab.internals.database import Unavailable
from kstep.lab.play import clock

log = logging.getLogger("kstep")
MAX_BODY = 1_000_000
BODY_SECONDS = 30
RETRY_SECONDS = 25  # for the database to come back; proxies commonly give up at 30
# Slow pages for the admin. They read on a connection of their own and never write.
READ_ONLY = ("/session_data/", "/api/export_wide", "/api/export_app", "/live/")


class Transactions:
    """oTree's own middleware holds the lock while a slow client is still sending."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].startswith("/static/"):
            return await self.app(scope, receive, send)
        try:
            async with asyncio.timeout(BODY_SECONDS):
                body = await read_body(receive)
        except (TimeoutError, ConnectionError):
            return await PlainTextResponse("Incomplete request", 408)(scope, receive, send)
        if len(body) > MAX_BODY:
            return await PlainTextResponse("Request too large", 413)(scope, receive, send)
        response: list[Message] = []
        try:
            await self.answer_patiently(scope, body, response)
        finally:
            for message in response:  # after an error this is the error page
                await send(message)
        return None

    async def answer_patiently(self, scope: Scope, body: bytes, response: list[Message]) -> None:
        """A repeat is safe: a page that was already accepted only redirects."""
        give_up = clock.now() + RETRY_SECONDS
        while True:
            try:
                return await self.answer(dict(scope), body, response)
            except Unavailable as error:
                response.clear()
                if is_scratch():
                    raise
                clock.resume()
                if clock.now() > give_up:
                    log.error("Play is paused: the database cannot be used: %s", error.orig)
                    return response.extend(unavailable())
                await asyncio.sleep(0.5)

    async def answer(self, scope: Scope, body: bytes, response: list[Message]) -> None:
        async def receive() -> Message:
            return {"type": "http.request", "body": body}

        async def hold(message: Message) -> None:
            response.append(message)

        read_only = scope["path"].startswith(READ_ONLY) and not is_scratch()
        async with nullcontext() if read_only else lock.lock:
            db.new_session()
            db._db.autoflush = not read_only  # merely reading `participant.vars` marks it changed
            try:
                await self.app(scope, receive, hold)
                if not read_only and response[0]["status"] < 500:
                    accepted, response[:] = response[:], []
                    await run_in_threadpool(db.commit)
                    response[:] = accepted
            finally:
                db.close()


def unavailable() -> list[Message]:
    """A page that tries again by itself, as does a page that was sending an answer."""
    page = text.page("kstep/Paused.html", 503)
    page.headers["Retry-After"] = page.headers["Refresh"] = "3"
    return [
        {"type": "http.response.start", "status": 503, "headers": page.raw_headers},
        {"type": "http.response.body", "body": page.body},
    ]


async def read_body(receive: Receive) -> bytes:
    body = bytearray()
    while len(body) <= MAX_BODY:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ConnectionError
        body += message.get("body", b"")
        if not message.get("more_body"):
            break
    return bytes(body)


async def rest_in_thread(view: Any) -> None:
    """oTree answers REST calls on the event loop, where creating a session freezes every socket."""
    view.request = otree.middleware.Request(view.scope, receive=view.receive)
    try:
        view._payload = await view.request.json() if await view.request.body() else {}
    except (ValueError, RecursionError):
        response = PlainTextResponse("The body is not JSON", 400)
    else:
        response = await run_in_threadpool(view.inner_dispatch, view.request)
    await response(view.scope, view.receive, view.send)
