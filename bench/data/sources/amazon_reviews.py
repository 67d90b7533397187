"""Ratings from Amazon's reviews: the JSON of 2014, 2018 and 2023, and the ratings-only CSV."""

from array import array
from itertools import islice
from pathlib import Path

import numpy as np

from bench.data.ids import Ids
from bench.data.interactions import Interactions
from bench.data.sources.ratings_file import interactions_of, read_known_layout
from bench.data.tabular.columns import Column
from bench.data.tabular.records import bad_line, read_records
from bench.data.tabular.table import read_table
from bench.data.tabular.text import read_lines
from bench.errors import InputError

_FIELDS = ("reviewerID", "asin", "overall", "unixReviewTime")
# 2023 has an asin for each colour or size; the product is the parent.
_FIELDS_2023 = ("user_id", "parent_asin", "rating", "timestamp")


def read_reviews(path: Path) -> Interactions:
    head = [line.strip() for _, line in islice(read_lines(path), 100)]
    if not head:
        raise InputError(f"{path} is empty.")
    if head[0].startswith("{"):
        return _read_json(path)
    if "parent_asin" in head[0]:
        roles = zip(("user", "item", "rating", "timestamp"), _FIELDS_2023, strict=True)
        return interactions_of(read_table(path, {role: Column((name,), required=True) for role, name in roles}))
    if "rating" in head[0].lower():
        return read_known_layout(path, None)
    # The 2018 files put the product first. Users' ids start with A, and products' never do.
    users_first = 2 * sum(line.lstrip('"').startswith("A") for line in head) > len(head)
    return read_known_layout(path, (*(("user", "item") if users_first else ("item", "user")), "rating", "timestamp"))


def _read_json(path: Path) -> Interactions:
    users: dict[str, int] = {}
    items: dict[str, int] = {}
    user_codes, item_codes, ratings, seconds = array("i"), array("i"), array("d"), array("d")
    for number, review in read_records(path):
        fields = _FIELDS_2023 if "user_id" in review else _FIELDS
        user, item, rating, time = values = [review.get(field) for field in fields]
        for field, value, is_id in zip(fields, values, (True, True, False, False), strict=True):
            if not (_is_id(value) if is_id else _is_number(value)):
                raise bad_line(path, number, f"is not a review: it has no valid '{field}'")
        user_codes.append(users.setdefault(str(user), len(users)))
        item_codes.append(items.setdefault(str(item), len(items)))
        ratings.append(float(str(rating)))
        seconds.append(float(str(time)) / (1000 if fields is _FIELDS_2023 else 1))
    return Interactions.from_columns(
        Ids(np.array(user_codes), np.array(list(users), dtype=object)),
        Ids(np.array(item_codes), np.array(list(items), dtype=object)),
        np.array(ratings),
        np.array(seconds),
    )


def _is_id(value: object) -> bool:
    return isinstance(value, str) and value != ""


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and -1e18 < value < 1e18
