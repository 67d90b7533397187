"""What a metric is computed from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numba import njit
from scipy import sparse

from bench.data.grouping import group_rows
from bench.data.interactions import Interactions
from bench.metrics.outputs import NO_ITEM, Outputs
from bench.metrics.settings import MetricOptions
from bench.protocols.split import Split

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Evidence:
    """A model's outputs beside the truth, at one cut-off. A slot is one position of one user's list.

    Attributes:
        test: the held-out rows, which are the truth.
        split: what the model trained on and could recommend. None if the training data is not known.
        catalog: the user's table of items, indexed by item id.
        relevance_threshold: the lowest rating that is relevant. Without one, every test row is.
        warm_only: users without a past take no part.
        graded: the test ratings are relevance grades, of which 0 means not relevant.
        sampled: the outputs rank sampled candidates, and not all items.
    """

    test: Interactions
    outputs: Outputs
    k: int
    split: Split | None = None
    catalog: pd.DataFrame | None = None
    relevance_threshold: float | None = None
    warm_only: bool = False
    graded: bool = False
    sampled: bool = False
    options: MetricOptions = field(default_factory=MetricOptions)
    _shared_work: dict[str, Any] = field(default_factory=dict, init=False)

    @property
    def user_count(self) -> int:
        return self.test.shape[0]

    @property
    def item_count(self) -> int:
        return self.test.shape[1]

    @property
    def train(self) -> Interactions:
        return present(self.split).train

    @property
    def past(self) -> Interactions:
        """The rows that users were scored from."""
        split = present(self.split)
        return split.known if split.by_history else split.train

    @property
    def recommendable(self) -> np.ndarray:
        """For each item, whether a list may hold it."""
        return present(self.split).recommendable

    @property
    def seen(self) -> sparse.csr_matrix:
        """The pairs that are no candidates because the user has seen them."""
        return present(self.split).seen

    @cached_property
    def counted(self) -> np.ndarray:
        """Which test rows take part."""
        if self.warm_only:
            return (self.past.user_counts > 0)[self.test.users]
        return np.ones(len(self.test), dtype=bool)

    @cached_property
    def relevant(self) -> np.ndarray:
        """Which test rows are relevant."""
        if self.relevance_threshold is not None:
            return self.counted & (self.test.ratings >= self.relevance_threshold)
        if self.graded:
            return self.counted & (self.test.ratings > 0)
        return self.counted

    def per_user(self, rows: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        """Each user's count of these test rows, or the sum of `values`, which has one for each of them."""
        return np.bincount(self.test.users[rows], values, self.user_count)

    @cached_property
    def relevant_counts(self) -> np.ndarray:
        """How many relevant items each user has."""
        return self.test.user_counts if self.relevant.all() else self.per_user(self.relevant)

    @cached_property
    def judged(self) -> np.ndarray:
        """The users over whom the standard convention averages."""
        return self.relevant_counts > 0

    @cached_property
    def lists(self) -> np.ndarray:
        """Users x at most k."""
        return np.ascontiguousarray(present(self.outputs.lists)[:, : self.k])

    @cached_property
    def lengths(self) -> np.ndarray:
        """How many items each user's list holds."""
        return (self.lists != NO_ITEM).sum(axis=1)

    @cached_property
    def listed_rows(self) -> np.ndarray:
        """For each slot, the test row that it names, or -1."""
        order, starts = group_rows(self.test.users, self.user_count)
        return _find_rows(self.lists, order, starts, self.test.items, self.item_count)

    def at_slots(self, row_values: np.ndarray) -> np.ndarray:
        """A value of each test row, moved to the slot that names the row. Other slots get 0."""
        return np.append(row_values, row_values.dtype.type(0))[self.listed_rows]

    def of_items(self, item_values: np.ndarray) -> np.ndarray:
        """A value of each item, moved to the slots that hold it. Empty slots get 0."""
        return np.append(item_values, item_values.dtype.type(0))[self.lists]

    @cached_property
    def hits(self) -> np.ndarray:
        """For each slot, whether its item is relevant."""
        return self.at_slots(self.relevant)

    @cached_property
    def hit_counts(self) -> np.ndarray:
        """How many hits each user has."""
        return self.hits.sum(axis=1)

    @property
    def ranks(self) -> np.ndarray:
        """The rank of each column of `lists`, from 1."""
        return np.arange(1, self.lists.shape[1] + 1)

    @cached_property
    def slot_counts(self) -> np.ndarray:
        """How often each item is listed."""
        return np.bincount(self.lists[self.lists != NO_ITEM], minlength=self.item_count)

    @cached_property
    def genres(self) -> pd.Series | None:
        """Each item's genres, joined by |, if any item has one."""
        features = self.test.item_features if self.catalog is None else self.catalog.reindex(self.test.item_ids)
        if features is None or "genres" not in features:
            return None
        genres = features["genres"].fillna("").replace("(no genres listed)", "").reset_index(drop=True)
        return genres if (genres != "").any() else None

    def remembered(self, name: str, compute: Callable[[], T]) -> T:
        """The result of work that several metrics share, computed once."""
        if name not in self._shared_work:
            self._shared_work[name] = compute()
        return self._shared_work[name]

    def holds(self, need: str) -> bool:
        """Whether it has one of the `needs` that the registry lists for a metric."""
        if need == "ratings":
            return self.test.has_ratings
        if need == "genres":
            return self.genres is not None
        if need == "repeats":
            return self.split is not None and bool(self.split.is_repeat.any())
        if need == "universe":
            return self.split is not None or self.catalog is not None
        parts = {
            "propensities": self.test.propensities,
            "train": self.split,
            "lists": self.outputs.lists,
            "predictions": self.outputs.predictions,
            "scores": self.outputs.held_scores,
            "ranks": self.outputs.held_ranks,
        }
        return parts[need] is not None


def present(part: T | None) -> T:
    """A part of the evidence that the registry says is there."""
    if part is None:
        raise LookupError("a metric reads more than its entry in the registry says it needs")
    return part


@njit(cache=True, nogil=True)
def _find_rows(
    lists: np.ndarray, order: np.ndarray, starts: np.ndarray, items: np.ndarray, item_count: int
) -> np.ndarray:
    rows = np.full(lists.shape, -1, dtype=np.int32)
    slot_of = np.full(item_count + 1, -1, dtype=np.int32)  # the last place takes NO_ITEM
    for user in range(len(lists)):
        for slot in range(lists.shape[1]):
            slot_of[lists[user, slot]] = slot
        for place in range(starts[user], starts[user + 1]):
            slot = slot_of[items[order[place]]]
            if slot >= 0:
                rows[user, slot] = order[place]
        for slot in range(lists.shape[1]):
            slot_of[lists[user, slot]] = -1
    return rows
