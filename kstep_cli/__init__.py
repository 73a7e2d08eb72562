"""The `kstep` command.

Each module of `kstep_cli.commands` has a `register(commands)` that adds its parsers and sets
`run`. Heavy imports belong inside `run`, so that `kstep --help` is instant.
"""

import argparse
import importlib
import pkgutil
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from typing import NoReturn, TypeAlias

from kstep import Refusal, __version__

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
STAGES: dict[str, tuple[str, ...]] = {
    "Start": ("demo", "init", "override", "upgrade"),
    "Plan": ("power", "games", "simulate", "check", "loadtest"),
    "Run": ("bundle", "serve", "backup", "restore"),
    "Export and pay": ("export", "pay"),
    "Analyse": ("report", "fit", "compare", "predict", "ddm", "risk", "strikes"),
    "Publish": ("stata",),
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def listing(summaries: dict[str, str]) -> str:
    """The commands in the order of a study's life. A bundle has only some of them."""
    staged = {name for names in STAGES.values() for name in names}
    stages = STAGES | {"Other": tuple(sorted(summaries.keys() - staged))}
    lines = []
    for stage, names in stages.items():
        if present := [f"  {name:<12}{summaries[name]}" for name in names if name in summaries]:
            lines += [f"{stage}:", *present, ""]
    return "\n".join([*lines, "kstep COMMAND --help explains one."])


def build_parser() -> argparse.ArgumentParser:
    from kstep_cli import commands

    parser: argparse.ArgumentParser = Parser(
        prog="kstep",
        usage="kstep COMMAND ...",
        description="Run behavioural game theory experiments and fit models to them.",
    )
    parser.add_argument("--version", action="version", version=f"kstep {__version__}")
    subparsers = parser.add_subparsers(
        prog="kstep", metavar="COMMAND", required=True, help=argparse.SUPPRESS
    )
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}").register(subparsers)
    summaries = {action.dest: action.help or "" for action in subparsers._choices_actions}
    parser.epilog, parser.formatter_class = listing(summaries), argparse.RawDescriptionHelpFormatter
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    try:
        with getattr(args, "within", nullcontext)(args):  # an analysis's cores or cluster
            return args.run(args) or 0
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `kstep predict ... | head`
        return 141
    except (Refusal, OSError) as error:
        print("kstep:", *str(error).splitlines(), file=sys.stderr)
        return 1
