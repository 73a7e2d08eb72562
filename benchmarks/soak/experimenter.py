"""What is done to the server while people play: stalls, kills, large sessions, Close and pay."""

import asyncio
import csv
import random
import re
import time
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import psutil
import requests

from benchmarks.soak.audit import Tables
from benchmarks.soak.designs import Session
from benchmarks.soak.notes import Trouble
from benchmarks.soak.tab import UNREACHABLE, fetch
from kstep_cli.scratch_server import ScratchServer


class Experimenter:
    """Keeps each export that it makes in `exports`, and each command's failure in `failures`."""

    def __init__(self, server: ScratchServer, seed: int) -> None:
        self.server, self.seed = server, seed
        self.trouble, self.http = Trouble(), requests.Session()
        self.exports: list[Tables] = []
        self.failures: list[str] = []
        self.token = ""

    async def log_in(self, session: Session) -> None:
        url, password = self.server.url, self.server.credential("OTREE_ADMIN_PASSWORD")
        page = await fetch(self.http, f"{url}/login")
        [token] = re.findall(r'name="csrftoken" value="(\w+)"', page.text)
        form = {"username": "admin", "password": password, "csrftoken": token}
        await fetch(self.http, f"{url}/login", form)
        page = await fetch(self.http, f"{url}/live/{session.code}")
        self.token = re.findall(r"token=(\w+)", page.text)[0]

    async def press(self, button: str, session: Session) -> None:
        asked, url = time.time(), f"{self.server.url}/steer/{session.code}/{button}"
        try:
            await fetch(self.http, f"{url}?token={self.token}", {})
        finally:
            if button == "close":
                session.closed = min(session.closed, (asked, time.time()))

    async def cause_trouble(self, seconds: float, large_seats: int) -> None:
        """Each kind of fault once, in random order and at random moments within about that time."""
        rng = random.Random(f"{self.seed}:trouble")
        faults = [
            lambda: self.stall(rng.uniform(0.6, 2)),
            lambda: self.stall(rng.uniform(2, 4.5)),
            lambda: self.stall(rng.uniform(6, 10)),
            self.kill,
            lambda: self.create_large(large_seats, killed_after=None),
            lambda: self.create_large(large_seats, killed_after=rng.uniform(0.1, 2)),
        ]
        rng.shuffle(faults)
        for fault in faults:
            await asyncio.sleep(rng.uniform(0, 2 * seconds / len(faults)))
            await fault()

    async def stall(self, seconds: float) -> None:
        process = psutil.Process(self.server.process.pid)
        process.suspend()
        began = time.time()
        try:
            await asyncio.sleep(seconds)
        finally:
            self.trouble.stalls.append((began, time.time()))
            process.resume()

    async def kill(self) -> None:
        began = time.time()
        await asyncio.to_thread(self.server.kill)
        await asyncio.to_thread(self.server.start)
        self.trouble.kills.append((began, time.time()))

    async def create_large(self, seats: int, killed_after: float | None) -> None:
        def create() -> None:
            with suppress(*UNREACHABLE):
                self.server.create_session("matrix_games", seats, rounds=50)

        began, creating = time.time(), asyncio.create_task(asyncio.to_thread(create))
        if killed_after is not None:
            await asyncio.sleep(killed_after)
            await self.kill()
        await creating
        self.trouble.large_sessions.append((began, time.time()))

    async def pay_now_and_then(self, seconds: float, until: asyncio.Event) -> None:
        rng = random.Random(f"{self.seed}:pay")
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(until.wait(), rng.uniform(0, 2 * seconds))
                return
            await self.export()
            await self.pay(rng.choice((len(self.exports), rng.randint(1, len(self.exports)))))

    async def export(self) -> Tables:
        name = f"export-{len(self.exports) + 1}"
        if await self.run("export", "--out", name):
            paths = (self.server.folder / name).glob("*.csv")
            self.exports.append({path.stem: read(path) for path in paths})
        return self.exports[-1]

    async def pay(self, export: int) -> None:
        """From that export, which may be out of date."""
        await self.run("pay", f"export-{export}")

    async def run(self, *arguments: str) -> bool:
        result = await asyncio.to_thread(self.server.kstep, *arguments)
        if result.returncode:
            self.failures.append(
                f"no errors: kstep {' '.join(arguments)} failed: {result.stderr[-1000:]}"
            )
        return not result.returncode

    def paid(self) -> Counter[str]:
        """By Prolific ID or lab reference, from the files that money goes by, not the ledger."""
        cents: Counter[str] = Counter()
        for path in (self.server.folder / "payments").glob("batch-*/*"):
            text = path.read_text(encoding="utf-8-sig")
            receipt = r"reference (\w+)<.*?I received <strong>([\d.]+)"
            line = r"^([0-9a-f]{24}),([\d.]+)$"
            for name, amount in re.findall(
                receipt if path.suffix == ".html" else line, text, re.DOTALL | re.MULTILINE
            ):
                cents[name] += int(100 * Fraction(amount))
        return cents

    async def open_other_sessions(self, own: set[str]) -> None:
        """However their creation ended, those that exist must work."""
        for session in (await asyncio.to_thread(self.server.rest, "sessions")).json():
            if session["code"] not in own:
                try:
                    await fetch(
                        requests.Session(), f"{self.server.url}/study/{session['code']}", {}
                    )
                except requests.HTTPError as error:
                    self.failures.append(f"no errors: a large session's link gives {error}")


def read(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
