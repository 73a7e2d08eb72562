"""What the `kstep` command does inside a study: `python -m kstep.lab.console.tasks NAME ARGUMENTS`.

oTree reads its settings and opens its database when it is imported, so each task first says
which database that is, and imports the rest afterwards.
"""

import json
import os
import runpy
import sqlite3
import sys
import tempfile
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from kstep import Refusal
from kstep.lab import environment
from kstep.lab.records import backups, sole_use, storage


def start_otree(**variables: str) -> None:
    os.environ.update(variables)
    from otree.main import setup

    setup()


def serve(host: str, port: int) -> None:
    sole_use.claim()
    start_otree()
    from kstep.lab.internals import server

    server.serve(host, port)


def export(out: str, anonymous: bool, demos: bool, backup: str | None) -> None:
    """From a snapshot, so that the tables agree with each other and play never waits."""
    environment.read_env_file()
    source = f"sqlite:///{backup}" if backup else environment.database_url()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        storage.snapshot(source, copy := Path(scratch, "snapshot.sqlite3"))
        start_otree(DATABASE_URL=f"sqlite:///{copy}")
        from kstep.lab.records import export_all

        export_all.write(Path(out), anonymous=anonymous, demos=demos, backup=bool(backup))


def simulate(
    config: str, participants: int | None, seed: int, changes: dict[str, Any], out: str
) -> None:
    start_otree(OTREE_IN_MEMORY="1", OTREE_PRODUCTION="1")
    from kstep.lab.console import simulation
    from kstep.lab.records import export_all

    simulation.play(config, participants, seed, changes)
    export_all.write(Path(out))


def check(configs: list[str], participants: int | None, changes: dict[str, Any]) -> None:
    # The bots play in a scratch database, but what matters is how the real server would start.
    real = runpy.run_path("settings.py")
    server = {name.lower(): real.get(name, "") for name in ("AUTH_LEVEL", "ADMIN_PASSWORD")}
    server["debug"] = real.get("DEBUG", True)
    start_otree(OTREE_IN_MEMORY="1", OTREE_PRODUCTION="1")
    from kstep.lab.console import launch_check

    launch_check.run(configs, participants, changes, server)


def back_up() -> None:
    environment.read_env_file()
    print(backups.back_up("manual"))


def restore(backup: str) -> None:
    sole_use.claim()
    start_otree()
    from kstep.lab.internals import database

    if "otree_session" not in storage.reflect(storage.file_engine(Path(backup))).tables:
        raise Refusal(f"{backup} is not a backup of a kstep database")
    if database.has_sessions():
        print(f"The database was first saved as {backups.back_up('before-restore')}")
    storage.restore(Path(backup), environment.database_url(), database.SCHEMA)
    print(f"Restored {backup}")


def main(name: str, arguments: str) -> None:
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    try:
        globals()[name](**json.loads(arguments))
    except (Refusal, OSError) as error:
        sys.exit(f"kstep: {error}")
    except (sa.exc.DBAPIError, sqlite3.DatabaseError) as error:
        cause = str(getattr(error, "orig", error)).strip().splitlines()[0]
        sys.exit(f"kstep: the database cannot be used: {cause}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main(*sys.argv[1:])
