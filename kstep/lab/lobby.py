"""Gathers those who have passed the quiz, and are present, into cohorts."""

import time
from typing import Any

from kstep.games.draws import shuffled
from kstep.games.settings import LobbySettings
from kstep.lab import alarms, clock, endings, presence
from kstep.lab.internals import database
from kstep.lab.internals.sessions import app_module
from kstep.lab.sessions import rules_of, study_of
from kstep.lab.study import Ending, Study

RECONNECT_SECONDS = 15  # after a restart, before anyone counts as gone


def deadline(since: float, study: Study) -> float:
    return max(since + float(60 * study.lobby_minutes), clock.resumed_at + RECONNECT_SECONDS)


def seconds_left(since: float, study: Study) -> float:
    return deadline(since, study) - clock.arrival()


def enter(player: Any) -> None:
    player.lobby_since = player.lobby_since or clock.now()
    presence.page_sent(player.participant)
    check(player.app, player.session_id)


def check(app: str, session_id: int, hurry: bool = False) -> None:
    """Start whoever can start. With `hurry`, do not hold out for a full cohort."""
    model = app_module(app).Player
    unplaced = database.still_taking_part(model, session_id=session_id, round_number=1, cohort=0)
    arrivals = [since for (since,) in unplaced.with_entities(model.lobby_since)]
    if not (times := [since for since in arrivals if since]):
        return
    alarms.at(time.time() + 1, check, app, session_id)
    session = database.sessions(id=session_id).one()
    rules, study = rules_of(session, app), study_of(session)
    size = rules.cohort_size or (rules.group_size if study.online else session.num_participants)
    overdue = time.time() >= deadline(min(times), study)
    if not (hurry or overdue or len(times) >= min(size, len(arrivals))):
        return

    waiting = sorted(unplaced.filter(model.lobby_since > 0), key=lambda p: p.lobby_since)
    present = [player for player in waiting if presence.is_present(player.participant)]
    nobody_else = len(present) == len(arrivals)
    if not (study.online or rules.cohort_size):
        present = at_random(present, "lobby")  # a slow reader is no likelier to be left over
    while len(present) >= size:
        start(present[:size])
        del present[:size]
    late = [player for player in waiting if time.time() >= deadline(player.lobby_since, study)]
    if hurry or nobody_else or set(late) & set(present):
        start(present[: usable(len(present), rules, session.num_participants)])
    for player in waiting if nobody_else else late:
        if not player.cohort:
            leave(player)
            here = player in present
            endings.end(player.participant, Ending.NO_PARTNER if here else Ending.DROPPED_OUT)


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
        leave(player)
    if players:
        type(players[0]).start(at_random(players, "cohort"))


def leave(player: Any) -> None:
    participant, study = player.participant, player.study
    if study.online and presence.is_present(participant):
        waited = min(time.time() - player.lobby_since, float(60 * study.lobby_minutes))
        participant.waited += waited
    presence.wake(participant)
