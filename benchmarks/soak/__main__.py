"""python -m benchmarks.soak [--seed 1] [--people 200] [--pace 8] [--database URL] [--keep DIR]

The database must be an empty one made for the purpose. Exits non-zero if any promise is broken.
"""

import argparse
import asyncio
import json
import pprint
import random
import statistics
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.soak import audit, designs, promises
from benchmarks.soak.designs import Session
from benchmarks.soak.experimenter import Experimenter
from benchmarks.soak.notes import overlap
from benchmarks.soak.person import KINDS, Person
from kstep_cli import study
from kstep_cli.scratch_server import ScratchServer


def recruit(server: ScratchServer, session: Session, pace: float) -> list[Person]:
    """Sometimes a seat stays empty, and sometimes one person too many comes."""
    rng = random.Random(session.settings["seed"])
    session.code = server.create_session(session.config, session.seats, **session.settings)
    people = []
    for _ in range(session.seats + rng.choice((-1, 0, 0, 0, 1))):
        name, assignment = (f"{rng.getrandbits(96):024x}" for _ in range(2))
        query = f"PROLIFIC_PID={name}&SESSION_ID={assignment}"
        if not session.online:
            query = f"participant_label={(name := f'seat{name[:8]}')}"
        [kind] = rng.choices([*KINDS], [share for share, _ in KINDS.values()])
        link = f"{server.url}/study/{session.code}?{query}"
        people.append(Person(session, name, link, kind, random.Random(name), pace))
    return people


async def steer(experimenter: Experimenter, session: Session, people: list[Person]) -> None:
    """Start some sessions by hand and close some, at a random point of their own progress."""
    rng = random.Random(f"{session.settings['seed']}:buttons")
    notes = [person.notes for person in people if person.session is session]
    for button, latest in (("start", 6), ("close", 14)):
        if rng.random() < 1 / 3:
            steps = len(notes) * rng.triangular(0, latest)
            while sum(len(own.pages) + len(own.trials) for own in notes) < steps:
                await asyncio.sleep(0.1)
            await asyncio.sleep(rng.random())
            await experimenter.press(button, session)


async def play(
    experimenter: Experimenter, sessions: list[Session], people: list[Person], pace: float
) -> None:
    """Until all who stay have their total."""
    seconds, over = 25 + 15 * pace, asyncio.Event()
    paying = asyncio.create_task(experimenter.pay_now_and_then(seconds / 3, over))
    steering = [asyncio.create_task(steer(experimenter, session, people)) for session in sessions]
    playing = {asyncio.create_task(person.take_part()): person for person in people}
    await experimenter.cause_trouble(seconds, 2 * len(people))
    await asyncio.wait(playing, timeout=6 * seconds)
    for job in steering:
        if not job.cancel():
            job.result()
    for task, person in playing.items():
        if task.cancel():
            experimenter.failures.append(f"{person}: everyone ends: stuck on {person.tab.url}")
        elif error := task.exception():
            experimenter.failures.append(f"{person}: no errors: {error!r}")
    over.set()
    await paying


async def pay_everyone(
    experimenter: Experimenter, sessions: list[Session], people: list[Person]
) -> None:
    """Half of those who left look in again, but only after they have been paid."""
    for session in sessions:
        await experimenter.press("close", session)
    for _ in range(20):
        rows = (await experimenter.export())["payment"]
        if all(row["total"] and row.get("code_shown") != "" for row in rows):
            break
        await asyncio.sleep(people[0].patience / 5)
    await experimenter.pay(len(experimenter.exports))
    for person in people:
        if not person.notes.totals and person.rng.random() < 0.5:
            await person.open_link()
            person.tab.close()
    await experimenter.export()
    await asyncio.gather(*(experimenter.pay(len(experimenter.exports)) for _ in range(2)))


async def run(
    experimenter: Experimenter, sessions: list[Session], people: list[Person], pace: float
) -> None:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(2 * len(people)))
    watching = asyncio.create_task(experimenter.trouble.watch_own_clock())
    await experimenter.log_in(sessions[0])
    await play(experimenter, sessions, people, pace)
    await pay_everyone(experimenter, sessions, people)
    await experimenter.open_other_sessions({session.code for session in sessions})
    watching.cancel()


def soak(folder: Path, seed: int, count: int, pace: float, database: str = "") -> dict[str, Any]:
    """Plays about `count` people in a new study in `folder`, which keeps the exports and notes."""
    study.create(folder)
    with (folder / "settings.py").open("a", encoding="utf-8") as settings:
        settings.write(designs.TWO_GAMES)
    sessions = designs.draw(count, pace, seed)
    with ScratchServer(folder, DATABASE_URL=database) as server:
        people = [person for session in sessions for person in recruit(server, session, pace)]
        experimenter = Experimenter(server, seed)
        asyncio.run(run(experimenter, sessions, people, pace))
    trouble, tables, paid = experimenter.trouble, experimenter.exports[-1], experimenter.paid()
    notes = pprint.pformat([trouble, *people], width=200, compact=True)
    (folder / "notes.txt").write_text(notes, encoding="utf-8")

    faults = experimenter.failures + [
        f"{person}: {fault}"
        for person in people
        for fault in promises.broken_by(person, experimenter.exports, trouble, paid)
    ]
    faults += [fault for s in sessions for fault in promises.one_group_starts_once(s, tables)]
    if "Traceback" in (log := server.log.read_text(encoding="utf-8")):
        faults.append(f"no errors: {log[log.index('Traceback') :][:5000]}")
    pages = [span for person in people for span in person.notes.pages]
    waits = [end - start for start, end in pages if not overlap((start, end), trouble.outages)]
    percentiles = statistics.quantiles(waits, n=100)
    games = [game for session in sessions for game in audit.games_of(tables, session.code)]
    return {
        "people": len(people),
        "endings": Counter(row["ending"] for row in tables["payment"]),
        "rounds": Counter(row["status"] for game in games for row in game.rows),
        "answered": Counter(g.name for g in games for r in g.rows if r["status"] == "answered"),
        "returns": sum(person.notes.returns for person in people),
        "batches": len(list(folder.glob("payments/batch-*"))),
        "seconds_late": round(sum(end - start for start, end in trouble.late), 1),
        "pages": len(pages),
        **{f"p{n}_ms": round(1000 * percentiles[n - 1]) for n in (50, 95, 99)},
        "faults": faults,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--people", type=int, default=200)
    parser.add_argument("--pace", type=float, default=8, help="mean seconds on a page")
    parser.add_argument("--database", default="")
    parser.add_argument("--keep", type=Path, help="a new folder for the exports and notes")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        result = soak(args.keep or Path(scratch), args.seed, args.people, args.pace, args.database)
    print(json.dumps(result, indent=2))
    sys.exit(bool(result["faults"]))
