"""From an export to what each person is due."""

import re
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from kstep import Refusal
from kstep.files import read_rows
from kstep.games.pay import to_money
from kstep.games.sheets import Row
from kstep.lab.records import spreadsheets
from kstep.lab.records.export_files import manifest_of
from kstep.lab.recruiting.panels import VALID_ID
from kstep.lab.study import Ending, Study

PERSON = ("participant", "recruiter_id", "assignment")
CODE_SHOWN = {"1": True, "0": False, "": None}


@dataclass(frozen=True)
class Payment:
    session: str
    participant: str
    recruiter_id: str
    assignment: str
    panel: str
    currency: str
    amount: Decimal
    set_aside: bool = False  # in a file apart, because one unknown ID fails a whole file

    @property
    def key(self) -> tuple[str, str]:
        """Online, an ID is paid once a session, even if it somehow holds two seats."""
        by_id = self.panel != "lab" and self.recruiter_id
        return self.session.lower(), (by_id or self.participant).lower()


@dataclass(frozen=True)
class Earner:
    """A person whose pay is settled."""

    due: Payment  # what the recruiter does not pay by itself
    study: Study
    total: Decimal
    reward: Decimal  # the part that the recruiter pays for their ending's code
    code_shown: bool | None  # None while they may yet open their receipt
    hours: float  # 0 unless they finished


def read_table(folder: Path, name: str, *columns: str) -> list[Row]:
    rows = read_rows(folder / name, columns[0])
    if len(rows) < (written := manifest_of(folder).get("rows", {}).get(name, 0)):
        raise Refusal(f"{name} has {len(rows)} rows of the {written} exported; export again")
    for column in columns:
        if rows and column not in rows[0].cells:
            raise Refusal(f"{name} has no column {column}; is this an anonymous export?")
    return rows


def text(row: Row, column: str) -> str:
    return spreadsheets.from_text(row.cells.get(column, ""))


def read_export(folder: Path) -> tuple[list[Earner], dict[str, int]]:
    """Those to be paid, and how many were passed over, by reason."""
    needed = ("total", "session", "participant", "source", "recruiter_id", "ending")
    rows = read_table(folder, "payment.csv", *needed)
    settings: dict[str, dict[str, str]] = {}
    for row in read_table(folder, "settings.csv", "setting", "session", "app", "value"):
        if not row.cells["app"]:
            settings.setdefault(text(row, "session"), {})[text(row, "setting")] = text(row, "value")
    seconds = {
        text(row, "participant"): float(row.number("duration"))
        for row in (
            read_table(folder, "participants.csv", "duration", "participant") if rows else ()
        )
        if row.cells["duration"]
    }
    studies = {session: Study.from_config(values) for session, values in settings.items()}
    earners: list[Earner] = []
    passed: Counter[str] = Counter()
    for row in rows:
        session, source, ending = (text(row, n).lower() for n in ("session", "source", "ending"))
        shown = row.cells.get("code_shown", "1")
        is_known = session in studies and ending in ("", *Ending) and shown in CODE_SHOWN
        if source not in ("human", "bot") or not is_known:
            raise Refusal(f"{row.place} is not as it was exported; export again")
        if source == "bot" or not row.cells["total"]:
            reason = "waiting for their bonus" if ending else "still taking part"
            passed["bots" if source == "bot" else reason] += 1
            continue
        study, finished = studies[session], ending == Ending.FINISHED
        if study.online and not VALID_ID.fullmatch(text(row, "recruiter_id")):
            passed["who came by another link than the study's, and so have no ID"] += 1
            continue
        total = amount_in(row, "total", study)
        reward = to_money(study.participation_fee * study.is_rewarded(Ending(ending)), study.places)
        participant, name, assignment = (text(row, column) for column in PERSON)
        reward, code_shown = min(reward, total), CODE_SHOWN[shown]
        amount = total if code_shown is False else total - reward
        due = Payment(session, participant, name, assignment, study.panel, study.currency, amount)
        hours = finished * seconds.get(due.participant, 0) / 3600
        earners.append(Earner(due, study, total, reward, code_shown, hours))
    return earners, passed


def amount_in(row: Row, column: str, study: Study) -> Decimal:
    amount = row.number(column)
    if amount < 0 or amount != (money := to_money(amount, study.places)):
        raise Refusal(f"{row.place}: {column} is not an amount of {study.currency}")
    return money


def unknown_ids(earners: list[Earner], lists: list[Path]) -> set[tuple[str, str]]:
    """The payments' keys where the ID is not of the recruiter's form, or in none of its `lists`."""
    online = [earner for earner in earners if earner.study.online]
    known = {
        row.cells["participant_id"].lower()
        for path in lists
        for row in read_rows(path, "participant_id")
    }
    covered = {e.due.session for e in online if e.due.recruiter_id.lower() in known}
    if lists and (others := {earner.due.session for earner in online} - covered):
        raise Refusal(f"--known-ids lists nobody of session {min(others)}; give its file too")

    def is_known(name: str, study: Study) -> bool:
        if lists:
            return name.lower() in known
        # With an id_parameter of its own, the study may be on another panel than the preset's.
        return bool(study.id_parameter or re.fullmatch(study.recruiter.id_form, name))

    return {e.due.key for e in online if not is_known(e.due.recruiter_id, e.study)}
