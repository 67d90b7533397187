"""`by=[COLUMN]`: dividing the users by a column of their table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bench.data.features.texts import folded, is_sequence, texts_of
from bench.protocols.protocol import PreparedSplit
from bench.support.errors import InputError, unknown

MOST_SEGMENTS = 100
_NOT_GIVEN = "(not given)"


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The users, divided by one column of their table.

    Attributes:
        values: the segments' names, in order.
        segment_of: for each user, a place in `values`.
    """

    by: str
    values: Sequence[str]
    segment_of: np.ndarray

    def members(self) -> Iterator[tuple[str, np.ndarray]]:
        """Each segment's name, and which users are in it."""
        for place, value in enumerate(self.values):
            yield value, self.segment_of == place


def segmentation_by(column: str, data: PreparedSplit, user_ids: np.ndarray) -> Segmentation:
    """Of these users. Refuses a column that the users' table lacks, or that has too many values."""
    table = data.split.train.user_table
    if not len(table):
        raise InputError(f"by={column} needs a table of users, and {data.title} has none. Give dataset.users=FILE.")
    if column not in table.frame:
        raise unknown(f"column of the users of {data.title}:", column, list(table.frame))
    cells = table.frame[column]
    if any(map(is_sequence, cells)):
        raise InputError(f"by={column}: that column holds lists. A segment needs one value for each user.")
    cells = cells.convert_dtypes().reindex(user_ids)  # so that 25 stays 25, and does not become 25.0
    names = pd.Series(texts_of(cells)).replace("", _NOT_GIVEN)
    names = names.groupby(names.map(folded)).transform("first")
    if names.nunique() > MOST_SEGMENTS:
        raise InputError(
            f"by={column} gives {names.nunique():,} segments, and the limit is {MOST_SEGMENTS}. "
            "Add a column that groups its values."
        )
    is_numeric = pd.api.types.is_numeric_dtype(cells)
    order = cells.reset_index(drop=True) if is_numeric else names.mask(names == _NOT_GIVEN)
    values = names[order.sort_values().index].unique().tolist()
    return Segmentation(column, values, pd.Index(values).get_indexer(names))
