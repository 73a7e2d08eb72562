"""A session's rows, written in bulk and in short steps, so that other sessions play on.

The last step gives the participants their number of pages. A session that lacks it was cut short.
"""

import itertools
from collections.abc import Callable, Iterable
from typing import Any

from otree.common import get_builtin_constant, get_constants, get_models_module, get_pages_module
from otree.constants import get_role, get_roles
from otree.database import db
from otree.models import Participant, Session
from otree.session import NON_EDITABLE_FIELDS, CreateSessionInvalidArgs, SessionConfig

from kstep.lab.internals import database
from kstep.lab.internals.lock import give_way

ROWS_A_STEP = 500


def create(
    config: SessionConfig,
    changes: dict[str, Any],
    *,
    num_participants: int,
    progress_message_fxn: Callable[[str], None] = lambda _: None,
    label: str = "",
    room_name: str | None = None,
    is_mturk: bool = False,
    is_demo: bool = False,
) -> Any:
    """Takes the options of oTree's `create_session`, and leaves the rows that it would."""
    from otree.room import ROOM_DICT

    if fixed := changes.keys() & NON_EDITABLE_FIELDS:
        raise CreateSessionInvalidArgs(f"the setting {min(fixed)} cannot be changed")
    if room_name is not None and room_name not in ROOM_DICT:
        raise CreateSessionInvalidArgs(f"there is no room named {room_name}")
    (config := SessionConfig(config | changes)).clean()
    if num_participants % (size := config.get_lcm()):
        raise CreateSessionInvalidArgs(f"{num_participants} people do not make groups of {size}")
    kind = {"label": label, "is_demo": is_demo, "is_mturk": is_mturk}
    # Archived, it stays off the admin's lists until it is whole.
    db.add(session := Session(config=config, num_participants=num_participants, **kind))
    session.archived = True
    give_way()
    try:
        fill(session, progress_message_fxn)
    except Exception:
        db.rollback()
        db.delete(session)
        db.commit()
        raise
    pages = sum(len(names) * rounds for names, rounds in layout(config).values())
    Participant.objects_filter(session=session).update({"_max_page_index": pages})
    session._set_admin_report_app_names()
    session.vars["layout"], session.archived = layout(config), False
    if room_name is not None:
        ROOM_DICT[room_name].set_session(session)
    db.commit()
    return session


def layout(config: Any) -> dict[str, tuple[list[str], int]]:
    """Each app's pages and its number of rounds. oTree finds a person's place by counting these."""
    return {
        app: (
            [page.__name__ for page in get_pages_module(app).page_sequence],
            get_builtin_constant(app, "num_rounds"),
        )
        for app in config["app_sequence"]
    }


def fill(session: Any, report: Callable[[str], None]) -> None:
    config, key, code = session.config, session.id, session.code
    seats = range(1, session.num_participants + 1)
    people = insert(Participant, key, ({"id_in_session": n, "_session_code": code} for n in seats))
    for app in config["app_sequence"]:
        report(f"Creating the rounds of {app}")
        add_rounds(app, key, people)
    for app in config["app_sequence"]:
        model = get_models_module(app).Subsession
        if prepare := getattr(model.get_user_defined_target(), "creating_session", None):
            report(f"Running {app}.creating_session()")
            for subsession in database.find(model, session_id=key).all():
                prepare(subsession)
                give_way()


def add_rounds(app: str, session: int, people: list[int]) -> None:
    module, constants = get_models_module(app), get_constants(app)
    numbers = range(1, constants.get_normalized("num_rounds") + 1)
    keys = insert(module.Subsession, session, ({"round_number": n} for n in numbers))
    rounds = [{"subsession_id": key, "round_number": n} for n, key in enumerate(keys, 1)]
    size = constants.get_normalized("players_per_group")
    if not size or module.Subsession._has_group_by_arrival_time():
        size = len(people)
    count, roles = len(people) // size, get_roles(constants)
    places = (place | {"id_in_subsession": n + 1} for place in rounds for n in range(count))
    groups = insert(module.Group, session, places)
    players = (
        place
        | {"participant_id": person, "group_id": groups[index * count + seat // size]}
        | {"id_in_group": seat % size + 1, "_role": get_role(roles, seat % size + 1)}
        for index, place in enumerate(rounds)
        for seat, person in enumerate(people)
    )
    write(module.Player, session, players)


def write(model: Any, session: int, rows: Iterable[dict[str, Any]]) -> None:
    rest = (row | {"session_id": session} for row in rows)
    while step := list(itertools.islice(rest, ROWS_A_STEP)):
        db._db.execute(model.__table__.insert(), step)
        give_way()


def insert(model: Any, session: int, rows: Iterable[dict[str, Any]]) -> list[int]:
    """Returns the new rows' keys, in order."""
    write(model, session, rows)
    return [key for (key,) in database.find(model, session_id=session).with_entities(model.id)]


def remove_unfinished() -> None:
    """Nobody was ever given a link to these."""
    for session in database.sessions().all():
        if not session.pp_set.filter(Participant._max_page_index > 0).first():
            print(f"Removed session {session.code}, whose creation was cut short; create it again")
            db.delete(session)
