"""oTree's own exports, per app and wide, in our shape: one row a decision, with plain names."""

import re
from collections.abc import Sequence

import pandas as pd

from analysis.reading.kind import Kind
from kstep import Refusal

CODES = ("participant.code", "session.code")
RENAMES = {
    "participant.code": "participant",
    "session.code": "session",
    "subsession.round_number": "round",
    "group.id_in_subsession": "group",
}
RECRUITER_IDS = r"participant\.(label|mturk_.*)"
WIDE = re.compile(r"(\w+)\.(\d+)\.((?:player|group|subsession)\..+)")
PREFIXES = ("player.", "group.", "subsession.", "session.config.")  # the first to use a name wins


def short_name(name: str) -> str:
    """`guess` for `player.guess`, `my_app.player.guess` and `my_app.1.player.guess`."""
    name = re.sub(r"^\w+\.(\d+\.)?(?=(player|group|subsession)\.)", "", name)
    prefix = next((prefix for prefix in PREFIXES if name.startswith(prefix)), "")
    return RENAMES.get(name, name.removeprefix(prefix))


def tidy(data: pd.DataFrame, wanted: set[str], kinds: Sequence[Kind]) -> pd.DataFrame:
    if not any(name.startswith("player.") or WIDE.match(name) for name in data.columns):
        return data
    data = data.drop(columns=[name for name in data.columns if re.fullmatch(RECRUITER_IDS, name)])
    if any(WIDE.match(name) for name in data.columns):
        data = one_app(data, wanted, kinds)
    names = {name: short for name, short in RENAMES.items() if name in data}
    for prefix in PREFIXES:
        for name in data.columns:
            if name.startswith(prefix) and short_name(name) not in (*names.values(), *data.columns):
                names[name] = short_name(name)
    data = data.rename(columns=names)
    if "participant._is_bot" in data and "source" not in data:
        bots = data["participant._is_bot"].isin([1, True])
        data = data.assign(source=bots.map({True: "bot", False: "human"}))
    if "rt_check" in data:  # one of kstep's apps, which stores other things than it exports
        if "cohort" in data:
            data = data.assign(cohort=data["cohort"].mask(data["cohort"] == 0))
        for kind in kinds:
            data = kind.from_otree(data)
    return data


def one_app(data: pd.DataFrame, wanted: set[str], kinds: Sequence[Kind]) -> pd.DataFrame:
    """Stacks the rounds of the app that has the columns asked for, or else a known choice."""
    apps: dict[str, dict[int, dict[str, str]]] = {}
    for name in data.columns:
        if match := WIDE.match(name):
            apps.setdefault(match[1], {}).setdefault(int(match[2]), {})[name] = match[3]
    fields = {short_name(name) for name in wanted} or {c for kind in kinds for c in kind.choices}
    found = [app for app in apps if any(name.startswith(f"{app}.") for name in wanted)] or [
        app
        for app, rounds in apps.items()
        if any(short_name(name) in fields for names in rounds.values() for name in names)
    ]
    if len(found) != 1:
        raise Refusal(
            f"this wide export holds the apps {', '.join(found or apps)}; "
            "choose one with --column ROLE=APP.player.FIELD"
        )
    shared = data[[name for name in data.columns if not WIDE.match(name)]]
    rounds = [
        shared.join(data[list(names)].rename(columns=names)).assign(
            **{"subsession.round_number": number}
        )
        for number, names in sorted(apps[found[0]].items())
    ]
    return pd.concat(rounds)
