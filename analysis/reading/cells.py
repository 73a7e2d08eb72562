"""Numbers, yes and no, and column names, as people write them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from kstep import Refusal
from kstep.games.sheets import column_name

MISSING = ("", "NA", "N/A", "na", "n/a", "NaN", "nan", "NULL", "null", "None", "#N/A", ".", "-")
TRUTHS = {
    **dict.fromkeys(("true", "yes", "y", "t", "wahr", "vrai"), "1"),
    **dict.fromkeys(("false", "no", "n", "f", "falsch", "faux"), "0"),
}
RATIO = r"^(\d+)\s*/\s*(\d+)$"


def refuse_where(data: pd.DataFrame, bad: Any, column: str, problem: str) -> None:
    """Names the first bad row: by its line if it came from a file, or else by its index."""
    bad = np.asarray(bad)
    if bad.any():
        first = int(bad.argmax())
        value = data[column].iloc[first]
        shown = f"{value:g}" if isinstance(value, float | np.number) else repr(str(value)[:40])
        place = f"{'line' if data.index.name == 'line' else 'row'} {data.index[first]}"
        more = f" ({bad.sum():,} rows in all)" if bad.sum() > 1 else ""
        found = "empty" if pd.isna(value) else shown
        raise Refusal(f"{place}: {column} is {found}, but {problem}{more}")


def numbers(data: pd.DataFrame, column: str, *, flag: bool = False) -> pd.Series:
    """The column as floats, with nan for an empty cell. A flag may be written yes or no."""
    cells = data[column]
    if pd.api.types.is_numeric_dtype(cells):
        return cells.astype(float)
    text = cells.astype("string").str.strip().str.replace("\u2212", "-").str.removeprefix("'")
    text = text.mask(text.isin(MISSING))
    if flag:
        text = text.str.lower().replace(TRUTHS)
    parsed = pd.to_numeric(text, errors="coerce").astype(float)
    if (parsed.isna() & text.notna()).any():
        ratio = text.str.extract(RATIO).astype(float)
        parsed = parsed.fillna(ratio[0] / ratio[1])
    wanted = "must be 1 or 0, or yes or no" if flag else "must be a plain number"
    bad = parsed.isna() & text.notna()
    # One bad cell leaves a file's decimal commas unread, and they are not to blame.
    refuse_where(data, bad & ~text.str.fullmatch(r"-?\d*,\d+", na=False), column, wanted)
    refuse_where(data, bad, column, wanted)
    return parsed


def require(
    data: pd.DataFrame,
    column: str,
    low: Any = -np.inf,
    high: Any = np.inf,
    *,
    whole: bool = False,
    optional: bool = False,
) -> None:
    """Refuses a column of numbers that leaves its range. The limits may differ by row."""
    if column not in data:
        return
    values = data[column].to_numpy(float)
    good = np.isfinite(values) & (values >= low) & (values <= high)
    if whole:
        good &= values == np.round(values)
    bad = ~good & ~(optional & np.isnan(values))
    if bad.any():
        low, high = (np.broadcast_to(end, bad.shape)[bad.argmax()] for end in (low, high))
        span = f" from {low:g}" * bool(low > -np.inf) + f" to {high:g}" * bool(high < np.inf)
        span += " up" * bool(low > -np.inf and high == np.inf)
        refuse_where(data, bad, column, f"must be a {'whole ' * whole}number{span}")


def filled(data: pd.DataFrame, column: str, default: float) -> np.ndarray:
    """An optional column of numbers, with the default where it is absent or empty."""
    values = data[column].to_numpy(float) if column in data else np.full(len(data), np.nan)
    return np.where(np.isnan(values), default, values)


def replacing(design: pd.DataFrame, drawn: Mapping[str, Any], *stale: str) -> pd.DataFrame:
    """`design` with the columns `drawn`, and without any of those names or of `stale`."""
    old = [name for name in design if column_name(name) in (*drawn, *stale)]
    return design.drop(columns=old).assign(**drawn)
