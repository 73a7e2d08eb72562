"""python docs/generate.py: rewrites the reference pages that are made from the code."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

from docs import commands
from kstep import catalogue
from kstep.games.settings import Settings
from kstep.lab.records import codebook
from kstep.lab.study import Study

NOTE = "<!-- Made by docs/generate.py; edit the code instead. -->\n"


def settings_table(defaults: Settings) -> Iterator[str]:
    yield "| Setting | Default | Meaning |\n|---|---|---|"
    fields = {field.name: field.metadata for field in dataclasses.fields(defaults)}
    for name, value in defaults.to_config().items():
        doc, choices = fields[name]["doc"], fields[name]["choices"]
        listed = f" One of: {', '.join(choices)}." * any(c not in doc for c in choices)
        yield f"| `{name}` | {value} | {doc}{listed} |"


def settings_page() -> str:
    lines = ["# Settings", "", "## Every session", "", *settings_table(Study())]
    for name, game in sorted(catalogue.games().items()):
        lines += ["", f"## {name}", "", *settings_table(game())]
    return "\n".join(lines) + "\n"


def pages() -> dict[str, str]:
    tables = sorted(catalogue.tables().items())
    headers = {name: [column.name for column in table.columns] for name, table in tables}
    return {
        "commands.md": NOTE + commands.page(),
        "settings.md": NOTE + settings_page(),
        "codebook.md": NOTE + codebook.markdown(headers, catalogue.tables()),
    }


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, encoding="utf-8")
