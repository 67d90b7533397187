"""A data set in its parts, with all that decides what a model sees and what it is ranked on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from bench.data.filters import Duplicates, Filters, merge_repeats
from bench.data.grouping import is_among
from bench.data.ids import Ids, index_together
from bench.data.interactions import Interactions
from bench.support.digest import digest
from bench.support.errors import InputError

Fallback = Literal["popularity", "random", "none"]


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
        exclude_seen: a user's known items are never recommended to them. An event that is not relevant, such as a
            view, does not make an item known.
        filtered_out: for final lists, the rows that the filters removed. Their items still count as seen.
        duplicates: the data set's rule for repeats. See `one_row_a_pair`.
        tie_seed: orders equal scores, unless `ties_by_id`. A fit stores both orders.
        negatives: the sampled candidates, users x items. None stands for every recommendable item.
        whole_train: the training part before the validation part was cut from it.
        unfiltered: lets a cut in time start from the training rows as they were read, so that validation rows change
            nothing before them.
        available: the ids of the only items that may be recommended. None sets no such limit.
        unavailable_rows: how many test rows were left out because their item is not available.
        unjudged_rows: how many held-out rows are not in the test part, for that reason or any other.
        shows_new_items: the model can score items without a training row. See `with_new_items`.
        fallback: whose list a tested user gets if the model cannot serve them.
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
    available: np.ndarray | None = None
    unavailable_rows: int = 0
    unjudged_rows: int = 0
    shows_new_items: bool = False
    fallback: Fallback = "none"
    filtered_out: Interactions | None = None
    duplicates: Duplicates = "keep"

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

    @cached_property
    def available_digest(self) -> str | None:
        return None if self.available is None else digest(self.available)

    @property
    def ranking_digest(self) -> str:
        """Of the rows, and of the rules by which any fit is ranked."""
        rules = [self.by_history, self.exclude_seen, self.tie_seed, self.shows_new_items, self.duplicates]
        return digest(self.digest, rules, self.available_digest)

    @property
    def features_digest(self) -> str:
        return digest(self.train.user_table.digest, self.train.item_table.digest)

    @cached_property
    def propensities_digest(self) -> str | None:
        if self.train.propensities is None:
            return None
        return digest(self.train.propensities, self.test.propensities, self.unjudged_rows)

    @property
    def identity(self) -> str:
        """Of all that a fit or its evaluation reads."""
        return digest(
            self.ranking_digest, self.negatives_digest, self.features_digest, self.fallback, self.propensities_digest
        )

    @cached_property
    def known(self) -> Interactions:
        """Every row that is known when testing."""
        if self.validation is self.test:
            return self.train.followed_by(self.validation_history, self.history)
        return self.refitted.train.followed_by(self.history)

    @property
    def held_out_rows(self) -> int:
        """How many rows the cut held out, whether or not models are judged on them."""
        return len(self.test) + self.unjudged_rows

    @cached_property
    def pairs(self) -> int:
        """The users times the items that have a row in any part."""
        return possible_pairs(self.known, self.test)

    def one_row_a_pair(self, rows: Interactions) -> Interactions:
        """Rows as a model gets them. A pair's relevant and other events, which the parts keep apart, are merged."""
        if rows.is_relevant is None:
            return rows
        return merge_repeats(
            replace(rows, is_relevant=None), "latest" if self.duplicates == "refuse" else self.duplicates
        )

    @cached_property
    def validation_available(self) -> np.ndarray | None:
        """`available` for the validation part. Where the test offers only new items, it offers its own new ones."""
        if self.validation is None or self.validation is self.test or not self.offers_only_new_items:
            return self.available
        return self.train.item_ids[(self.validation.item_counts > 0) & (self.train.item_counts == 0)]

    def _named_items(self) -> np.ndarray:
        """The ids in the table of items and among the available ones. No test row adds to them."""
        named = [self.train.item_table.ids, self.available, self.validation_available]
        return pd.unique(np.concatenate([ids for ids in named if ids is not None]))

    @cached_property
    def is_available(self) -> np.ndarray:
        """For each item, whether it is within `available`."""
        if self.available is None:
            return np.ones(self.train.shape[1], dtype=bool)
        return pd.Index(self.train.item_ids).isin(self.available)

    @cached_property
    def is_new_item(self) -> np.ndarray:
        """For each item, whether the model gets a column for it though it has no training row."""
        if not self.shows_new_items:
            return np.zeros(self.train.shape[1], dtype=bool)
        return (self.train.item_counts == 0) & pd.Index(self.train.item_ids).isin(self._named_items())

    @cached_property
    def recommendable(self) -> np.ndarray:
        """For each item, whether a list may hold it: it is available, and the model has a column for it."""
        return self.is_available & ((self.train.item_counts > 0) | self.is_new_item)

    @property
    def offers_only_new_items(self) -> bool:
        """Whether no available item has a training row."""
        return not self.train.item_counts[self.is_available].any()

    @cached_property
    def common_candidates(self) -> np.ndarray:
        """For each item, whether every model that takes part can recommend it."""
        return self.recommendable if self.offers_only_new_items else self.is_available & (self.train.item_counts > 0)

    @cached_property
    def with_new_items(self) -> "Split":
        """The split for a model that scores new items: over the ids of all items that the data names."""
        old_ids, named = self.train.item_ids, self._named_items()
        (renumbered, _), item_ids = index_together(Ids(np.arange(len(old_ids)), old_ids), Ids(np.arange(0), named))
        if len(item_ids) == len(old_ids):
            return self if self.shows_new_items else replace(self, shows_new_items=True)

        def moved(rows: Interactions) -> Interactions:
            return replace(rows, items=renumbered[rows.items], item_ids=item_ids)

        changes: dict[str, Any] = {name: moved(part) for name, part in self.parts.items()}
        if self.validation is self.test:
            changes["validation"] = changes["test"]
        for name in ("whole_train", "filtered_out"):
            if getattr(self, name) is not None:
                changes[name] = moved(getattr(self, name))
        if self.unfiltered is not None:
            changes["unfiltered"] = self.unfiltered._replace(rows=moved(self.unfiltered.rows))
        if self.negatives is not None:
            entries = self.negatives.data, renumbered[self.negatives.indices], self.negatives.indptr
            changes["negatives"] = sparse.csr_matrix(entries, (self.train.shape[0], len(item_ids))).sorted_indices()
        return replace(self, shows_new_items=True, **changes)

    @cached_property
    def seen(self) -> sparse.csr_matrix:
        """The pairs that are never recommended when testing."""
        if not self.exclude_seen:
            return sparse.csr_matrix(self.train.shape, dtype=bool)
        return pair_mask(self.known.followed_by(self.filtered_out).relevant_rows())

    @cached_property
    def is_repeat(self) -> np.ndarray:
        """For each test row, whether its user has had its item before."""
        if self.exclude_seen:
            return np.zeros(len(self.test), dtype=bool)
        return is_among(self.test.pair_keys(), self.known.relevant_rows().pair_keys())

    def new_test_rows(self) -> Interactions:
        """The relevant test rows that tell something new.

        That is no second copy of a known event and, where seen items are excluded, no known pair at all.
        """
        test, known = self.test.relevant_rows(), self.known.relevant_rows()
        if self.exclude_seen:
            is_known = is_among(test.pair_keys(), known.pair_keys())
        elif known.followed_by(test).has_timestamps:
            known = known.where(np.isin(known.timestamps, test.timestamps))  # after a cut in time, few or none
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
        split = replace(split, available=self.validation_available, unavailable_rows=0)
        if not self.validation.relevant_rows():
            raise InputError("No validation row is of relevant_events. Make the validation part larger.")
        validation = split.new_test_rows().first_of_each_pair()
        if not validation:
            raise InputError("Every validation row repeats a training row. Add repeats=true to judge repeats too.")
        validation = validation.where(split.is_available[validation.items])
        if not validation:
            raise InputError("No validation row is of an available item or, if those are all new, of a new item.")
        unjudged_rows = len(self.validation) - len(validation)
        return replace(split, test=validation, validation=validation, unjudged_rows=unjudged_rows)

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
        """How many of the test part's users have no known row, and how many of its items no training row."""
        counts = {
            "cold_users": int(((self.test.user_counts > 0) & (self.served_row_counts == 0)).sum()),
            "cold_items": int(((self.test.item_counts > 0) & (self.train.item_counts == 0)).sum()),
        }
        return counts | {"unavailable_rows": self.unavailable_rows} if self.unavailable_rows else counts


def possible_pairs(*parts: Interactions) -> int:
    """The users times the items that have a row in any of these parts."""
    users, items = sum(part.user_counts for part in parts), sum(part.item_counts for part in parts)
    return int(np.count_nonzero(users)) * int(np.count_nonzero(items))


def pair_mask(data: Interactions) -> sparse.csr_matrix:
    """Users x items, true where the pair has a row."""
    return sparse.csr_matrix((np.ones(len(data), dtype=bool), (data.users, data.items)), shape=data.shape)
