"""Parts that someone else has cut, brought onto one set of ids."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np

from bench.data.dataset import Dataset
from bench.data.filters import Filters
from bench.data.grouping import is_among
from bench.data.interactions import Interactions
from bench.data.provenance import Provenance
from bench.data.sources.source import RatingsSource
from bench.protocols.split import Split, Unfiltered
from bench.protocols.splits.by_time import FilterOn
from bench.protocols.splits.held_out_items import HeldOutItems
from bench.protocols.splits.latest_share import LatestShare, is_sorted_by_item
from bench.protocols.splits.per_user import PerUser
from bench.protocols.splits.splitter import Splitter
from bench.support.errors import InputError

_VALIDATION_SHARE = 0.2
Parts = dict[str, Interactions]


class GivenParts(Splitter):
    """A subclass gives `load`, which reads the parts and hands them to `joined`."""

    shuffle_train: bool = False
    filter_on: FilterOn = "train"

    def validation_splitter(self, split: Split) -> Splitter:
        share = self.validation_share or _VALIDATION_SHARE
        if _tests_only_new_items(split) and not self.stored_by:
            return HeldOutItems(name=self.name, seed=self.seed, items=share)
        splitter_class = LatestShare if _has_order(split) else PerUser
        return splitter_class(name=self.name, seed=self.seed, test_share=share)

    def scores_from_validation(self, split: Split) -> bool:
        """They do where they are each user's latest, as a model for sequences would otherwise miss them."""
        train, validation = split.train, split.validation
        if validation is None or self.stored_by:
            return False
        if not train.has_timestamps:
            # Nothing says that a file of validation rows comes later, unless it holds each user's next item.
            was_cut = isinstance(self.validation, bool | float)
            return _has_order(split) and (was_cut or int(validation.user_counts.max()) == 1)
        latest = np.full(train.shape[0], -np.inf)
        np.maximum.at(latest, train.users, train.timestamps)
        return bool((validation.timestamps >= latest[validation.users]).all())

    def repeated(self, count: int) -> list[Self]:
        if count > 1:
            raise InputError(f"split={self.name} is one split, so it cannot give splits={count}.")
        return [self]

    def joined(
        self, as_given: Mapping[str, Interactions], source: RatingsSource, provenance: Provenance
    ) -> tuple[Split, Provenance]:
        """One split of the parts, merged and filtered.

        Args:
            as_given: the parts by their names in a `Split`, with the training part first and the test part last.
        """
        dataset = source.with_feature_files(source.joined(list(as_given.values()), provenance))
        as_read = _parts_of(dataset, as_given)
        parts, provenance = self._merged_and_filtered(as_read, source.filters, provenance)

        # A validation cut filters the training rows anew, so it needs the ids of those that were filtered out.
        later_filters = source.filters.without_cores if self.filter_on == "all" else source.filters
        for_later_cuts = as_read["train"] if later_filters.counts_rows else None
        ids = Interactions.followed_by(*parts.values(), for_later_cuts).compact().interactions
        split = Split(
            parts["train"], parts["test"], parts.get("validation"), parts.get("history"), by_history="history" in parts
        ).over_ids_of(ids)
        _require_a_served_user(split)
        provenance.tell(source.title)

        if split.validation:
            whole_train = None if self.stored_by else self.shuffled(split.refitted.train)
            return replace(self.arranged(split), whole_train=whole_train), provenance
        if provenance.repeated_pairs or later_filters.counts_rows:
            split = replace(split, unfiltered=Unfiltered(as_read["train"].over_ids_of(ids), later_filters))
        split = self.arranged(split)
        if not self.validation:
            return split, provenance
        if self.stored_by and _has_order(split):
            provenance = provenance.differing(
                f"release {self.stored_by} drew the validation rows at random, though the rows have an order"
            )
        split = self.with_validation(split)
        if not split.history:
            split = replace(split, test=later_filters.among_survivors(split.test, split.train))
            self.check_parts(len(split.train), len(split.test), "test")
        return split, provenance

    def _merged_and_filtered(
        self, as_read: Parts, filters: Filters, provenance: Provenance
    ) -> tuple[Parts, Provenance]:
        merged = {name: filters.merged(part) for name, part in as_read.items()}
        distinct = merged if filters.duplicates == "keep" else _without_earlier_pairs(merged)
        if self.filter_on == "all":
            filtered = _filtered_together(distinct, filters)
        else:
            filtered = _filtered_by_training_part(distinct, filters)
        for name, part in filtered.items():
            if not part:
                raise InputError(f"No row of the {name} file is left after removing repeats and filtering.")
        return filtered, replace(
            provenance,
            repeated_pairs=_row_count(as_read) - _row_count(merged),
            held_out_repeats=_row_count(merged) - _row_count(distinct),
            filtered_rows=_row_count(distinct) - _row_count(filtered),
        )


def _require_a_served_user(split: Split) -> None:
    if split.served_row_counts[split.test.users].any():
        return
    user_ids = split.train.user_ids
    if split.train.user_table.frame.index.isin(user_ids[split.test.users]).any():
        return
    raise InputError(
        f"No user of the test file, such as {user_ids[split.test.users[0]]!r}, is among those of "
        f"the training file, such as {user_ids[split.train.users[0]]!r}. "
        "New users need split.history or dataset.users."
    )


def _tests_only_new_items(split: Split) -> bool:
    """Whether the test is of items that only their features can tell of, so that validation must be too."""
    return bool(split.test) and len(split.train.item_table) > 0 and not split.train.item_counts[split.test.items].any()


def _has_order(split: Split) -> bool:
    """Timestamps are an order. So is the file's, unless it only sorts items by id and test items fall among them."""
    train, test = split.train, split.test
    if train.has_timestamps or not is_sorted_by_item(train):
        return True
    user_count, item_count = train.shape
    lowest, highest = np.full(user_count, item_count), np.full(user_count, -1)
    np.minimum.at(lowest, train.users, train.items)
    np.maximum.at(highest, train.users, train.items)
    return not ((lowest[test.users] < test.items) & (test.items < highest[test.users])).any()


def _row_count(parts: Parts) -> int:
    return sum(len(part) for part in parts.values())


def _parts_of(dataset: Dataset, as_given: Mapping[str, Interactions]) -> Parts:
    """The parts again, over the ids of the data set that joins them. Sequences run through the parts in their order."""
    rows = replace(dataset.interactions, positions=np.arange(len(dataset.interactions)))
    parts = {}
    start = 0
    for name, part in as_given.items():
        parts[name] = replace(rows.take(np.arange(start, start + len(part))), has_ratings=part.has_ratings)
        start += len(part)
    return parts


def _without_earlier_pairs(parts: Parts) -> Parts:
    distinct = {}
    earlier_pairs = np.empty(0, dtype=np.int64)
    for name, part in parts.items():
        distinct[name] = part.where(~is_among(part.repeat_keys(), earlier_pairs))
        earlier_pairs = np.concatenate([earlier_pairs, part.repeat_keys()])
    return distinct


def _filtered_together(parts: Parts, filters: Filters) -> Parts:
    rows = Interactions.followed_by(*parts.values())
    passing = filters.passing(replace(rows, has_ratings=all(part.has_ratings for part in parts.values())))
    masks = np.split(passing, np.cumsum([len(part) for part in parts.values()])[:-1])
    return {name: part.where(mask) for (name, part), mask in zip(parts.items(), masks, strict=True)}


def _filtered_by_training_part(parts: Parts, filters: Filters) -> Parts:
    """The training part alone decides which users and items stay. New users, who have only a history, all stay."""
    parts = _filtered_together(parts, filters.without_cores)
    train = parts["train"]
    if not (train and filters.counts_rows):
        return parts
    train = train.where(filters.passing(train))
    survivors = train
    if "history" in parts:
        history = parts["history"]
        survivors = train.followed_by(history.where(train.item_counts[history.items] > 0))
    filtered = {name: filters.among_survivors(part, survivors) for name, part in parts.items()}
    return filtered | {"train": train}
