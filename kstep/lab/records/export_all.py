"""Everything in the database, as the tables of an export."""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kstep import Refusal
from kstep.lab import export
from kstep.lab.internals import database, pages
from kstep.lab.internals.sessions import APPS, app_module, rules_by_app
from kstep.lab.records import anonymise
from kstep.lab.records.export_files import Tables, check_not_older, save


def write(out: Path, *, anonymous: bool = False, demos: bool = False, backup: bool = False) -> None:
    unclaimed = database.open_as_stored()
    everything = database.sessions().all()
    sessions = [session for session in everything if demos or not session.is_demo]
    if left_out := len(everything) - len(sessions):
        say(f"Left out {left_out} session(s) started from the Demo page; --demos includes them.")
    people = [person for session in sessions for person in session.get_participants()]
    if not any(person.visited for person in people):
        raise Refusal("nobody has taken part yet, so there is nothing to export")

    ours = [person for person in people if "draw_seed" in person.vars]
    tables: Tables = {
        "participants": list(export.participant_table(ours)),
        "payment": list(export.payment_table(ours)),
        "settings": list(export.settings_table({person.session: 0 for person in ours})),
        **dict(app_tables(sessions)),
    }
    for name in unclaimed:
        if rows := database.stored_rows(name):
            say(f"No app in settings.py owns the table {name}, so it is exported as stored.")
            tables[f"stored_{name}"] = [list(rows[0]), *(list(row.values()) for row in rows)]
    tables = {name: rows for name, rows in tables.items() if len(rows) > 1}
    if anonymous:
        tables = anonymise.tables(tables, people)
    humans = [person for person in people if person.visited and not pages.is_bot(person)]
    progress: Counter[str] = Counter()
    for person in humans:
        progress[anonymise.alias(person.session.code, person.session)] += steps_of(person)
    check_not_older(out, tables, progress, backup=backup)
    payable = {} if anonymous else {person.session.code: person.session.vars for person in humans}
    keys = {code: stored["paid_from"] for code, stored in payable.items() if "paid_from" in stored}
    games = {a: rules for a, rules in rules_by_app({"app_sequence": APPS}).items() if a in tables}
    details: dict[str, Any] = {"paid_from": keys, "progress": progress}
    details["games"] = {app: rules.name for app, rules in games.items()}
    details["procedures"] = {app: rules.procedure for app, rules in games.items()}
    save(out, tables, set(payable), export.declared_tables(), **details)


def steps_of(person: Any) -> int:
    """A number that grows with each page, with the ending, and when the bonus is settled."""
    return pages.page_index(person) + bool(person.status) + (person.vars.get("bonus") is not None)


def app_tables(sessions: list[Any]) -> Iterator[tuple[str, list[list[Any]]]]:
    keys = [session.id for session in sessions]
    for app in (app for app in APPS if app not in ("intro", "payment")):
        module = app_module(app)
        players = database.for_export(module.Player, keys)
        functions = [name for name in dir(module) if name.startswith("custom_export")]
        if "custom_export" not in functions:
            yield app, list(export.plain_table(players))
        for name in functions:
            yield (
                name.replace("custom_export", app),
                [list(row) for row in getattr(module, name)(players)],
            )


def say(message: str) -> None:
    print(message, file=sys.stderr)
