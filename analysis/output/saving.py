"""Results as files for a paper: tables as CSV, LaTeX or Stata; figures as PDF, SVG or PNG."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from analysis.output.typesetting import latex
from analysis.reading.exports import Export
from kstep import Refusal, catalogue

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TABLE_FORMATS = (".csv", ".tex", ".dta")
FIGURE_FORMATS = (".pdf", ".svg", ".png")
FORMATS = (".json", *TABLE_FORMATS, *FIGURE_FORMATS)
STATA_LABEL, STATA_NAME, STATA_TEXT = 80, 32, 2045  # the most characters that each may have
STATA_RESERVED = "byte double float if in int long using with"


def check_target(out: Path, inputs: Iterable[Path] = (), formats: Iterable[str] = FORMATS) -> None:
    """Before the work, which may take hours."""
    inputs = [path for path in inputs if path.exists()]
    beside = out.resolve().parent in [path.resolve() for path in inputs]
    listed = out.name in Export.of(out.parent).rows
    exported = (
        out.name == "manifest.json"
        or listed
        or (out.suffix == ".csv" and catalogue.table(out.stem))
    )
    if (beside and exported) or (out.exists() and any(map(out.samefile, inputs))):
        raise Refusal(f"{out} holds the data; choose another name")
    if out.suffix.lower() not in formats:
        raise Refusal(f"the name {out.name} must end in one of {', '.join(formats)}")
    if out.is_dir() or not out.parent.is_dir():
        raise Refusal(f"{out} is a folder" if out.is_dir() else f"there is no folder {out.parent}")


def save_figure(figure: "Figure", path: Path) -> None:
    import matplotlib

    with matplotlib.rc_context({"pdf.fonttype": 42}):  # journals turn away Type 3 fonts
        figure.savefig(path, dpi=200)


def save_table(
    table: pd.DataFrame, path: Path, caption: str = "", places: Mapping[str, int] | None = None
) -> None:
    """The columns, without the index. Only LaTeX is rounded."""
    if path.suffix.lower() == ".tex":
        path.write_text(latex(table, caption, places or {}), encoding="utf-8")
    elif path.suffix.lower() == ".dta":
        write_stata(table, path, caption, str)
    else:
        write_csv(table, path)


def write_csv(table: pd.DataFrame, out: Any) -> None:
    spreadsheet_safe(table).to_csv(out, index=False, float_format="%.15g", lineterminator="\n")


def write_stata(table: pd.DataFrame, path: Path, title: str, label: Callable[[str], str]) -> None:
    """For Stata 14 and later. A name that Stata forbids is changed, and stays in the label."""
    columns: dict[str, pd.Series] = {}
    labels = {}
    for written, cells in table.reset_index(drop=True).items():
        name = re.sub("[^a-z0-9]+", "_", str(written).lower()).strip("_")
        name = f"v_{name}" if not name[:1].isalpha() or name in STATA_RESERVED.split() else name
        name = name[:STATA_NAME]
        if name in columns:
            name = f"{name[: STATA_NAME - 6]}_{len(columns) + 1}"
        if pd.api.types.is_numeric_dtype(cells := cells.infer_objects()):
            cells = cells.astype(float)  # Stata has no infinity, and reads missing as above all
            columns[name] = cells.mask(cells.abs() == float("inf"))
        else:
            columns[name] = cells.astype("string").fillna("").astype(object)
        labels[name] = shortened(label(str(written)))
    frame = pd.DataFrame(columns)
    texts = frame.select_dtypes(exclude="number")
    long = [name for name in texts if any(len(t.encode()) > STATA_TEXT for t in texts[name])]
    frame.to_stata(
        path,
        version=118,
        write_index=False,
        data_label=shortened(title),
        variable_labels=dict(labels.items()),
        convert_strl=long,
    )


def shortened(text: str) -> str:
    return text if len(text) <= STATA_LABEL else f"{text[: STATA_LABEL - 3].rstrip()}..."


def spreadsheet_safe(table: pd.DataFrame) -> pd.DataFrame:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def guard(cell: Any) -> Any:
        risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{cell}" if risky else cell

    table = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = table[name].map(guard)
    return table.rename(columns=guard)
