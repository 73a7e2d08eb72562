"""Study folders: making one, finding one, and running oTree inside it."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from kstep import Refusal, shipped

PACKAGE = Path(__file__).parent
TEMPLATE = shipped.ROOT
MARKS = ("settings.py", "study.toml")
# `otree zip` packs exported data too. It stops at a file like this, which names no database driver.
REQUIREMENTS = """\
# oTree-may-not-overwrite-this-file
# Never upload this folder, which holds your data. `kstep bundle` makes the one to upload or zip.
otree==6.0.15
"""
FILES = ("games", "gambles")  # the settings that may name a file


def apps_in(folder: Path) -> list[Path]:
    modules = sorted([*folder.glob("*/__init__.py"), *folder.glob("*/models.py")])
    is_app = re.compile(r"\(BaseSubsession\)").search
    return [path.parent for path in modules if is_app(path.read_text(encoding="utf-8"))]


def own_files() -> dict[str, Path]:
    """What each study gets a copy of, by its name there."""
    single = {name: TEMPLATE / name for name in (*MARKS, ".gitignore")}
    return single | shipped.files_in("_rooms", *(app.name for app in apps_in(TEMPLATE)))


def require_otree() -> None:
    if not find_spec("otree"):
        raise Refusal("this is the analysis alone; to run sessions, install kstep elsewhere")


def create(folder: Path) -> None:
    require_otree()
    if folder.exists() and any(folder.iterdir()):
        raise Refusal(f"{folder} is not empty; choose a new folder")
    files = own_files()
    for name, source in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)
    shipped.write_record(folder, {name: shipped.fingerprint(path) for name, path in files.items()})
    (folder / "_static").mkdir()
    (folder / "_static" / ".gitkeep").touch()  # oTree does not start without the folder
    (folder / "requirements.txt").write_text(REQUIREMENTS, encoding="utf-8")


def is_study(folder: Path) -> bool:
    return all((folder / name).exists() for name in MARKS)


def find() -> Path | None:
    """The study that the working directory is in."""
    return next(filter(is_study, (Path.cwd(), *Path.cwd().parents)), None)


def current() -> Path:
    if folder := find():
        return folder
    raise Refusal("this is not a study folder: cd into one, or make one with kstep init DIR")


@contextmanager
def fresh() -> Iterator[Path]:
    """A study as `kstep init` makes it, for as long as it is needed."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        create(Path(folder))
        yield Path(folder)


def run(folder: Path, task: str, **arguments: Any) -> int:
    """Run one of `kstep.lab.console.tasks` in a child process, which reports its own refusals."""
    require_otree()
    command = [
        sys.executable,
        "-m",
        "kstep.lab.console.tasks",
        task,
        json.dumps(arguments, default=absolute),
    ]
    return subprocess.run(command, cwd=folder, check=False).returncode


def absolute(path: Path) -> str:
    return os.fspath(path.resolve())


def read_changes(assignments: Sequence[str]) -> dict[str, str]:
    """`--set KEY=VALUE`. A file is named from where the user is, not from where oTree runs."""
    if malformed := [text for text in assignments if "=" not in text]:
        raise Refusal(f"--set takes KEY=VALUE, not {malformed[0]!r}")
    changes = dict(text.split("=", 1) for text in assignments)
    files = {key: Path(value) for key, value in changes.items() if key.endswith(FILES)}
    return changes | {key: absolute(path) for key, path in files.items() if path.is_file()}
