"""What must hold whatever the timing. Each fault starts with the name of the promise it breaks."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from fractions import Fraction
from itertools import pairwise

from benchmarks.soak import audit
from benchmarks.soak.audit import Row, Tables
from benchmarks.soak.designs import Session
from benchmarks.soak.notes import MARGIN, Trouble, overlap
from benchmarks.soak.person import KINDS, Person

SLACK = 2.5  # s; the server hears from an open page only every two
CLEAR_STALL = 1.5  # s; a stall of one interrupts a trial


class Seat:
    """One person's notes beside their rows of the last export."""

    def __init__(self, person: Person, payment: Row, tables: Tables, trouble: Trouble) -> None:
        self.person, self.notes, self.payment, self.trouble = person, person.notes, payment, trouble
        self.session, code = person.session, payment["participant"]
        [self.about] = (row for row in tables["participants"] if row["participant"] == code)
        self.rows = {
            (game.name, int(row["round"])): row
            for game in audit.games_of(tables, self.session.code)
            for row in game.rows_of(code)
        }
        self.started = datetime.fromisoformat(self.about["started"]).timestamp()
        self.ended = self.started + float(self.about["duration"])

    def answers_count(self) -> Iterator[str]:
        """An answer that was clearly in time, or acknowledged, is stored as it was given."""
        for answer in self.notes.answers:
            row = self.rows.get((answer.game, answer.round), {})
            stored, status = row.get(answer.column, ""), row.get("status")
            in_time = answer.in_time and not overlap(answer.span, self.trouble.late)
            owed, counts = answer.acknowledged or in_time, stored == str(answer.value)
            if answer.game in audit.REAL_TIME:
                # A trial that is cut short is void, but a decision that the server holds stands.
                trial, void = self.notes.trials[answer.round], status not in audit.IN_THE_DRAW
                if overlap((trial.began, trial.ended), [*self.trouble.kills, self.session.closed]):
                    owed = in_time and not void
                owed &= answer.acknowledged or not (void or trial.cut_off)
                counts &= not (answer.acknowledged and answer.value == 1 and void)
            elif answer.game != "alternating_offers":
                counts &= status == "answered"
            if owed and not counts and answer.span[1] < self.session.closed[0]:
                yield f"answers count: {answer} is stored as {stored!r}, {status}"

    def nothing_is_made_up(self) -> Iterator[str]:
        own_columns = {
            "1": ("offer_1", "accepted_2", "offer_3"),
            "2": ("accepted_1", "offer_2", "accepted_3"),
            "buyer": ("accepted", "accepted2"),
            "seller": ("price", "price2"),
        }
        for (game, number), row in self.rows.items():
            for column in (
                "guess",
                "entered",
                "action",
                "wtp",
                *own_columns.get(row.get("role", ""), ()),
            ):
                given = [str(answer.value) for answer in self.notes.given(game, number, column)]
                if row.get(column, "") not in ("", *given):
                    yield f"nothing made up: {game} round {number} has {column}={row[column]}"

    def trials_are_fair(self) -> Iterator[str]:
        """In real time the result shown is stored, and a stall is nobody's strike or time-out."""
        for number, trial in self.notes.trials.items():
            row = self.rows.get((self.session.config, number))
            if not row:
                yield f"fair trials: round {number} was shown, and has no row"
                continue
            status, shown = row["status"], trial.result
            points = float(row["points"]) if row["points"] else None
            if shown and (shown["status"], shown["points"]) != (status, points):
                yield f"fair trials: round {number} showed {shown}, and is {status}, {points}"
            if "duration" not in row or overlap((trial.began - 3, trial.ended), self.trouble.late):
                continue
            if status == "timed out" and trial.touched and not trial.cut_off:
                yield f"fair trials: round {number} was played, and is timed out"
            if status == "answered":
                span = trial.began, trial.origin + float(row["duration"])
                if any(overlap(span, [stall]) > CLEAR_STALL for stall in self.trouble.stalls):
                    yield f"fair trials: round {number} was scored in spite of a stall"

    def time_outs_have_a_cause(self) -> Iterator[str]:
        """Someone who answers each page promptly misses no round, however late it comes."""
        missed = [place for place, row in self.rows.items() if row["status"] == "timed out"]
        prompt = not KINDS[self.person.kind][1]
        if missed and prompt and not overlap((self.started, self.ended), self.trouble.late):
            yield f"time-outs have a cause: was never slow, and missed {missed}"

    def drops_have_a_cause(self) -> Iterator[str]:
        """Too long an absence, too many time-outs of their own, or being away at Close."""
        if self.payment["ending"] != "dropped out":
            return
        outages, late = self.trouble.outages, self.trouble.late
        signs = sorted(sign for sign in self.notes.signs if sign[0] < self.ended)
        gaps = [(before[1], after[0]) for before, after in pairwise([*signs, (self.ended, 0)])]
        longest = max(
            (b - a - overlap((a, b), outages) + overlap((a - 3, b + 3), late) for a, b in gaps),
            default=0,
        )
        last, (asked, done) = signs[-1][0], self.session.closed
        at_close = asked - 1 <= self.ended and (
            done - last > MARGIN or overlap((last - 3, done), late)
        )
        missed_many = self.notes.returns >= self.session.settings["max_missed"]
        if not (longest > self.person.patience - SLACK or missed_many or at_close):
            yield f"drops have a cause: dropped, but never absent for over {longest:.1f} s"

    def waiting_is_paid(self) -> Iterator[str]:
        """The lobby's clock stops at its cap, and may lose a moment each time the page goes."""
        spans, waited = self.notes.lobby, float(self.about["waited"])
        present = sum(b - a for a, b in spans if not overlap((a, b), self.trouble.late))
        present -= sum(overlap(span, self.trouble.outages) for span in spans)
        visits = 1 + sum(before[1] < after[0] - 0.01 for before, after in pairwise(spans))
        least = min(present, 60 * self.session.settings["lobby_minutes"]) - SLACK * visits
        most = (self.ended - self.started + 1) * self.session.online
        if not least * self.session.online <= waited <= most:
            yield f"waiting is paid: {waited:.0f} s are paid, and {present:.1f} s were waited"

    def receipts_are_true(self) -> Iterator[str]:
        payment, notes = self.payment, self.notes
        if notes.totals - {payment["total"]} or notes.endings - {payment["ending"]}:
            shown = f"{notes.endings} and {notes.totals}"
            yield f"true receipts: saw {shown}, not {payment['ending']} and {payment['total']}"

    def is_paid_once(self, paid: Counter[str]) -> Iterator[str]:
        """Prolific pays the fee to whoever hands in the code, and so only to those who saw it."""
        online = self.session.online
        batches = paid[self.person.name if online else self.payment["participant"]]
        panel = 500 * (online and self.notes.saw_code)
        if batches + panel != 100 * Fraction(self.payment["total"]):
            amounts = f"{batches / 100:.2f} in batches and {panel / 100:.2f} from the panel"
            yield f"paid once: gets {amounts}, of {self.payment['total']}"


def nothing_is_taken_back(payment: Row, exports: list[Tables]) -> Iterator[str]:
    """What any export said of someone's ending, total or scored rounds, the last one says too."""
    code = payment["participant"]

    def facts(tables: Tables) -> set[tuple[str, ...]]:
        return {
            (name, row.get("round", ""), column, row[column])
            for name, rows in tables.items()
            for row in rows
            for column in ("ending", "total", "points")
            if row.get("participant") == code and row.get(column)
        }

    for fact in sorted(set().union(*map(facts, exports)) - facts(exports[-1])):
        yield f"nothing taken back: an earlier export had {' '.join(fact)}"


def one_group_starts_once(session: Session, tables: Tables) -> Iterator[str]:
    rows = [row for row in tables.get(session.config, []) if row["session"] == session.code]
    cohorts = {row.get("cohort") for row in rows} - {""}  # a round missed after leaving has none
    if session.settings.get("group_size") == 0 and len(cohorts) > 1:
        yield f"one group: {session.config} {session.code} started more than once"


def broken_by(
    person: Person, exports: list[Tables], trouble: Trouble, paid: Counter[str]
) -> Iterator[str]:
    tables = exports[-1]
    payments = [row for row in tables["payment"] if row["recruiter_id"] == person.name]
    if not payments and person.notes.endings <= {"study full"} and not person.notes.answers:
        if paid[person.name]:
            yield "paid once: has no seat, and is paid"
        return
    if len(payments) != 1 or not payments[0]["total"]:
        yield f"everyone ends: has the totals {[row['total'] for row in payments]}"
        return
    seat = Seat(person, payments[0], tables, trouble)
    yield from audit.differences(tables, seat.payment)
    yield from nothing_is_taken_back(seat.payment, exports)
    yield from seat.answers_count()
    yield from seat.nothing_is_made_up()
    yield from seat.trials_are_fair()
    yield from seat.time_outs_have_a_cause()
    yield from seat.drops_have_a_cause()
    yield from seat.waiting_is_paid()
    yield from seat.receipts_are_true()
    yield from seat.is_paid_once(paid)
