"""A cohort moves in step: a round opens, is scored once everyone awaited has answered or run out
of time, and the next opens. The players here are `GroupPlayer`s.

Those who are away are not awaited, but a round that nobody can play is held for them.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from kstep.games.draws import shuffled
from kstep.lab.internals import database
from kstep.lab.internals.sessions import app_module
from kstep.lab.play import alarms, clock, presence
from kstep.tables import Status


def open_round(players: Sequence[Any]) -> None:
    first = players[0]
    groups = app_module(first.app).Group
    taken = database.highest(groups.id_in_subsession, subsession_id=first.subsession_id)
    for number, members in enumerate(regroup(players), taken + 1):
        group = first.new_group(number)
        for place, player in enumerate(members, 1):
            player.group, player.group_size, player.opened_at = group, len(members), clock.now()
            if not first.rules.FIXED_ROLES:
                player.id_in_group = place
            player.deal()
            if len(members) == 1:
                player.status = Status.PARTNER_LEFT.value
        first.grouped(members)
    await_those_here(players)


def regroup(players: Sequence[Any]) -> list[list[Any]]:
    """Those who are away go last, so that they spoil as few groups as possible."""
    first, rules = players[0], players[0].rules
    if rules.matching == "fixed":
        return [sorted(players, key=lambda player: player.id_in_group)]
    seed = first.seed("groups", first.round_number)
    order = shuffled(players, seed, name=lambda player: player.participant.id_in_session)
    order.sort(key=lambda player: player.participant.away)
    size = rules.group_size
    if not rules.FIXED_ROLES:
        return [order[start : start + size] for start in range(0, len(order), size)]
    by_role = ([p for p in order if p.id_in_group == role] for role in range(1, size + 1))
    return [[p for p in row if p] for row in itertools.zip_longest(*by_role)]


def await_those_here(players: Sequence[Any]) -> None:
    """Someone who timed out costs the others nothing more until they say that they are back."""
    for player in players:
        player.awaited = player.can_play()
        player.set_alarm()


def call(player: Any) -> None:
    if player.participant.is_on_wait_page or player.participant.away:
        presence.wake(player.participant)


def release(model: Any, key: int) -> None:
    if player := database.get(model, key):
        advance(player)


def advance(player: Any) -> None:
    """Score the round if nobody is awaited, and so on through any that nobody can play."""
    model = type(player)
    while not player.scored:
        if player.still_awaited().with_entities(model.id).first():
            return
        if held := player.seconds_held():
            if held < math.inf:
                alarms.at(clock.now() + held, release, model, player.id)
            return
        players = player.cohort_players()
        score(players)
        staying = {p.participant_id: p for p in players if not p.participant.status}
        if not staying or player.round_number == player.rules.rounds:
            return
        following = database.with_participants(
            model,
            model.participant_id.in_(staying),
            session_id=player.session_id,
            round_number=player.round_number + 1,
        )
        for member in following:
            member.cohort = player.cohort
            member.id_in_group = staying[member.participant_id].id_in_group
        open_round(following)
        player = following[0]


def score(players: Sequence[Any]) -> None:
    groups = defaultdict(list)
    for player in players:
        player.scored = True
        if player.status == Status.ANSWERED:
            groups[player.group_id].append(player)
        call(player)
    for members in groups.values():
        for player, outcome in zip(members, members[0].outcomes(members), strict=True):
            player.record(outcome, len(members))
    for player in players:
        if not player.status and player.participant.away:
            player.miss()
        player.status = player.status or Status.PARTNER_LEFT.value
