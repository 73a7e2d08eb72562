"""Bots play a whole session through the real pages, in a database of their own."""

import json
from typing import Any

from kstep import Refusal
from kstep.lab.internals import bots, database, sessions


def play(config: str, seats: int | None, seed: int, changes: dict[str, Any]) -> Any:
    database.seed_codes(json.dumps([config, seats, seed, changes], sort_keys=True))
    seats = seats if seats is not None else sessions.config_named(config)["num_demo_participants"]
    try:
        session = sessions.create_session(
            config,
            num_participants=seats,
            modified_session_config_fields={"seed": seed or 2**31} | changes,  # 0 would draw one
        )
    except sessions.CreateSessionInvalidArgs as error:
        raise Refusal(str(error)) from None
    bots.play(session)
    return session
