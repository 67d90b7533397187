"""Ids that pandas or a spreadsheet has respelled, such as 7.0 or 7 for 007."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import combinations

import numpy as np
import pandas as pd

from bench.data.ids import Ids, as_text
from bench.support.errors import InputError

_NUMBER = re.compile(r"[+-]?[0-9]{1,100}(?:[.,]0*|\.[0-9]{1,100})?(?:[eE][+-]?[0-9]{1,2})?")


def as_number(name: str) -> str:
    """The shortest spelling of an id that is a number, such as 7 for 007 or 7.0. Other ids stay as they are."""
    if not _NUMBER.fullmatch(name):
        return name
    digits = format(Decimal(name.replace(",", ".")), "f")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def renamed_ids(ids: Ids, names: Sequence[str] | np.ndarray) -> Ids:
    """`ids` with a new name for each. Those that get the same name become one."""
    codes, distinct = pd.factorize(np.array(names, dtype=object))
    return Ids(codes[ids.codes], distinct)


def as_numbers(ids: Ids) -> Ids:
    """Ids that are one number become one id, in that number's shortest spelling."""
    if ids.names.dtype != object:
        return ids
    return renamed_ids(ids, list(map(as_number, ids.names)))


def check_spelling(kind: str, names: Mapping[str, np.ndarray], choice: str | None, setting: str) -> None:
    """Stop if two origins each have an id that the other lacks, and the two are one number.

    Args:
        kind: What the ids are of, such as `user`.
        names: The distinct ids of each origin.
        choice: The user's value of `setting`. If there is one, nothing is checked.
        setting: The key that the message proposes, such as `dataset.ids`.
    """
    if choice is not None or all(ids.dtype != object for ids in names.values()):
        return
    texts = {origin: set(as_text(ids)) for origin, ids in names.items()}
    for first, second in combinations(texts, 2):
        only_first = texts[first] - texts[second]
        only_second = texts[second] - texts[first]
        if not (only_first and only_second):
            continue
        second_by_number = {as_number(name): name for name in sorted(only_second)}
        respelled = [name for name in only_first if as_number(name) in second_by_number]
        if respelled:
            example = min(respelled)
            raise InputError(
                f"The {kind} {example!r} of {first} and {second_by_number[as_number(example)]!r} of {second} are one "
                f"number in two spellings ({len(respelled):,} such ids). Add {setting}=numbers to read ids as numbers, "
                f"or {setting}=text to keep them apart."
            )


def comparable_label(label: str) -> str:
    """A category's name without what people vary: its letter case, spaces around it, and 1.0 for 1."""
    return as_number(label.strip()).casefold()
