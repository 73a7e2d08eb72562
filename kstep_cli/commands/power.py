"""kstep power."""

import argparse
from typing import TYPE_CHECKING, Any

import analysis
from analysis.estimation.names import assignments
from kstep import Refusal, catalogue
from kstep.games.settings import convert
from kstep_cli import Commands
from kstep_cli.commands.analyse import (
    check_outputs,
    deliver,
    model_arguments,
    output_arguments,
    reading,
    with_model,
)

if TYPE_CHECKING:
    from analysis.estimation.model import Model


def register(commands: Commands) -> None:
    summary = "power, recovery and cost of a design, from a FILE or a game's name"
    with_model(commands, "power", summary, power, arguments)


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    for name, text in {
        "given": "a true value, to simulate with and then estimate; by default, from FILE",
        "null": "test against this value",
        "versus": "test against a second treatment, whose people have this true value",
        "set": "change one of the game's default settings",
    }.items():
        add(f"--{name}", metavar="NAME=VALUE", action="append", default=[], help=text)
    add("--participants", metavar="N,N", default="20,40,80,160", help="default: %(default)s")
    add("--trials", metavar="N,N", help="for each person; by default, the design's own")
    add("--runs", type=int, default=200, help="simulated studies of each size (default 200)")
    add("--fee", type=float, help="for taking part; by default study.toml's, or else 5")
    add("--bonus", type=float, help="mean earnings; by default, simulated by the game's rules")
    add("--hourly", type=float, help="the least pay for an hour")
    add("--commission", type=float, help="the recruiter's share, as in 0.33")
    model_arguments(parser)
    output_arguments(parser)


def power(model: "Model", args: argparse.Namespace) -> None:
    check_outputs(args)
    # In a study folder, a game's name is also its app's folder.
    if len(args.paths) > 1 or (
        str(args.paths[0]) not in catalogue.GAMES and args.paths[0].exists()
    ):
        design: Any = analysis.read_table(args.paths, among=model.kinds, **reading(args))
    elif (design := str(args.paths[0])) not in catalogue.GAMES:
        raise Refusal(f"{design} is neither a file nor one of {', '.join(catalogue.GAMES)}")
    elif args.where or args.column:
        raise Refusal("--where and --column apply to a file; change a game with --set")
    prices = {name: getattr(args, name) for name in ("bonus", "hourly", "commission")}
    prices["fee"] = study_fee() if args.fee is None else args.fee
    result = analysis.power(
        model.replace(**assignments([*args.given, *(args.fix or ())])),
        design,
        participants=args.participants.split(","),
        trials=args.trials.split(",") if args.trials else None,
        null=assignments(args.null),
        versus=assignments(args.versus),
        hold=model.fixed,
        settings=assignments(args.set),
        runs=args.runs,
        seed=args.seed,
        **{name: value for name, value in prices.items() if value is not None},
    )
    deliver(result, args)


def study_fee() -> float | None:
    fee = catalogue.study_file(catalogue.study_folder()).get("participation_fee")
    return None if fee is None else convert("participation_fee", fee, float)
