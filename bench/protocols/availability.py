"""`available=FILE`: the only items that may be recommended."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bench.data.features.table import Side
from bench.data.ids import as_text
from bench.data.sources.source import RatingsSource
from bench.data.spelling import check_spelling
from bench.data.tabular.columns import ITEM, USER
from bench.data.tabular.reading import Source, read_table
from bench.protocols.split import Split
from bench.support.errors import InputError
from bench.support.messages import say


def listed_ids(file: Source, side: Side, key: str, source: RatingsSource, known: np.ndarray) -> pd.Index:
    """The distinct users or items of the file that `key` names, checked against the spelling of the `known` ones."""
    column = (USER if side == "user" else ITEM).also(source.id_column(side)).needed()
    ids = read_table(file, {side: column}, source.side_format).ids(side)
    listed = pd.Index(as_text(ids.names)[pd.unique(ids.codes)], dtype=object)
    check_spelling(side, {key: listed.to_numpy(), source.title: known}, source.ids, "dataset.ids")
    return listed


def with_available(split: Split, file: Source, source: RatingsSource) -> Split:
    """The split with no other candidates than the file's items."""
    listed = listed_ids(file, "item", "available", source, split.test.item_ids)
    listed = listed.sort_values()  # so that the file's order changes no key
    available = listed if split.available is None else listed[listed.isin(split.available)]
    return replace(split, available=available.to_numpy())


def among_available(split: Split, file: Source, source: RatingsSource) -> Split:
    """Like `with_available`, and without the test rows of other items."""
    split = with_available(split, file, source)
    test = split.test.where(split.is_available[split.test.items])
    if not test:
        example = f", such as {split.available[0]!r}," if split.available is not None and len(split.available) else ""
        raise InputError(f"No item of available{example} has a test row in {source.title}.")
    left_out = len(split.test) - len(test)
    if left_out:
        say(f"{source.title}: {left_out:,} of {len(split.test):,} test rows are of items that are not available.")
    return replace(split, test=test, unavailable_rows=left_out)
