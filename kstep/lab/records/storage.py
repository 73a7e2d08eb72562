"""Consistent copies of the database, and columns that it lacks. SQLAlchemy only, never oTree.

A snapshot is always a SQLite file, so it serves as backup and as the source of an export
whichever database it came from.
"""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from kstep import Refusal

PORTABLE = {bool: sa.Boolean, int: sa.Integer, float: sa.Float, str: sa.Text}


def open_engine(url: str) -> Any:
    """Every transaction gets a connection of its own, and a dead one is replaced."""
    if not url.startswith("sqlite"):
        return sa.create_engine(url, pool_pre_ping=True, connect_args={"connect_timeout": 5})
    engine = sa.create_engine(
        url, poolclass=sa.pool.QueuePool, connect_args={"check_same_thread": False, "timeout": 20}
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        # With a write-ahead log readers never block play; FULL survives a power cut.
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def snapshot(url: str, path: Path) -> None:
    """Copy the database as it is at one instant, without making any writer wait."""
    partial = path.with_name(f"partial-{path.name}")
    partial.unlink(missing_ok=True)
    partial.touch(mode=0o600)
    if url.startswith("sqlite"):
        source = Path(sa.engine.url.make_url(url).database)
        if not source.is_file():
            raise Refusal(f"there is no database yet ({source}); run a session with kstep serve")
        with closing(sqlite3.connect(source)) as live, closing(sqlite3.connect(partial)) as copy:
            live.backup(copy)
            copy.execute("PRAGMA journal_mode=DELETE")  # one self-contained file
    else:
        engine = sa.create_engine(
            url, isolation_level="REPEATABLE READ", poolclass=sa.pool.NullPool
        )
        with engine.begin() as source, file_engine(partial).begin() as target:
            copy_database(source, target, sa.MetaData())
    partial.replace(path)


def file_engine(path: Path) -> Any:
    return sa.create_engine(f"sqlite:///{path}", poolclass=sa.pool.NullPool)


def reflect(connection: Any) -> Any:
    schema = sa.MetaData()
    schema.reflect(connection)
    return schema


def copy_database(source: Any, target: Any, wanted: Any) -> None:
    """Fill an empty database. It gets the tables of `wanted`, and all else that the source has."""
    stored, schema = reflect(source), sa.MetaData()
    for table in wanted.sorted_tables:
        table.tometadata(schema)
    for table in stored.sorted_tables:
        copy = sa.Table(table.name, schema, keep_existing=True)
        for column in table.columns:
            if column.name not in copy.columns:
                kind = PORTABLE[python_type(column)]
                copy.append_column(sa.Column(column.name, kind, primary_key=column.primary_key))
    schema.create_all(target)
    created = reflect(target)  # as plain columns, so that pickles pass through unopened
    for table in schema.sorted_tables:
        if table.name not in stored.tables:
            continue
        rows = source.execute(stored.tables[table.name].select())
        defaults = initial_values(table)
        while batch := rows.fetchmany(2000):
            target.execute(created.tables[table.name].insert(), [defaults | dict(r) for r in batch])
        if target.dialect.name == "postgresql" and "id" in table.columns:
            counter = sa.func.pg_get_serial_sequence(f'"{table.name}"', "id")
            target.execute(sa.select([sa.func.setval(counter, sa.func.max(table.c.id))]))


def restore(backup: Path, url: str, wanted: Any) -> None:
    """Replace everything in the database with the backup, or, on any error, nothing."""
    with file_engine(backup).connect() as source, open_engine(url).begin() as target:
        if target.dialect.name == "sqlite":
            target.execute("BEGIN")  # Python's driver would commit each DROP by itself
            target.execute("PRAGMA defer_foreign_keys=ON")
        reflect(target).drop_all(target)
        copy_database(source, target, wanted)


def python_type(column: Any) -> type:
    return getattr(column.type, "impl", column.type).python_type


def initial_values(table: Any) -> dict[str, Any]:
    defaults = {column.name: getattr(column.default, "arg", None) for column in table.columns}
    return {name: value for name, value in defaults.items() if type(value) in PORTABLE}


def differences(engine: Any, wanted: Any) -> tuple[list[Any], list[Any]]:
    """The columns that the code has and the database lacks, and those whose type has changed."""
    stored = reflect(engine).tables
    missing, retyped = [], []
    for table in wanted.sorted_tables:
        for column in table.columns:
            if column.name not in stored[table.name].columns:
                missing.append(column)
            elif python_type(stored[table.name].columns[column.name]) != python_type(column):
                retyped.append(column)
    return missing, retyped


def add_columns(engine: Any, columns: list[Any], *, fill: bool) -> None:
    """With `fill`, old rows get each field's initial value, so that their sessions can go on."""
    quote = engine.dialect.identifier_preparer.quote
    with engine.begin() as connection:
        for column in columns:
            table, kind = column.table, column.type.compile(engine.dialect)
            connection.execute(f"ALTER TABLE {quote(table.name)} ADD {quote(column.name)} {kind}")
            if fill and column.name in (values := initial_values(table)):
                connection.execute(table.update().values({column.name: values[column.name]}))
