"""init, override and upgrade: a study's own copies of kstep's files."""

import shutil
import sys
from argparse import Namespace
from pathlib import Path, PurePosixPath

from kstep import Refusal, shipped
from kstep_cli import Commands, study, upgrading


def register(commands: Commands) -> None:
    parser = commands.add_parser("init", help="make a study folder with its own copy of the apps")
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.set_defaults(run=init)

    parser = commands.add_parser("override", help="copy shared templates or scripts to edit them")
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help='as in Lobby.html or "*.html"; none lists them'
    )
    parser.set_defaults(run=override)

    parser = commands.add_parser("upgrade", help="refresh this study's files, keeping your edits")
    parser.add_argument("--dry-run", action="store_true", help="say what would change")
    parser.set_defaults(run=upgrade)


def init(args: Namespace) -> None:
    study.create(args.folder)
    print(f"Made a study in {args.folder}. Go there and run: kstep serve", file=sys.stderr)


def override(args: Namespace) -> None:
    folder, shared = study.current(), shipped.shared()
    if not args.names:
        print(*shared, sep="\n")
        return
    if upgrading.plan(folder).is_needed:
        raise Refusal("this study's files are from an older kstep: run kstep upgrade first")
    chosen: list[str] = []
    for pattern in args.names:
        matches = [name for name in shared if pattern and PurePosixPath(name).match(pattern)]
        if not matches:
            raise Refusal(f"no shared file is named {pattern}; kstep override lists them")
        chosen += matches
    recorded = shipped.record(folder)
    for name in dict.fromkeys(chosen):
        if shipped.in_use(folder, name) == folder / name:
            print(f"Kept your {name}")
            continue
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(shared[name], folder / name)
        recorded[name] = shipped.fingerprint(shared[name])
        print(f"Wrote {name}")
    shipped.write_record(folder, recorded)


def upgrade(args: Namespace) -> None:
    study.require_otree()
    from kstep.lab.records.sole_use import folder_lock

    folder = study.current()
    plan = upgrading.plan(folder)
    verbs = ("Refreshed", "Removed", "Kept")
    if args.dry_run:
        verbs = ("Would refresh", "Would remove", "Would keep")
    elif plan.is_needed or plan.held:
        with folder_lock(folder):
            if archive := upgrading.carry_out(folder, plan):
                print(f"Saved the files as they were in {archive.relative_to(folder)}")
    refresh, remove, keep = verbs
    if plan.refreshed:
        print(f"{refresh} {len(plan.refreshed)} file(s) that you had not edited.")
    if plan.removed:
        print(f"{remove} {len(plan.removed)} unedited file(s) that kstep now provides.")
    merging = [name for name in upgrading.unmerged(folder) if name in plan.edited]
    for name in sorted(plan.outdated + merging):
        print(f"{keep} your edited {name}. Merge kstep's {name}{upgrading.NEW} into it.")
    for name in plan.held:
        print(f"{keep} {name}, since you edited that app's code; see {name}{upgrading.NEW}.")
    for name in sorted(set(plan.edited) - set(merging)):
        print(f"{keep} your edited {name}.")
    if not (plan.is_needed or plan.held or merging):
        print("The study is up to date.")
