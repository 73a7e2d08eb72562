"""Tables fit to publish: nothing in them leads back to a person, or into the running study."""

import re
from collections.abc import Iterable
from typing import Any

from kstep.games.draws import digest
from kstep.lab.internals import text

# A start time can be matched with the recruiter's records.
DROPPED_COLUMNS = {"recruiter_id", "assignment", "started"}
DROPPED_SETTINGS = ("code_", "return_url", "contact")
SHORTEST_ID = 5  # shorter labels, such as seat numbers, are also ordinary values
WORD = re.compile(r"[\w@.-]*\w")


def alias(code: str, session: Any) -> str:
    """A code opens its person's receipt, so it gives way to a hash that is the same every time."""
    return "x" + digest(code, session.config.get("seed"))[:11]


def tables(named: dict[str, list[list[Any]]], people: Iterable[Any]) -> dict[str, list[list[Any]]]:
    replacements = {}
    for person in people:
        for code in (person.code, person.session.code):
            replacements[code] = alias(code, person.session)
        for name in (text.label_of(person), person.vars.get("assignment", "")):
            if len(name) >= SHORTEST_ID:  # people also type their ID into questionnaires
                replacements[name.lower()] = "[ID]"

    def clean(cell: Any) -> Any:
        if not isinstance(cell, str):
            return cell
        return WORD.sub(lambda word: replacements.get(word[0].lower(), word[0]), cell)

    result = {}
    for name, (header, *rows) in named.items():
        if name == "settings":
            rows = [r for r in rows if not r[header.index("setting")].startswith(DROPPED_SETTINGS)]
        kept = [index for index, column in enumerate(header) if column not in DROPPED_COLUMNS]
        result[name] = [[header[i] for i in kept]] + [[clean(row[i]) for i in kept] for row in rows]
    return result
