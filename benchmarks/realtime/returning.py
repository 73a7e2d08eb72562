"""How soon a page is back in its game, after a reload on a slow line and after an outage.

python -m benchmarks.realtime.returning reload PATH_OF_CHROMIUM
python -m benchmarks.realtime.returning outage PATH_OF_FIREFOX
"""

import json
import statistics
import sys
import time
from collections.abc import Callable

from playwright.sync_api import sync_playwright

from benchmarks.realtime.firefox import showing
from benchmarks.realtime.proxy import Proxy
from kstep_cli.load import measure
from kstep_cli.load.clients import Seat, seat_everyone

DELAY = 0.12
HANDSHAKE = 4 * DELAY  # TCP and TLS 1.3 take a round trip each
RELOADS = 5
IDLE_MS = 6000  # the server has closed its spare connections by then, as it has in play
OUTAGE_SECONDS = 60
# When the old page went, and when the new one first showed the server's view.
WITNESS = """
  addEventListener("pagehide", () => (sessionStorage.left = Date.now()));
  new MutationObserver(() => {
    if (document.querySelector("[data-screen=briefing]")) window.back ??= Date.now();
  }).observe(document, { attributeFilter: ["data-screen"], subtree: true });
"""
TIMES = "[back - performance.timeOrigin, back - sessionStorage.left]"


def reload(chromium: str, port: int, seat: Seat) -> None:
    with Proxy(port, DELAY, HANDSHAKE) as line, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.add_init_script(WITNESS)
        page.goto(line.through(seat.page.url))
        runs = []
        for _ in range(RELOADS):
            page.wait_for_timeout(IDLE_MS)
            line.requests.clear()
            page.reload()
            page.wait_for_function("window.back")
            runs.append([*page.evaluate(TIMES), line.asked("GET /static/")])
    names = ("reload_to_view_ms", "without_socket_ms", "static_requests")
    for name, values in zip(names, zip(*runs, strict=True), strict=True):
        print(json.dumps({name: round(statistics.median(values)), "most": round(max(values))}))


def outage(firefox: str, port: int, seat: Seat) -> None:
    def seconds_until(condition: Callable[[], int]) -> float:
        while not condition() and time.monotonic() < start + 120:
            time.sleep(0.01)
        return round(time.monotonic() - start, 2)

    with Proxy(port) as line, showing(firefox, line.through(seat.page.url)):
        start = time.monotonic()
        seconds_until(lambda: line.asked("GET /play/") and line.asked("GET /presence/"))
        time.sleep(2)
        line.cut()
        time.sleep(OUTAGE_SECONDS)
        line.requests.clear()
        line.mend()
        start = time.monotonic()
        game = seconds_until(lambda: line.asked("GET /play/"))
        both = seconds_until(lambda: line.asked("GET /presence/"))
    print(json.dumps({"game_socket_seconds": game, "both_sockets_seconds": both}))


def main(what: str, browser: str) -> None:
    with measure.throw_away_server() as server:
        _, seats = seat_everyone(
            server, "cursor_bargaining", 2, briefing_seconds=600, grace_seconds=60
        )
        {"reload": reload, "outage": outage}[what](browser, server.port, seats[0])


if __name__ == "__main__":
    main(*sys.argv[1:])
