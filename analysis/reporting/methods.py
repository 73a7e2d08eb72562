"""The methods and references that the other sections have left, and the games' settings."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from analysis.reporting.document import Html, Report, Section, listing, paragraph, table, tag
from kstep import __version__, catalogue

OTREE = (
    "Chen, D. L., Schonger, M. and Wickens, C. (2016). oTree: An open-source platform for "
    "laboratory, online, and field experiments. "
    "Journal of Behavioral and Experimental Finance 9, 88-97."
)


def methods(report: Report) -> Iterator[Html]:
    tables = report.data.tables.values()
    sentences = []
    if any("schema_version" in rows or "participant.visited" in rows for rows in tables):
        report.references.add(OTREE)
        sentences.append("The experiment was run in oTree (Chen, Schonger and Wickens 2016).")
    sentences += attendance(report)
    sentences.append(f"The data were analysed with kstep {__version__}.")
    yield paragraph(" ".join(sentences))
    yield from map(paragraph, [*procedures(report), *report.methods])
    if "settings" in report.data:
        # The session's own settings are left out: they hold the recruiter's completion codes.
        settings = report.data.settings
        settings = settings[settings["app"].isin(list(report.data.apps))]
        shown = settings.groupby(["app", "setting"], sort=False)["value"].agg(
            lambda cells: listing(sorted(set(cells.dropna().astype(str))), "or")[:200]
        )
        if len(shown):
            frame = shown.reset_index().rename(columns=str.capitalize)
            yield tag("details", tag("summary", "Every setting of each game"), table(frame))


def procedures(report: Report) -> Iterator[str]:
    """What participants did and were paid, from each game's declaration and the export."""
    for name in (name for name in report.data.tables if name not in report.described):
        if name in report.data and (settings := settings_in_words(report, name)):
            game = catalogue.GAMES.get(name)
            text = game.procedure.format_map(defaultdict(lambda: "?", settings)) if game else ""
            yield " ".join([text or f"Participants played {name}.", *pay(report, name)])


def values(
    data: pd.DataFrame, column: str, absent: str = "", show: Callable[[Any], str] = "{:g}".format
) -> str:
    """The values that a column takes, in words."""
    found = sorted(set(data[column].dropna()) - {""}) if column in data else []
    if len(found) > 10:
        return f"{show(found[0])} to {show(found[-1])}"
    return listing([show(value) for value in found], "or") or absent


def settings_in_words(report: Report, kind: str) -> dict[str, str]:
    """Each of a game's settings, with "or" between the values that sessions gave it."""
    if "settings" not in report.data:
        return {}
    settings = report.data.settings.dropna(subset="value")
    own = settings[settings["app"].map(report.data.apps) == kind]
    return {
        str(name): listing(sorted({str(value).removesuffix(".0") for value in found}), "or")
        for name, found in own.groupby("setting")["value"]
    }


def pay(report: Report, kind: str) -> list[str]:
    settings = settings_in_words(report, kind)

    def setting(name: str, zero: str = "0") -> str:
        return re.sub(r"(?<![\d.])0(?![\d.])", zero, settings.get(name, ""))

    sentences = []
    if (seconds := setting("decision_seconds", "unlimited")) not in ("", "unlimited"):
        sentences.append(f"A decision had to be made within {seconds} seconds.")
    if (paid := setting("paid_rounds", "all")) and (worth := setting("point_value")):
        payments = report.data.tables.get("payment", pd.DataFrame())
        currency = values(payments, "currency", "units of money", str)
        which = {"all": "Every round was", "1": "One random round was"}
        if setting("rounds") == "1":
            which = dict.fromkeys(which, "The one round was")
        sentences.append(
            f"{which.get(paid, f'Of the rounds, {paid} drawn at random were')} paid, "
            f"at {worth} {currency} a point."
        )
    return sentences


def attendance(report: Report) -> list[str]:
    if "participants" not in report.data:
        return []
    everyone = report.data.participants
    humans = everyone[everyone["source"] != "bot"]
    people = humans if len(humans) else everyone
    sessions, finished = people["session"].nunique(), people[people["ending"] == "finished"]
    sentences = [
        f"In {sessions:,} session{'s' * (sessions != 1)}, {len(people):,} "
        f"{'people' if len(humans) else 'simulated participants'} began the study "
        f"and {len(finished):,} finished it."
    ]
    if len(humans) and pd.notna(seconds := finished["duration"].median()):
        sentences.append(f"Finishing took a median of {seconds / 60:.1f} minutes.")
    if "payment" in report.data:
        paid = report.data.payment
        paid = paid[paid["participant"].isin(finished["participant"])].dropna(subset="total")
        means = paid.groupby("currency")["total"].mean()
        if pay := listing([f"{mean:.2f} {currency}" for currency, mean in means.items()]):
            sentences.append(f"Those who finished earned {pay} on average.")
    return sentences


def references(report: Report) -> Iterator[Html]:
    yield from map(paragraph, sorted(report.references))


METHODS = Section("Methods", 80, (), methods)
REFERENCES = Section("References", 90, (), references)
