"""Scripted people play on a real server, and leave, idle, misbehave and lose it."""

import asyncio
import csv
import hashlib
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from decimal import Decimal

import pytest
import requests
import sqlalchemy as sa
import websockets

from kstep_cli.load import measure
from kstep_cli.load.clients import Client, now_ms, seat_everyone
from tests.people import Person, admin, steer

BRISK = {"practice_rounds": 0, "paid_rounds": 0, "feedback_seconds": 0, "grace_seconds": 30}
# Trials last until a deal, so a slow machine changes nothing.
CURSOR = BRISK | {"opening_seconds": 0.1, "bargaining_seconds": 60, "hold_seconds": 0.05}


class Player(Client):
    def __init__(self, seat):
        super().__init__(seat.socket_url())
        self.seat, self.heard, self.results = seat, [], asyncio.Queue()

    def on_view(self, message, arrived):
        self.heard.append(message)
        if message.get("screen") == "briefing" and not (message["ready"] or message["away"]):
            self.send(["ready"])
        if message.get("screen") == "result" and "next" not in message:
            self.results.put_nowait(message)

    async def result(self):
        return await asyncio.wait_for(self.results.get(), 30)

    async def refusal(self, text):
        self.view.pop("refused", None)
        self.send_text(text)
        while "refused" not in self.view:
            self.changed.clear()
            await asyncio.wait_for(self.changed.wait(), 30)
        return self.view["refused"]


class Dealer(Player):
    """Goes to the same place in every trial."""

    def on_view(self, message, arrived):
        super().on_view(message, arrived)
        if message.get("screen") == "trial":
            self.act("move", 3, self.time())


async def join(seats, kind=Player):
    ordered = sorted(seats, key=lambda seat: seat.attribute("role"))
    return [await kind(seat).open() for seat in ordered]


async def deal(players, number):
    for player in players:
        await player.until(screen="trial", round=number)
        player.act("move", 3, player.time())
    return [await player.result() for player in players]


def receipts(seats):
    return [Person(seat.page.url).ending for seat in seats]


def column(rows, *names, **where):
    return [[row[name] for name in names] for row in rows if where.items() <= row.items()]


def test_five_people_share_sitting_out_and_are_paid_by_the_sealed_draw(server):
    settings = CURSOR | {"rounds": 6, "paid_rounds": 2, "practice_rounds": 3, "point_value": 2}
    session, seats = seat_everyone(server, "cursor_bargaining", 5, **settings)

    async def scene():
        players = await join(seats, Dealer)
        for player in players:
            await player.until(screen="over")
        return players

    players = asyncio.run(scene())
    assert receipts(seats) == ["finished"] * 5
    assert "100%" in admin(server).get(f"{server.url}/live/{session}/chart").text
    for player in players[3:]:  # the uninformed
        assert not [m for m in player.heard if "pie" in m and not m.get("deal")]
        assert "pie" not in player.seat.page.text.split("<script>")[1].split("</script>")[0]

    tables = server.export(session)
    assert len(tables["cursor_bargaining_practice"]) == 3 * 4
    for payment in tables["payment"]:
        rows = [
            r for r in tables["cursor_bargaining"] if r["participant"] == payment["participant"]
        ]
        assert len(rows) == {"informed": 4, "uninformed": 6}[rows[0]["role"]]
        text = f"{payment['draw_seed']}:cursor_bargaining:"
        rows.sort(key=lambda row: hashlib.sha256((text + row["round"]).encode()).hexdigest())
        assert [row["paid"] for row in rows] == ["1", "1"] + ["0"] * (len(rows) - 2)
        assert Decimal(payment["bonus"]) == 2 * sum(Decimal(row["points"]) for row in rows[:2])


@pytest.mark.parametrize("goodbye", [True, False])
def test_someone_who_leaves_costs_the_others_one_trial(server, goodbye):
    settings = CURSOR | {"rounds": 4, "grace_seconds": 2.5}
    session, seats = seat_everyone(server, "cursor_bargaining", 3, **settings)

    async def scene():
        *informed, stayer = await join(seats)
        await stayer.until(phase="live")
        for player in informed:
            await player.until(ready=True)
        await asyncio.sleep(0.2)
        leaver, other = sorted(informed, key=lambda player: player.view["screen"] != "trial")
        left_at = leaver.time()
        leaver.close() if goodbye else leaver.transport.pause_reading()
        assert (await stayer.result())["status"] == "partner left"
        for number in (2, 3, 4):
            await deal([other, stayer], number)
        await stayer.until(screen="over")
        return left_at, [player.seat for player in (leaver, other, stayer)]

    left_at, (leaver, other, stayer) = asyncio.run(scene())
    assert receipts([other, stayer]) == ["finished"] * 2
    late = Person(leaver.page.url)
    assert "You have missed 4 rounds" in late.text and "This game is now over" in late.text
    assert late.submit().ending == "finished"
    rows = server.export(session)["cursor_bargaining"]
    assert column(rows, "status", "points", participant=leaver.code) == [["timed out", "0"]] * 4
    assert column(rows, "status", "points", participant=stayer.code) == [
        ["partner left", ""],
        *[["answered", "0.6"]] * 3,
    ]
    lag = 4 * int(rows[0]["server_lag"])  # on a busy machine, by the server's own account
    assert 1000 * float(rows[0]["duration"]) - left_at <= 3000 + lag


def test_bad_messages_are_refused_and_disturb_nobody(server):
    session, seats = seat_everyone(server, "cursor_bargaining", 2, rounds=1, **CURSOR)

    async def scene():
        informed, uninformed = await join(seats)
        await informed.until(phase="live")
        token = uninformed.seat.attribute("address")
        for text, reason in {
            "{": "malformed",
            "[]": "malformed",
            "[" * 190: "malformed",
            '{"move": 3}': "malformed",
            '["move", 1, NaN, 0]': "malformed",
            '["move", 1, true, 0]': "malformed",
            '["pong", 1, Infinity, 1]': "malformed",
            json.dumps(["move", 1, 3, 0, token]): "malformed",
            '["move", 1, 31, 0]': "out of range",
            '["move", 1, -1, 0]': "out of range",
            '["move", 2, 3, 0]': "out of turn",
            '["pong", 1, 1, 1]': "out of turn",
        }.items():
            assert await informed.refusal(text) == reason, text

        own = informed.seat.socket_url()
        forged = own.replace(informed.seat.code, uninformed.seat.code)
        presence = own.split("/play/")[0] + informed.seat.attribute("presence")
        for url in (forged, own.rsplit(".", 1)[0], presence.replace("/presence/", "/play/")):
            with pytest.raises(ConnectionRefusedError, match="403"):
                await Client(url).open()

        informed.send_text("x" * 100_000)
        await asyncio.wait_for(informed.closed.wait(), 30)
        flooder = await Player(informed.seat).open()
        await flooder.until(phase="live")
        for _ in range(5000):
            flooder.send(["focus", True])
        await asyncio.wait_for(flooder.closed.wait(), 30)
        await asyncio.sleep(0.5)  # for some of the allowance to come back

        first_tab = await Player(informed.seat).open()
        await first_tab.until(phase="live")
        second_tab = await Player(informed.seat).open()
        await first_tab.until(screen="replaced")
        assert (await second_tab.until(phase="live"))["origin"] == informed.view["origin"]
        assert not [message for message in uninformed.heard if message.get("other_idle") is False]
        await deal([second_tab, uninformed], 1)

    asyncio.run(scene())
    row, partner = server.export(session)["cursor_bargaining"]
    assert len(row["trace"].split()) == 4
    assert (row["deal"], row["reconnects"], partner["reconnects"]) == ("1", "3", "0")


def test_a_hidden_seller_receives_the_same_from_a_fast_and_a_slow_buyer(server):
    settings = BRISK | {"rounds": 1, "answer_seconds": 2.5, "treatments": "hidden"}
    sessions = [seat_everyone(server, "shrinking_pie", 2, **settings) for _ in range(2)]

    async def scene(seats, delay):
        buyer, seller = await join(seats)
        for stage in (1, 2):
            await seller.until(phase="price", stage=stage)
            seller.act("price", stage, 60 // stage, 0)
            await buyer.until(phase="answer", stage=stage)
            await asyncio.sleep(delay)
            buyer.act("answer", stage, stage - 1, round(1000 * delay))
            await buyer.until(answer=stage - 1)
            if stage == 1:
                page = await asyncio.to_thread(requests.get, seller.seat.page.url)
                assert page.text == seller.seat.page.text
            deadline = buyer.view["origin"] + buyer.view["until"]
            await (seller.until(stage=2) if stage == 1 else seller.result())
            assert now_ms() + seller.offset > deadline - 50  # give or take the clocks' error
        await seller.until(screen="over")
        return seller.heard

    async def both():
        return await asyncio.gather(scene(sessions[0][1], 0), scene(sessions[1][1], 1))

    def without_clock(messages):
        clock = ("origin", "from", "until", "closes")
        return [
            {key: key in clock or value for key, value in message.items()}
            | {"lasts": message.get("until", 0) - message.get("from", 0)}
            for message in messages
        ]

    fast, slow = asyncio.run(both())
    assert without_clock(fast) == without_clock(slow)
    assert {m["points"] for m in fast if m.get("screen") == "result"} == {24}
    assert not [message for message in fast if "value" in message]
    rows = [row for row in server.export()["shrinking_pie"] if row["session"] == sessions[1][0]]
    assert column(rows, "rt", "rt2", "accepted", "accepted2") == [["1", "1", "0", "1"]]
    assert column(rows, "source", "bot_model") == [["human", ""]]


def test_closing_the_session_stops_play_and_pays_for_what_was_played(server):
    session, seats = seat_everyone(server, "cursor_bargaining", 2, rounds=3, **CURSOR)

    async def scene():
        players = await join(seats)
        await deal(players, 1)
        await players[0].until(screen="trial", round=2)
        await asyncio.to_thread(receipts, seats)  # in place of a presence socket
        await asyncio.to_thread(steer, server, session, "close")
        for player in players:
            await player.until(screen="over")

    asyncio.run(scene())
    tables = server.export(session)
    rows = column(tables["cursor_bargaining"], "status", "paid", role="uninformed")
    assert rows == [["answered", "1"], ["interrupted", "0"]]
    assert ["finished", "1.80"] in column(tables["payment"], "ending", "bonus")


@contextmanager
def database_down(url):
    server, name = os.environ["KSTEP_TEST_POSTGRES"], url.rsplit("/", 1)[1]
    outside = sa.create_engine(server, isolation_level="AUTOCOMMIT", poolclass=sa.pool.NullPool)
    outside.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    outside.execute(
        f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'"
    )
    yield
    outside.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


def test_a_kill_costs_only_the_trials_under_way_and_a_lost_database_nothing(own_server):
    session, seats = seat_everyone(own_server, "cursor_bargaining", 4, rounds=4, **CURSOR)

    async def before():
        players = await join(seats)
        seen = await deal(players, 1)
        await players[0].until(screen="trial", round=2)
        own_server.kill()
        return {p.seat.code: result["points"] for p, result in zip(players, seen, strict=True)}

    async def after():
        players = await join(seats)
        await players[0].until(screen="trial", round=3)
        dealing = asyncio.ensure_future(deal(players, 3))
        if url := own_server.variables.get("DATABASE_URL"):
            with database_down(url):
                await asyncio.sleep(1)
                assert {player.view["screen"] for player in players} == {"trial"}  # not saved yet
        await dealing
        await deal(players, 4)
        await players[0].until(screen="over")

    seen = asyncio.run(before())
    own_server.start()
    asyncio.run(after())
    assert receipts(seats) == ["finished"] * 4
    rows = own_server.export(session)["cursor_bargaining"]
    for code, points in seen.items():
        statuses, earned, partners = zip(
            *column(rows, "status", "points", "partner", participant=code), strict=True
        )
        assert statuses == ("answered", "interrupted", "answered", "answered")
        assert float(earned[0]) == points
        assert partners[0] != partners[1] and partners[2] != partners[3]
    assert "Traceback" not in own_server.log.read_text(encoding="utf-8")


async def download(server, http, app):
    cookies = {"Cookie": "; ".join(f"{name}={value}" for name, value in http.cookies.items())}
    url = f"{server.url.replace('http', 'ws')}/export"
    async with websockets.connect(url, extra_headers=cookies, max_size=None) as socket:
        await socket.send(json.dumps({"app_name": app, "is_custom": True}))
        return json.loads(await socket.recv())["data"]


def test_the_admin_alone_can_download_during_play(server):
    settings = CURSOR | {"rounds": 2, "treatment": "\N{GRINNING FACE}"}
    session, seats = seat_everyone(server, "cursor_bargaining", 2, **settings)
    http = admin(server)

    async def scene():
        await deal(await join(seats), 1)
        with pytest.raises(websockets.ConnectionClosed):
            await download(server, requests.Session(), "cursor_bargaining")
        return await download(server, http, "cursor_bargaining")

    rows = csv.DictReader(asyncio.run(scene()).splitlines())
    assert (
        column(rows, "treatment", "agreed", session=session) == [["\N{GRINNING FACE}", "0.6"]] * 2
    )


def test_the_load_test_accounts_for_every_sample(server):
    run = measure.run(server, 3, rounds=2, opening_seconds=0.3, bargaining_seconds=1.5)
    summary = run.summary()
    assert (summary["pairs"], summary["trials"]) == (3, 6)
    assert 0 < summary["p50_ms"] <= summary["p99_ms"] and summary["server_memory_mb"] > 20
    assert summary["samples"] > 100 and summary["samples_lost"] < summary["samples"] / 2

    run.movers[0].received[1].clear()
    lost = sum(stream.lost for stream in measure.streams(run.movers, run.rows))
    assert lost > summary["samples_lost"]


@pytest.mark.parametrize(
    ("option", "cause"), [("--pairs=0", "from 1 to"), ("--postgres=sqlite:///x", "postgresql://")]
)
def test_the_load_test_refuses_bad_options(option, cause):
    command = [sys.executable, "-m", "kstep_cli", "loadtest", option]
    result = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert result.returncode and cause in result.stderr and "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("game", "rule"),
    [("cursor_bargaining", "never touch your cursor"), ("shrinking_pie", "answers neither price")],
)
def test_the_instructions_state_the_drop_out_rule(server, game, rule):
    session = server.create_session(game, 2, max_round_trip_ms=0, return_seconds=77)
    text = Person(server.start_links(session)[0]).submit(consented="True").text
    assert rule in text and "formed for 77 seconds" in text


def test_a_deleted_pilot_does_not_hold_up_the_next_session(server):
    cookies = "; ".join(f"{name}={value}" for name, value in admin(server).cookies.items())

    async def begin_and_delete(session, seats):
        await deal(await join(seats), 1)
        address = f"ws://127.0.0.1:{server.port}/delete_sessions"
        async with websockets.connect(address, extra_headers={"Cookie": cookies}) as socket:
            await socket.send(json.dumps([session]))
            return await socket.recv()

    for _ in range(2):  # SQLite gives the second the row numbers of the first
        session, seats = seat_everyone(server, "cursor_bargaining", 2, **CURSOR, rounds=3)
        assert asyncio.run(begin_and_delete(session, seats)) == '"ok"'
