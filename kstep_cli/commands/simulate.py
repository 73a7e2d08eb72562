"""simulate and demo: bots play through the real pages."""

from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path

from kstep_cli import Commands, study
from kstep_cli.commands.run_study import add_session_options, list_tables


def register(commands: Commands) -> None:
    parser = commands.add_parser("simulate", help="let simulated people play a session")
    parser.add_argument("config", metavar="CONFIG")
    add_session_options(parser)
    parser.add_argument(
        "--seed", type=int, default=1, metavar="S", help="the same seed repeats a run"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the export")
    parser.set_defaults(run=simulate)

    parser = commands.add_parser("demo", help="simulate every game, then build the report")
    parser.add_argument(
        "--out", type=Path, default=Path("demo"), metavar="DIR", help="default: demo"
    )
    parser.set_defaults(run=demo)


def simulate(args: Namespace) -> int:
    here, changes = study.find(), study.read_changes(args.set)
    with nullcontext(here) if here else study.fresh() as folder:
        session = {"config": args.config, "participants": args.participants, "changes": changes}
        failure = study.run(folder, "simulate", **session, seed=args.seed, out=args.out)
    return failure or list_tables(args.out)


def demo(args: Namespace) -> None:
    from kstep_cli import demo

    demo.run(args.out)
