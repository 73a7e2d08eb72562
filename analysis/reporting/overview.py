"""What was read and left out, and whether simulated players' values were recovered."""

from collections.abc import Iterator

import pandas as pd

from analysis.estimation.names import model_from_text
from analysis.reading.kind import kind_named
from analysis.reading.people import people
from analysis.reporting.document import (
    Html,
    Report,
    Section,
    interval,
    listing,
    notes,
    paragraph,
    table,
)
from kstep import Refusal

NAMED_FILES = 12


def overview(report: Report) -> Iterator[Html]:
    data = report.data
    names = sorted({path.name for path in data.files})
    yield paragraph(
        f"Read {listing(names) if len(names) <= NAMED_FILES else f'{len(data.files)} files'}."
    )
    yield notes(data.notes)
    excluded = data.exclusions.groupby("table")["rows"].sum()
    rows = [
        (
            name,
            rows["session"].nunique() if "session" in rows else None,
            len(set(people(rows[rows["participant"].notna()]))) if "participant" in rows else None,
            len(rows),
            excluded.get(name, 0),
        )
        for name, rows in data.tables.items()
        if kind_named(name).choices or "status" in rows
    ]
    sizes = pd.DataFrame(rows, columns=["Table", "Sessions", "Participants", "Rows", "Excluded"])
    yield table(sizes.dropna(axis=1, how="all").convert_dtypes(), "Rows analysed")
    if data.exclusions.empty:
        yield paragraph("No row was excluded.")
    else:
        yield table(data.exclusions.rename(columns=str.capitalize), "Exclusions", id="exclusions")
    if "participants" in data and "ending" in data.participants:
        everyone = data.participants.fillna({"ending": "still taking part"})
        endings = everyone.groupby(["source", "ending"]).size().reset_index(name="participants")
        yield table(endings.rename(columns=str.capitalize), "How people's participation ended")


OVERVIEW = Section("Data and exclusions", 10, (), overview)


COLUMNS = ["Table", "Model", "Parameter", "Given", "Estimate", "95% interval", "Covers it"]


def recovery(report: Report) -> Iterator[Html]:
    rows, remarks = [], []
    for name, data in report.data.tables.items():
        for text in data["bot_model"].dropna().unique() if "bot_model" in data else ():
            played = data[data["bot_model"] == text]
            try:
                given = model_from_text(str(text))
                if name not in given.kinds:  # its bots chose in some other way
                    continue
                model = given.replace(**dict.fromkeys(given.fixed))
                whole = len(played) == len(data)
                fit = report.fit(model, name) if whole else model.fit(played, seed=report.seed)
            except Refusal as refusal:
                remarks.append(f"{name}, {text}: not refitted, because {refusal}.")
                continue
            for parameter, value in given.fixed.items():
                if ends := fit.intervals.get(parameter):
                    covers = "yes" if ends[0] <= value <= ends[1] else "no"
                    covers = "not identified" if parameter in fit.unidentified else covers
                    estimate = fit.params[parameter]
                    rows.append(
                        (name, given.name, parameter, value, estimate, interval(ends), covers)
                    )
    if rows:
        yield paragraph(
            "The bots drew their choices from these models, which were then fitted as they would "
            "be to people. About one interval in twenty should miss the given value by chance."
        )
        yield table(pd.DataFrame(rows, columns=COLUMNS), "Given and estimated", id="recovery")
    if remarks:
        yield notes(remarks)


RECOVERY = Section("Parameter recovery", 70, (), recovery)
