"""Covered boxes on a decision page, with every look recorded.

The page shows `kstep/box.html` for each value and `kstep/lookups.html` once. Its Player has a
text field `lookups` and a method `boxes()`, which names them. Looks arrive with the answer, or as
a beacon when the page is left in any other way.
"""

import itertools
import json
import random
from collections.abc import Iterable, Sequence
from typing import Any

from itsdangerous import BadSignature
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from kstep.games.lookups import Log, Visit
from kstep.lab import export
from kstep.lab.decision_pages import DecisionPage
from kstep.lab.internals import database, server
from kstep.lab.internals.sessions import app_module


def log_of(player: Any) -> Log:
    return Log.from_text(player.field_maybe_none("lookups"))


def record(player: Any, report: Any) -> None:
    log = log_of(player)
    if log.visits and isinstance(report, str | bytes):
        log.merge(report, player.boxes())
        player.lookups = log.to_text()


class CoveredPage(DecisionPage):
    """A decision page that records every look at its covered boxes.

    Example:
        ```python
        class Choose(CoveredPage):
            form_fields = ["action"]
        ```
    """

    def stage(self) -> int:
        return 1

    def on_post(self) -> Response:
        record(self.player, self.posted.get("lookups"))  # even if the answer is late or refused
        return super().on_post()

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        player = self.player
        if player.boxes():
            log = log_of(player)
            token = server.sign(f"{player.app}-{player.id}-{self.participant.code}")
            context |= {"lookups_url": f"/lookups/{token}", "visit": len(log.visits)}
            log.visits.append(Visit(self.stage()))
            player.lookups = log.to_text()
        return super().get_context_data(**context)


async def beacon(request: Request) -> Response:
    try:
        app, key, code = server.unsign(request.path_params["token"]).split("-")
    except (BadSignature, ValueError):
        return Response(status_code=404)

    def save(report: bytes) -> None:
        player = database.get(app_module(app).Player, int(key))
        if player and player.participant.code == code:
            record(player, report)

    await run_in_threadpool(save, await request.body())
    return Response(status_code=204)


server.add_route(Route("/lookups/{token}", beacon, methods=["POST"]))


def table(app: str, players: Iterable[Any]) -> export.Rows:
    """The table `<app>_lookups`, with a row for each look.

    Args:
        app: The app's name.
        players: What oTree passes to an export function.
    """
    players = list(players)
    records = (
        export.person_columns(player.participant) | {"round": player.round_number} | look
        for player in players
        for look in log_of(player).records()
    )
    return export.tabulate(export.table_of(f"{app}_lookups", players), records)


def simulated(player: Any, boxes: Sequence[str], rt: str, rng: random.Random) -> str:
    """A bot's report of opening these boxes in turn, at random moments within `rt` seconds."""
    cuts = [0, *itertools.accumulate(rng.uniform(0.5, 1.5) for _ in range(2 * len(boxes) + 1))]
    moments = [round(cut / cuts[-1] * float(rt), 3) for cut in cuts[1:]]
    looks = [[box, *moments[2 * n : 2 * n + 2], "mouse"] for n, box in enumerate(boxes)]
    return json.dumps({len(log_of(player).visits) - 1: looks})
