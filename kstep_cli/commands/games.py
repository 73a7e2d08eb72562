"""kstep games: the ladder of models, the complexity index, and games for the next experiment."""

import argparse
import sys
from pathlib import Path
from typing import Any

import analysis
from kstep import Refusal
from kstep_cli import Commands
from kstep_cli.commands.analyse import (
    check_outputs,
    data_arguments,
    deliver,
    output_arguments,
    reading,
    tell,
    write_csv,
)


def register(commands: Commands) -> None:
    group = commands.add_parser("games", help="2x2 games: models, complexity, and which to run")
    tasks = group.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def task(name: str, summary: str, run: Any) -> argparse.ArgumentParser:
        parser = tasks.add_parser(name, help=summary)
        parser.add_argument("paths", metavar="FILE", nargs="+", type=Path)
        data_arguments(parser)
        parser.set_defaults(run=run)
        return parser

    parser = task("ladder", "from Nash to a free network, on held-out games", ladder)
    parser.add_argument("--folds", type=int, default=10, help="default: 10")
    output_arguments(parser)

    parser = task("complexity", "print the table with each row's complexity, as CSV", complexity)
    parser.add_argument(
        "--index", metavar="FILE", type=Path, help="a .json from games index --save"
    )

    output_arguments(task("index", "estimate and validate a complexity index of your own", index))

    parser = tasks.add_parser("draw", help="write a file for matrix_games' games setting")
    add, way = parser.add_argument, parser.add_mutually_exclusive_group(required=True)
    add("count", metavar="COUNT", type=int)
    way.add_argument("--complexity", choices=("spread", "high", "low"))
    way.add_argument("--disagree", metavar="MODEL", nargs=2, help="as in neural 'ch tau=1.5'")
    add("--pool", type=int, default=5000, help="random games to choose from (default 5000)")
    add("--seed", type=int, default=0)
    add("--out", metavar="FILE", type=Path, help="a new CSV file; by default, print it")
    parser.set_defaults(run=draw)


def games_in(args: argparse.Namespace) -> Any:
    return analysis.read_table(args.paths, among=["matrix_games"], **reading(args))


def ladder(args: argparse.Namespace) -> None:
    check_outputs(args)
    deliver(analysis.ladder(games_in(args), folds=args.folds, seed=args.seed), args)


def complexity(args: argparse.Namespace) -> None:
    data, own = games_in(args), args.index and analysis.ComplexityIndex.load(args.index)
    scores = analysis.complexity(data, own)
    tell(scores.attrs["notes"])
    if "rt" in data:
        try:
            tell([str(analysis.time_and_complexity(data, own))])
        except Refusal as refusal:
            tell([f"Response times were not analysed: {refusal}."])
    write_csv(data.assign(complexity=scores.to_numpy()), sys.stdout)


def index(args: argparse.Namespace) -> None:
    check_outputs(args)
    deliver(analysis.fit_complexity(games_in(args), seed=args.seed), args)


def draw(args: argparse.Namespace) -> None:
    if args.out and args.out.exists():
        raise Refusal(f"{args.out} exists already; choose another name")
    models = [analysis.model_from_text(text) for text in args.disagree or ()]
    games = analysis.draw_games(
        args.count, by_complexity=args.complexity, disagree=models, pool=args.pool, seed=args.seed
    )
    write_csv(games, args.out or sys.stdout)
