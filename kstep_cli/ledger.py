"""The ledger, which keeps anything from being paid twice, and how it is known to be the right one.

A session is paid from one folder. That folder notes how much of the session is in the ledger, so
a ledger that is lost, older or another one is noticed.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Self

from filelock import FileLock

from kstep import Refusal
from kstep.files import read_rows
from kstep.lab.records import backups, spreadsheets
from kstep.lab.records.export_files import manifest_of
from kstep.lab.recruiting import paying_folder
from kstep.lab.study import Study
from kstep_cli import study
from kstep_cli.payments import Payment, amount_in, text

PERSON = ("session", "participant", "recruiter_id", "assignment", "panel", "currency")
COLUMNS = ("batch", *PERSON, "amount", "set_aside")
Batches = dict[int, list[Payment]]


@dataclass(frozen=True)
class Ledger:
    """The ledger in `folder`, for the sessions that are paid from the study in `study`.

    For example: `Ledger.for_export(Path("data"), {"2qhubybb"}, None).read()`.
    """

    study: Path
    folder: Path

    @classmethod
    def for_export(cls, export: Path, sessions: set[str], folder: Path | None) -> Self:
        """The one that pays any of the sessions, or else the nearest. `folder` is `--ledger`."""
        made_in = manifest_of(export).get("study")
        named = [Path(made_in)] if made_in and Path(made_in).is_dir() else []
        export = export.resolve()
        around = [*export.parents, Path.cwd(), *Path.cwd().parents]
        chosen = [folder.resolve(), *folder.resolve().parents] if folder else []

        usual = [cls(place, place / backups.LEDGER.parent) for place in (*named, *around, *chosen)]
        keyed = next((x.study for x in usual if x.sessions_with_key(export, sessions)), None)
        begun = None if keyed else next((x for x in usual if x.lists_any(sessions)), None)
        nearest = named or chosen or [*filter(study.is_study, around), export.parent]
        place = keyed or (begun.study if begun else nearest[0])
        ledger = cls(place, folder or place / backups.LEDGER.parent)
        if begun and not ledger.lists_any(sessions):
            raise Refusal(f"these sessions are in {begun.path}, not in {ledger.path}")
        return ledger

    @property
    def path(self) -> Path:
        return self.folder / backups.LEDGER.name

    @property
    def notes_path(self) -> Path:
        return self.study / paying_folder.RECORDS / "paid.json"

    def notes(self) -> dict[str, dict[str, str]]:
        """For each session that has been paid here, the folder's `key` and the `total` so far."""
        path = self.notes_path
        try:
            return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
        except ValueError:
            raise Refusal(
                f"{path} is damaged; check that {self.path} lists all that was paid, then delete it"
            ) from None

    def keys(self, export: Path) -> dict[str, str]:
        """The key of the folder that pays each session. One from kstep 0.1 may have none."""
        noted = {session: note["key"] for session, note in self.notes().items()}
        return manifest_of(export).get("paid_from", {}) | noted

    def sessions_with_key(self, export: Path, sessions: set[str]) -> set[str]:
        key = paying_folder.key_of(self.study)
        return (
            {s for s, its in self.keys(export).items() if its == key} & sessions if key else set()
        )

    def lists_any(self, sessions: set[str]) -> bool:
        return self.path.exists() and not sessions.isdisjoint(totals(self.read()))

    def own_sessions(self, export: Path, sessions: set[str], *, chosen: bool) -> set[str]:
        """Those that are paid from here. A session without a key is, if its ledger was `chosen`,
        has been used for this export before, or is in the study that made the export."""
        made_here = manifest_of(export).get("study") == str(self.study)
        keyless = sessions - self.keys(export).keys()
        if not (chosen or made_here or self.lists_any(sessions)):
            keyless = set()
        return self.sessions_with_key(export, sessions) | keyless

    def read(self) -> Batches:
        batches: Batches = {}
        for row in read_rows(self.path, "batch") if self.path.exists() else ():
            if missing := [name for name in COLUMNS[:-1] if name not in row.cells]:
                raise Refusal(f"{self.path} has lost its column {missing[0]}; {self.way_back()}")
            person = {name: text(row, name) for name in PERSON}
            amount = amount_in(row, "amount", Study(currency=person["currency"]))
            payment = Payment(**person, amount=amount, set_aside=text(row, "set_aside") == "1")
            batches.setdefault(int(row.number("batch")), []).append(payment)
        for made in self.folder.glob("batch-*"):
            if made.name[6:].isdigit() and int(made.name[6:]) not in batches:
                raise Refusal(f"{self.path} does not list {made.name}; {self.way_back()}")
        return batches

    def check_whole(self, batches: Batches, sessions: set[str]) -> None:
        listed = totals(batches)
        for session, note in self.notes().items():
            if session in sessions and listed[session] < Decimal(note["total"]):
                raise Refusal(
                    f"{note['total']} has been paid out for session {session}, but {self.path} "
                    f"lists {listed[session]}. If you keep the ledger elsewhere, give --ledger; "
                    f"if not, {self.way_back()}. If it is gone for good, check by hand who was "
                    f"paid, delete {self.notes_path}, and give --trust-ledger"
                )

    def way_back(self) -> str:
        copies = backups.ledger_copies(self.study)
        source = f" from {copies[-1]}" if copies else ""
        return f"restore it{source}, or people are paid twice"

    @contextmanager
    def locked(self) -> Iterator[None]:
        paying_folder.make_key(self.study)
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.notes_path.with_name("lock")), FileLock(self.folder / ".lock"):
            yield

    def write(self, batches: Batches) -> None:
        rows = (
            [number, *(getattr(payment, name) for name in COLUMNS[1:])]
            for number, payments in batches.items()
            for payment in payments
        )
        spreadsheets.write(self.path, [COLUMNS, *rows])

    def note(self, batches: Batches, sessions: set[str]) -> None:
        """Back the ledger up, and note that these sessions are paid from here, and how much."""
        backups.copy_ledger(self.path, self.study)
        key, listed = paying_folder.key_of(self.study), totals(batches)
        notes = self.notes() | {s: {"key": key, "total": str(listed[s])} for s in sorted(sessions)}
        partial = self.notes_path.with_suffix(".partial")
        partial.write_text(json.dumps(notes, indent=2), encoding="utf-8")
        partial.replace(self.notes_path)


def totals(batches: Batches) -> defaultdict[str, Decimal]:
    """By session."""
    sums: defaultdict[str, Decimal] = defaultdict(Decimal)
    for payments in batches.values():
        for payment in payments:
            sums[payment.session.lower()] += payment.amount
    return sums


def outstanding(dues: Iterable[Payment], batches: Batches) -> Iterator[Payment]:
    """What is due and not yet in the ledger. An ID that was set aside stays so."""
    paid: defaultdict[tuple[str, str], Decimal] = defaultdict(Decimal)
    listed = [payment for payments in batches.values() for payment in payments]
    aside = {payment.key for payment in listed if payment.set_aside}
    for payment in listed:
        paid[payment.key] += payment.amount
    for due in sorted(dues, key=lambda due: -due.amount):
        if (rest := due.amount - paid[due.key]) > 0:
            paid[due.key] = due.amount
            yield replace(due, amount=rest, set_aside=due.key in aside)
