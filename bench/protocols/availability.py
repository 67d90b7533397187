"""`available=FILE`: the only items that may be recommended."""

from dataclasses import replace

import pandas as pd

from bench.data.ids import as_text
from bench.data.sources.source import RatingsSource
from bench.data.spelling import check_spelling
from bench.data.tabular.columns import ITEM
from bench.data.tabular.reading import Source, read_table
from bench.protocols.split import Split
from bench.support.errors import InputError
from bench.support.messages import say


def among_available(split: Split, file: Source, source: RatingsSource) -> Split:
    """The split with no other candidates than the file's items, and without the test rows of other items."""
    column = ITEM.also(source.id_column("item")).needed()
    listed = pd.Index(as_text(read_table(file, {"item": column}, source.side_format).ids("item").names), dtype=object)
    ids_by_origin = {"available": listed.to_numpy(), source.title: split.test.item_ids}
    check_spelling("item", ids_by_origin, source.ids, "dataset.ids")

    listed = listed.sort_values()  # so that the file's order changes no key
    available = listed if split.available is None else listed[listed.isin(split.available)]
    split = replace(split, available=available.to_numpy())
    test = split.test.where(split.is_available[split.test.items])
    if not test:
        raise InputError(f"No item of available, such as {listed[0]!r}, has a test row in {source.title}.")
    left_out = len(split.test) - len(test)
    if left_out:
        say(f"{source.title}: {left_out:,} of {len(split.test):,} test rows are of items that are not available.")
    return replace(split, test=test, unavailable_rows=left_out)
