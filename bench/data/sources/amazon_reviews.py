"""Ratings from Amazon's reviews: the JSON of 2014, 2018 and 2023, and the ratings-only CSV."""

import re
from array import array
from itertools import islice
from pathlib import Path

import numpy as np

from bench.data.ids import Ids
from bench.data.interactions import Interactions
from bench.data.provenance import Provenance
from bench.data.sources.amazon import amazon_file, fetch_category
from bench.data.sources.publishers import Published
from bench.data.sources.ratings_file import interactions_of, read_known_layout
from bench.data.sources.source import RatingsSource
from bench.data.tabular.columns import Column
from bench.data.tabular.reading import read_table
from bench.data.tabular.records import bad_line, read_records
from bench.data.tabular.text import read_lines
from bench.data.tabular.times import PLAUSIBLE
from bench.support.digest import file_digest
from bench.support.errors import InputError
from bench.support.messages import say

_FIELDS = ("reviewerID", "asin", "overall", "unixReviewTime")
# 2023 has an asin for each colour or size; the product is the parent.
_FIELDS_2023 = ("user_id", "parent_asin", "rating", "timestamp")

_LATER_NAMES = tuple(
    name + packing
    for name in ("{}_5.json", "{}.jsonl", "ratings_{}.csv", "{}.csv", "{}.json")
    for packing in (".gz", "")
)


class AmazonReviews(RatingsSource):
    category: str | None = None
    path: str | None = None

    @property
    def title(self) -> str:
        is_by_category = self.name == "amazon-reviews" and not (self.label or self.path)
        return f"{self.name}:{self.category}" if is_by_category else super().title

    def published(self) -> list[Published]:
        if self.path is None and self.category is None:
            raise InputError("Give dataset.category=NAME, such as Musical_Instruments, or dataset.path=FILE.")
        return [] if self.path else [amazon_file(str(self.category), "reviews_{}_5.json.gz", *_LATER_NAMES)]

    def read(self) -> tuple[Interactions, Provenance]:
        published = next(iter(self.published()), None)
        path = fetch_category(published, str(self.category)) if published else self.locate()
        data, release, difference = read_reviews(path), _release(path), None
        say(f"{path.name} is read as the {release} release.")
        if published and (release != "2014" or not path.name.startswith("reviews_")):
            difference = f"{path.name} is of the {release} release, and not the 5-core reviews of 2014"
        elif published and published.md5 and path.name == published.name and file_digest(path, "md5") != published.md5:
            difference = f"this {path.name} lacks the publisher's checksum"
        return data, Provenance(str(path), difference, release=release)


def _release(path: Path) -> str:
    head = [line.strip() for _, line in islice(read_lines(path), 100)]
    if "parent_asin" in head[0]:
        return "2023"
    is_2018 = re.search("[\"']verified[\"']:", head[0]) if head[0].startswith("{") else not _users_first(head)
    return "2018" if is_2018 else "2014"


def _users_first(head: list[str]) -> bool:
    """The 2018 files put the product first. Users' ids start with A, and products' never do."""
    return 2 * sum(line.lstrip('"').startswith("A") for line in head) > len(head)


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
    return read_known_layout(
        path, (*(("user", "item") if _users_first(head) else ("item", "user")), "rating", "timestamp")
    )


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
        if not PLAUSIBLE[0] <= seconds[-1] < PLAUSIBLE[1]:
            raise bad_line(path, number, f"has an implausible '{fields[3]}', outside the years 1900 to 2100")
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
