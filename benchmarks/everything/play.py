"""Run inside a study: bots play one session on its real database, and each page is timed."""

import json
import sys
import time
from collections import defaultdict
from typing import Any

from kstep.lab.console.tasks import start_otree


def main(config: str, seats: int, changes: dict[str, Any]) -> dict[str, list[float]]:
    start_otree()
    from kstep.lab.internals import bots, requests, sessions

    times: dict[str, list[float]] = defaultdict(list)
    answer = requests.Transactions.answer

    async def timed(self: Any, scope: Any, *rest: Any) -> None:
        started = time.process_time()
        await answer(self, scope, *rest)
        # Bots play a whole real-time game inside its page, which says nothing about the page.
        if scope["path"].startswith("/p/") and "/Play/" not in scope["path"]:
            app, page = scope["path"].split("/")[3:5]
            times[f"{app}/{page} {scope['method']}"].append(time.process_time() - started)

    setattr(requests.Transactions, "answer", timed)  # noqa: B010
    settings = {"seed": 1} | changes
    bots.play(
        sessions.create_session(
            config, num_participants=seats, modified_session_config_fields=settings
        )
    )
    return times


if __name__ == "__main__":
    print(json.dumps(main(*json.loads(sys.argv[1]))))
