"""The tables of the three bargaining games."""

import pandas as pd

from analysis.reading.cells import filled, refuse_where, require
from analysis.reading.kind import Kind
from kstep.games.cursor_bargaining import CursorBargaining
from kstep.tables import Status


def roles(data: pd.DataFrame) -> pd.Series:
    return data["role"].astype("string").str.strip().str.lower()


def check_cursor_bargaining(data: pd.DataFrame) -> None:
    if "role" in data:
        unknown = ~roles(data).isin(CursorBargaining.ROLE_NAMES)
        refuse_where(data, unknown, "role", "must be informed or uninformed")
    require(data, "pie", 0.001)
    require(data, "step", 0.001, optional=True)
    require(data, "agreed", 0, optional=True)
    for name in ("opening_seconds", "bargaining_seconds", "duration"):
        require(data, name, 0, 60, optional=True)


CURSOR_BARGAINING = Kind(
    "cursor_bargaining", design=("pie",), choices=("deal",), check=check_cursor_bargaining
)


def check_shrinking_pie(data: pd.DataFrame) -> None:
    if "role" in data:  # a seller's row has the buyer's answer beside the seller's time
        sellers = data["role"].astype("string").str.strip().str.lower().isin(["seller"])
        refuse_where(data, sellers, "role", "only buyers' rows can be analysed")
    for name in ("rt", "rt2", "deadline", "price", "price2"):
        require(data, name, 0, optional=True)
    require(data, "discount", 0, 1, optional=True)


SHRINKING_PIE = Kind(
    "shrinking_pie",
    design=("value", "price", "surplus"),
    choices=("accepted",),
    check=check_shrinking_pie,
    statuses=(Status.ANSWERED, Status.TIMED_OUT),
)


def check_alternating_offers(data: pd.DataFrame) -> None:
    require(data, "pie_1", 1e-9)
    require(data, "offer_1", 0, filled(data, "pie_1", 0), optional=True)
    require(data, "role", 1, 2, whole=True, optional=True)
    require(data, "lookahead", 0, 2, whole=True, optional=True)


# A first offer stands, however the bargain went on.
ALTERNATING_OFFERS = Kind(
    "alternating_offers",
    design=("pie_1", "lookahead"),
    choices=("offer_1",),
    check=check_alternating_offers,
    statuses=tuple(Status),
)
