"""Evidence from another tool's files, in place of a fit."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bench.data.given.lists import FileRows, Ordering, TieKeys, as_lists, at_rows_of
from bench.evaluation.evaluator import Evaluator, count_short
from bench.metrics.evidence import Evidence
from bench.metrics.outputs import NO_ITEM, Outputs
from bench.protocols.split import Split, pattern
from bench.support.errors import InputError
from bench.support.messages import warn


def on_common_rows(predictions: Mapping[str, FileRows], truth: FileRows, split: Split) -> dict[str, np.ndarray]:
    """Each file's prediction for each test row. A row that any file lacks is NaN in all, so that they compare."""
    values = {label: at_rows_of(split.test, rows, rows.table.numbers("score")) for label, rows in predictions.items()}
    is_lacking = np.zeros(len(split.test), dtype=bool)
    for label, predicted in values.items():
        if np.isnan(predicted).all():
            raise InputError(f"{predictions[label].table.origin} predicts no pair of {truth.table.origin}.")
        is_lacking |= np.isnan(predicted)
    if is_lacking.all():
        raise InputError(f"No pair of {truth.table.origin} is predicted by all of {', '.join(values)}.")
    return {label: np.where(is_lacking, np.nan, predicted) for label, predicted in values.items()}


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
        split, test, predictions = self.split, self.split.test, self.predictions
        lists = held_places = None
        counts: dict[str, int] = {}
        if given := self.recommendations:
            lists, row_places, counts["repeated_items"], tied = as_lists(given, ordering, evaluator.deepest, tie_keys)
            counts["tied_lists"] = int((tied & (test.user_counts > 0)).sum())
            if any(metric.name == "r_precision" for metric in evaluator.metrics):  # the only one that needs places
                held_places = at_rows_of(test, given, row_places)
                counts["lists_short_for_r_precision"] = self._count_short(given, row_places, evaluator)
            if split.train:
                counts |= self._count_seen(lists, given)
        if predictions is not None:
            counts["predicted_rows"] = int((~np.isnan(predictions)).sum())
        outputs = Outputs(lists=lists, predictions=predictions, held_scores=predictions, held_places=held_places)
        past = {"seen": split.seen, "history": split.known} if split.history else {}
        graded = "relevance" in self.truth.table
        return Evidence(test, outputs, evaluator.deepest, split.train or None, graded=graded, **past), counts

    def remarks(self, evaluator: Evaluator) -> list[str]:
        """What a reader must know to take the figures rightly."""
        remarks, test = [], self.split.test
        if self.predictions is not None and (lacking := int(np.isnan(self.predictions).sum())):
            remarks.append(
                f"Predictions are judged on the {len(test) - lacking:,} of {len(test):,} test rows that every file "
                "predicts. The other rows may be the harder ones."
            )
        rows = self._test_rows_listed()
        if rows is None:
            return remarks
        if self._frame(evaluator).relevant[rows].all():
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

    def _test_rows_listed(self) -> np.ndarray | None:
        """A mask of the test rows that are listed, if the test users' lists hold nothing else."""
        given, test = self.recommendations, self.split.test
        if given is None:
            return None
        is_tested = test.user_counts[given.users] > 0
        users, items = given.users[is_tested], given.items[is_tested]
        if not test.item_counts[items].all():
            return None
        listed = users.astype(np.int64) * test.shape[1] + items
        if not np.isin(listed[:1_000], test.pair_keys()[np.isin(test.users, users[:1_000])]).all():  # a quick look
            return None
        return np.isin(test.pair_keys(), listed) if np.isin(listed, test.pair_keys()).all() else None

    def _frame(self, evaluator: Evaluator) -> Evidence:
        """Evidence without outputs, which knows the relevant rows."""
        return Evidence(
            self.split.test,
            Outputs(),
            1,
            relevance_threshold=evaluator.relevance_threshold,
            graded="relevance" in self.truth.table,
        )

    def _count_short(self, given: FileRows, places: np.ndarray, evaluator: Evaluator) -> int:
        frame = self._frame(evaluator)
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
