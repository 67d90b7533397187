"""Splits by time whose cut is known from the times alone, so that no merging or filtering can move it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bench.data.dataset import Dataset
from bench.data.filters import Filters
from bench.data.grouping import is_among
from bench.data.interactions import Interactions
from bench.data.provenance import Provenance
from bench.protocols.split import Split, Unfiltered
from bench.protocols.splits.by_time import ByTime
from bench.support.errors import InputError


class Sides(NamedTuple):
    """For each row, whether it lies before the cut and whether it is held out. It may be neither."""

    is_past: np.ndarray
    is_held: np.ndarray


class AtMoments(ByTime):
    """A subclass gives `sides`."""

    def sides(self, rows: Interactions, held_part: str) -> Sides:
        """`held_part` is "test" or "validation", for errors."""
        raise NotImplementedError

    def divide(self, data: Interactions) -> Split:
        is_past, is_held = self.sides(data, "test")
        return Split(data.where(is_past), data.where(is_held))

    def nothing_to_judge(self, rows: Interactions, held_part: str) -> str:
        """The error for a held-out part whose rows are all of other events, repeats or filtered out."""
        return f"split={self.name} leaves the {held_part} part empty"

    def split_dataset(self, dataset: Dataset, filters: Filters) -> tuple[Split, Provenance]:
        rows = dataset.interactions
        if self.filter_on == "all" and filters.counts_rows:
            rows = filters.among_survivors(rows, filters.applied(rows))
            filters = filters.without_cores
        split = self._split_unfiltered(rows, filters)
        provenance = self._with_counts(dataset, rows, split)
        provenance.tell(self.subject(filters.title))
        return split, provenance

    def _divide_unfiltered(self, rows: Interactions, filters: Filters, held_part: str) -> Split:
        is_past, is_held = self.sides(rows, held_part)
        past, held = rows.where(is_past), rows.where(is_held).relevant_rows()
        self.check_parts(len(past), int(is_held.sum()), held_part)
        train = filters.applied(past)
        test = filters.merged(_without_repeats_of(past, held, filters))
        if filters.min_rating is not None:
            test = test.where(test.ratings >= filters.min_rating)
        test = filters.among_survivors(test, train)
        if not test:
            raise InputError(
                f"{self.nothing_to_judge(rows, held_part)}: each of its rows is of an event that is not relevant, is "
                "filtered out, or repeats a known pair. repeats=true counts repeats."
            )
        return Split(train, test, unfiltered=Unfiltered(past, filters))

    def _with_counts(self, dataset: Dataset, rows: Interactions, split: Split) -> Provenance:
        """`rows` are those of the data set that a core of all rows has left."""
        assert split.unfiltered is not None
        filters = split.unfiltered.filters
        is_past, is_held = self.sides(rows, "test")
        past, held = rows.where(is_past), rows.where(is_held).relevant_rows()
        unrepeated = _without_repeats_of(past, held, filters)
        in_parts = len(split.refitted.train) + len(split.test)
        merged = len(filters.merged(past)) + len(filters.merged(unrepeated)) if filters.removes_rows else in_parts
        return replace(
            dataset.provenance,
            repeated_pairs=len(past) + len(unrepeated) - merged,
            held_out_repeats=len(held) - len(unrepeated),
            filtered_rows=len(dataset.interactions) - len(rows) + merged - in_parts,
        )


def _without_repeats_of(past: Interactions, held: Interactions, filters: Filters) -> Interactions:
    """Unless repeats are kept, a pair falls on the side of its first relevant row."""
    if filters.duplicates == "keep":
        return held
    return held.where(~is_among(held.pair_keys(), past.relevant_rows().pair_keys()))
