"""check, serve, export, backup and restore."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from kstep import Refusal
from kstep_cli import Commands, study, upgrading


def register(commands: Commands) -> None:
    parser = commands.add_parser("check", help="look for problems before launch; estimate the cost")
    parser.add_argument("configs", nargs="*", metavar="CONFIG", help="default: all")
    add_session_options(parser)
    parser.set_defaults(run=check)

    parser = commands.add_parser("serve", help="run this study's server")
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets other computers in")
    parser.add_argument(
        "--port", type=int, default=os.environ.get("PORT", "8000"), help="by default, $PORT or 8000"
    )
    parser.set_defaults(run=serve)

    parser = commands.add_parser("export", help="write the tidy tables and a codebook")
    parser.add_argument(
        "--out", type=Path, default=Path("data"), metavar="DIR", help="default: data"
    )
    parser.add_argument("--anonymous", action="store_true", help="a package fit to publish")
    parser.add_argument("--demos", action="store_true", help="include sessions from the Demo page")
    parser.add_argument("--backup", type=Path, metavar="FILE", help="export this backup instead")
    parser.set_defaults(run=export)

    parser = commands.add_parser("backup", help="save the database now")
    parser.set_defaults(run=lambda _: study.run(study.current(), "back_up"))

    parser = commands.add_parser("restore", help="replace the database with a backup")
    parser.add_argument("backup", type=Path, metavar="FILE")
    parser.set_defaults(run=restore)


def add_session_options(parser: ArgumentParser) -> None:
    parser.add_argument("--participants", type=int, metavar="N", help="by default, the game's own")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="change a setting"
    )


def check(args: Namespace) -> int:
    changes = study.read_changes(args.set)
    arguments = {"configs": args.configs, "participants": args.participants, "changes": changes}
    return study.run(study.current(), "check", **arguments)


def serve(args: Namespace) -> None:
    """In this very process, so that however it is stopped, no server is left behind."""
    import runpy

    study.require_otree()
    os.chdir(folder := study.current())
    if upgrading.plan(folder).is_needed:
        print("This study's files are from an older kstep: run kstep upgrade", file=sys.stderr)
    sys.argv[1:] = ["serve", json.dumps({"host": args.host, "port": args.port})]
    runpy.run_module("kstep.lab.console.tasks", run_name="__main__")


def export(args: Namespace) -> int:
    options = {name: getattr(args, name) for name in ("out", "anonymous", "demos", "backup")}
    return study.run(study.current(), "export", **options) or list_tables(args.out)


def list_tables(folder: Path) -> int:
    from kstep.lab.records.export_files import manifest_of

    counts = ", ".join(f"{name} ({rows})" for name, rows in manifest_of(folder)["rows"].items())
    print(f"Wrote {counts} and a codebook to {folder}", file=sys.stderr)
    return 0


def restore(args: Namespace) -> int:
    if not args.backup.is_file():
        raise Refusal(f"there is no file {args.backup}")
    return study.run(study.current(), "restore", backup=args.backup)
