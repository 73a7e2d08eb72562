"""What every result is: frozen, with a table, a summary and a figure, and a JSON form."""

import html
import json
import math
import sys
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from analysis.output.saving import (
    FIGURE_FORMATS,
    TABLE_FORMATS,
    check_target,
    save_figure,
    save_table,
)
from analysis.reading import Place
from kstep import Refusal, __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Text(str):
    """Shows as itself at a prompt or in a notebook, without quotes."""

    __repr__ = str.__str__


class ResultTable(pd.DataFrame):
    """A DataFrame that may also be called, so `result.table` and `result.table()` are alike."""

    def __call__(self) -> pd.DataFrame:
        return pd.DataFrame(self)


def as_rows(key: str = "", index: str = "") -> dict[str, str]:
    """Marks a DataFrame field that the JSON holds as a list of rows, under `key` if given."""
    return {"key": key, "index": index}


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What every analysis returns.

    A subclass is a dataclass with `lines`, `plot` and a field `frame`, or a `tabulate` of its own.
    A field with `repr=False` is bulky or holds people's decisions, and stays out of the JSON.

    Example:
        >>> result.table, result.summary(), result.plot(), result.notes
        >>> result.save("result.json")
        >>> analysis.load("result.json").table
    """

    notes: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def table(self) -> ResultTable:
        """The numbers, as a DataFrame."""
        return ResultTable(self.tabulate().copy())

    def summary(self) -> str:
        """The result in words and numbers, as the command line prints it."""
        notes = [f"Note: {note}" for note in self.notes]
        return Text("\n".join([*self.lines(), *notes]).rstrip())

    def plot(self) -> "Figure":
        """A matplotlib figure."""
        raise NotImplementedError

    def save(self, path: Place) -> None:
        """As .json; its table as .csv, .tex or .dta; or its figure as .pdf, .svg or .png."""
        check_target(path := Path(path))
        if path.suffix.lower() in TABLE_FORMATS:
            save_table(with_index(self.tabulate()), path)
        elif path.suffix.lower() in FIGURE_FORMATS:
            save_figure(self.plot(), path)
        else:
            path.write_text(json.dumps(self.to_dict(), indent=2) + "\n", encoding="utf-8")

    def tabulate(self) -> pd.DataFrame:
        return vars(self)["frame"]

    def lines(self) -> list[str]:
        """The summary without its notes, beginning with a title."""
        raise NotImplementedError

    def derived(self) -> dict[str, Any]:
        """What the JSON holds beside the fields, or in their place."""
        return {}

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints and `analysis.load` reads."""
        kept = {f.metadata.get("key") or f.name: vars(self)[f.name] for f in fields(self) if f.repr}
        about = {"result": type(self).__name__, "version": __version__}
        return plain(about | kept | self.derived())

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], **rebuilt: Any) -> Self:
        """The inverse of `to_dict`. A subclass passes the fields that JSON has no form for."""
        for f in (f for f in fields(cls) if f.name not in rebuilt):
            if not f.repr:
                rebuilt[f.name] = pd.DataFrame() if f.default is MISSING else f.default
            elif "index" in f.metadata:
                rows = pd.DataFrame(saved[f.metadata["key"] or f.name])
                rows = rows.astype(dict.fromkeys(rows.columns[rows.isna().all()], float))
                rebuilt[f.name] = rows.set_index(index) if (index := f.metadata["index"]) else rows
            else:
                rebuilt[f.name] = with_tuples(saved[f.name])
        return cls(**rebuilt)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        rows = self.tabulate().to_html(float_format="{:.5g}".format, na_rep="", max_rows=60)
        notes = "".join(f"<li>{html.escape(note)}</li>" for note in self.notes)
        return f"<p><b>{html.escape(self.lines()[0])}</b></p>{rows}<ul>{notes}</ul>"


def save(result: Result | pd.DataFrame, path: Place) -> None:
    """Saves any result or DataFrame, in the format that `path` ends in.

    Example:
        >>> analysis.save(fit.steps(), "steps.dta")
    """
    if isinstance(result, Result):
        return result.save(path)
    check_target(path := Path(path), formats=(".json", *TABLE_FORMATS))
    if path.suffix.lower() == ".json":
        path.write_text(json.dumps(plain(result.to_dict()), indent=2) + "\n", encoding="utf-8")
        return None
    return save_table(with_index(result), path)


def with_index(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.reset_index(drop=not any(rows.index.names))


def plain(value: Any) -> Any:
    """Strict JSON: a number that is not finite becomes null."""
    if isinstance(value, pd.DataFrame):
        value = with_index(value).to_dict("records")
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def with_tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: with_tuples(item) for key, item in value.items()}
    return tuple(map(with_tuples, value)) if isinstance(value, list) else value


def loaded(saved: Mapping[str, Any]) -> Any:
    """The result that `to_dict` described. It can only be one of the package's public types."""
    return getattr(sys.modules["analysis"], saved["result"]).from_dict(saved)


def load(path: Place) -> Any:
    """The result that was saved as JSON at `path`. It holds no participant's decisions.

    Example:
        >>> analysis.load("fit.json").predict(table)
    """
    try:
        return loaded(json.loads(Path(path).read_text(encoding="utf-8-sig")))
    except Refusal:
        raise
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise Refusal(f"{path} is not a result that this version of kstep saved") from None
