"""Evidence from another tool's files, in place of a fit."""

from dataclasses import dataclass

import numpy as np

from bench.data.lists import FileRows, Ordering, as_lists, at_rows_of, check_overlap
from bench.data.split import Split, pattern
from bench.errors import InputError
from bench.fitting.ties import TieOrder
from bench.messages import warn
from bench.metrics.evidence import Evidence
from bench.metrics.outputs import NO_ITEM, Outputs
from bench.running.judgement import Judgement, count_short, warn_of_ties


@dataclass(frozen=True, eq=False)
class Submission:
    """One system's lists, predictions or both, over the ids of the truth. Without training rows, `split` has none."""

    recommendations: FileRows | None
    predictions: FileRows | None
    truth: FileRows
    split: Split

    def evidence(self, ordering: Ordering, judgement: Judgement) -> tuple[Evidence, dict[str, int]]:
        """The evidence, and counts of the lists' flaws."""
        split, test = self.split, self.split.test
        lists = held_places = predictions = None
        counts: dict[str, int] = {}
        if given := self.recommendations:
            check_overlap(given, self.truth)
            ties = None if split.tie_seed is None else TieOrder.of(given.user_ids, given.item_ids, split.tie_seed)
            keys = None if ties is None else ties.keys(given.users, given.items)
            lists, row_places, counts["repeated_items"], tied = as_lists(given, ordering, judgement.deepest, keys)
            counts["tied_lists"] = int((tied & (test.user_counts > 0)).sum())
            if ties is None:
                warn_of_ties(given.table.origin, counts["tied_lists"], int((test.user_counts > 0).sum()))
            if any(own.name == "r_precision" for own in judgement.metrics):  # the only one that needs places
                held_places = at_rows_of(test, given, row_places)
                counts["lists_short_for_r_precision"] = self._count_short(given, row_places, judgement)
            if split.train:
                counts |= self._count_seen(lists, given)
        if given := self.predictions:
            check_overlap(given, self.truth)
            predictions = at_rows_of(test, given, given.table.numbers("score"))
            if (missing := int(np.isnan(predictions).sum())) == len(test):
                raise InputError(f"{given.table.origin} predicts no pair of {self.truth.table.origin}.")
            if missing:
                warn(f"{given.table.origin} lacks {missing:,} of {len(test):,} test rows. They are left out.")
        outputs = Outputs(lists=lists, predictions=predictions, held_scores=predictions, held_places=held_places)
        past = {"seen": split.seen, "history": split.known} if split.history else {}
        graded = "relevance" in self.truth.table
        return Evidence(test, outputs, judgement.deepest, split.train or None, graded=graded, **past), counts

    def _count_short(self, given: FileRows, places: np.ndarray, judgement: Judgement) -> int:
        frame = Evidence(
            self.split.test,
            Outputs(),
            1,
            relevance_threshold=judgement.relevance_threshold,
            graded="relevance" in self.truth.table,
        )
        lengths = np.bincount(given.users[~np.isnan(places)], minlength=frame.user_count)
        return count_short(given.table.origin, lengths, frame.relevant_counts)

    def _count_seen(self, lists: np.ndarray, given: FileRows) -> dict[str, int]:
        users, slots = np.nonzero(lists != NO_ITEM)
        seen, in_both = self.split.seen, self.split.seen.multiply(pattern(self.split.test))

        def listed(pairs: np.ndarray) -> int:
            return int(pairs[users, lists[users, slots]].sum()) if len(users) else 0

        if in_both.nnz:
            warn(
                f"{in_both.nnz:,} of the {len(self.split.test):,} rows of {self.truth.table.origin} are also in "
                "train. Unless items come again, train should hold only the rows that the model trained on."
            )
        if others := listed(seen) - (listed(in_both.tocsr()) if in_both.nnz else 0):
            warn(f"{given.table.origin}: {others:,} listed items were seen in training. They keep their places.")
        return {"seen_items": listed(seen), "test_rows_in_train": in_both.nnz}
