"""Text from participants stays text, in oTree's own pages, scripts and spreadsheets too."""

import csv
import re
from collections.abc import Iterable
from typing import IO, Any
from urllib.parse import quote, unquote

import otree.common2
import otree.export
import otree.views.abstract
from otree import settings
from otree.models import Participant
from otree.templating import render
from sqlalchemy import func
from starlette.responses import HTMLResponse

from kstep.lab.records.spreadsheets import as_text

LANGUAGE: str = settings.LANGUAGE_CODE
otree_set_label = Participant.set_label
otree_json = otree.common2.json_dumps


def inert(label: str) -> str:
    """oTree's admin pages print labels as HTML, so they are stored with no markup in them."""
    return re.sub(r"""[%<>&"'\x00-\x1f]""", lambda found: quote(found[0]), label)


def set_label(participant: Any, label: str | None) -> None:
    otree_set_label(participant, inert(label or ""))


def label_of(participant: Any) -> str:
    return unquote(participant.label or "")


def holder_of(session: Any, label: str) -> Any:
    """Letter case makes no second person, and so no second payment."""
    same = func.lower(Participant.label) == func.lower(inert(label or ""))
    return session.pp_set.filter(same).order_by("id").first() if label else None


def script_safe_json(value: Any) -> str:
    return otree_json(value).replace("<", "\\u003c")


def write_csv(file: IO[str], rows: Iterable[Iterable[Any]]) -> None:
    csv.writer(file).writerows(map(as_text, row) for row in rows)


def page(template: str, status: int = 200, **variables: Any) -> HTMLResponse:
    response: HTMLResponse = render(template, {"language": LANGUAGE, **variables})
    response.status_code = status
    response.headers["Cache-Control"] = "no-store"
    return response
