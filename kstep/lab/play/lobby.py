"""Gathers those who have passed the quiz, and are present, into cohorts."""

from typing import Any

from kstep.games.draws import shuffled
from kstep.games.settings import LobbySettings
from kstep.lab import endings
from kstep.lab.internals import database, pages
from kstep.lab.internals.sessions import app_module
from kstep.lab.play import absence, alarms, clock, presence
from kstep.lab.sessions import rules_of, study_of
from kstep.lab.study import Ending, Study

RECONNECT_SECONDS = 15  # after an outage, before the cap ends anyone's wait


def seconds_left(since: float, study: Study) -> float:
    cap = since + float(60 * study.lobby_minutes)
    return max(cap, clock.resumed_at + RECONNECT_SECONDS) - clock.now()


def enter(player: Any) -> None:
    """Called for every load of the lobby's page."""
    participant, study = player.participant, player.study
    count_wait(participant)  # before this page makes them present again
    if not player.lobby_since:
        player.lobby_since = now = clock.now()
        participant.paid_wait = (now, float(60 * study.lobby_minutes)) if study.online else None
    presence.page_sent(participant)
    check(player.app, player.session_id)


def count_wait(participant: Any) -> None:
    """Add their time here since the last count, so that leaving cannot lose it."""
    wait = pages.stored(participant, "paid_wait")
    if not wait:
        return
    counted, allowance = wait
    # An outage is paid for if they are back soon after it.
    reconnecting = counted < clock.resumed_at > clock.now() - RECONNECT_SECONDS
    if presence.is_present(participant) or not reconnecting:
        seconds = min(max(presence.here_until(participant) - counted, 0), allowance)
        participant.waited += seconds
        participant.paid_wait = (clock.now(), allowance - seconds)


def stop_waiting(participant: Any) -> None:
    count_wait(participant)
    participant.paid_wait = None
    presence.wake(participant)


def check(app: str, session_id: int, hurry: bool = False) -> None:
    """Start whoever can start. With `hurry`, do not hold out for a full cohort."""
    model = app_module(app).Player
    unplaced = database.still_taking_part(model, session_id=session_id, round_number=1, cohort=0)
    arrivals = [since for (since,) in unplaced.with_entities(model.lobby_since)]
    if not (times := [since for since in arrivals if since]):
        return
    alarms.at(clock.now() + 1, check, app, session_id)
    session = database.sessions(id=session_id).one()
    rules, study, seats = rules_of(session, app), study_of(session), session.num_participants
    size = rules.cohort_size or (rules.group_size if study.online else seats)
    # A session that is one group plays once, or its prize would be paid twice.
    too_late = rules.group_size == seats and database.highest(model.cohort, session_id=session_id)
    overdue = seconds_left(min(times), study) <= 0
    if not (hurry or overdue or too_late or len(times) >= min(size, len(arrivals))):
        return

    waiting = sorted(unplaced.filter(model.lobby_since > 0), key=lambda p: p.lobby_since)
    present = [p for p in waiting if presence.is_present(p.participant) and not too_late]
    nobody_else = too_late or len(present) == len(arrivals)
    if not (study.online or rules.cohort_size):
        present = at_random(present, "lobby")  # a slow reader is no likelier to be left over
    while len(present) >= size:
        start(present[:size])
        del present[:size]
    late = [player for player in waiting if seconds_left(player.lobby_since, study) <= 0]
    if hurry or nobody_else or set(late) & set(present):
        start(present[: usable(len(present), rules, seats)])
    for player in waiting if nobody_else else late:
        # Someone who is not here has their usual time to come back, and is let go then.
        if not (player.cohort or absence.is_silent(player.participant)):
            stop_waiting(player.participant)
            endings.end(player.participant, Ending.NO_PARTNER)


def usable(people: int, rules: LobbySettings, seats: int) -> int:
    """Whole groups only, but a session that is one group plays with those who came."""
    if rules.plays_short(people) and (rules.group_size == seats or not rules.EQUAL_GROUPS):
        return people
    return people - people % rules.group_size


def at_random(players: list[Any], purpose: str) -> list[Any]:
    seed = players[0].seed(purpose) if players else ""
    return shuffled(players, seed, name=lambda player: player.participant.id_in_session)


def start(players: list[Any]) -> None:
    for player in players:
        stop_waiting(player.participant)
    if players:
        type(players[0]).start(at_random(players, "cohort"))
