"""The experimenter ends a session, wherever its people are."""

from typing import Any

from kstep.lab import endings
from kstep.lab.internals import database, pages
from kstep.lab.play import absence, lobby, watch
from kstep.lab.sessions import first_players
from kstep.lab.study import Ending


def close(session: Any) -> None:
    session.vars["closed"] = True
    playing = database.participants(session=session, status="", visited=True).all()
    for person in playing:
        lobby.stop_waiting(person)
    endings.end_together({person: ending_of(person) for person in playing})
    endings.settle_waiting(session, final=True)
    watch.keep(session.id)


def ending_of(person: Any) -> Ending:
    if not pages.has_answered_a_page(person):
        return Ending.STUDY_FULL
    if absence.has_left(person):
        return endings.ending_of_absent(person)
    begun = any(player.begun() for player in first_players(person))
    return Ending.FINISHED if begun else Ending.NO_PARTNER
