"""Checking a session's settings before anything is created."""

import dataclasses
import difflib
import secrets
from collections.abc import Mapping
from typing import Any

from kstep import Refusal
from kstep.files import read_rows
from kstep.games.settings import GameSettings, LobbySettings, convert
from kstep.lab.study import Study

MAX_SEATS = 5000
MAX_PLAYER_ROUNDS = 200_000


def resolve(
    config: Mapping[str, Any],
    changes: Mapping[str, Any],
    seats: int | None,
    games: Mapping[str, type[GameSettings]],
) -> dict[str, Any]:
    """The changes to store with the session: the user's, and whatever must stay fixed from now."""
    if type(seats) is not int or not 1 <= seats <= MAX_SEATS:
        raise Refusal(f"a session has from 1 to {MAX_SEATS} participants, not {seats}")
    refuse_misspellings(config, changes, games)
    merged = {**config, **changes}
    study = Study.from_config(merged)
    study.check_recruitment()
    fixed = {**changes, "seed": study.seed or 1 + secrets.randbelow(2**31)}
    fixed["participation_fee"] = float(study.participation_fee)
    if games and "payment" not in (order := config["app_sequence"])[order.index([*games][-1]) :]:
        raise Refusal("app_sequence needs payment after the games")
    for app, kind in games.items():
        written = kind.from_config(merged, app)
        rules = written.with_files(read_rows).for_session(seats)
        check_size(rules, seats, study)
        for name in (field.name for field in dataclasses.fields(rules)):
            if getattr(rules, name) != getattr(written, name):
                fixed[f"{app}_{name}"] = getattr(rules, name)
    if "use_browser_bots" in changes:
        fixed["use_browser_bots"] = convert("use_browser_bots", changes["use_browser_bots"], bool)
    return fixed


def refuse_misspellings(
    config: Mapping[str, Any], changes: Mapping[str, Any], games: Mapping[str, type[GameSettings]]
) -> None:
    """A misspelt setting would run the session, unnoticed, on the default."""
    known = {field.name for field in dataclasses.fields(Study)} | {"use_browser_bots"}
    for app, kind in games.items():
        known |= {p + field.name for field in dataclasses.fields(kind) for p in ("", f"{app}_")}
    for name in {*config, *changes} - known:
        # A researcher's own settings are welcome, as long as settings.py declares them.
        declared = name in config
        near = difflib.get_close_matches(name, known, n=1, cutoff=0.9 if declared else 0.6)
        if near or not declared:
            hint = f"; did you mean {near[0]}?" if near else ""
            raise Refusal(f"there is no setting named {name}{hint}")


def check_size(rules: GameSettings, seats: int, study: Study) -> None:
    if seats * rules.rounds > MAX_PLAYER_ROUNDS:
        raise Refusal(f"participants times rounds may be at most {MAX_PLAYER_ROUNDS:,}")
    if not (isinstance(rules, LobbySettings) and rules.waits):
        return
    if seats < (needed := max(rules.group_size, rules.cohort_size)):
        raise Refusal(f"{seats} participants cannot fill a group_size or cohort_size of {needed}")
    if rules.rematches and study.online and not rules.cohort_size:
        raise Refusal("online, set a cohort_size: people get new partners only within their cohort")
    if not (study.online or rules.cohort_size or rules.divides(seats)):
        raise Refusal(f"{seats} participants do not divide by a group_size of {rules.group_size}")
