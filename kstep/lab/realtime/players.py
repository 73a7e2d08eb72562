"""A Player who plays every trial of a real-time game within one oTree round."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

from otree.api import models

from kstep.lab import export
from kstep.lab.internals import database
from kstep.lab.internals.database import shared_field
from kstep.lab.internals.sessions import app_module
from kstep.lab.internals.trials import TrialRow
from kstep.lab.play import absence
from kstep.lab.players import GamePlayer
from kstep.lab.realtime import running
from kstep.lab.realtime.course import Course, Meeting, Person, role_of
from kstep.tables import Status

__all__ = ["RealTimePlayer", "TrialRow", "trial_table"]


class RealTimePlayer(GamePlayer):
    """The app also declares `class Trial(TrialRow)`, whose rows are this player's decisions."""

    __abstract__ = True

    failed_checks = shared_field(models.IntegerField, initial=0)
    turn = shared_field(models.IntegerField, initial=0)  # counts cohorts, across sessions
    done = shared_field(models.BooleanField, initial=False)

    @classmethod
    def trial_rows(cls) -> type[TrialRow]:
        return app_module(cls.get_folder_name()).Trial

    @property
    def side(self) -> int:
        return role_of(self.id_in_group)

    @classmethod
    def start(cls, players: Sequence[Self]) -> None:
        alike = cls.session.has(is_demo=players[0].session.is_demo)
        turn = max((t for (t,) in database.find(cls, alike).with_entities(cls.turn)), default=0)
        super().start(players)
        for player in players:
            player.turn = turn + 1

    def person(self) -> Person:
        participant = self.participant
        ended = self.done or bool(participant.status)
        return Person(self.id, self.id_in_group, participant.code, participant.away, ended)

    def course(self, people: Sequence[Person], history: Iterable[Any] = ()) -> Course:
        return Course(self.rules, self.seed("trials", self.cohort), self.turn, people, history)

    @classmethod
    def load_course(cls, subsession_id: int, cohort: int) -> Course | None:
        """For a cohort that is not running, so any trial still open was interrupted."""
        players = database.with_participants(cls, subsession_id=subsession_id, cohort=cohort)
        people, keys = [p.person() for p in players], [p.id for p in players]
        cls.trial_rows().abandon(keys, Status.INTERRUPTED)
        if all(person.ended for person in people):
            return None
        history = cls.trial_rows().values(keys, "player_id", "partner", "trial", "status")
        return players[0].course(people, history)

    @classmethod
    def resume(cls, session: Any) -> None:
        for player in database.find(cls, cls.cohort > 0, session=session, done=False):
            running.ensure(player)

    def withdraw(self, status: Status) -> None:
        if self.cohort and not self.done:
            self.trial_rows().abandon([self.id], status, float(self.rules.missed_points))
            if status == Status.TIMED_OUT:
                self.fill_the_rest(status)
            running.withdraw(self)

    def fill_the_rest(self, status: Status) -> None:
        """Give this person a row for each round for pay that their cohort has not reached."""
        model, rows, course = type(self), self.trial_rows(), self.course([self.person()])
        cohort = database.find(model, subsession_id=self.subsession_id, cohort=self.cohort)
        played = rows.last_played(cohort.with_entities(model.id).order_by(None))
        rest = [period for period in self.rules.periods()[played:] if not period.practice]
        rows.open([course.unplayed_row(period, self.person(), status) for period in rest])

    def finish(self, away: bool = False, early: bool = False) -> None:
        """The game is over; `early` if that is because no pair could be formed."""
        if not self.participant.status:
            self.done = True
            absence.set_away(self.participant, away)
            if early:
                self.fill_the_rest(Status.TIMED_OUT if away else Status.PARTNER_LEFT)

    def completed(self) -> bool:
        return self.done

    def decisions(self) -> list[Any]:
        rows = self.trial_rows()
        found = database.find(rows, rows.status != "", player_id=self.id, practice=False)
        return sorted(found, key=lambda row: row.trial)

    def draw_paid(self, played: Sequence[Any]) -> list[Any]:
        """The same draw as in any game, made within each block."""
        rules, paid = self.rules, []
        for block in range(1, rules.blocks + 1):
            drawn = super().draw_paid([row for row in played if row.block == block])
            paid += drawn[: rules.rounds_to_pay // rules.blocks]
        return paid

    def play_as_bots(self, meetings: Sequence[Meeting]) -> None:
        """Run one round's trials to their end, in simulated time."""
        raise NotImplementedError

    def simulate_cohort(self) -> None:
        """Bots share the live game's pairing, rules and saving, but not its clock or sockets."""
        rows, course = self.trial_rows(), self.load_course(self.subsession_id, self.cohort)
        assert course
        for period in course.remaining():
            meetings, opened = course.open(period, course.people)
            rows.open(opened)
            self.play_as_bots(meetings)
            rows.close([row for meeting in meetings for row in course.close(meeting)])
        for person in course.people:
            player = database.get(type(self), person.key)
            player.note_model()
            player.finish()

    @classmethod
    def records(cls, session: Any, side: int) -> list[dict[str, Any]]:
        """One side's finished real trials so far."""
        players = database.find(cls, cls.cohort > 0, session=session)
        keys = [player.id for player in players if player.side == side]
        answered = {"status": Status.ANSWERED.value, "practice": False}
        return [json.loads(r.details) for r in cls.trial_rows().values(keys, "details", **answered)]


def trial_table(
    name: str,
    players: Iterable[RealTimePlayer],
    *,
    practice: bool = False,
    more: Callable[[Any, dict[str, Any]], dict[str, Any]] = lambda player, record: {},
) -> export.Rows:
    """A row for each of these players' trials that is over. `more` adds columns to it."""
    people = {player.id: player for player in players if player.cohort}
    table = export.table_of(name, people.values())
    if not people:
        return export.tabulate(table, [])
    model = type(next(iter(people.values())))
    sessions = model.session_id.in_({player.session_id for player in people.values()})
    codes = {p.id: p.participant.code for p in database.with_participants(model, sessions)}
    constant = {
        key: export.settings_in(table, p.rules) | {"cohort": p.cohort} | p.added_fields()
        for key, p in people.items()
    }

    def record(row: Any) -> dict[str, Any]:
        player = people[row.player_id]
        columns = constant[player.id] | export.decision_columns(player, row)
        if table.name != player.app:
            columns["bot_model"] = None  # it describes the choices in the game's main table
        columns |= json.loads(row.details) | {"partner": codes.get(row.partner)}
        columns |= {"trace": row.trace} if row.trace else {}
        return columns | more(player, columns)

    rows = model.trial_rows().values(list(people), practice=practice)
    return export.tabulate(table, (record(row) for row in rows if row.status))
