"""One system's given lists and predictions as evidence, and what is doubtful about them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from bench.data.given.lists import Ordering, TieKeys, as_lists
from bench.data.given.rows import FileRows, at_rows_of
from bench.evaluation.checks import count_short_lists
from bench.evaluation.evaluator import Evaluator
from bench.metrics.evidence import Evidence
from bench.metrics.outputs import NO_ITEM, Outputs
from bench.protocols.split import Split, pair_mask
from bench.support.messages import warn

_ROWS_OF_A_QUICK_LOOK = 1_000


@dataclass(frozen=True, eq=False)
class Submission:
    """One system's lists, its prediction for each test row, or both. Without training rows, `split` has none."""

    recommendations: FileRows | None
    predictions: np.ndarray | None
    truth: FileRows
    split: Split

    def evidence(
        self, ordering: Ordering, tie_keys: TieKeys | None, evaluator: Evaluator
    ) -> tuple[Evidence, dict[str, int]]:
        """The evidence, and counts of the lists' flaws. Without `tie_keys`, ties go as `ordering` says."""
        test = self.split.test
        lists = held_places = None
        counts: dict[str, int] = {}
        if given := self.recommendations:
            ordered = as_lists(given, ordering, evaluator.deepest, tie_keys)
            lists = ordered.lists
            counts["repeated_items"] = ordered.repeats
            counts["tied_lists"] = int((ordered.tied & (test.user_counts > 0)).sum())
            if any(metric.name == "r_precision" for metric in evaluator.metrics):  # the only one that needs places
                held_places = at_rows_of(test, given, ordered.places)
                counts["lists_short_for_r_precision"] = self._count_short(given, ordered.places, evaluator)
            if self.split.train:
                counts |= self._count_seen(lists, given)
        if self.predictions is not None:
            counts["predicted_rows"] = int((~np.isnan(self.predictions)).sum())
        outputs = Outputs(lists, predictions=self.predictions, held_scores=self.predictions, held_places=held_places)
        split = self.split if self.split.train else None
        return Evidence(test, outputs, evaluator.deepest, split, graded=self._is_graded), counts

    def remarks(self, evaluator: Evaluator) -> list[str]:
        """What a reader must know to take the figures rightly."""
        remarks = []
        if self.predictions is not None and np.isnan(self.predictions).any():
            predicted = int((~np.isnan(self.predictions)).sum())
            remarks.append(
                f"Predictions are judged on the {predicted:,} of {len(self.split.test):,} test rows that every file "
                "predicts. The other rows may be the harder ones."
            )
        listed_rows = self._test_rows_listed()
        if listed_rows is None:
            return remarks
        if self._truth_alone(evaluator).relevant[listed_rows].all():
            remarks.append(
                "The lists hold only relevant held-out items, so any scores would give the same hits. "
                "To judge a model, rank all the items that each user has not seen."
            )
        else:
            remarks.append(
                "The lists hold only held-out items, so any scores would put those at the top. "
                "The figures show the order among those items, and do not compare with a ranking of all items."
            )
        return remarks

    @property
    def _is_graded(self) -> bool:
        return "relevance" in self.truth.table

    def _test_rows_listed(self) -> np.ndarray | None:
        """A mask of the test rows that are listed, if the test users' lists hold nothing else."""
        given = self.recommendations
        if given is None:
            return None
        test = self.split.test
        is_tested = test.user_counts[given.users] > 0
        users, items = given.users[is_tested], given.items[is_tested]
        if not test.item_counts[items].all():
            return None
        listed_pairs = users.astype(np.int64) * test.shape[1] + items
        test_pairs = test.pair_keys()
        # The first rows nearly always settle it, which spares sorting all pairs.
        first_users_pairs = test_pairs[np.isin(test.users, users[:_ROWS_OF_A_QUICK_LOOK])]
        if not np.isin(listed_pairs[:_ROWS_OF_A_QUICK_LOOK], first_users_pairs).all():
            return None
        if not np.isin(listed_pairs, test_pairs).all():
            return None
        return np.isin(test_pairs, listed_pairs)

    def _truth_alone(self, evaluator: Evaluator) -> Evidence:
        """Evidence without outputs, which knows the relevant rows."""
        return Evidence(
            self.split.test, Outputs(), k=1, relevance_threshold=evaluator.relevance_threshold, graded=self._is_graded
        )

    def _count_short(self, given: FileRows, places: np.ndarray, evaluator: Evaluator) -> int:
        truth = self._truth_alone(evaluator)
        lengths = np.bincount(given.users[~np.isnan(places)], minlength=truth.user_count)
        return count_short_lists(given.table.origin, lengths, truth.relevant_counts)

    def _count_seen(self, lists: np.ndarray, given: FileRows) -> dict[str, int]:
        """Count, and warn of, the listed items and the test rows that were seen in training."""
        users, slots = np.nonzero(lists != NO_ITEM)

        def count_listed(pairs: sparse.csr_matrix) -> int:
            return int(pairs[users, lists[users, slots]].sum()) if len(users) else 0

        seen_items = count_listed(self.split.seen)
        seen_and_not_held_out = seen_items
        seen_test_rows = self.split.seen.multiply(pair_mask(self.split.test))
        if seen_test_rows.nnz:
            warn(
                f"{seen_test_rows.nnz:,} of the {len(self.split.test):,} rows of {self.truth.table.origin} are also "
                "in train. Unless items come again, train should hold only the rows that the model trained on."
            )
            seen_and_not_held_out -= count_listed(seen_test_rows.tocsr())
        if seen_and_not_held_out:
            warn(
                f"{given.table.origin}: {seen_and_not_held_out:,} listed items were seen in training. "
                "They keep their places."
            )
        return {"seen_items": seen_items, "test_rows_in_train": seen_test_rows.nnz}
