"""The rows of the tidy tables in `kstep.tables`, for each app's `custom_export`."""

import dataclasses
from collections.abc import Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any

from otree.api import BaseGroup, BasePlayer, BaseSubsession

from kstep.games.draws import digest
from kstep.games.pay import to_money
from kstep.lab import endings
from kstep.lab.internals import database, pages, text
from kstep.lab.internals.sessions import APPS, app_module, rules_by_app
from kstep.lab.sessions import first_players, games_of, rules_of, study_of
from kstep.lab.study import Ending
from kstep.tables import PARTICIPANTS, PAYMENT, SCHEMA_VERSION, SETTINGS, Table
from kstep.tables.schema import PERSON

Rows = Iterator[list[Any]]


def tabulate(table: Table, records: Iterable[dict[str, Any]]) -> Rows:
    """A header and rows: the table's columns in its order, then any others that the app added."""
    records = list(records)
    found = list({name: None for record in records for name in record})
    header = []
    for column in table.columns:
        is_family = column.name.endswith("_ij")
        header += sorted(filter(column.covers, found)) if is_family else [column.name]
    header += [name for name in found if name not in header]
    yield header
    for record in records:
        yield [cell(record.get(name)) for name in header]


def cell(value: Any) -> Any:
    if isinstance(value, float | Fraction):
        return int(value) if float(value).is_integer() else float(value)
    return Decimal(value) if isinstance(value, Decimal) else value  # oTree's money prints a symbol


def table_of(name: str, players: Iterable[Any]) -> Table:
    """The table of this name that the players' game declares. An app may be a renamed copy."""
    if not (app := next((player.app for player in players), "")):
        return declared_tables().get(name) or Table(name, "", PERSON)
    main, *others = app_module(app).C.RULES.tables(app)
    return next((table for table in others if name.endswith(table.name.removeprefix(app))), main)


def declared_tables() -> dict[str, Table]:
    """Those of the people, and of each game in this study under its app's name."""
    games = rules_by_app({"app_sequence": APPS}).items()
    of_games = (table for app, rules in games for table in rules.tables(app))
    return {table.name: table for table in (PARTICIPANTS, PAYMENT, SETTINGS, *of_games)}


def decision_table(app: str, players: Iterable[Any]) -> Rows:
    """A row for each decision that is over. Columns that name a setting get its value.

    Args:
        app: The app's name.
        players: What oTree passes to `custom_export`.

    Example:
        ```python
        def custom_export(players):
            return export.decision_table(__name__, players)
        ```
    """
    players = list(players)
    table = table_of(app, players)
    return tabulate(
        table,
        (
            settings_in(table, p.rules) | (p.export_row() if p.is_dealt() else p.bare_row())
            for p in players
            if p.field_maybe_none("status")
        ),
    )


def plain_table(players: Iterable[Any]) -> Rows:
    """For an ordinary oTree app, such as a questionnaire, that has no `custom_export`."""
    records = (
        person_columns(p.participant) | {"round": p.round_number} | declared_fields(p, BasePlayer)
        for p in players
        if p.participant.visited
    )
    return tabulate(Table("", "", PERSON), records)


def declared_fields(player: Any, beyond: type) -> dict[str, Any]:
    fields = database.field_values(player, beyond=beyond)
    for name, base in (("group", BaseGroup), ("subsession", BaseSubsession)):
        values = database.field_values(getattr(player, name), beyond=base)
        fields |= {f"{name}_{field}": value for field, value in values.items()}
    return fields


def settings_in(table: Table, rules: Any) -> dict[str, Any]:
    values = vars(rules)
    return {column.name: values[column.name] for column in table.columns if column.name in values}


def person_columns(participant: Any) -> dict[str, Any]:
    return {
        "schema_version": SCHEMA_VERSION,
        "session": participant.session.code,
        "participant": participant.code,
        "source": "bot" if pages.is_bot(participant) else "human",
    }


def bot_model_of(player: Any) -> str | None:
    """Only a bot that consulted its model has followed it."""
    if not pages.is_bot(player.participant):
        return None
    followed = pages.stored(player.participant, "followed_model", [player.app])
    return player.rules.bot_model if player.app in followed else None


def decision_columns(player: Any, decision: Any) -> dict[str, Any]:
    """The columns that every game's table starts with, but for `rt`."""
    participant = player.participant
    return person_columns(participant) | {
        "bot_model": bot_model_of(player),
        "treatment": player.study.treatment,
        "round": decision.round_number,
        **{name: object.__getattribute__(decision, name) for name in ("status", "points", "paid")},
    }


def participant_table(participants: Iterable[Any]) -> Rows:
    def record(person: Any) -> dict[str, Any]:
        started = None if pages.is_bot(person) else pages.started(person)
        ended_at = person.ended_at
        return person_columns(person) | {
            "ending": person.status,
            "consented": person.consented,
            "quiz_failures": sum(person.quiz_failures.values()),
            "started": started and started.isoformat(timespec="seconds"),
            "duration": started and ended_at and round(ended_at - started.timestamp(), 1),
            "waited": round(person.waited),
        }

    return tabulate(PARTICIPANTS, (record(p) for p in participants if p.visited))


def payment_table(participants: Iterable[Any]) -> Rows:
    people = list(participants)
    sessions = {person.session: None for person in people}
    records = [payment_record(person) for person in people if person.visited]
    return tabulate(PAYMENT, records + [r for s in sessions for r in turned_away(s)])


def payment_record(person: Any) -> dict[str, Any]:
    record = person_columns(person) | {
        "recruiter_id": text.label_of(person),
        "assignment": person.assignment,
        "ending": person.status,
        "currency": study_of(person.session).currency,
    }
    if not person.status:
        return record
    pay = endings.pay_of(person)
    paid_rounds = {
        player.app: " ".join(str(d.round_number) for d in player.decisions() if d.paid)
        for player in first_players(person)
        if player.app in (person.bonus or ())
    }
    return record | {
        "paid_rounds": "; ".join(f"{app}: {rounds}" for app, rounds in paid_rounds.items()),
        "draw_seed": person.draw_seed,
        **dataclasses.asdict(pay),
        "total": pay.total,
        "code_shown": endings.code_shown(person),
    }


def turned_away(session: Any) -> Iterator[dict[str, Any]]:
    study = study_of(session)
    fee, zero = (to_money(x, study.places) for x in (study.fee(Ending.STUDY_FULL), Fraction(0)))
    for number, (person, assignment) in enumerate(session.vars["turned_away"].items(), 1):
        yield {
            "schema_version": SCHEMA_VERSION,
            "session": session.code,
            "participant": digest(session.code, number)[:8],
            "source": "human",
            "recruiter_id": person,
            "assignment": assignment,
            "ending": Ending.STUDY_FULL.value,
            "currency": study.currency,
            **{"fee": fee, "wait_pay": zero, "bonus": zero, "total": fee, "code_shown": True},
        }


def settings_table(sessions: Iterable[Any]) -> Rows:
    def records(session: Any) -> Iterator[dict[str, Any]]:
        general = {"config": session.config["name"], "seats": session.num_participants}
        by_app = {"": general | study_of(session).to_config()}
        by_app |= {app: rules_of(session, app).to_config() for app in games_of(session)}
        for app, settings in by_app.items():
            for name, value in settings.items():
                shared = {"schema_version": SCHEMA_VERSION, "session": session.code}
                yield shared | {"app": app, "setting": name, "value": value}

    return tabulate(SETTINGS, (r for session in sessions for r in records(session)))
