"""pay: bonus files and receipts. It sends no money."""

from argparse import Namespace
from pathlib import Path

from kstep_cli import Commands


def register(commands: Commands) -> None:
    parser = commands.add_parser("pay", help="write bonus files or receipts for what is still owed")
    parser.add_argument("export", type=Path, metavar="DIR", help="the folder of an export")
    parser.add_argument(
        "--ledger", type=Path, metavar="DIR", help="default: payments/ in the study"
    )
    parser.add_argument("--dry-run", action="store_true", help="show the totals; write nothing")
    parser.add_argument("--reissue", type=int, metavar="BATCH", help="write an unused batch again")
    parser.add_argument(
        "--known-ids",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="the recruiter's own export; IDs that it lacks are set aside",
    )
    parser.add_argument(
        "--set-aside",
        action="append",
        default=[],
        metavar="ID",
        help="put this ID in a file apart, so that it cannot fail the others",
    )
    parser.add_argument(
        "--trust-ledger",
        action="store_true",
        help="this ledger lists all that was paid, and no other copy will be used",
    )
    parser.set_defaults(run=pay)


def pay(args: Namespace) -> None:
    from kstep_cli import paying

    paying.run(args)
