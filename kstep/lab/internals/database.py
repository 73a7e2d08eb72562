"""Which database oTree uses, how it connects, and the queries that its API lacks."""

import random
import sqlite3
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import otree.common
import otree.database
import sqlalchemy as sa
from otree.database import AnyModel, db, session_scope
from otree.models import Participant, Session
from sqlalchemy.ext.declarative import declared_attr
from starlette.concurrency import run_in_threadpool

from kstep import Refusal
from kstep.lab.environment import database_url, is_scratch
from kstep.lab.internals.lock import lock
from kstep.lab.records import backups, storage

T = TypeVar("T")
SCHEMA = AnyModel.metadata
Unavailable = (sa.exc.OperationalError, sa.exc.InterfaceError)
codes = random.Random() if is_scratch() else random.SystemRandom()
writes = 0  # so that an idle server makes no backups


def scratch_file() -> tuple[str, sqlite3.Connection]:
    name = "__temp_devserver.sqlite3" if "devserver_inner" in sys.argv else ":memory:"
    return name, sqlite3.connect(name, check_same_thread=False)


def own_engine() -> Any:
    return storage.open_engine(database_url())


def connect() -> None:
    otree.database.DBSession.configure(bind=otree.database.engine)
    sa.event.listen(SCHEMA, "before_create", index_foreign_keys)
    sa.event.listen(otree.database.DBSession, "after_flush", count_write)
    if sys.argv[1:2] == ["resetdb"] and has_sessions():
        print(f"The database was first saved as {backups.back_up('before-reset')}")


def count_write(*_: Any) -> None:
    global writes
    writes += 1


def index_foreign_keys(schema: Any, *_: Any, **__: Any) -> None:
    for table in schema.tables.values():
        for column in table.columns:
            name = f"ix_{table.name}_{column.name}"[-63:]
            if column.foreign_keys and name not in {index.name for index in table.indexes}:
                sa.Index(name, column)


def has_sessions() -> bool:
    engine = otree.database.engine
    count = f"SELECT count(*) FROM {Session.__tablename__}"
    return engine.has_table(Session.__tablename__) and bool(engine.scalar(count))


def upgrade() -> None:
    """Add the fields that the code has gained, after a backup. Nothing is ever dropped."""
    missing, retyped = storage.differences(otree.database.engine, SCHEMA)
    if retyped:
        raise Refusal(
            f"{retyped[0]} holds another type in the database: give the changed field a new "
            "name (the old one will still be exported), or change its type back"
        )
    if missing:
        saved = backups.back_up("before-upgrade")
        storage.add_columns(otree.database.engine, missing, fill=True)
        print(f"Added {', '.join(map(str, missing))} to the database; it was saved as {saved}")


def open_as_stored() -> list[str]:
    """Make a snapshot of any age readable, whole. Returns the tables that no app claims."""
    engine = otree.database.engine
    missing, retyped = storage.differences(engine, SCHEMA)
    storage.add_columns(engine, missing, fill=False)
    for column in retyped:
        column.type = sa.types.NullType()  # read as stored
    stored = storage.reflect(engine).tables
    for mapper in list(sa.orm.mapperlib._mapper_registry):
        table = mapper.local_table
        for name in set(stored[table.name].columns.keys()) - set(table.columns.keys()):
            setattr(mapper.class_, name, sa.Column(sa.types.NullType))  # a field since removed
    return [name for name in stored if name not in SCHEMA.tables]


def stored_rows(table: str) -> list[dict[str, Any]]:
    return [dict(row) for row in otree.database.engine.execute(f'SELECT * FROM "{table}"')]


async def transaction(work: Callable[..., T], *args: Any) -> T:
    """Run `work` under oTree's lock, off the event loop, and commit before returning."""

    def committed() -> T:
        with session_scope():
            return work(*args)

    async with lock:
        return await run_in_threadpool(committed)


def shared_field(field: Callable[..., Any], **options: Any) -> Any:
    """A field for an abstract Player. oTree's fields do not survive being inherited."""
    return declared_attr(lambda _: field(**options))


def get(model: Any, key: int) -> Any:
    """By primary key, without a query if it is loaded; None if its session was deleted."""
    return db.query(model).get(key)


def find(model: Any, *conditions: Any, **values: Any) -> Any:
    """A SQLAlchemy query, in the order of creation."""
    return model.objects_filter(*conditions, **values).order_by(model.id)


def with_participants(model: Any, *conditions: Any, **values: Any) -> list[Any]:
    """Players, with their participants loaded by the same query."""
    return find(model, *conditions, **values).options(sa.orm.joinedload(model.participant)).all()


def still_taking_part(model: Any, **values: Any) -> Any:
    """A query for the players whose participant has reached no ending."""
    return find(model, **values).join(Participant).filter(Participant.status == "")


def highest(column: Any, **values: Any) -> int:
    return db.query(sa.func.max(column)).filter_by(**values).scalar() or 0


def field_values(row: Any, *, beyond: Any) -> dict[str, Any]:
    """The fields that an app declared itself, on top of those of the base class `beyond`."""
    return {name: object.__getattribute__(row, name) for name in own_fields(row.__table__, beyond)}


@cache
def own_fields(table: Any, base: Any) -> list[str]:
    inherited = set(dir(base))
    return [column.name for column in table.columns if column.name not in inherited]


def for_export(model: Any, session_ids: list[int]) -> list[Any]:
    """Players as oTree hands them to `custom_export`, where an empty field reads as None."""
    related = map(sa.orm.selectinload, (model.participant, model.group, model.subsession))
    players = find(model, model.session_id.in_(session_ids)).options(*related).all()
    for player in players:
        player._is_frozen = False
    return players


def participants(**values: Any) -> Any:
    return find(Participant, **values)


def sessions(**values: Any) -> Any:
    return find(Session, **values)


def random_code(length: int) -> str:
    return otree.common.random_chars(length)


def seed_codes(seed: str) -> None:
    """Make a simulation repeatable down to its codes."""
    assert is_scratch(), "real codes must not be predictable"
    codes.seed(seed)
