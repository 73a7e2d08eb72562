"""The pieces that a report is made of. Text is escaped unless it is already `Html`."""

import base64
import html
import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from analysis.estimation.comparison import Comparison
from analysis.estimation.fits import Fit
from analysis.estimation.model import Model
from analysis.output.typesetting import number, printed
from analysis.reading import Data

Exhibit = tuple[pd.DataFrame | Figure, str, Mapping[str, int]]  # with its caption and decimals
EXHIBITS: ContextVar[list[Exhibit]] = ContextVar("exhibits")  # of the section being built
SCORES = {
    "parameters": "Parameters",
    "loglik": "Log-likelihood",
    "aic": "AIC",
    "bic": "BIC",
    "held_out_loglik": "Held-out log-likelihood",
    "held_out_mse": "Held-out MSE of shares",
}


class Html(str):
    """Markup that is safe to insert."""


@dataclass
class Report:
    """What a section reads from, and where it leaves what other sections need."""

    data: Data
    seed: int = 0
    bayes: bool = False  # whether the reader asked for models that need sampling
    methods: list[str] = field(default_factory=list)  # paragraphs of plain text
    references: set[str] = field(default_factory=set)
    described: set[str] = field(default_factory=set)  # games whose procedure is in `methods`
    fits: dict[tuple[str, str], Fit] = field(default_factory=dict)

    def fit(self, model: Model, table: str) -> Fit:
        """The model fitted to a whole table, once however many sections ask."""
        key = (str(model), table)
        if key not in self.fits:
            self.fits[key] = model.fit(self.data.tables[table], seed=self.seed)
        return self.fits[key]


@dataclass(frozen=True)
class Section:
    """Shown if any of `tables` has rows (always, if it names none) and `build` yields something.

    Sections are built and shown in `order`: games 20 to 69, then recovery, methods, references.

    Example:
        >>> GIFTS = Section("Gifts", 30, ("public_goods",), lambda report: [paragraph("...")])
    """

    title: str
    order: int
    tables: tuple[str, ...]
    build: Callable[[Report], Iterable[Html]]

    @property
    def name(self) -> str:
        return self.title


def tag(name: str, *children: Any, **attributes: str) -> Html:
    inside = "".join(c if isinstance(c, Html) else html.escape(str(c)) for c in children)
    pairs = "".join(f' {k.rstrip("_")}="{html.escape(v)}"' for k, v in attributes.items() if v)
    return Html(f"<{name}{pairs}>{inside}</{name}>")


def paragraph(text: str) -> Html:
    return tag("p", text)


def heading(text: str) -> Html:
    return tag("h3", text)


def notes(lines: Iterable[str]) -> Html:
    items = [tag("li", line) for line in dict.fromkeys(lines)]
    return tag("ul", *items, class_="notes") if items else Html()


def interval(ends: Sequence[float] | None) -> str:
    return f"[{number(ends[0])}, {number(ends[1])}]" if ends else ""


def listing(items: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)


def table(
    frame: pd.DataFrame, caption: str = "", id: str = "", places: Mapping[str, int] | None = None
) -> Html:
    """The columns, without the index. `places` fixes the decimals of some columns."""
    aligns = ["number" * pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes]
    EXHIBITS.get([]).append((frame, caption, places or {}))

    def row(cell: str, values: Iterable[Any]) -> Html:
        cells = zip(values, aligns, strict=True)
        return tag("tr", *(tag(cell, value, class_=align) for value, align in cells))

    body = [row("td", values) for values in printed(frame, places or {})]
    parts = [tag("thead", row("th", frame.columns)), tag("tbody", *body)]
    title = [tag("caption", caption)] if caption else []
    return tag("div", tag("table", *title, *parts, id=id), class_="scroll", tabindex="0")


def estimates(fits: Iterable[Fit], caption: str = "Estimates", minor: Iterable[str] = ()) -> Html:
    """The estimates of several fits, with how their intervals were made and their notes.

    `minor` names parameters to fold away under the table.
    """
    fits, minor = list(fits), set(minor)

    def grouped(texts: Callable[[Fit], Iterable[str]]) -> list[str]:
        """Each text once, followed by the models that it is about unless that is all of them."""
        titles: dict[str, list[str]] = {}
        for fit in fits:
            for text in filter(None, texts(fit)):
                titles.setdefault(text.removesuffix("."), []).append(fit.model.title)
        return [
            text if len(names) == len(fits) else f"{text} ({', '.join(names)})"
            for text, names in sorted(titles.items(), key=lambda item: -len(item[1]))
        ]

    lines = [f"{text}." for text in grouped(lambda fit: fit.notes)]
    if methods := grouped(lambda fit: fit.interval_method.split("; ")):
        lines.append(f"Intervals: {'; '.join(methods)}.")
    main = table(parameter_rows(fits, lambda name: name not in minor), caption)
    if (rest := parameter_rows(fits, lambda name: name in minor)).empty:
        return Html(main + notes(lines))
    folded = tag("details", tag("summary", "The other parameters"), table(rest))
    return Html(main + folded + notes(lines))


def parameter_rows(fits: list[Fit], wanted: Callable[[str], bool]) -> pd.DataFrame:
    rows = [
        (
            fit.model.title if index == 0 else "",
            name,
            fit.params[name],
            "not identified" if name in fit.unidentified else interval(fit.intervals.get(name)),
        )
        for fit in fits
        for index, name in enumerate(filter(wanted, fit.free))
    ]
    return pd.DataFrame(rows, columns=["Model", "Parameter", "Estimate", "95% interval"])


def figure(drawing: Figure, caption: str) -> Html:
    """Embedded as an image, so that nothing in it can act on the page."""
    import matplotlib

    EXHIBITS.get([]).append((drawing, caption, {}))
    svg = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "kstep"}):  # the same data gives the same file
        drawing.savefig(svg, format="svg", dpi=200, metadata={"Date": None, "Creator": None})
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
    image = Html(f'<img src="{source}" alt="{html.escape(caption)}">')
    return tag("figure", image, tag("figcaption", caption))


def ranking(comparison: Comparison, caption: str, headings: Mapping[str, str] = SCORES) -> Html:
    """Those of a comparison's columns that have a heading."""
    frame = comparison.frame.filter(list(headings)).rename(columns=headings)
    frame.insert(0, "Model", [comparison.fits[name].model.title for name in frame.index])
    places = {text: 4 if "mse" in key else 1 for key, text in headings.items()}
    return Html(table(frame, caption, places=places) + notes(comparison.model_notes))
