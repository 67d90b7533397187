"""What the splits by time share: they cut first, and merge and filter the rows before the cut by themselves."""

from dataclasses import replace
from functools import cache
from typing import ClassVar, Literal

import numpy as np

from bench.data.dataset import Dataset
from bench.data.filters import Filters
from bench.data.grouping import is_among
from bench.data.interactions import Interactions
from bench.data.provenance import Provenance
from bench.data.sources.source import RatingsSource
from bench.data.streams import row_hashes
from bench.protocols.split import Split, Unfiltered
from bench.protocols.splits.splitter import LoadDataset, Splitter
from bench.support.errors import InputError

FilterOn = Literal["train", "all"]


class ByTime(Splitter):
    """`filter_on` says which rows `dataset.core` and `dataset.item_core` count."""

    filter_on: FilterOn = "train"
    by_history: ClassVar[bool] = False
    cuts_each_user: ClassVar[bool] = True

    def moments(self, data: Interactions) -> np.ndarray:
        """For each row, a number that is higher for its user's later rows."""
        return data.timestamps

    def cut_moments(self, data: Interactions, moments: np.ndarray, held_rows: np.ndarray) -> np.ndarray:
        """For each user, the moment from which their rows are the future."""
        earliest = np.full(data.shape[0], np.inf)
        np.minimum.at(earliest, data.users[held_rows], moments[held_rows])
        return earliest

    def divide(self, data: Interactions) -> Split:
        return replace(super().divide(data), by_history=self.by_history)

    def require_timestamps(self, data: Interactions) -> None:
        if not data.has_timestamps:
            raise InputError(
                f"split={self.name} needs real timestamps, and this data has none or they are all equal. "
                "Name the column with dataset.timestamp=COLUMN, or choose split=per_user."
            )

    def check_repeated(self, tests: list[Interactions]) -> None:
        super().check_repeated(tests)
        if self.stored_by:  # a paper's cell is a mean, which shared rows leave as it is
            return
        first, *others = (row_hashes(test, self.seed) for test in tests)
        shared = max(int(np.isin(first, other).sum()) for other in others)
        if 2 * shared > len(first):
            raise InputError(
                f"The seed of split={self.name} only orders equal times, so splits={len(tests)} would test on "
                f"nearly the same rows: two of them share {shared:,} of {len(first):,}. Leave splits out."
            )

    def loader(self, source: RatingsSource, load: LoadDataset | None = None) -> LoadDataset:
        return cache(source.load_unfiltered)

    def split_dataset(self, dataset: Dataset, filters: Filters) -> tuple[Split, Provenance]:
        rows = dataset.interactions
        merged = filters.merged(rows)
        passing = merged.where(filters.passing(merged))
        provenance = replace(dataset.provenance, repeated_pairs=len(rows) - len(merged))
        has_only_single_rows = len(merged) == len(rows) and rows.is_relevant is None
        if has_only_single_rows and not (filters.counts_rows and self.filter_on == "train"):
            # Without repeats and without a core, no row's fate depends on a later one.
            provenance = replace(provenance, filtered_rows=len(merged) - len(passing))
            provenance.tell(filters.title)
            return self.apply(passing.compact().interactions), provenance

        if self.filter_on == "all":
            rows = filters.among_survivors(rows, passing)
            filters = filters.without_cores
        split = self._split_unfiltered(rows, filters)
        provenance = self._counted(provenance, rows, merged, split)
        provenance.tell(filters.title)
        if self.stored_by:
            stored = self.apply(passing.compact().interactions)
            if _hold_the_same_rows(stored, split):
                return stored, provenance
            provenance = provenance.differing(
                f"release {self.stored_by} merged repeated pairs before it cut in time, so that later rows changed "
                "the training part"
            )
        return split, provenance

    def divide_training_part(self, split: Split) -> Split:
        if split.unfiltered is None:
            return super().divide_training_part(split)
        return self._divide_unfiltered(split.unfiltered.rows, split.unfiltered.filters, "validation")

    def _split_unfiltered(self, rows: Interactions, filters: Filters) -> Split:
        """Like `apply`, for rows that are still to be merged and filtered."""
        split = self._divide_unfiltered(rows, filters, "test")
        assert split.unfiltered is not None
        past = split.unfiltered.rows
        ids = past.followed_by(split.test).compact().interactions  # a validation cut needs the filtered rows too
        split = split.over_ids_of(ids)
        split = self.arranged(replace(split, unfiltered=Unfiltered(past.over_ids_of(ids), filters)))
        if not self.validation:
            return split
        split = self.with_validation(split)
        test = filters.among_survivors(split.test, split.train)
        self.check_parts(len(split.train), len(test), "test")
        return replace(split, test=test)

    def _divide_unfiltered(self, rows: Interactions, filters: Filters, held_part: str) -> Split:
        """A pair falls on the side of its first row. Rows after the cut that repeat an earlier pair are left out."""
        rows = self.with_positions(rows)
        moments = self.moments(rows)
        merged = filters.merged(rows)
        rated_well = merged.where(filters.without_cores.passing(merged))
        pairs = rows.repeat_keys()
        if filters.duplicates == "keep":
            first_row_of = np.arange(len(rows))
            first_rows = np.flatnonzero(filters.without_cores.passing(rows))
        else:
            first_row_of = _first_rows(pairs, moments)
            is_first = first_row_of == np.arange(len(rows))
            first_rows = np.flatnonzero(is_first & is_among(pairs, rated_well.repeat_keys()))
        first_rows = first_rows[self._decides_the_cut(rows, moments)[first_rows]]

        order, is_held = self.cut(rows.take(first_rows))
        train_rows, held_rows = first_rows[order[~is_held]], first_rows[order[is_held]]
        self.check_parts(len(train_rows), len(held_rows), held_part)
        is_past = moments < self.cut_moments(rows, moments, held_rows)[rows.users]
        # The cut may fall among rows of one time.
        is_past |= np.isin(first_row_of, train_rows) & (moments == moments[first_row_of])

        past = rows.where(is_past)
        train = filters.applied(past)
        of_held_pairs = rows.where(np.isin(first_row_of, held_rows))
        test = filters.among_survivors(filters.merged(of_held_pairs.relevant_rows()), train)
        self.check_parts(len(train), len(test), held_part)
        return Split(train, test, by_history=self.by_history, unfiltered=Unfiltered(past, filters))

    def _decides_the_cut(self, rows: Interactions, moments: np.ndarray) -> np.ndarray:
        """The relevant rows. The other events only fall before the cut or after it."""
        if rows.is_relevant is None:
            return np.ones(len(rows), dtype=bool)
        if not self.cuts_each_user:
            return rows.is_relevant
        # A cut leaves each user a row. If that can be a view, then a user with one purchase is tested too.
        first_relevant = np.full(rows.shape[0], np.inf)
        np.minimum.at(first_relevant, rows.users[rows.is_relevant], moments[rows.is_relevant])
        is_users_first = _first_rows(rows.users, moments) == np.arange(len(rows))
        return rows.is_relevant | (is_users_first & (moments < first_relevant[rows.users]))

    @staticmethod
    def _counted(provenance: Provenance, rows: Interactions, merged: Interactions, split: Split) -> Provenance:
        """With the counts of what became of the rows that are in no part."""
        assert split.unfiltered is not None
        past, filters = split.unfiltered
        left_out = 0
        if filters.duplicates != "keep":
            relevant, relevant_past = rows.relevant_rows().over_ids_of(past), past.relevant_rows()
            left_out = int(is_among(relevant.pair_keys(), relevant_past.pair_keys()).sum()) - len(relevant_past)
        in_parts = len(split.known.relevant_rows()) + len(split.test)
        return replace(
            provenance,
            repeated_pairs=provenance.repeated_pairs - left_out,
            held_out_repeats=left_out,
            filtered_rows=len(merged.relevant_rows()) - in_parts,
        )


class InSequence(ByTime):
    """A split that goes by each row's place in its user's sequence, which needs no timestamps."""

    def moments(self, data: Interactions) -> np.ndarray:
        order, _ = data.sequence_order()
        places = np.empty(len(data))
        places[order] = np.arange(len(data))
        return places


def _first_rows(pairs: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """For each row, the earliest row of its pair."""
    by_moment = np.argsort(moments, kind="stable")
    _, first_places, pair_of_place = np.unique(pairs[by_moment], return_index=True, return_inverse=True)
    first_rows = np.empty(len(pairs), dtype=np.int64)
    first_rows[by_moment] = by_moment[first_places][pair_of_place]
    return first_rows


def _hold_the_same_rows(first: Split, second: Split) -> bool:
    def sorted_hashes(part: Interactions) -> np.ndarray:
        return np.sort(row_hashes(part, 0))

    return all(
        np.array_equal(sorted_hashes(part), sorted_hashes(second.parts[name])) for name, part in first.parts.items()
    )
