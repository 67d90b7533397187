"""Evidence from another tool's files, in place of a fit."""

from dataclasses import dataclass

import numpy as np

from bench.data.interactions import Interactions
from bench.data.lists import Given, Ordering, as_lists, at_rows_of, check_overlap
from bench.data.split import pattern
from bench.errors import InputError
from bench.messages import warn
from bench.metrics.evidence import Evidence
from bench.metrics.outputs import NO_ITEM, Outputs


@dataclass(frozen=True, eq=False)
class Submission:
    """One system's lists, predictions or both, over the ids of the truth."""

    recommendations: Given | None
    predictions: Given | None

    def evidence(
        self,
        truth: Given,
        test: Interactions,
        train: Interactions | None,
        ordering: Ordering,
        depth: int,
        places: bool,
    ) -> tuple[Evidence, dict[str, int]]:
        """The evidence, and counts of the lists' flaws. `places` is costly, and only R-precision needs it."""
        lists = held_places = predictions = None
        counts = {}
        if given := self.recommendations:
            check_overlap(given, truth)
            lists, row_places, counts["repeated_items"] = as_lists(given, ordering, depth)
            held_places = at_rows_of(test, given, row_places) if places else None
            if train is not None:
                counts["seen_items"] = _count_seen(lists, train, given)
        if given := self.predictions:
            check_overlap(given, truth)
            predictions = at_rows_of(test, given, given.table.numbers("score"))
            if (missing := int(np.isnan(predictions).sum())) == len(test):
                raise InputError(f"{given.table.origin} predicts no pair of {truth.table.origin}.")
            if missing:
                warn(f"{given.table.origin} lacks {missing:,} of {len(test):,} test rows. They are left out.")
        outputs = Outputs(lists=lists, predictions=predictions, held_scores=predictions, held_places=held_places)
        return Evidence(test, outputs, depth, train, graded="relevance" in truth.table), counts


def _count_seen(lists: np.ndarray, train: Interactions, given: Given) -> int:
    users, slots = np.nonzero(lists != NO_ITEM)
    seen = int(pattern(train)[users, lists[users, slots]].sum()) if len(users) else 0
    if seen:
        warn(f"{given.table.origin}: {seen:,} listed items were seen in training. They keep their places.")
    return seen
