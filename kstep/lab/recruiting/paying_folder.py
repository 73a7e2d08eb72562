"""The one folder from which a session is paid: the study's, known by a key that no copy has."""

import secrets
from pathlib import Path

from kstep.games.draws import digest

RECORDS = ".paying"  # in the study; apart from `payments/`, so that it outlives a lost ledger
BUNDLED_KEY = "paid-from.txt"  # a bundle's sessions are paid from the study that made it


def key_of(folder: Path) -> str:
    """Empty if it has none. A file keeps its number on the disk when moved, but not when copied."""
    path = folder / RECORDS / "key"
    try:
        return digest(path.read_text(encoding="utf-8"), path.stat().st_ino)[:16]
    except OSError:
        return ""


def make_key(folder: Path) -> str:
    """The folder's key, which it is given if it has none."""
    records = folder / RECORDS
    if not (records / "key").exists():
        records.mkdir(parents=True, exist_ok=True)
        (records / ".gitignore").write_text("*\n", encoding="utf-8")
        (records / "key").write_text(secrets.token_hex(16), encoding="utf-8")
    return key_of(folder)


def key_for_bundle(folder: Path) -> Path:
    """A file to put in the study's bundle, under the same name."""
    key, path = make_key(folder), folder / RECORDS / BUNDLED_KEY
    path.write_text(key, encoding="utf-8")
    return path


def key_for_session() -> str:
    """What a server stores with each session that it creates."""
    bundled = Path(BUNDLED_KEY)
    return bundled.read_text(encoding="utf-8").strip() if bundled.exists() else make_key(Path())
