"""The experimenter's live view of a session, and its two buttons."""

import secrets
import time
from collections import Counter
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from kstep.lab import endings, entrance, formats
from kstep.lab.internals import database, pages, server, text
from kstep.lab.play import closing, lobby, presence
from kstep.lab.sessions import games_of, study_of

STUCK_SECONDS = 300  # on one page that is theirs to leave
View = Callable[[Request, Any], Response]


def route(path: str, method: str = "GET") -> Callable[[View], View]:
    """For the admin only. The view gets the session that the path names."""

    def register(view: View) -> View:
        def guarded(request: Request) -> Response:
            if not server.is_admin(request):
                return RedirectResponse("/login", 303)
            token = request.session.setdefault("live_token", secrets.token_hex(16))
            if method == "POST" and request.query_params.get("token") != token:
                return Response("This page has expired; go back and reload it.", 403)
            code = request.path_params.get("code")
            session = code and database.sessions(code=code).first()
            if code and not session:
                return Response("There is no such session.", 404)
            return view(request, session)

        server.add_route(Route(path, guarded, methods=[method], name=view.__name__))
        return view

    return register


@route("/live/")
def index(request: Request, _: None) -> Response:
    sessions = [s for s in database.sessions(archived=False) if "closed" in s.vars][::-1]
    links = [(session, entrance.link(session, str(request.base_url))) for session in sessions]
    return text.page("kstep/admin/Sessions.html", sessions=links)


@route("/live/{code}")
def overview(request: Request, session: Any) -> Response:
    study = study_of(session)
    people = database.participants(session=session, visited=True).all()
    rows = [row_for(person, study.currency) for person in people]
    totals = [endings.pay_of(person).total for person in people if person.status]
    return text.page(
        "kstep/admin/Live.html",
        session=session,
        link=entrance.link(session, str(request.base_url)),
        token=request.session["live_token"],
        closed=pages.is_closed(session),
        rows=rows,
        counts=sorted(Counter(row["state"] for row in rows).items()),
        free=session.num_participants - len(rows),
        in_lobby=sum(row["page"] == "Lobby" and row["state"] == "waiting" for row in rows),
        owed=formats.money(sum(filter(None, totals), Decimal(0)), study.currency),
        charts=charts(session),
    )


@route("/live/{code}/chart")
def projection(_: Request, session: Any) -> Response:
    """No names and no earnings, so that a class may see it."""
    return text.page("kstep/admin/Projection.html", charts=charts(session))


@route("/steer/{code}/start", "POST")
def start_now(_: Request, session: Any) -> Response:
    for app in games_of(session):
        lobby.check(app, session.id, hurry=True)
    return RedirectResponse(f"/live/{session.code}", 303)


@route("/steer/{code}/close", "POST")
def close_session(_: Request, session: Any) -> Response:
    closing.close(session)
    return RedirectResponse(f"/live/{session.code}", 303)


def charts(session: Any) -> list[tuple[str, Any]]:
    drawn = {app: model.chart(session) for app, model in games_of(session).items()}
    return [(f"{app}/chart.html", chart) for app, chart in drawn.items() if chart]


def row_for(person: Any, currency: str) -> dict[str, Any]:
    link, place = presence.links[person.code], pages.whereabouts(person)
    seconds = round(time.time() - (place["since"] or time.time()))
    states = {
        person.status: bool(person.status),
        "gone": not presence.is_present(person),
        "timed out": person.away,
        "waiting": place["waiting"],
        "stuck": seconds > STUCK_SECONDS,
        "playing": True,
    }
    total = endings.pay_of(person).total if person.status else None
    return place | {
        "seat": person.id_in_session,
        "label": text.label_of(person),
        "link": pages.start_url(person),
        "state": next(state for state, holds in states.items() if holds),
        "seconds": "" if person.status else f"{seconds // 60}:{seconds % 60:02}",
        "round_trip": link.round_trip_ms if link.present else None,
        "hidden": link.present and link.hidden,
        "total": "" if total is None else formats.money(total, currency),
    }
