"""Entries such as -1, with which other tools fill a short list up to its length."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from bench.data.ids import as_text
from bench.data.tabular.table import Table
from bench.support.errors import InputError
from bench.support.messages import say

_NEGATIVE = re.compile(r"-\d+(\.0*)?")
_FILLER = re.compile(r"(?i)-\d+(\.0*)?|0(\.0*)?|[<\[_]*pad(ding)?[>\]_]*")


def without_padding(lists: Table, data: Sequence[Table], catalog_items: Iterable[str]) -> Table:
    """The lists without their fillers. An id that occurs in the `data` or the catalogue is an item."""
    items = lists.ids("item")
    names = as_text(items.names)
    fillers = [code for code, name in enumerate(names) if _FILLER.fullmatch(name)]
    if not fillers:
        return lists
    known = {*catalog_items, *(name for table in data for name in as_text(table.ids("item").names))}
    negatives = {name for name in known if _NEGATIVE.fullmatch(name)}
    if len(negatives) > 1:  # hashes, for instance
        fillers = [code for code in fillers if not _NEGATIVE.fullmatch(names[code]) or float(names[code]) == -1]
    is_padding = np.zeros(len(lists), dtype=bool)
    for code in fillers:
        name = names[code]
        rows = items.codes == code
        is_repeated = pd.Series(lists.ids("user").codes[rows]).duplicated().any()
        is_zero = name.startswith("0")  # a likely id, unless a list repeats it
        if name not in known and (is_repeated or not is_zero):
            is_padding |= rows
        elif is_repeated and not is_zero:
            lists.refuse(
                "item", rows, "pads a list, and is also an item of the data. Remove the padding from each file"
            )
    if is_padding.all():
        raise InputError(f"{lists.origin} holds nothing but padding.")
    if not is_padding.any():
        return lists
    example = names[items.codes[np.argmax(is_padding)]]
    say(f"{lists.origin}: {is_padding.sum():,} entries like {example!r} are padding, so those lists count as short.")
    return lists.take(np.flatnonzero(~is_padding))
