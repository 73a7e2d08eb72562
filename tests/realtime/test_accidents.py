"""Stalls of a person's line, and of the server, in the real-time games."""

import asyncio

from kstep_cli.load.clients import seat_everyone
from kstep_cli.scratch_server import ScratchServer
from tests.lab.test_keeping_earnings import ONLINE, endings
from tests.lab.test_server_trouble import frozen
from tests.people import Person, eventually
from tests.realtime.test_over_sockets import BRISK, CURSOR, Player, column, deal, join


def test_whoever_leaves_keeps_their_rounds_and_the_partner_loses_nothing(server):
    settings = CURSOR | ONLINE | {"rounds": 4, "cohort_size": 2, "grace_seconds": 2.5}
    settings |= {"return_seconds": 2, "away_minutes": 0.25, "pies": "6"}
    session, seats = seat_everyone(server, "cursor_bargaining", 2, **settings)

    async def scene():
        stayer, leaver = players = await join(seats)
        for number in (1, 2):
            await deal(players, number)
        await leaver.until(screen="trial", round=3)
        leaver.close()
        await stayer.until(screen="unpaired")
        await stayer.until(screen="over")
        return stayer.seat, leaver.seat

    stayer, leaver = asyncio.run(scene())
    assert "Total$26.60" in Person(stayer.page.url).text  # 5, and four times 5.4
    eventually(lambda: "dropped out" in endings(server, session))
    tables = server.export(session)
    points = column(tables["cursor_bargaining"], "points", participant=leaver.code)
    assert points == [["0.6"], ["0.6"], ["0"], ["0"]]
    statuses = column(tables["cursor_bargaining"], "status", participant=stayer.code)
    assert statuses == [["answered"]] * 2 + [["partner left"]] * 2
    assert column(tables["payment"], "fee", "bonus", participant=leaver.code) == [["2.50", "1.20"]]


def test_a_stall_after_accepting_changes_nothing_and_needs_no_click(server):
    settings = BRISK | {"rounds": 2, "answer_seconds": 6, "treatments": "hidden"}
    session, seats = seat_everyone(server, "shrinking_pie", 2, **settings | {"grace_seconds": 2})

    async def scene():
        buyer, seller = await join(seats)
        await seller.until(phase="price")
        seller.act("price", 1, 0, 0)
        await buyer.until(phase="answer")
        buyer.act("answer", 1, 1, 0)
        await buyer.until(answer=1)
        buyer.transport.pause_reading()
        assert (await seller.result())["sold"]
        returned = await Player(buyer.seat).open()
        await returned.until(screen="trial", round=2, away=False)

    asyncio.run(scene())
    [row] = server.export(session)["shrinking_pie"]
    assert (row["status"], row["points"]) == ("answered", row["value"])


def test_a_frozen_server_interrupts_a_trial_and_costs_nobody_the_next(tmp_path):
    settings = CURSOR | {"rounds": 2, "bargaining_seconds": 5, "grace_seconds": 2.5, "pies": "6"}

    async def scene():
        players = await join(seats)
        for place, player in enumerate(players):
            await player.until(phase="live")
            player.act("move", place, player.time())
        with frozen(server):
            await asyncio.sleep(4)
        assert [(await player.result())["status"] for player in players] == ["interrupted"] * 2
        await deal(players, 2)
        await players[0].until(screen="over")

    with ScratchServer(tmp_path) as server:
        _, seats = seat_everyone(server, "cursor_bargaining", 2, **settings)
        asyncio.run(scene())
        totals = {Person(seat.page.url).text.split("Total$")[1][:4] for seat in seats}
        rows = server.export()["cursor_bargaining"]
    assert column(rows, "status", "deal", "paid", round="1") == [["interrupted", "", "0"]] * 2
    assert totals == {"15.8", "6.20"}


def test_a_connection_check_that_is_sent_twice_uses_one_try(server):
    person = Person(server.start_links(server.create_session("cursor_bargaining", 2))[0])
    person.submit(consented="True").submit(tries_left=3).submit(tries_left=3)
    assert "Tries left: 2" in person.text
