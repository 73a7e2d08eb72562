"""oTree's own exports, kept from delaying a real-time game.

It builds the Data page's downloads on the event loop, holding the lock. A thread is not enough
during play, because it takes turns with the loop for the interpreter.
"""

import asyncio
import json
import subprocess
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import IO, Any

import otree.channels.consumers
import otree.export
from otree.channels.consumers import WSExportData
from otree.database import db
from starlette.concurrency import run_in_threadpool

EXPORTS = ("export_wide", "export_app", "custom_export_app")
playing: set[Any] = set()  # the real-time cohorts that are running
CHILD = """
import contextlib, json, sys
sys.stdout.reconfigure(encoding="utf-8", newline="")
table, (name, arguments, options) = sys.stdout, json.loads(sys.argv[1])
with contextlib.redirect_stdout(sys.stderr):  # an app may print
    from otree.main import setup
    setup()
    import otree.database, otree.export
    otree.database.db.new_session()
    otree.database.db._db.autoflush = False
    getattr(otree.export, name)(*arguments, table, **options)
"""


def in_child(name: str) -> Callable[..., None]:
    in_process = getattr(otree.export, name)

    def export(*arguments: Any, **options: Any) -> None:
        if not playing:
            return in_process(*arguments, **options)
        file: IO[str] = arguments[-1]
        command = [sys.executable, "-c", CHILD, json.dumps([name, arguments[:-1], options])]
        file.write(subprocess.check_output(command).decode())
        return None

    return export


async def download_in_thread(consumer: Any, _: Any, request: dict[str, Any]) -> None:
    socket, replies = consumer.websocket, []  # only an admin's consumer has this

    async def keep(reply: dict[str, Any]) -> None:
        replies.append(json.dumps(reply))

    def export() -> None:
        db.new_session()
        db._db.autoflush = False  # merely reading `participant.vars` marks it changed
        try:
            asyncio.run(WSExportData.post_receive_json(SimpleNamespace(send_json=keep), request))
        finally:
            db.close()

    try:
        await run_in_threadpool(export)
    finally:
        for reply in replies:  # after an error, this says so
            await socket.send_text(reply)
