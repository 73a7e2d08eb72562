"""Who gets which seat, by oTree's links as by the study's own."""

from collections.abc import Callable
from typing import Any

import otree.views.participant as views
from otree.common import random_chars_8
from otree.database import db
from otree.models import Participant, Session
from otree.views.admin import SessionStartLinks
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from kstep.lab.internals import text

# `kstep.lab.entrance` gives these their rules. Without it, sessions behave as in oTree.
has_left: Callable[[Any], bool] = lambda participant: False  # noqa: E731
needs_id: Callable[[Any], bool] = lambda session: False  # noqa: E731
otree_start_links = SessionStartLinks.inner_dispatch
otree_mturk_start = views.MTurkStart.get


class WrongLink(Exception):
    """The session, whose code is the argument, takes people only by the study's link."""


def free_seat(session: Any) -> Any:
    """One that nobody has opened, or else one that was left before its first page was answered."""
    open_seats = session.pp_set.filter_by(status="").order_by("id")
    if seat := open_seats.filter_by(visited=False).first():
        return seat
    on_first_page = open_seats.filter(Participant._index_in_pages <= 1)
    if seat := next(filter(has_left, on_first_page), None):
        seat.code = random_chars_8()  # every link of the former holder has the old one
        seat.label = seat._last_request_timestamp = None
        seat._index_in_pages = 0
        seat.vars.update(assignment="", submit_to="")
    return seat


def seat_by_label(session: Any, label: str | None) -> Any:
    """oTree's own fails if two seats have the label."""
    if needs_id(session):
        raise WrongLink(session.code)
    if seat := text.holder_of(session, label or "") or free_seat(session):
        seat.initialize(label)
    return seat


def seat_by_cookie(session: Any, cookies: dict[str, str]) -> Any:
    name = f"session_{session.code}_participant"
    own = session.pp_set.filter_by(code=cookies.get(name, "")).first()
    if seat := own or seat_by_label(session, None):
        cookies[name] = seat.code
    return seat


def leading_to_study(get: Callable[[Any, Request], Response]) -> Callable[..., Response]:
    def follow(view: Any, request: Request) -> Response:
        try:
            return get(view, request)
        except WrongLink as session:
            return RedirectResponse(f"/study/{session}?{request.url.query}", 302)

    return follow


join = leading_to_study(views.SessionWideLink.get)
visit_room = leading_to_study(views.AssignVisitorToRoom.get)


@leading_to_study
def mturk_start(view: Any, request: Request) -> Response:
    if needs_id(session := db.get_or_404(Session, code=request.path_params["code"])):
        raise WrongLink(session.code)
    return otree_mturk_start(view, request)


def start_links(view: Any, request: Request) -> Response:
    """The admin's first page for a session. Where IDs are needed, all its links would be wrong."""
    if needs_id(session := db.get_or_404(Session, code=request.path_params["code"])):
        return RedirectResponse(f"/live/{session.code}", 302)
    return otree_start_links(view, request)


def none_left() -> Response:
    return text.page("kstep/Full.html", 404, exit=None, fee="", closed=False)


def explain(_: Request, error: HTTPException) -> Response:
    return text.page("kstep/Entrance.html", error.status_code, reason="seat gone")
