"""The files that kstep ships for studies, and which of a study's copies have been edited.

A study has its own apps and settings. It gets the shared templates and scripts from here, unless
it has an edited one of the same name.
"""

import hashlib
import json
from functools import cache
from pathlib import Path

from kstep import Refusal

PACKAGE = Path(__file__).parent
# A wheel carries them as data; in a checkout or a bundle they are beside this package.
ROOT = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent
SHARED = ("_static/kstep", "_templates/kstep")
RECORD = ".kstep-files.json"  # in a study: the fingerprint of each file as kstep wrote it
UNRECORDED = PACKAGE / "files-0.1.json"  # the same for kstep 0.1, whose studies have no record


def fingerprint(path: Path) -> str:
    """The same whichever line endings git has given the file."""
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:16]


def files_in(*folders: str) -> dict[str, Path]:
    """The shipped files in these folders, by their names within a study."""
    paths = (path for folder in folders for path in sorted((ROOT / folder).rglob("*")))
    files = (path for path in paths if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(ROOT).as_posix(): path for path in files}


@cache
def shared() -> dict[str, Path]:
    return files_in(*SHARED)


def record(study: Path) -> dict[str, str]:
    path = study / RECORD if (study / RECORD).exists() else UNRECORDED
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise Refusal(f"{path} is damaged: {error}") from None


def write_record(study: Path, fingerprints: dict[str, str]) -> None:
    text = json.dumps(fingerprints, indent=2, sort_keys=True)
    (study / RECORD).write_text(text + "\n", encoding="utf-8")


def in_use(study: Path, name: str) -> Path:
    """The shared file that this study uses. A copy that it never edited may be out of date."""
    own = study / name
    if study.resolve() == ROOT.resolve() or not own.is_file():
        return shared()[name]
    return shared()[name] if fingerprint(own) == record(study).get(name) else own
