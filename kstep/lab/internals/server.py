"""oTree's server as one process: loopback by default, with time-outs and backups inside it."""

import asyncio
import logging
import os
import socket
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from typing import Any

import otree.common
import otree.tasks
import uvicorn
from otree import settings
from otree.channels.routing import websocket_routes
from otree.channels.utils import channel_layer
from otree.database import db
from otree.models import Participant
from otree.models_concrete import TaskQueueMessage
from starlette.requests import Request
from starlette.routing import BaseRoute
from websockets.exceptions import ConnectionClosed

from kstep import Refusal
from kstep.lab.environment import ENV_FILE
from kstep.lab.internals import database, logins, rows, seats, startup, static
from kstep.lab.internals.sockets import Upgrading
from kstep.lab.play import clock
from kstep.lab.records import backups, sole_use

log = logging.getLogger("kstep")
background: list[Callable[[], Awaitable[None]]] = [static.read_files]  # started with the server
sign, unsign = otree.common.signer_sign, otree.common.signer_unsign


def add_route(route: BaseRoute) -> None:
    """oTree copies this list, whatever is in it, into its routes. It has no supported hook."""
    websocket_routes.append(route)


def is_admin(request: Request) -> bool:
    cookie = request.session.get(otree.common.AUTH_COOKIE_NAME)
    return not settings.AUTH_LEVEL or cookie == otree.common.AUTH_COOKIE_VALUE


def serve(host: str, port: int | str) -> None:
    sole_use.claim()
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, int(port)), family=family, backlog=2048)
    except (OSError, OverflowError, ValueError) as error:
        raise Refusal(f"cannot listen on {host}:{port}: {error}") from None
    # Accepted sockets inherit this; without it a reply in two parts waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    startup.prepare()
    otree.common.USE_TIMEOUT_WORKER = True
    background.extend([submit_expired_pages, back_up_regularly, sole_use.keep])
    print_links(host, listener.getsockname()[1])
    run(sockets=[listener])
    if database.writes and database.has_sessions():
        print(f"The database was saved as {backups.back_up()}")


def run(sockets: list[socket.socket] | None = None, **address: Any) -> None:
    from otree.asgi import app

    tasks: list[asyncio.Future[None]] = []

    def start() -> None:
        clock.start()
        tasks.extend(asyncio.ensure_future(job()) for job in background)

    app.router.on_startup.append(start)
    app.router.on_shutdown.append(lambda: [task.cancel() for task in tasks])
    app.add_exception_handler(rows.NoSuchSeat, seats.explain)
    guarded = logins.Slowed(app)
    # No access log: its addresses hold participants' codes and recruiters' IDs.
    config = uvicorn.Config(
        guarded, http=Upgrading, ws="websockets", log_level="warning", log_config=None, **address
    )
    uvicorn.Server(config).run(sockets)


def run_dev(host: str, port: str, **_: Any) -> None:
    run(host=host, port=int(port))


def print_links(host: str, port: int) -> None:
    name = socket.gethostname() if host in ("0.0.0.0", "::") else host
    base = f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"
    password = settings.ADMIN_PASSWORD if sys.stdout.isatty() else "OTREE_ADMIN_PASSWORD"
    print(
        f"Create a session  {base}/create_session",
        f"Lab rooms         {base}/rooms",
        f"Links, live view  {base}/live/",
        f"Log in as {settings.ADMIN_USERNAME} with {password} (see {ENV_FILE}). Ctrl-C stops.",
        sep="\n",
        flush=True,
    )


async def submit_expired_pages() -> None:
    """Time out ordinary oTree pages whose browser has gone, in place of oTree's worker process."""

    def due() -> list[int]:
        query = database.find(TaskQueueMessage, TaskQueueMessage.epoch_time <= time.time())
        return [task.id for task in query]

    def take(task_id: int) -> tuple[str, dict[str, Any]]:
        db.delete(task := database.get(TaskQueueMessage, task_id))
        return task.method, task.kwargs()

    def carry_out(method: str, arguments: dict[str, Any]) -> None:
        index = arguments["page_index"]
        if method == "submit_expired_url":
            code = arguments["participant_code"]
            for late in database.participants(code=code, _index_in_pages=index).all():
                late.session.advance_selected_participants([late])
        else:
            for key in arguments["participant_pks"]:
                if (late := database.get(Participant, key)) and late._index_in_pages <= index + 1:
                    late._visit_current_page()

    while True:
        await asyncio.sleep(1)
        try:
            for task_id in await database.transaction(due):
                await database.transaction(carry_out, *await database.transaction(take, task_id))
        except database.Unavailable:
            clock.resume()
        except Exception:
            log.exception("A timed-out page could not be submitted")


async def back_up_regularly() -> None:
    """In a child process, so that copying a large database cannot delay a real-time game."""
    saved = 0
    while True:
        await asyncio.sleep(float(os.environ.get("KSTEP_BACKUP_SECONDS", backups.INTERVAL)))
        if (writes := database.writes) > saved:
            command = [sys.executable, "-m", backups.__name__]
            if await asyncio.to_thread(subprocess.call, command) == 0:
                saved = writes


def run_prodserver(_: object, *, addrport: str | None = None) -> None:
    host, _, port = (addrport or "").rpartition(":")
    default = "127.0.0.1"
    if "DYNO" in os.environ:  # Heroku's router is the only way in, and is not local
        default = "0.0.0.0"
        os.environ.setdefault("FORWARDED_ALLOW_IPS", "*")
    try:
        serve(host or default, port or os.environ.get("PORT") or 8000)
    except Refusal as refusal:
        sys.exit(f"kstep: {refusal}")


def send_from_any_thread(group: str, data: dict[str, Any]) -> None:
    """oTree starts an event loop for each message, and writes to sockets from that wrong one."""
    if channel_layer._subs.get(group):
        clock.spawn(lambda: channel_layer.send(group, data))


def is_news(record: logging.LogRecord) -> bool:
    """A browser that leaves without a goodbye is not worth a traceback."""
    error = record.exc_info and record.exc_info[1]
    return not (isinstance(error, ConnectionClosed) or record.msg == "closing handshake failed")


def quieten_log() -> None:
    for name in ("websockets.server", "uvicorn.error"):
        logging.getLogger(name).addFilter(is_news)
