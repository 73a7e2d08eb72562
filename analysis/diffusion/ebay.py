"""The public eBay Best Offer files (Backus, Blake, Larsen and Tadelis 2020), read in chunks."""

import gzip
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd

from analysis.reading import Data, Place, naming
from analysis.reading.cells import MISSING, numbers, refuse_where, require
from analysis.reading.files import as_numbers
from kstep import Refusal
from kstep.games.sheets import find_header

CHUNK = 250_000  # rows
LIFETIME = 48 * 3600  # an offer expires after this many seconds
BUYER_OFFER, SELLER_COUNTER = 0, 2  # offr_type_id
EXPIRED, ACCEPTED, DECLINED, AUTO_DECLINED, COUNTERED, LOST, AUTO_ACCEPTED = 0, 1, 2, 6, 7, 8, 9
IDS = {"item": "anon_item_id", "buyer": "anon_byr_id", "seller": "anon_slr_id"}
STAMPS = {"made": "src_cre_date", "answered": "response_time"}
NEEDED = (*IDS.values(), "offr_type_id", "status_id", "offr_price", *STAMPS.values())
LIST_PRICE = "start_price_usd"

Columns = dict[str, np.ndarray]


def chunks(
    path: Path, needed: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[pd.DataFrame]:
    """Those columns, indexed by line. All but the timestamps are numbers."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            _, start, separator, names = find_header(file.read(100_000), needed.__contains__)
            if missing := [name for name in needed if name not in names]:
                raise Refusal(f"there is no column {missing[0]}, as eBay's UTF-8 CSV files have")
            places = {names.index(name): name for name in (*needed, *optional) if name in names}
            file.seek(0)
            for chunk in pd.read_csv(
                file,
                sep=separator,
                skiprows=start + 1,
                names=[places.get(i, i) for i in range(len(names))],
                usecols=list(places),
                index_col=False,
                dtype=dict.fromkeys(STAMPS.values(), str),
                na_values=MISSING,
                skipinitialspace=True,
                skip_blank_lines=False,
                low_memory=False,
                chunksize=CHUNK,
            ):
                chunk = (
                    chunk.set_axis(chunk.index + start + 2).rename_axis("line").dropna(how="all")
                )
                for name in chunk.select_dtypes(exclude="number").columns.difference(
                    list(STAMPS.values())
                ):
                    chunk[name] = as_numbers(chunk, name, separator)
                    chunk[name] = numbers(chunk, name)
                yield chunk
    except (pd.errors.ParserError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise Refusal(f"the file is damaged or cut short: {str(error).strip()}") from None


def clock_seconds(chunk: pd.DataFrame, name: str) -> np.ndarray:
    """Since 1970, by the wall clock. Days and times repeat, so each is parsed once."""
    text = chunk[name].astype("string").str.rstrip()
    (day, days), (time, times) = pd.factorize(text.str[:-9]), pd.factorize(text.str[-8:])
    start = pd.Timestamp(0)
    stata, iso = (
        (pd.to_datetime(days, format=spelling, errors="coerce") - start).total_seconds()
        for spelling in ("%d%b%Y", "%Y-%m-%d")
    )
    clock = pd.to_datetime(times, format="%H:%M:%S", errors="coerce") - pd.Timestamp("1900")
    seconds = np.r_[np.fmax(stata, iso), np.nan][day] + np.r_[clock.total_seconds(), np.nan][time]
    problem = "must be written like 03jul2012 18:03:24 or 2012-07-03 18:03:24"
    refuse_where(chunk, np.isnan(seconds) & (day >= 0), name, problem)
    return seconds


def threads(path: Path) -> tuple[Columns, int]:
    """Buyers' opening offers and sellers' counter-offers, and how many rows the file has."""
    parts: dict[str, list[np.ndarray]] = {}
    rows = 0
    for chunk in chunks(path, NEEDED, ("slr_hist", LIST_PRICE)):
        rows += len(chunk)
        for name in (*IDS.values(), "offr_type_id"):
            require(chunk, name, 0, 2**31 - 1, whole=True)
        chunk = chunk[chunk["offr_type_id"].isin([BUYER_OFFER, SELLER_COUNTER])]
        require(chunk, "status_id", 0, 99, whole=True)
        refuse_where(chunk, chunk[STAMPS["made"]].isna(), STAMPS["made"], "every offer needs one")
        columns = {
            **{name: chunk[column].to_numpy(np.int32) for name, column in IDS.items()},
            **{name: clock_seconds(chunk, column) for name, column in STAMPS.items()},
            "counter": chunk["offr_type_id"].to_numpy() == SELLER_COUNTER,
            "status": chunk["status_id"].to_numpy(np.int8),
            "offer": chunk["offr_price"].to_numpy(float),
            "experience": chunk.reindex(columns=["slr_hist"]).to_numpy(np.float32)[:, 0],
        }
        if LIST_PRICE in chunk:
            columns["list_price"] = chunk[LIST_PRICE].to_numpy(float)
        for name, column in columns.items():
            parts.setdefault(name, []).append(column.copy())
    if not rows:
        raise Refusal("there are no offers in it")
    return {name: np.concatenate(parts.pop(name)) for name in list(parts)}, rows


def keep(table: Columns, rows: np.ndarray) -> None:
    for name in table:  # in place and one at a time, so that the table is never held twice
        table[name] = table[name][rows]


def first_offers(table: Columns) -> None:
    """Keeps each buyer's earliest offer on an item.

    A countered offer's response_time is when it expired or the thread closed. The seller really
    answered when they made the counter-offer, so that time takes its place.
    """
    keep(table, np.lexsort([table[name] for name in ("made", "counter", "buyer", "item")]))
    item, buyer, counter = table["item"], table["buyer"], table["counter"]
    opens = np.r_[True, (item[1:] != item[:-1]) | (buyer[1:] != buyer[:-1])][: len(item)]
    thread = np.cumsum(opens, dtype=np.int32) - 1
    replies = np.flatnonzero(counter[1:] & ~counter[:-1] & ~opens[1:]) + 1
    replied = np.full(opens.sum(), np.nan)
    replied[thread[replies]] = table["made"][replies]
    countered = table["status"] == COUNTERED
    table["answered"][countered] = replied[thread[countered]]
    del item, buyer, table["counter"]
    keep(table, opens & ~counter)


def list_prices(path: Path, items: np.ndarray) -> np.ndarray:
    wanted, place = np.unique(items, return_inverse=True)
    prices, index = np.full(len(wanted), np.nan), pd.Index(wanted.astype(np.int64))
    for chunk in chunks(path, (IDS["item"], LIST_PRICE)):
        found = index.get_indexer(pd.Index(chunk[IDS["item"]].fillna(-1).astype(np.int64)))
        prices[found[found >= 0]] = chunk[LIST_PRICE].to_numpy(float)[found >= 0]
    return prices[place]


def zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise Refusal(f"{name!r} is not a time zone; name one like America/Los_Angeles") from None


def add_times(table: Columns, written: ZoneInfo, local: ZoneInfo) -> None:
    """Replaces the clock readings by the true time that passed and the seller's hour of day."""
    made, answered = table.pop("made"), table.pop("answered")
    for first in range(0, len(made), CHUNK):
        part = slice(first, first + CHUNK)
        start, end = (
            pd.to_datetime(x[part], unit="s").tz_localize(written, "NaT", "NaT")
            for x in (made, answered)
        )
        unclear = start.isna() | (end.isna() & ~np.isnan(answered[part]))
        clock = start.tz_convert(local).tz_localize(None)
        made[part] = np.where(unclear, np.nan, (clock - clock.normalize()).total_seconds() / 3600)
        answered[part] = (end - start).total_seconds()
    table["hour"], table["rt"] = made, answered


def faults(table: Columns) -> dict[str, np.ndarray]:
    """Why a first offer cannot be used. The first reason that applies is the one logged."""
    status, rt = table["status"], table["rt"]
    decided = np.isin(status, (ACCEPTED, DECLINED, COUNTERED))
    found = {
        "accepted automatically": status == AUTO_ACCEPTED,
        "declined automatically": status == AUTO_DECLINED,
        "unknown status": ~decided & ~np.isin(status, (EXPIRED, LOST)),
        "a time that the clock change skipped or repeated": np.isnan(table["hour"]),
        "countered, but the counter-offer is not in the file": (status == COUNTERED) & np.isnan(rt),
        "no response time": (status != EXPIRED) & np.isnan(rt),
        "response not after the offer": rt <= 0,
        "answered after the offer expired": decided & (rt > LIFETIME),
        "no offer price": ~(table["offer"] > 0),
    }
    if "list_price" in table:
        found["no list price"] = ~(table["list_price"] > 0)
        found["offer above the list price"] = table["offer"] > table["list_price"]
    return found


def read_ebay(
    path: Place,
    listings: Place | None = None,
    *,
    time_zone: str,
    seller_zone: str | None = None,
    min_answers: int = 0,
) -> Data:
    """Sellers' responses to first offers, as `.offers`, and a log of the rows left out.

    Args:
        path: The file of threads, which may be gzipped.
        listings: The file of listings, for the list prices.
        time_zone: The one that the timestamps are written in.
        seller_zone: The one that `hour` is in; by default, the same.
        min_answers: Sellers with fewer are left out.

    Example:
        >>> analysis.read_ebay("threads.csv", time_zone="America/Los_Angeles").offers
    """
    zones = zone(time_zone), zone(seller_zone or time_zone)
    if listings is not None:
        with naming(listings):  # a wrong file is refused before the long read
            next(chunks(Path(listings), (IDS["item"], LIST_PRICE)), None)
    with naming(path):
        table, rows = threads(Path(path))
    first_offers(table)
    log = [("not a first offer", rows - len(table["item"]))]
    if listings is not None:
        with naming(listings):
            table["list_price"] = list_prices(Path(listings), table["item"])
    add_times(table, *zones)
    good = np.ones(len(table["item"]), bool)
    for reason, bad in faults(table).items():
        log.append((reason, int((good & bad).sum())))
        good &= ~bad
    if min_answers > 0:
        answered = good & ~np.isin(table["status"], (EXPIRED, LOST))
        sellers, answers = np.unique(table["seller"][answered], return_counts=True)
        few = ~np.isin(table["seller"], sellers[answers >= min_answers])
        log.append((f"seller with fewer than {min_answers} answers", int((good & few).sum())))
        good &= ~few
    keep(table, good)

    # An offer that expired, or was lost to another buyer, says only that no answer came by then.
    status = table.pop("status")
    unanswered = np.isin(status, (EXPIRED, LOST))
    table["deadline"] = np.where(unanswered, np.fmin(table["rt"], LIFETIME), LIFETIME)
    table["rt"][unanswered] = np.nan
    table["accepted"] = np.where(unanswered, np.nan, status == ACCEPTED)
    table["countered"] = (status == COUNTERED).astype(np.int8)
    if "list_price" in table:
        table["ratio"] = table["offer"] / table["list_price"]
    order = (
        "seller item buyer offer list_price ratio hour experience accepted countered rt deadline"
    )
    offers = pd.DataFrame(
        {name: table[name] for name in order.split() if name in table}, copy=False
    )
    exclusions = [("offers", reason, count) for reason, count in log if count]
    notes = ["Without the listings there is no ratio, which the models need."] * (
        "ratio" not in table
    )
    return Data(
        {"offers": offers},
        pd.DataFrame(exclusions, columns=["table", "reason", "rows"]),
        tuple(Path(file) for file in (path, listings) if file is not None),
        tuple(notes),
    )
