"""Ratings from Amazon's reviews: the JSON of 2014, 2018 and 2023, and the ratings-only CSV."""

import re
from array import array
from itertools import islice
from pathlib import Path

import numpy as np

from bench.data.dataset import Dataset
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

# Other releases' files, which serve if they lie on disk.
_LATER_NAMES = (
    *("{}_5.json.gz", "{}_5.json", "{}.jsonl.gz", "{}.jsonl", "ratings_{}.csv.gz", "ratings_{}.csv"),
    *("{}.csv.gz", "{}.csv", "{}.json.gz", "{}.json"),
)


class AmazonReviews(RatingsSource):
    """The 5-core reviews of a `category`, or the file at `path`."""

    category: str | None = None
    path: str | None = None

    @property
    def title(self) -> str:
        is_by_category = self.name == "amazon-reviews" and not (self.label or self.path)
        return f"{self.name}:{self.category}" if is_by_category else super().title

    def published(self) -> list[Published]:
        if self.path is None and self.category is None:
            raise InputError("Give dataset.category=NAME, such as Musical_Instruments, or dataset.path=FILE.")
        if self.path:
            return []
        return [amazon_file(str(self.category), "reviews_{}_5.json.gz", *_LATER_NAMES)]

    def read(self) -> Dataset:
        published = self.published()
        path = fetch_category(published[0], str(self.category)) if published else self.locate()
        reviews = read_reviews(path)
        release = _release(path)
        say(f"{path.name} is read as the {release} release.")
        difference = _difference(published[0], path, release) if published else None
        return Dataset(reviews, Provenance(str(path), difference, release=release))


def _difference(published: Published, path: Path, release: str) -> str | None:
    if release != "2014" or not path.name.startswith("reviews_"):
        return f"{path.name} is of the {release} release, and not the 5-core reviews of 2014"
    if published.md5 and path.name == published.name and file_digest(path, "md5") != published.md5:
        return f"this {path.name} lacks the publisher's checksum"
    return None


def _first_lines(path: Path) -> list[str]:
    return [line.strip() for _, line in islice(read_lines(path), 100)]


def _release(path: Path) -> str:
    head = _first_lines(path)
    if "parent_asin" in head[0]:
        return "2023"
    if head[0].startswith("{"):
        return "2018" if re.search("[\"']verified[\"']:", head[0]) else "2014"
    return "2014" if _users_first(head) else "2018"


def _users_first(head: list[str]) -> bool:
    """The 2018 files put the product first. Users' ids start with A, and products' never do."""
    return 2 * sum(line.lstrip('"').startswith("A") for line in head) > len(head)


def read_reviews(path: Path) -> Interactions:
    """A file of any release, as JSON or CSV."""
    head = _first_lines(path)
    if not head:
        raise InputError(f"{path} is empty.")
    if head[0].startswith("{"):
        return _read_json(path)
    if "parent_asin" in head[0]:
        roles = zip(("user", "item", "rating", "timestamp"), _FIELDS_2023, strict=True)
        return interactions_of(read_table(path, {role: Column((name,), required=True) for role, name in roles}))
    if "rating" in head[0].lower():
        return read_known_layout(path, None)
    if _users_first(head):
        return read_known_layout(path, ("user", "item", "rating", "timestamp"))
    return read_known_layout(path, ("item", "user", "rating", "timestamp"))


def _read_json(path: Path) -> Interactions:
    users: dict[str, int] = {}
    items: dict[str, int] = {}
    user_codes, item_codes = array("i"), array("i")
    ratings, timestamps = array("d"), array("d")
    earliest, latest = PLAUSIBLE
    for number, review in read_records(path):
        is_of_2023 = "user_id" in review
        fields = _FIELDS_2023 if is_of_2023 else _FIELDS
        for field, is_valid in zip(fields, (_is_id, _is_id, _is_number, _is_number), strict=True):
            if not is_valid(review.get(field)):
                raise bad_line(path, number, f"is not a review: it has no valid '{field}'")
        user, item, rating, time = (review[field] for field in fields)
        seconds = time / 1000 if is_of_2023 else time
        if not earliest <= seconds < latest:
            raise bad_line(path, number, f"has an implausible '{fields[3]}', outside the years 1900 to 2100")
        user_codes.append(users.setdefault(user, len(users)))
        item_codes.append(items.setdefault(item, len(items)))
        ratings.append(rating)
        timestamps.append(seconds)
    return Interactions.from_columns(
        Ids(np.array(user_codes), np.array(list(users), dtype=object)),
        Ids(np.array(item_codes), np.array(list(items), dtype=object)),
        np.array(ratings),
        np.array(timestamps),
    )


def _is_id(value: object) -> bool:
    return isinstance(value, str) and value != ""


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and -1e18 < value < 1e18
