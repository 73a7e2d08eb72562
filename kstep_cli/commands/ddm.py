"""kstep ddm: what goes beyond `kstep fit ddm`."""

import argparse
from pathlib import Path
from typing import Any

import analysis
from analysis.estimation.names import assignments
from kstep_cli import Commands
from kstep_cli.commands.analyse import (
    check_outputs,
    data_arguments,
    deliver,
    model_arguments,
    output_arguments,
    reading,
    tell,
)


def register(commands: Commands) -> None:
    group = commands.add_parser(
        "ddm",
        help="what a response time reveals, and eBay sellers' response times",
        epilog="To fit the model to lab data, use kstep fit ddm.",
    )
    tasks = group.add_subparsers(title="commands", metavar="COMMAND", required=True)

    parser = tasks.add_parser("reveal", help="what a rejection's time says of the buyer's value")
    add = parser.add_argument
    add("paths", metavar="FILE", nargs="*", type=Path, help="to fit; or --fix every parameter")
    add("--price", type=float, required=True, help="the first price")
    add("--rt", type=float, action="append", default=[], help="a rejection's time, in seconds")
    add("--values", metavar=("LOW", "HIGH"), nargs=2, type=int, default=(1, 100))
    add("--discount", type=float, default=0.8, help="on second-stage profits (default 0.8)")
    add("--deadline", help="in rt's unit; by default, the deadline column")
    add("--time-unit", help="of the file's rt and deadline: ms, s, min or h")
    output_arguments(parser)
    model_arguments(parser)
    parser.set_defaults(run=reveal)

    parser = tasks.add_parser("ebay", help="turn eBay's Best Offer files into a table of offers")
    add = parser.add_argument
    add("threads", metavar="THREADS", type=Path, help="anon_bo_threads.csv, or .csv.gz")
    add("--listings", metavar="FILE", type=Path, help="anon_bo_lists.csv, for the list prices")
    add("--time-zone", required=True, help="of the timestamps, as in America/Los_Angeles")
    add("--seller-zone", help="for the hour of day (by default, the same)")
    add("--min-answers", type=int, default=0, help="keep only sellers who answered this many")
    add("--out", metavar="FILE", type=Path, required=True)
    parser.set_defaults(run=ebay)

    parser = tasks.add_parser("sellers", help="compare models of non-decision time, by seller")
    add = parser.add_argument
    add("paths", metavar="OFFERS", nargs=1, type=Path, help="as kstep ddm ebay writes")
    add("--min-answers", type=int, default=50, help="leave out sellers with fewer (default 50)")
    output_arguments(parser)
    data_arguments(parser)
    parser.set_defaults(run=sellers)


def reveal(args: argparse.Namespace) -> None:
    check_outputs(args)
    options = {"deadline": args.deadline, "time_unit": args.time_unit}
    source: Any = analysis.DriftDiffusion(**{**options, **assignments(args.fix or ())})
    if args.paths:
        data = analysis.read_table(args.paths, among=source.kinds, **reading(args))
        source = source.fit(data, seed=args.seed, intervals=False)
        tell([*source.notes, f"Using estimates from this file: {source.fitted}"])
    values = range(args.values[0], args.values[1] + 1)
    result = analysis.reveal(source, args.price, values, args.discount, args.rt)
    deliver(result, args)


def ebay(args: argparse.Namespace) -> None:
    from analysis.output.saving import check_target

    check_target(args.out, filter(None, (args.threads, args.listings)), [".csv"])
    data = analysis.read_ebay(
        args.threads,
        args.listings,
        time_zone=args.time_zone,
        seller_zone=args.seller_zone,
        min_answers=args.min_answers,
    )
    data.offers.to_csv(args.out, index=False, lineterminator="\n")
    log = data.exclusions
    tell(f"Excluded {n:,} of the rows: {why}." for why, n in zip(log.reason, log.rows, strict=True))
    tell([*data.notes, f"Wrote {len(data.offers):,} first offers to {args.out}."])


def sellers(args: argparse.Namespace) -> None:
    check_outputs(args)
    offers = analysis.read_table(args.paths, among=["choice_and_time"], **reading(args))
    result = analysis.fit_sellers(offers, args.min_answers, args.seed)
    deliver(result, args)
