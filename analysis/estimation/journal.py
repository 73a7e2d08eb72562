"""The finished tasks of a long run, kept on disk so that the same run can go on from there."""

import functools
import hashlib
import os
import pickle
import shutil
import site
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np
import platformdirs

from kstep import __version__

SAVE_EVERY = 2.0  # seconds; a shorter run writes nothing
KEPT_DAYS = 30
OURS = tuple(
    f"{Path(__file__).parents[2] / name}{os.sep}" for name in ("analysis", "kstep", "kstep_cli")
)


def home() -> Path:
    return Path(
        os.environ.get("KSTEP_RESUME_DIR") or platformdirs.user_cache_path("kstep") / "runs"
    )


def edits(paths: Iterable[Path]) -> list[tuple[int, str, int]]:
    return sorted((path.stat().st_mtime_ns, path.name, path.stat().st_size) for path in paths)


@functools.cache
def code_stamp() -> bytes:
    """Changes with any edit or upgrade of kstep, after which earlier results cannot be trusted."""
    sources = [path for folder in OURS for path in Path(folder).rglob("*.py")]
    return repr((__version__, np.__version__, sys.version, edits(sources))).encode()


def own_code_stamp(started: float) -> bytes:
    """The same for the user's own modules, which a job names without holding their code.

    The files beside them count too, since a task may import one only when it runs.
    """
    installed = (*OURS, sys.prefix, sys.base_prefix, site.getusersitepackages())
    specs = [vars(m).get("__spec__") for m in list(sys.modules.values()) if type(m) is ModuleType]
    own = [s for s in specs if s and s.has_location and not s.origin.startswith(installed)]
    folders = {Path(spec.origin).parent for spec in own}
    if (script := Path(sys.argv[0]).resolve()).suffix == ".py":
        folders |= {script.parent} if not str(script).startswith(installed) else set()
    edited = edits(path for folder in folders for path in folder.glob("*.py") if path.exists())
    # After an edit, this process may be running the old code or, once reloaded, the new.
    stale = edited and edited[-1][0] > started * 1e9
    return repr((edited, stale and (started, [id(spec) for spec in own]))).encode()


class Journal:
    """Named by a digest of the whole job, so other data, code, options or seeds never share one."""

    def __init__(self, job: object, started: float) -> None:
        digest = hashlib.sha256(code_stamp() + own_code_stamp(started))
        digest.update(cloudpickle.dumps(job))
        self.folder = home() / f"run-{digest.hexdigest()[:32]}"
        self.unsaved: dict[int, Any] = {}
        self.due = time.monotonic() + SAVE_EVERY

    def earlier(self) -> dict[int, Any]:
        results = {}
        for path in self.folder.glob("*.pickle"):
            try:
                results.update(pickle.loads(path.read_bytes()))
            except (OSError, EOFError, pickle.UnpicklingError):  # those tasks just run again
                continue
        return results

    def add(self, index: int, result: Any) -> None:
        self.unsaved[index] = result
        if time.monotonic() >= self.due:
            self.save()

    def save(self) -> None:
        self.due = time.monotonic() + SAVE_EVERY
        try:
            if not self.folder.exists():
                sweep()
                self.folder.mkdir(0o700, parents=True, exist_ok=True)
            partial = self.folder / f"{min(self.unsaved)}-{os.getpid()}.partial"
            partial.write_bytes(cloudpickle.dumps(self.unsaved))
            partial.replace(partial.with_suffix(".pickle"))
        except OSError as error:  # a full disk must not cost the run itself
            print(f"This run cannot be resumed if it is interrupted: {error}", file=sys.stderr)
            self.due = float("inf")
        self.unsaved.clear()

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def sweep() -> None:
    """Runs that nobody came back to may hold participants' data."""
    for folder in home().glob("run-" + "[0-9a-f]" * 32):
        if time.time() - folder.stat().st_mtime > KEPT_DAYS * 86400:
            shutil.rmtree(folder, ignore_errors=True)
