"""Bringing a study's copies of kstep's files up to date, without losing an edit."""

import shutil
import time
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

from kstep import shipped
from kstep_cli import study

NEW = ".new"  # today's version of an edited file is put beside it, under this ending


@dataclass
class Plan:
    """The names of a study's files, by what an upgrade does with them."""

    refreshed: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)  # edited, and changed in kstep too
    edited: list[str] = field(default_factory=list)  # and kstep's is as it was
    held: list[str] = field(default_factory=list)  # not edited, but they need their app's new code

    @property
    def is_needed(self) -> bool:
        return bool(self.refreshed or self.removed or self.outdated)


def plan(folder: Path) -> Plan:
    if folder.resolve() == shipped.ROOT.resolve():  # a checkout or a bundle
        return Plan()
    result, recorded = Plan(), shipped.record(folder)
    current = study.own_files() | shipped.shared()
    overrides = (folder / shipped.RECORD).exists()  # or its shared files were never asked for
    for name in sorted(current.keys() | recorded.keys()):
        path, is_shared = folder / name, name in shipped.shared()
        new = shipped.fingerprint(current[name]) if name in current else None
        if not path.is_file():
            # What the user deleted stays deleted.
            if not is_shared and name not in recorded and path.parent.is_dir():
                result.refreshed.append(name)
        elif (own := shipped.fingerprint(path)) not in (new, recorded.get(name)):
            (result.edited if new in (None, recorded.get(name)) else result.outdated).append(name)
        elif new is None or (is_shared and (own != new or not overrides)):
            result.removed.append(name)
        elif own != new:
            result.refreshed.append(name)
    # An app's new templates may call code that its edited Python lacks.
    apps = {name.split("/")[0] for name in result.outdated + result.edited if is_code(name)}
    for names in (result.refreshed, result.removed):
        result.held += [name for name in names if name.split("/")[0] in apps]
        names[:] = [name for name in names if name not in result.held]
    return result


def unmerged(folder: Path) -> list[str]:
    """The edited files that still have kstep's newer version beside them."""
    names = study.own_files().keys() | shipped.shared().keys()
    return sorted(name for name in names if (folder / f"{name}{NEW}").exists())


def reminder(folder: Path) -> str:
    """What is left to do before this study's files match this kstep; empty if nothing is."""
    if waiting := unmerged(folder):
        return (
            f"these files are from an older kstep, and may tell people the wrong rules or break "
            f"their pages: {', '.join(waiting)}. Merge each with its {NEW} file, then delete that"
        )
    return "this study's files are from an older kstep: run kstep upgrade" * plan(folder).is_needed


def is_code(name: str) -> bool:
    return "/" in name and name.endswith(".py") and not name.endswith("/tests.py")


def carry_out(folder: Path, changes: Plan) -> Path | None:
    """Returns the archive of the files that were replaced, which past participants saw."""
    current, recorded = study.own_files() | shipped.shared(), shipped.record(folder)
    replaced = [name for name in changes.refreshed + changes.removed if (folder / name).exists()]
    archive = (
        folder / "backups" / time.strftime("%Y-%m-%dT%H%M%SZ-before-upgrade.zip", time.gmtime())
    )
    if replaced:
        archive.parent.mkdir(exist_ok=True)
        with zipfile.ZipFile(archive, "x", zipfile.ZIP_DEFLATED, strict_timestamps=False) as saved:
            for name in replaced:
                saved.write(folder / name, name)
    for name in changes.removed:
        (folder / name).unlink()
        recorded.pop(name, None)
    for names, ending in ((changes.refreshed, ""), (changes.outdated + changes.held, NEW)):
        for name in current.keys() & names:
            shutil.copyfile(current[name], folder / f"{name}{ending}")
            if name not in changes.held:
                recorded[name] = shipped.fingerprint(current[name])
    shipped.write_record(folder, recorded)
    return archive if replaced else None
