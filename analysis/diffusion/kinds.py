import pandas as pd

from analysis.reading.cells import require
from analysis.reading.kind import Kind
from kstep.tables import Status


def check(data: pd.DataFrame) -> None:
    require(data, "rt", 0, optional=True)
    require(data, "deadline", 0, optional=True)


KIND = Kind(
    "choice_and_time",
    choices=("accepted",),
    numbers=("rt", "deadline", "surplus"),
    flags=("accepted",),
    check=check,
    statuses=(Status.ANSWERED, Status.TIMED_OUT),
)
