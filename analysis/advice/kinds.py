import pandas as pd

from analysis.reading.cells import require
from analysis.reading.kind import Kind


def check(data: pd.DataFrame) -> None:
    for column in ("advice", "action", "equilibrium_action"):
        require(data, column, 1, 2, whole=True)
    require(data, "position", 1, whole=True)
    require(data, "chain_length", 2, 1000, whole=True)
    for column in ("reward_1", "reward_2"):
        require(data, column)


KIND = Kind("crowd_advice", design=("advice",), choices=("action",), check=check)
