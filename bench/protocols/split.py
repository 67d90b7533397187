"""A data set in its parts, with all that decides what a model sees and what it is ranked on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from bench.data.filters import Filters
from bench.data.interactions import Interactions
from bench.support.digest import digest
from bench.support.errors import InputError


class Unfiltered(NamedTuple):
    """Rows as they were read, and the filters that make a training part of them."""

    rows: Interactions
    filters: Filters


@dataclass(frozen=True, eq=False)
class Split:
    """Parts over the same ids, and which items may be recommended.

    Attributes:
        validation: in a tuning trial, it is also the test part.
        history: rows that no model trains on, but that are known when the test part is ranked.
        validation_history: the same for the validation part.
        by_history: users are scored from their known rows, and not from who they are.
        exclude_seen: a user's known items are never recommended to them.
        tie_seed: orders equal scores, unless `ties_by_id`. A fit stores both orders.
        negatives: the sampled candidates, users x items. None stands for every recommendable item.
        whole_train: the training part before the validation part was cut from it.
        unfiltered: lets a cut in time start from the training rows as they were read, so that validation rows change
            nothing before them.
    """

    train: Interactions
    test: Interactions
    validation: Interactions | None = None
    history: Interactions | None = None
    validation_history: Interactions | None = None
    by_history: bool = False
    exclude_seen: bool = True
    tie_seed: int | None = None
    ties_by_id: bool = False
    negatives: sparse.csr_matrix | None = None
    whole_train: Interactions | None = None
    unfiltered: Unfiltered | None = None

    @property
    def parts(self) -> dict[str, Interactions]:
        """Those that it has, by name."""
        parts = {
            "train": self.train,
            "validation_history": self.validation_history,
            "validation": self.validation,
            "history": self.history,
            "test": self.test,
        }
        return {name: part for name, part in parts.items() if part is not None}

    def with_parts(self, parts: dict[str, Interactions]) -> "Split":
        """This split with other rows in the named parts."""
        changes: dict[str, Any] = parts
        return replace(self, **changes)

    def over_ids_of(self, ids: Interactions) -> "Split":
        """With every part numbered over the ids of `ids`. Rows of other users or items are left out."""
        return self.with_parts({name: part.over_ids_of(ids) for name, part in self.parts.items()})

    @cached_property
    def digest(self) -> str:
        """Of the rows alone."""
        others = [part.digest for part in (self.history, self.validation_history, self.whole_train) if part]
        validation = None if self.validation is None else self.validation.digest
        return digest(self.train.digest, self.test.digest, validation, *others)

    @cached_property
    def negatives_digest(self) -> str | None:
        return None if self.negatives is None else digest(self.negatives.indptr, self.negatives.indices)

    @property
    def identity(self) -> str:
        """Of all that a fit reads."""
        return digest(self.digest, self.by_history, self.exclude_seen, self.tie_seed, self.negatives_digest)

    @cached_property
    def known(self) -> Interactions:
        """Every row that is known when testing."""
        if self.validation is self.test:
            return self.train.followed_by(self.validation_history, self.history)
        return self.refitted.train.followed_by(self.history)

    @cached_property
    def recommendable(self) -> np.ndarray:
        """For each item, whether a list may hold it: only an item with a training row can be scored.

        The rule stands here alone. A model's items, the sampled candidates and the count of cold items follow it.
        """
        return self.train.item_counts > 0

    @cached_property
    def seen(self) -> sparse.csr_matrix:
        """The pairs that are never recommended when testing."""
        return pair_mask(self.known) if self.exclude_seen else sparse.csr_matrix(self.train.shape, dtype=bool)

    def new_test_rows(self) -> Interactions:
        """The test rows that tell something new.

        That is no second copy of a known event and, where seen items are excluded, no known pair at all.
        """
        test, known = self.test, self.known
        if self.exclude_seen:
            is_known = np.isin(test.pair_keys(), known.pair_keys())
        elif known.followed_by(test).has_timestamps:
            test_events = pd.MultiIndex.from_arrays([test.pair_keys(), test.timestamps])
            known_events = pd.MultiIndex.from_arrays([known.pair_keys(), known.timestamps])
            is_known = test_events.isin(known_events)
        else:  # without times, a copy cannot be told from a repeat
            return test
        return test.where(~is_known)

    @cached_property
    def on_validation(self) -> "Split":
        """The split whose test is this one's validation part."""
        assert self.validation is not None
        split = replace(self, test=self.validation, history=None, negatives=None, whole_train=None, unfiltered=None)
        validation = split.new_test_rows().first_of_each_pair()
        if not validation:
            raise InputError("Every validation row repeats a training row. Add exclude_seen=false to list seen items.")
        return replace(split, test=validation, validation=validation)

    @cached_property
    def refitted(self) -> "Split":
        """With the validation rows among the training rows."""
        train = self.whole_train or self.train.followed_by(self.validation_history, self.validation)
        return replace(self, train=train, validation=None, validation_history=None, whole_train=None)

    @property
    def served_row_counts(self) -> np.ndarray:
        """Each user's count of the rows from which they can be scored."""
        return (self.known if self.by_history else self.train).user_counts

    @property
    def new_user_count(self) -> int:
        """How many test users can be scored only from a history."""
        return int(((self.test.user_counts > 0) & (self.served_row_counts > 0) & (self.train.user_counts == 0)).sum())

    def cold_counts(self) -> dict[str, int]:
        """How many of the test part's users cannot be scored, and how many of its items cannot be recommended."""
        return {
            "cold_users": int(((self.test.user_counts > 0) & (self.served_row_counts == 0)).sum()),
            "cold_items": int(((self.test.item_counts > 0) & ~self.recommendable).sum()),
        }


def pair_mask(data: Interactions) -> sparse.csr_matrix:
    """Users x items, true where the pair has a row."""
    return sparse.csr_matrix((np.ones(len(data), dtype=bool), (data.users, data.items)), shape=data.shape)
