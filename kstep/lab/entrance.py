"""The study's link. Opening it takes no seat, so previews cost nothing; pressing Start does."""

import re
from dataclasses import dataclass
from typing import Any

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from kstep.lab import endings, formats
from kstep.lab.internals import database, pages, seats, server, text
from kstep.lab.play import absence
from kstep.lab.recruiting.panels import VALID_ID
from kstep.lab.sessions import study_of
from kstep.lab.study import Ending, Study

MTURK_HOSTS = ("www.mturk.com", "workersandbox.mturk.com", "127.0.0.1", "localhost")
MAX_TURNED_AWAY = 200  # paid for finding the study full; anyone can make up an ID
HOLD_SECONDS = 120  # for which a seat is kept for someone who left it without answering


@dataclass(frozen=True)
class Exit:
    """What `kstep/exit.html` needs to send someone back to the recruiter."""

    panel: str
    code: str
    address: str
    assignment: str  # if the address takes a form


def exit_for(study: Study, ending: Ending, person: str, assignment: str, submit_to: str) -> Exit:
    code, address = study.exit(ending, person)
    by_form = study.recruiter.returns_by_form
    if by_form and address and submit_to:
        address = f"{submit_to}/mturk/externalSubmit"
    return Exit(study.recruiter.title, code, address, assignment * by_form)


def exit_of(participant: Any) -> Exit:
    study, ending = study_of(participant.session), Ending(participant.status)
    if not endings.show_code(participant):
        return Exit(study.recruiter.title, code="", address="", assignment="")
    person = text.label_of(participant)
    return exit_for(study, ending, person, participant.assignment, participant.submit_to)


def link(session: Any, base_url: str) -> str:
    study = study_of(session)
    query = "" if study.id_parameter else study.recruiter.link_query
    return f"{base_url.rstrip('/')}/study/{session.code}{'?' * bool(query)}{query}"


def enter(request: Request) -> Response:
    session = database.sessions(code=request.path_params["code"]).first()
    if not session:
        return notice("unknown", 404)
    study, query = study_of(session), request.query_params
    panel = study.recruiter
    person = query.get(study.id_parameter or panel.id_parameter, "").strip()
    assignment = query.get(panel.assignment_parameter, "").strip()
    if assignment and assignment == panel.preview_marker:
        return notice("preview")
    if not all(VALID_ID.fullmatch(name) for name in (person, assignment) if name) or (
        study.online and not person
    ):
        return notice("bad link", 400)

    cookie = f"seat_{session.code}"
    own_seat = database.participants(session=session, code=request.session.get(cookie, "")).first()
    seat = text.holder_of(session, person) if person else own_seat
    # An ID or a seat label is no secret, so it alone does not open someone's pages.
    if seat and not (seat.assignment in ("", assignment) if study.online else seat is own_seat):
        return notice("taken", 403)
    if not seat:
        if request.method != "POST" and not pages.is_closed(session):
            return notice("welcome")
        submit_to = trusted_mturk(query.get("turkSubmitTo", ""))
        if pages.is_closed(session) or not (seat := seats.free_seat(session)):
            return turn_away(session, person, assignment, submit_to)
        seat.initialize(person)
        seat.assignment, seat.submit_to = assignment, submit_to
        if not study.online:
            request.session[cookie] = seat.code
    return RedirectResponse(pages.start_url(seat), 303)


def has_left(holder: Any) -> bool:
    """Whether someone opened the consent form, gave no answer, and has been gone for a while."""
    if holder.session.config["app_sequence"][0] != "intro":  # other pages may not say who is there
        return False
    return not pages.has_answered_a_page(holder) and absence.is_silent(holder, HOLD_SECONDS)


def needs_id(session: Any) -> bool:
    """Whether the study's link is the only way in, since pay goes to the recruiter's ID."""
    return "closed" in session.vars and not session.is_demo and study_of(session).online


def trusted_mturk(address: str) -> str:
    found = re.fullmatch(r"https?://([\w.]+)(:\d+)?/?", address)
    return address.rstrip("/") if found and found[1] in MTURK_HOSTS else ""


def turn_away(session: Any, person: str, assignment: str, submit_to: str) -> Response:
    study, owed = study_of(session), session.vars["turned_away"]
    fee = study.fee(Ending.STUDY_FULL)
    is_new = person.lower() not in map(str.lower, owed)
    if fee and person and is_new and len(owed) < MAX_TURNED_AWAY:
        owed[person] = assignment
    is_owed = person.lower() in map(str.lower, owed)
    return text.page(
        "kstep/Full.html",
        exit=exit_for(study, Ending.STUDY_FULL, person, assignment, submit_to),
        closed=pages.is_closed(session),
        fee=formats.money(fee, study.currency) if is_owed else "",
    )


def notice(reason: str, status: int = 200) -> Response:
    return text.page("kstep/Entrance.html", status, reason=reason)


seats.has_left, seats.needs_id = has_left, needs_id
server.add_route(Route("/study/{code}", enter, methods=["GET", "POST"]))
