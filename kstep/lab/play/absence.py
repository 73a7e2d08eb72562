"""When someone counts as away, and when as having left. One rule serves every game.

A person is away from a missed round until they say that they are back. They have `away_minutes`
for that, or to open their page again if it is closed.
"""

from typing import Any

from kstep.lab.internals import pages
from kstep.lab.play import clock, presence
from kstep.lab.sessions import study_of

LATELY_SECONDS = 60  # a silence shorter than this is the line's, and is never held against anyone


def set_away(participant: Any, away: bool) -> None:
    if participant.away != away:
        participant.away, participant.changed_at = away, clock.now()


def changed_at(participant: Any) -> float:
    """When they last went away, came back or reached their ending."""
    return pages.stored(participant, "changed_at") or pages.stored(participant, "ended_at") or 0


def patience(participant: Any) -> float:
    return float(60 * study_of(participant.session).away_minutes)


def is_silent(participant: Any, seconds: float = LATELY_SECONDS) -> bool:
    """Whether none of their pages has been heard from for so long."""
    if presence.is_present(participant):
        return False
    last_sign = max(pages.last_request(participant), presence.links[participant.code].heard_at)
    return clock.is_over(last_sign, min(seconds, patience(participant)))


def seconds_to_return(participant: Any) -> float:
    return clock.seconds_left(changed_at(participant), patience(participant))


def is_out_of_time(participant: Any) -> bool:
    away, seconds = pages.stored(participant, "away"), patience(participant)
    overdue = away and clock.is_over(changed_at(participant), seconds)
    return overdue or is_silent(participant, seconds)


def has_left(participant: Any) -> bool:
    """For a session that ends now. Nobody has left who had nothing to do but wait."""
    return participant.away or (not participant.is_on_wait_page and is_silent(participant))
