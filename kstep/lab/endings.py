"""How a person's part in the study ends, and what is left to settle afterwards."""

import time
from typing import Any

from kstep.lab.internals import database, pages
from kstep.lab.play import absence, clock, presence
from kstep.lab.play.earnings import count_rounds, pay_of, settle
from kstep.lab.sessions import first_players, study_of
from kstep.lab.study import Ending
from kstep.tables import Status

__all__ = ["end", "end_together", "pay_of"]


def end(participant: Any, ending: Ending) -> None:
    """The first ending stands."""
    if not participant.status:
        end_together({participant: ending})


def end_together(endings: dict[Any, Ending]) -> None:
    for participant, ending in endings.items():
        participant.status, participant.ended_at = ending.value, time.time()
        participant.changed_at = clock.now()
        study = study_of(participant.session)
        # A panel that is handed a form takes no bonus without it, so it always pays the fee.
        by_code = study.is_rewarded(ending) and not study.recruiter.returns_by_form
        participant.code_shown = None if by_code else True
    for participant, ending in endings.items():
        left = ending == Ending.DROPPED_OUT
        for player in first_players(participant):
            if player.begun():
                player.withdraw(Status.TIMED_OUT if left else Status.INTERRUPTED)
        if left:
            participant.rounds_done = count_rounds(participant)
    for participant in endings:
        presence.wake(participant)
        if not wind_up(participant, final=False):
            participant.session.vars["unsettled"].append(participant.id)
    if endings and not database.participants(session=participant.session, status="").first():
        settle_waiting(participant.session, final=True)


def wind_up(participant: Any, final: bool) -> bool:
    """Whether nothing is left open: neither the bonus, nor who is to pay the fee."""
    if code_shown(participant) is None and absence.is_silent(participant):
        participant.code_shown = False
    settled = participant.bonus is not None or settle(participant, final)
    return settled and code_shown(participant) is not None


def code_shown(participant: Any) -> bool | None:
    """None while they may yet open their receipt. Once it is False the bonus file holds their
    fee, so they are never shown a code with which the panel would pay it again."""
    return pages.stored(participant, "code_shown", True)


def show_code(participant: Any) -> bool:
    """Whether their receipt may show the way back to the panel, which it is then taken to have."""
    participant.code_shown = code_shown(participant) is not False
    return participant.code_shown


def settle_waiting(session: Any, final: bool = False) -> None:
    patience = float(60 * study_of(session).settle_minutes)
    for key in list(session.vars["unsettled"]):
        participant = database.participants(id=key).one()
        waiting = participant.bonus is None
        overdue = clock.is_over(absence.changed_at(participant), patience)
        if wind_up(participant, final or overdue):
            session.vars["unsettled"].remove(key)  # through `vars` each time, or it is not saved
        if waiting and participant.bonus is not None:
            presence.wake(participant)


def ending_of_absent(participant: Any) -> Ending:
    """Someone who played everything and then closed the page has still finished."""
    players = first_players(participant)
    played_all = players and all(player.completed() for player in players)
    return Ending.FINISHED if played_all and not participant.away else Ending.DROPPED_OUT
