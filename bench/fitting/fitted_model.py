"""A fitted model, and taking from it all that any metric could ask for."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from bench.data.grouping import group_rows, places_in_groups
from bench.data.interactions import Interactions
from bench.fitting.ranked import as_array
from bench.fitting.ties import TieOrder
from bench.fitting.topk import rank_items
from bench.metrics.outputs import NO_ITEM, Outputs
from bench.plugins.inspecting import Abilities, abilities_of
from bench.protocols.split import Split
from bench.support.errors import RunError

_PREDICTIONS_AT_ONCE = 1 << 16


class Histories:
    """Users' known rows over the model's items, handed out a batch of users at a time."""

    def __init__(self, known: Interactions, trained: "FittedModel") -> None:
        known = known.take(np.flatnonzero(trained.new_items[known.items] >= 0))
        items = {"item_ids": trained.train.item_ids, "item_features": trained.train.item_features}
        self.rows = replace(known, items=trained.new_items[known.items], **items)  # type: ignore[arg-type]
        self.order, self.starts = group_rows(known.users, known.shape[0])

    def of(self, users: np.ndarray) -> Interactions:
        """Its users are numbered from 0 and have no ids, since only what they did may count."""
        counts = self.starts[users + 1] - self.starts[users]
        places = np.repeat(self.starts[users], counts) + places_in_groups(np.append(0, counts.cumsum()))
        numbers = np.repeat(np.arange(len(users), dtype=np.int32), counts)
        return replace(self.rows.take(self.order[places]), users=numbers, user_ids=np.full(len(users), "", object))


class FittedModel:
    """A model knows only the users and items with a training row. This maps its indices to the split's."""

    def __init__(self, recommender: Any, split: Split, threads: int, abilities: Abilities | None = None) -> None:
        self.recommender, self.split, self.threads = recommender, split, threads
        self.abilities = abilities or abilities_of(type(recommender))
        self.models_copy = split.train.compact()[0]  # which it may change as it likes
        self.train, self.old_users, self.old_items = split.train.compact()
        self.new_users, self.new_items = (np.full(size, -1, dtype=np.int32) for size in split.train.shape)
        self.new_users[self.old_users] = np.arange(len(self.old_users))
        self.new_items[self.old_items] = np.arange(len(self.old_items))

    @property
    def is_blind(self) -> bool:
        """Whether it is scored without known rows that would matter to it."""
        if len(self.split.known) == len(self.split.train):
            return False
        if self.split.by_history:
            return not self.abilities.scores_histories
        return self.abilities.sequential or "sequences" in vars(self.models_copy)  # it is cached there once read

    def validation_rows(self) -> Interactions | None:
        """Those whose user and item the model knows, over its indices."""
        rows = self.split.validation
        if rows is None:
            return None
        rows = rows.take(np.flatnonzero((self.new_users[rows.users] >= 0) & (self.new_items[rows.items] >= 0)))
        users, items = self.new_users[rows.users], self.new_items[rows.items]
        return replace(self.train, users=users, items=items, ratings=rows.ratings, timestamps=rows.timestamps) or None

    def _over_own_items(self, pairs: sparse.csr_matrix) -> sparse.csr_matrix:
        """Entries keep their order."""
        if np.array_equal(self.old_items, np.arange(pairs.shape[1])):
            return pairs
        items = self.new_items[pairs.indices]
        indptr = np.append(0, np.cumsum(items >= 0))[pairs.indptr]
        shape = (pairs.shape[0], len(self.old_items))
        return sparse.csr_matrix((pairs.data[items >= 0], items[items >= 0], indptr), shape)

    def _scorer(self, split: Split) -> tuple[str, Any, np.ndarray]:
        """The method that scores, a function of the split's users that calls it, and whom it can serve."""
        if self.abilities.lists_only:  # it knows users by their ids alone, so it serves cold ones too
            score, has_list = self.recommender.scorer_over(split.test.user_ids)
            return "score", score, has_list
        if split.by_history and self.abilities.scores_histories:
            histories = Histories(split.known, self)
            served = histories.rows.user_counts > 0
            return "score_histories", lambda users: self.recommender.score_histories(histories.of(users)), served
        return (
            "score",
            lambda users: self.recommender.score(self.new_users[users].astype(np.int64)),
            self.new_users >= 0,
        )

    def rank(self, split: Split, depth: int, everyone: bool, held_out: bool = True, by_id_too: bool = False) -> Outputs:
        """Lists for every training user, or only for those with a test row.

        `held_out` adds those rows' ranks. `by_id_too` adds the order in which ties go by id.
        """
        test, seen = split.test, self._over_own_items(split.seen)
        method, score, served = self._scorer(split)
        served = served if everyone and not split.by_history else served & (test.user_counts > 0)
        known = served[test.users] & (self.new_items[test.items] >= 0)
        ranked = rank_items(
            score,
            seen,
            depth,
            np.flatnonzero(served),
            (test.users[known], self.new_items[test.items[known]]) if held_out else None,
            self.threads,
            None if split.negatives is None else self._over_own_items(split.negatives),
            None if split.tie_seed is None else TieOrder.of(test.user_ids, self.train.item_ids, split.tie_seed),
            method,
            by_id_too,
        )
        split_items = np.append(self.old_items, NO_ITEM).astype(np.int32)
        outputs = Outputs(
            lists=split_items[ranked.lists],
            lists_by_id=split_items[ranked.by_id.lists] if ranked.by_id else None,
            list_scores=ranked.scores,
            candidates=served * (seen.shape[1] - np.diff(seen.indptr)),
            negative_scores=ranked.negative_scores,
        )
        if not held_out:
            return outputs
        held = np.full((3, len(test)), np.nan)
        held[:, known] = ranked.held
        if ranked.by_id:
            places_by_id = np.full(len(test), np.nan)
            places_by_id[known] = ranked.by_id.held[2]
            outputs = replace(outputs, held_places_by_id=places_by_id)
        return replace(outputs, held_scores=held[0], held_ranks=held[1], held_places=held[2])

    def predict(self, part: Interactions) -> np.ndarray:
        """A model that sets `predicts_unknown` is also asked about users and items that it lacks, as -1."""
        users, items = self.new_users[part.users].astype(np.int64), self.new_items[part.items].astype(np.int64)
        asked = np.flatnonzero(((users >= 0) & (items >= 0)) | self.abilities.predicts_unknown)
        predictions = np.full(len(part), np.nan)
        for first in range(0, len(asked), _PREDICTIONS_AT_ONCE):
            rows = asked[first : first + _PREDICTIONS_AT_ONCE]
            predictions[rows] = as_array(self.recommender.predict(users[rows], items[rows]), "predict", rows.shape)
        if not np.isfinite(predictions[asked]).all():
            raise RunError("predict returned NaN, infinity or a masked value. Training may have diverged.")
        return predictions
