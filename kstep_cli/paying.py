"""A run of `kstep pay`: from an export to the next batch, and what it says on the way."""

import statistics
from argparse import Namespace
from collections import Counter, defaultdict
from contextlib import nullcontext
from dataclasses import replace

from kstep import Refusal
from kstep_cli import payment_files, payments
from kstep_cli.ledger import Batches, Ledger, outstanding
from kstep_cli.payments import Earner, Payment

ELSEWHERE = (
    "is paid from the study folder that created it, and that is not {here}. Run kstep pay in that "
    "folder, not in a copy. To pay from here instead, and never again from there, put that "
    "folder's ledger (if it has one) at {path} and add --trust-ledger"
)


def run(args: Namespace) -> None:
    """`args` has the options of `kstep pay`."""
    earners, passed = payments.read_export(args.export)
    for reason, count in passed.items():
        print(f"Not included: {count} {reason}")
    if not earners:
        print("0 people are still to be paid. Nothing was written.")
        return
    ledger, sessions = find_ledger(args, {earner.due.session for earner in earners})
    earners = [earner for earner in earners if earner.due.session in sessions]
    with nullcontext() if args.dry_run else ledger.locked():
        batches = ledger.read()
        ledger.check_whole(batches, sessions)
        summarise(earners)
        number, batch = choose_batch(args, earners, ledger, batches)
        unfinished = [n for n in batches if payment_files.draft_of(ledger.folder, n).exists()]
        if args.dry_run:
            waiting = {p.key for p in batch} | {p.key for n in unfinished for p in batches[n]}
            name_set_aside(batch)
            print(f"{len(waiting)} people are still to be paid. Nothing was written.")
            return
        ledger.note(batches, sessions)
        for earlier in unfinished:
            print(f"The run that made batch {earlier} was cut short, and is now completed.")
            hand_over(ledger, earlier, batches[earlier])
        if batch:
            # Files get their real names last: a lost file can be written again, but a payment
            # that the ledger lacks would be made twice.
            payment_files.draft(ledger.study, ledger.folder, number, batch)
            batches[number] = batch
            ledger.write(batches)
            ledger.note(batches, sessions)
            hand_over(ledger, number, batch)
        elif not unfinished:
            say_nothing_is_owed(ledger, batches)


def find_ledger(args: Namespace, sessions: set[str]) -> tuple[Ledger, set[str]]:
    """The ledger, and those of the sessions that are paid from it."""
    ledger = Ledger.for_export(args.export, sessions, args.ledger)
    if args.trust_ledger:
        return ledger, sessions
    own = ledger.own_sessions(args.export, sessions, chosen=bool(args.ledger))
    elsewhere = ELSEWHERE.format(here=ledger.study, path=ledger.path)
    if not own:
        raise Refusal(f"this may have been paid already: session {min(sessions)} {elsewhere}")
    for session in sorted(sessions - own):
        print(f"Not included: session {session}, which {elsewhere}")
    return ledger, own


def choose_batch(
    args: Namespace, earners: list[Earner], ledger: Ledger, batches: Batches
) -> tuple[int, list[Payment]]:
    """Its number and its payments, of which the doubtful are set aside."""
    if args.reissue is None:
        number = max(batches, default=0) + 1
        batch = list(outstanding((earner.due for earner in earners), batches))
    elif (number := args.reissue) in batches:
        batch = batches[number]
    else:
        raise Refusal(f"{ledger.path} has no batch {number}")
    named = {name.strip().lower() for name in args.set_aside}
    if absent := named - {p.recruiter_id.lower() for p in batch if p.panel != "lab"}:
        raise Refusal(
            f"no bonus file of batch {number} has the ID {min(absent)}; "
            "for a batch that is already written, add --reissue and its number"
        )
    open_sessions = {payment.session for payment in batch}
    doubtful = payments.unknown_ids(
        [earner for earner in earners if earner.due.session in open_sessions], args.known_ids
    )
    return number, [
        replace(p, set_aside=True) if p.key in doubtful or p.key[1] in named else p for p in batch
    ]


def hand_over(ledger: Ledger, number: int, batch: list[Payment]) -> None:
    for path in payment_files.publish(ledger.folder, number):
        print(f"Wrote {path}")
    name_set_aside(batch)
    currencies = sorted({p.currency for p in batch})
    totals = (f"{sum(p.amount for p in batch if p.currency == c)} {c}" for c in currencies)
    print(f"Batch {number} pays {len(batch)} people {' and '.join(totals)}. Use it once.")


def name_set_aside(batch: list[Payment]) -> None:
    if ids := sorted({payment.recruiter_id for payment in batch if payment.set_aside}):
        print(f"Set aside, because the recruiter may not know them: {', '.join(ids)}")


def say_nothing_is_owed(ledger: Ledger, batches: Batches) -> None:
    print(f"Nothing more is owed, according to {ledger.path}")
    for number in batches:
        folder = payment_files.folder_of(ledger.folder, number)
        if not any(folder.glob("*")):
            print(f"Batch {number} has no files. If you never used them, give --reissue {number}.")
        elif number == max(batches):
            print(f"The last batch is in {folder}")


def summarise(earners: list[Earner]) -> None:
    by_session = defaultdict(list)
    for earner in earners:
        by_session[earner.due.session].append(earner)
    for session, people in by_session.items():
        study = people[0].study
        totals, currency, panel = (
            [person.total for person in people],
            study.currency,
            study.recruiter,
        )
        print(
            f"Session {session}: {len(people)} people earned {sum(totals)} {currency}, "
            f"from {min(totals)} to {max(totals)}"
        )
        if rewards := sum(person.reward for person in people if person.code_shown):
            print(f"  {panel.title} pays {rewards} of that when you approve the submissions")
        if ids := [p.due.recruiter_id for p in people if p.reward and p.code_shown is False]:
            print(
                "  Never saw the code, so their fee is in the bonus file and they are not to be "
                f"approved: {', '.join(ids)}"
            )
        if ids := [p.due.recruiter_id for p in people if p.reward and p.code_shown is None]:
            print(
                "  Have not seen the code yet. If they never do, their fee follows in a "
                f"later run, from a new export: {', '.join(ids)}"
            )
        if timed := [person for person in people if person.hours]:
            hours = statistics.median(person.hours for person in timed)
            hourly = statistics.median(float(person.total) / person.hours for person in timed)
            print(
                f"  Finishers' medians: {60 * hours:.1f} minutes, {hourly:.2f} {currency} an hour"
            )
            if study.participation_fee / hours < (minimum := panel.hourly_minimum.get(currency, 0)):
                print(f"  The fee alone is under {panel.title}'s minimum of {minimum} an hour")
    seats = Counter(e.due.recruiter_id.lower() for e in earners if e.study.online)
    if repeated := sorted(name for name, count in seats.items() if name and count > 1):
        print(f"Took part more than once, and are paid once a session: {', '.join(repeated)}")
