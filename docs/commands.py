"""The command reference, made from the parsers that `kstep --help` shows."""

import argparse
from collections.abc import Iterator

import analysis
from kstep import catalogue
from kstep_cli import STAGES, build_parser

INTRODUCTION = """\
# Commands

The commands are listed in the order of a study's life. `kstep COMMAND --help` prints the same
information. The [tutorial](tutorial.md) shows the main ones at work."""
MODELS = """\
## Models and their options

`fit`, `predict` and `power` take one of these as their MODEL, and then also accept its options.
[Analysis](analysis.md#models) links to the page that explains each model."""


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}." if text else ""


def table(rows: list[tuple[str, str]], heading: str) -> str:
    lines = [f"| `{name}` | {text.replace('|', '/')} |" for name, text in rows]
    return "\n".join([f"| {heading} | Meaning |", "|---|---|", *lines])


def subcommands(parser: argparse.ArgumentParser) -> dict[str, tuple[argparse.ArgumentParser, str]]:
    """Each one's parser and summary."""
    return {
        listed.dest: (action.choices[listed.dest], listed.help or "")
        for action in parser._actions
        if isinstance(action, argparse._SubParsersAction)
        for listed in action._choices_actions
    }


def meaning(action: argparse.Action) -> str:
    if action.help:
        return action.help % vars(action)
    return "" if action.default is None else f"default: {action.default}"


def command(parser: argparse.ArgumentParser, summary: str) -> Iterator[str]:
    if inner := subcommands(parser):
        for each in inner.values():
            yield from command(*each)
        return
    formatter = argparse.HelpFormatter(parser.prog)
    actions = [a for a in parser._actions if a.dest != "help" and a.help != argparse.SUPPRESS]

    def spelling(action: argparse.Action) -> str:
        if action.nargs == argparse.REMAINDER:
            return f"{action.metavar} [{action.metavar} ...]"
        value = "" if action.nargs == 0 else formatter._format_args(action, action.dest.upper())
        return " ".join([*action.option_strings[-1:], value]).strip()

    needed = [a for a in actions if a.required or not a.option_strings]
    usage = [parser.prog, *map(spelling, needed), *["[OPTIONS]"] * (needed != actions)]
    yield f"### {parser.prog}\n\n{sentence(summary)}\n\n```text\n{' '.join(usage)}\n```"
    explained = (a for a in actions if a.help or a not in needed)
    if rows := [(spelling(a), meaning(a)) for a in explained]:
        yield table(rows, "Argument")


def model(name: str) -> Iterator[str]:
    cls = analysis.model_class(name)
    parameters = ", ".join(f"`{parameter}`" for parameter in cls().ranges())
    yield f"### {name}\n\n{cls.title}, or `analysis.{cls.__name__}` in Python." + (
        f" Its parameters are {parameters}." if parameters else ""
    )
    rows = []
    for option in cls.OPTIONS:
        value = f"{{{','.join(option.choices)}}}" if option.choices else "VALUE"
        flag = f"--{option.name.replace('_', '-')}"
        rows.append((flag if option.default is False else f"{flag} {value}", option.help))
    if rows:
        yield table(rows, "Option")


def page() -> str:
    parts, commands = [INTRODUCTION], subcommands(build_parser())
    for stage, names in STAGES.items():
        parts += [f"## {stage}", *(part for name in names for part in command(*commands[name]))]
    parts += [MODELS, *(part for name in sorted(catalogue.MODELS) for part in model(name))]
    return "\n\n".join(parts) + "\n"
