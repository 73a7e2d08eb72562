"""Who is who, and which rows belong together."""

import numpy as np
import pandas as pd


def codes(data: pd.DataFrame, *columns: str) -> np.ndarray:
    """Numbers the distinct combinations of those of the columns that exist, from 0."""
    combined = np.zeros(len(data), np.int64)
    for column in columns:
        if column in data:
            values, distinct = pd.factorize(data[column], use_na_sentinel=False)
            combined = pd.factorize(combined * len(distinct) + values)[0]
    return combined


def people(data: pd.DataFrame) -> np.ndarray:
    """Each row's person. A row that names nobody is a person of its own."""
    if "participant" not in data:
        return np.arange(len(data))
    named = codes(data, "file", "session", "participant")
    return pd.factorize(np.where(data["participant"].isna(), -1 - np.arange(len(data)), named))[0]


def distinct(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Numbers the distinct rows of an array: each row's number, and each number's first row."""
    rows = np.ascontiguousarray(columns, float).reshape(len(columns), -1) + 0.0  # no negative zero
    rows[np.isnan(rows)] = np.nan
    numbers = pd.factorize(rows.view(f"V{rows.shape[1] * 8}")[:, 0].astype(object))[0]
    return numbers, np.unique(numbers, return_index=True)[1]
