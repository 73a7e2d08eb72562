"""One process at a time may serve, restore or reset a study's database.

Two servers would not see each other's locks or sockets, and a restore would undo a server's work.
"""

import asyncio
import logging
import sys
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock, Timeout

from kstep import Refusal
from kstep.lab import environment

LOCK_NUMBER = int.from_bytes(b"kstep")
IN_USE = "this PostgreSQL database is in use by a server in another folder; stop it first"
held: dict[str, Any] = {}  # until the process ends


def folder_lock(folder: Path) -> Any:
    """Held until it is dropped, or to the end of a `with` block."""
    try:
        return FileLock((folder / "__temp_server.lock").resolve()).acquire(timeout=0)
    except Timeout:
        raise Refusal("a server is running in this folder; stop it first") from None


def claim() -> None:
    """Refuse if another process has the folder or the database."""
    if held:
        return
    held["folder"] = folder_lock(Path())
    environment.read_env_file()
    if environment.database_url().startswith("postgres"):
        held["database"] = lock_database()


def claim_for_otree_command() -> None:
    """oTree's commands change the database as soon as they have imported the apps."""
    if sys.argv[1:2] in (["prodserver"], ["resetdb"]):
        try:
            claim()
        except Refusal as refusal:
            sys.exit(f"kstep: {refusal}")


def lock_database() -> Any:
    """A connection that holds the lock for as long as it is open."""
    engine = sa.create_engine(
        environment.database_url(),
        isolation_level="AUTOCOMMIT",
        poolclass=sa.pool.NullPool,
        connect_args={"connect_timeout": 5},
    )
    connection = engine.connect()
    # Wait for a server that has just been killed, and let go soon if this machine loses power.
    connection.execute(
        "SET lock_timeout = '3s'; SET tcp_keepalives_idle = 10; "
        "SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"
    )
    try:
        connection.execute(f"SELECT pg_advisory_lock({LOCK_NUMBER})")
    except sa.exc.OperationalError as error:
        connection.close()
        if error.orig.pgcode != "55P03":  # lock_not_available
            raise
        raise Refusal(IN_USE) from None
    return connection


async def keep() -> None:
    """Take the lock again whenever PostgreSQL has dropped its connection."""

    def renew() -> None:
        try:
            held["database"].execute("SELECT 1")
        except sa.exc.SQLAlchemyError:
            held["database"].close()  # or it would connect again, without the lock
            held["database"] = lock_database()

    while "database" in held:
        await asyncio.sleep(1)
        try:
            await asyncio.to_thread(renew)
        except Refusal:
            logging.getLogger("kstep").error("Another server has taken this database; stop one")
        except sa.exc.SQLAlchemyError:
            continue  # it is still out of reach
