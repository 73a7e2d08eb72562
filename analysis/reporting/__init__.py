"""One self-contained HTML report from any export."""

import re
from collections.abc import Iterator, Mapping
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from analysis.output.progress import track
from analysis.output.saving import TABLE_FORMATS, save_figure, save_table
from analysis.reading import Data, Paths, Place, read
from kstep import Refusal, __version__, catalogue

if TYPE_CHECKING:
    from analysis.reporting.document import Exhibit, Html, Report, Section

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def report(
    paths: Paths | Data,
    out: Place = "report.html",
    *,
    columns: Mapping[str, str] | None = None,
    where: str | None = None,
    seed: int = 0,
    bayes: bool = False,
    exhibits: Place | None = None,
) -> Path:
    """Writes one self-contained HTML report, and returns its path.

    Args:
        paths: Export folders or files, or what `read` returned.
        out: The HTML file, or its folder.
        columns: Maps our name for a column to yours.
        where: Keeps some rows, as in `"round <= 5"`.
        seed: For every fit and fold.
        bayes: Adds the models that need sampling.
        exhibits: A folder for every table as CSV, LaTeX and Stata, and figure as PDF and SVG.

    Example:
        >>> analysis.report("data", "report.html")
    """
    from analysis.reporting.document import EXHIBITS, Html, Report, tag
    from analysis.reporting.own_games import own_sections

    out = Path(out) / "report.html" if Path(out).is_dir() else Path(out)
    if out.suffix.lower() not in (".html", ".htm"):  # or a slip could overwrite the data
        raise Refusal(f"the report's name must end in .html, unlike {out}")
    data = paths if isinstance(paths, Data) else read(paths, columns=columns, where=where)
    state = Report(data, seed, bayes)
    sections = [
        section
        for section in (*catalogue.SECTIONS.values(), *own_sections(data))
        if not section.tables or any(table in data for table in section.tables)
    ]
    links, bodies = [], []
    for section in track(sorted(sections, key=lambda s: (s.order, s.title)), "Writing the report"):
        token = EXHIBITS.set([])
        blocks, shown = list(built(section, state)), EXHIBITS.get()
        EXHIBITS.reset(token)
        if exhibits:
            save_exhibits(shown, Path(exhibits), section.title)
        if blocks:
            anchor = "section-" + re.sub(r"\W+", "-", section.title.lower())
            links.append(tag("a", section.title, href=f"#{anchor}"))
            bodies.append(tag("section", tag("h2", section.title), *blocks, id=anchor))

    simulated = [
        name
        for name, table in data.tables.items()
        if "status" in table and "source" in table and table["source"].isin(["bot"]).any()
    ]
    title = "kstep report" + ": simulated data" * bool(simulated)
    banner = f"Simulated data. Bots, not people, made the decisions in {', '.join(simulated)}."
    style = resources.files(__name__).joinpath("report.css").read_text(encoding="utf-8")
    head = tag(
        "head",
        Html('<meta charset="utf-8">'),
        Html('<meta name="viewport" content="width=device-width, initial-scale=1">'),
        Html(f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'),
        tag("title", title),
        tag("style", Html(style)),
    )
    warning = [tag("p", banner, class_="banner")] * bool(simulated)
    body = tag(
        "body",
        tag("header", tag("h1", title), *warning, tag("nav", *links)),
        tag("main", *bodies),
        tag("footer", f"Made by kstep {__version__} with seed {seed}."),
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(f"<!doctype html>\n{tag('html', head, body, lang='en')}\n", encoding="utf-8")
    return out


def save_exhibits(shown: "list[Exhibit]", folder: Path, title: str) -> None:
    """Named as in `entry-game-2-estimates.tex`, which no table of an export is."""
    folder.mkdir(parents=True, exist_ok=True)
    for place, (exhibit, caption, places) in enumerate(shown, 1):
        stem = "-".join(re.findall("[a-z0-9]+", f"{title} {place} {caption}".lower())[:8])[:100]
        if isinstance(exhibit, pd.DataFrame):
            for suffix in TABLE_FORMATS:
                save_table(exhibit, folder / f"{stem}{suffix}", caption, places)
        else:
            for suffix in (".pdf", ".svg"):
                save_figure(exhibit, folder / f"{stem}{suffix}")


def built(section: "Section", state: "Report") -> Iterator["Html"]:
    """Data too thin for one analysis must not cost the reader all the others."""
    from analysis.reporting.document import tag

    try:
        yield from section.build(state)
    except Refusal as refusal:
        yield tag("p", f"This section stops here: {refusal}", class_="banner")
