"""Looks after each running session: ends those who have left, and settles waiting bonuses."""

from kstep.lab import endings
from kstep.lab.internals import database, pages, server
from kstep.lab.play import absence, alarms, clock, lobby
from kstep.lab.sessions import games_of

SECONDS = 3


def keep(session_id: int) -> None:
    alarms.at(clock.now() + SECONDS, sweep, session_id)


def sweep(session_id: int) -> None:
    if not (session := database.sessions(id=session_id).first()):
        return
    seated = database.participants(session=session, status="", visited=True)
    playing = [person for person in seated if pages.has_answered_a_page(person)]
    for person in playing:
        lobby.count_wait(person)
        if absence.is_out_of_time(person):
            endings.end(person, endings.ending_of_absent(person))
    endings.settle_waiting(session)
    if playing or session.vars["unsettled"]:
        keep(session_id)


def resume_sessions() -> None:
    for session in database.sessions():
        if "closed" not in session.vars:  # none of its apps is kstep's
            continue
        if database.participants(session=session, status="", visited=True).first():
            for app, model in games_of(session).items():
                model.resume(session)
                alarms.at(clock.now(), lobby.check, app, session.id)
        keep(session.id)


async def resume() -> None:
    alarms.at(clock.now(), resume_sessions)


server.background.append(resume)
