"""Numbers and tables as they are printed. pandas would need Jinja2, which oTree rules out."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

LATEX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        **{sign: f"${sign}$" for sign in "<>|"},
        **{sign: f"{{{sign}}}" for sign in "[*"},  # or a row would begin with an option of \\
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "\n": " ",
        "\r": " ",
        "\u00a0": "~",
        **dict.fromkeys("\u2009\u202f", r"\,"),
        "\u2212": "$-$",
        "\u00b1": r"$\pm$",
        "\u2264": r"$\le$",
        "\u2265": r"$\ge$",
    }
)


def number(value: Any, places: int | None = None) -> str:
    if not isinstance(value, int | float) or isinstance(value, bool):
        return "" if value is None or value is pd.NA else str(value)
    if math.isnan(value):
        return ""
    if isinstance(value, int):
        return f"{value:,}"
    text = f"{value:,.1f}" if abs(value) >= 1000 else f"{value:#.4g}" if value else "0"
    return (text if places is None else f"{value:,.{places}f}").replace("-", "\u2212")


def printed(frame: pd.DataFrame, places: Mapping[str, int]) -> list[list[str]]:
    """Each row's cells as text. `places` fixes the decimals of some columns."""
    digits = [places.get(name) for name in frame.columns]
    return [list(map(number, row, digits)) for row in frame.astype(object).itertuples(index=False)]


def latex(frame: pd.DataFrame, caption: str, places: Mapping[str, int]) -> str:
    """A booktabs `tabular`, to `\\input` within a `table` of one's own."""

    def row(cells: Iterable[Any]) -> str:
        return " & ".join(str(cell).translate(LATEX) for cell in cells) + r" \\"

    aligns = "".join("r" if pd.api.types.is_numeric_dtype(t) else "l" for t in frame.dtypes)
    lines = [f"% {' '.join(caption.split())}"] * bool(caption)
    lines += [rf"\begin{{tabular}}{{{aligns}}}", r"\toprule", row(frame.columns), r"\midrule"]
    lines += [*map(row, printed(frame, places)), r"\bottomrule", r"\end{tabular}"]
    return "\n".join(lines) + "\n"
