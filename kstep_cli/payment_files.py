"""One batch of payments as the files that a recruiter or a lab needs."""

import html
import itertools
import shutil
from pathlib import Path
from string import Template

from kstep import Refusal, shipped
from kstep.games.draws import digest
from kstep.lab.records import spreadsheets
from kstep.lab.recruiting.panels import PANELS, VALID_ID
from kstep_cli.payments import Payment

RECEIPTS = "_templates/kstep/PrintedReceipts.html"


def folder_of(ledger_folder: Path, number: int) -> Path:
    return ledger_folder / f"batch-{number:03}"


def draft_of(ledger_folder: Path, number: int) -> Path:
    """It exists from before a batch is in the ledger until its files are ready for use."""
    return ledger_folder / f".draft-{number:03}"


def draft(study_folder: Path, ledger_folder: Path, number: int, payments: list[Payment]) -> None:
    """A file for each session, because recruiters take bonuses study by study."""
    folder, partial = draft_of(ledger_folder, number), ledger_folder / ".partial"
    for stale in filter(Path.exists, (folder, partial)):
        shutil.rmtree(stale)
    partial.mkdir()
    ordered = sorted(payments, key=lambda p: (p.session, p.panel, p.recruiter_id))
    for (session, name), group in itertools.groupby(ordered, key=lambda p: (p.session, p.panel)):
        people, panel = list(group), PANELS[name]
        stem = "".join(filter(str.isalnum, session))
        if name == "lab":
            page = receipts(study_folder, people)
            (partial / f"receipts-{stem}.html").write_text(page, encoding="utf-8")
            continue
        files: dict[str, list[list[object]]] = {}
        # Those set aside keep their place in the count, so that nobody moves to another part.
        for place, payment in enumerate(people):
            part = f"-part{place // panel.bonus_lines + 1}" * (len(people) > panel.bonus_lines)
            if payment.set_aside or not VALID_ID.fullmatch(payment.recruiter_id):
                part = "-set-aside"
            line = [cells(payment, number)[column] for column in panel.bonus_columns]
            files.setdefault(f"{name}-{stem}{part}.csv", []).append(line)
        header = [panel.bonus_header] if panel.bonus_header else []
        for file, lines in files.items():
            spreadsheets.write(partial / file, [*header, *lines])
    partial.rename(folder)


def publish(ledger_folder: Path, number: int) -> list[Path]:
    """Give the draft its real name, in place of any earlier files of that batch."""
    source, folder = draft_of(ledger_folder, number), folder_of(ledger_folder, number)
    written = [folder / path.name for path in sorted(source.iterdir())]
    if folder.exists():  # kept, out of the way, for whatever else was saved there
        names = (ledger_folder / f".replaced-{number:03}-{n}" for n in itertools.count(1))
        folder.rename(next(name for name in names if not name.exists()))
    source.rename(folder)
    return written


def cells(payment: Payment, batch: int) -> dict[str, object]:
    return {
        "id": payment.recruiter_id,
        "assignment": payment.assignment,
        "amount": payment.amount,
        "reason": "Earnings from the study",
        "token": digest(*payment.key, batch)[:32],  # MTurk refuses a token that it has paid
    }


def receipts(study_folder: Path, people: list[Payment]) -> str:
    path = shipped.in_use(study_folder, RECEIPTS)
    layout = path.read_text(encoding="utf-8")
    if layout.count("<!-- receipt -->") != 2:
        raise Refusal(f"{path} must have <!-- receipt --> before and after the receipt")
    before, receipt, after = layout.split("<!-- receipt -->")
    filled = (
        Template(receipt).safe_substitute({k: html.escape(str(v)) for k, v in vars(person).items()})
        for person in people
    )
    return before + "".join(filled) + after
