"""kstep fit, predict, compare, report and stata."""

import argparse
import contextlib
import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import analysis
from analysis.estimation.names import assignments, model_class, model_from_text
from kstep import Refusal, catalogue
from kstep_cli import Commands, Parser

if TYPE_CHECKING:
    import pandas as pd

    from analysis.estimation.model import Model

Arguments = Callable[[argparse.ArgumentParser], None]


def register(commands: Commands) -> None:
    with_model(commands, "fit", "estimate a model", fit, fit_arguments)
    with_model(commands, "predict", "print a model's predictions as CSV", predict, model_arguments)

    parser = commands.add_parser("compare", help="rank models by AIC, BIC and held-out data")
    parser.add_argument("paths", metavar="FILE", nargs="+", type=Path)
    parser.add_argument("--models", metavar="A,B", help="as in 'qre,ch tau=1.5'; by default, all")
    parser.add_argument("--folds", type=int, default=5, help="0 holds nothing out (default 5)")
    parser.add_argument("--hold-out", metavar="COLUMN", help="by default, games or participants")
    parser.add_argument("--rounds", choices=("first", "all"), help="first responses, or all")
    output_arguments(parser)
    data_arguments(parser)
    parser.set_defaults(run=compare)

    parser = commands.add_parser("report", help="write one HTML report of exports or files")
    parser.add_argument("paths", metavar="PATH", nargs="+", type=Path)
    parser.add_argument("--out", metavar="FILE", type=Path, help="by default, report.html")
    parser.add_argument("--bayes", action="store_true", help="add the slow hierarchical models")
    parser.add_argument(
        "--exhibits", metavar="DIR", type=Path, help="also save each table and figure as files"
    )
    data_arguments(parser)
    parser.set_defaults(run=report)

    parser = commands.add_parser("stata", help="write exported tables as labelled Stata files")
    parser.add_argument("paths", metavar="PATH", nargs="+", type=Path)
    parser.add_argument("--out", metavar="DIR", type=Path, required=True)
    parser.set_defaults(run=stata)


def data_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--where", metavar="EXPR", action="append", help='keep some rows, as in "round == 1"')
    add("--column", metavar="ROLE=NAME", action="append", help="your name for one of our columns")
    add("--seed", type=int, default=0, help="for starts, resampling and folds (default 0)")
    add("--cores", type=int, metavar="N", help="by default, all")
    add("--cluster", metavar="ADDRESS", help="of a Dask scheduler to run on; or local")
    parser.set_defaults(within=lambda args: analysis.computing(args.cores, args.cluster))


def output_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    for name, text in (
        ("--save", "save the result as .json, or its table as .csv, .tex or .dta; may be repeated"),
        ("--plot", "save the figure as .pdf, .svg or .png; may be repeated"),
    ):
        parser.add_argument(name, metavar="FILE", type=Path, action="append", default=[], help=text)


def model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--fix", metavar="NAME=VALUE", action="append", help="hold a parameter")
    data_arguments(parser)


def fit_arguments(parser: argparse.ArgumentParser) -> None:
    model_arguments(parser)
    add = parser.add_argument
    add("--by", metavar="COLUMN", help="fit once for each value of this column")
    output_arguments(parser)
    add("--steps", metavar="FILE", type=Path, help="save each person's posterior over steps as CSV")


def with_model(
    commands: Commands, name: str, summary: str, run: Callable[..., None], arguments: Arguments
) -> None:
    """Parses in two stages, since a model's own options are known only once it is imported."""

    def second_stage(args: argparse.Namespace) -> None:
        cls = model_class(args.model)
        about = (cls.__doc__ or "").partition("Args:")[0].partition("Example:")[0]
        parser = Parser(prog=f"kstep {name} {cls.name}", description=about)
        parser.add_argument("paths", metavar="FILE", nargs="+", type=Path)
        arguments(parser)
        for option in cls.OPTIONS:
            how: dict[str, Any] = {"choices": option.choices or None}
            if option.default is False:
                how = {"action": "store_true", "default": None}
            parser.add_argument(f"--{option.name.replace('_', '-')}", help=option.help, **how)
        parser.parse_intermixed_args(args.rest, args)
        chosen = {o.name: v for o in cls.OPTIONS if (v := getattr(args, o.name)) is not None}
        model = cls(**{**assignments(args.fix or ()), **chosen})
        with analysis.computing(args.cores, args.cluster):
            run(model, args)

    parser = commands.add_parser(
        name, help=summary, epilog=f"kstep {name} MODEL --help adds that model's own options."
    )
    parser.add_argument(
        "model",
        metavar="MODEL",
        help=", ".join(sorted(catalogue.MODELS.built_in)) + ", or an extension's",
    )
    parser.add_argument("rest", metavar="FILE", nargs=argparse.REMAINDER, help="tables or folders")
    arguments(parser)
    parser.set_defaults(run=second_stage, within=contextlib.nullcontext)


def reading(args: argparse.Namespace) -> dict[str, Any]:
    filters = [f"({text})" for text in args.where] if len(args.where or ()) > 1 else args.where
    return {
        "columns": assignments(args.column or ()),
        "where": " and ".join(filters or ()),
    }


def tell(notes: Iterable[str]) -> None:
    for note in dict.fromkeys(notes):
        print(note, file=sys.stderr)


def write_csv(table: "pd.DataFrame", out: Any) -> None:
    from analysis.output import saving

    saving.write_csv(table, out)


def check_outputs(args: argparse.Namespace, *more_formats: str) -> None:
    from analysis.output.saving import FIGURE_FORMATS, FORMATS, check_target

    for out in args.save:
        check_target(out, args.paths, (*FORMATS, *more_formats))
    for out in args.plot:
        check_target(out, args.paths, FIGURE_FORMATS)


def deliver(result: Any, args: argparse.Namespace) -> None:
    """Prints first, so that a file that cannot be written does not cost the result."""
    print(json.dumps(result.to_dict(), indent=2) if args.json else result.summary(), flush=True)
    tell(result.notes if args.json else ())
    for out in (*args.save, *args.plot):
        result.save(out)


def fit(model: "Model", args: argparse.Namespace) -> None:
    from analysis.output.saving import TABLE_FORMATS, check_target

    if args.by and args.steps:
        raise Refusal("--steps needs a single fit; use --where in place of --by")
    check_outputs(args, *(() if args.by else model.formats()))
    if args.steps:
        check_target(args.steps, args.paths, TABLE_FORMATS)
    data = analysis.read_table(args.paths, among=model.kinds, **reading(args))
    result: Any = model.fit(data, by=args.by, seed=args.seed)
    if args.steps:
        analysis.save(result.steps().reset_index(drop=True), args.steps)
    if args.json and args.by:
        tell(note for each in result.values() for note in each.notes)
    deliver(result, args)


def predict(model: "Model", args: argparse.Namespace) -> None:
    from analysis.estimation.model import Unfixed

    data = analysis.read_table(args.paths, among=model.kinds, **reading(args))
    try:
        predictions = model.predict(data)
    except Unfixed as unfixed:
        if model.kind(data).missing(data.columns):
            raise Refusal(f"{unfixed}: use --fix, or a file with choices to fit") from None
        result = model.fit(data, seed=args.seed, intervals=False)
        tell([*result.notes, f"Predicting with estimates from this file: {result.fitted}"])
        predictions = result.predict(data)
    tell(predictions.attrs.get("notes", ()))
    write_csv(data.assign(**{str(c): v.to_numpy() for c, v in predictions.items()}), sys.stdout)


def compare(args: argparse.Namespace) -> None:
    check_outputs(args)
    models = [model_from_text(text) for text in (args.models or "").split(",") if text]
    data = analysis.read_table(
        args.paths, among=models[0].kinds if models else None, **reading(args)
    )
    result = analysis.compare(
        models or None,
        data,
        folds=args.folds,
        hold_out=args.hold_out,
        rounds=args.rounds,
        seed=args.seed,
    )
    deliver(result, args)


def report(args: argparse.Namespace) -> None:
    beside = len(args.paths) == 1 and args.paths[0].is_dir()
    out = args.out or (args.paths[0] if beside else Path()) / "report.html"
    options = {"seed": args.seed, "bayes": args.bayes, "exhibits": args.exhibits}
    print(analysis.report(args.paths, out, **options, **reading(args)))


def stata(args: argparse.Namespace) -> None:
    print(*analysis.to_stata(args.paths, args.out), sep="\n")
