"""A column as texts."""

import pandas as pd

from bench.data.features.kinds import is_sequence


def texts_of(column: pd.Series) -> list[str]:
    """A list's parts are joined by spaces, and a missing value is empty."""
    texts = []
    for cell, is_missing in zip(column, column.isna(), strict=True):
        if is_sequence(cell):
            texts.append(" ".join(map(str, cell)))
        else:
            texts.append("" if is_missing else str(cell).strip())
    return texts
