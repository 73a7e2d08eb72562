"""Snapshots in `backups/`, thinned so that they never fill the disk."""

import os
import time
from pathlib import Path

from kstep.lab.environment import database_url
from kstep.lab.records import storage

FOLDER = Path("backups")
LEDGER = Path("payments/ledger.csv")
# `otree zip` leaves out names with this ending, so a backup is never uploaded with the code.
SUFFIX = ".db.sqlite3"
INTERVAL = 300  # seconds between automatic backups, while anything is being written
RECENT = 12


def back_up(reason: str = "auto") -> Path:
    FOLDER.mkdir(exist_ok=True)
    while (path := FOLDER / f"{stamp()}-{reason}{SUFFIX}").exists():
        time.sleep(0.2)
    storage.snapshot(database_url(), path)
    copy_ledger(LEDGER, Path())
    thin()
    return path


def ledger_copies(study: Path) -> list[Path]:
    """Oldest first. They are files apart from the database, so a restore cannot roll one back."""
    return sorted((study / FOLDER).glob("ledger-[0-9][0-9][0-9][0-9].csv"))


def copy_ledger(ledger: Path, study: Path) -> None:
    """Keep every version of the payment ledger, once."""
    if not ledger.is_file():
        return
    contents, copies = ledger.read_bytes(), ledger_copies(study)
    if not any(copy.read_bytes() == contents for copy in reversed(copies)):
        number = int(copies[-1].stem[-4:]) + 1 if copies else 1
        (study / FOLDER).mkdir(exist_ok=True)
        partial = study / FOLDER / f"partial-ledger-{os.getpid()}"
        partial.write_bytes(contents)
        partial.replace(study / FOLDER / f"ledger-{number:04}.csv")


def stamp() -> str:
    return time.strftime("%Y-%m-%dT%H%M%SZ", time.gmtime())


def thin() -> None:
    """Of the automatic backups, keep the latest few and each day's last."""
    automatic = sorted(FOLDER.glob(f"[0-9]*-auto{SUFFIX}"))
    last_of_day = {path.name[:10]: path for path in automatic}.values()
    for path in set(automatic[:-RECENT]) - set(last_of_day):
        path.unlink()


if __name__ == "__main__":
    back_up()
