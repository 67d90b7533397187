"""A fitted model, and taking from it all that any metric could ask for."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from bench.data.grouping import group_rows, places_in_groups
from bench.data.interactions import Interactions
from bench.fitting.scores import as_array
from bench.fitting.ties import TieOrder
from bench.fitting.topk import rank_items
from bench.metrics.outputs import NO_ITEM, Outputs
from bench.plugins.inspecting import Abilities, abilities_of
from bench.protocols.split import Split
from bench.support.errors import RunError

_PREDICTIONS_AT_ONCE = 1 << 16


class Histories:
    """Users' known rows over the recommender's items, handed out a batch of users at a time."""

    def __init__(self, known: Interactions, fitted: "FittedModel") -> None:
        known = known.where(fitted.item_columns[known.items] >= 0)
        self.rows = replace(
            known,
            items=fitted.item_columns[known.items],
            item_ids=fitted.train.item_ids,
            item_features=fitted.train.item_features,
        )
        self._order, self._starts = group_rows(known.users, known.shape[0])

    def of(self, users: np.ndarray) -> Interactions:
        """Its users are numbered from 0 and have no ids, since only what they did may count."""
        counts = self._starts[users + 1] - self._starts[users]
        places = np.repeat(self._starts[users], counts) + places_in_groups(np.append(0, counts.cumsum()))
        numbers = np.repeat(np.arange(len(users), dtype=np.int32), counts)
        return replace(self.rows.take(self._order[places]), users=numbers, user_ids=np.full(len(users), "", object))


class _Scorer(NamedTuple):
    """The recommender's method by name, a function of the split's users that calls it, and whom it can serve."""

    method: str
    score: Callable[[np.ndarray], Any]
    serves: np.ndarray


class FittedModel:
    """A recommender, with the mapping between its indices and the split's.

    The recommender knows only the users with a training row, and the items that the split can recommend.

    Attributes:
        train: the training part over the recommender's indices.
        train_for_fit: the copy of that which `fit` gets, and may change as it likes.
        user_rows: for each of the split's users, their index in `train`, or -1.
        item_columns: the same for each of the split's items.
    """

    def __init__(self, recommender: Any, split: Split, threads: int, abilities: Abilities | None = None) -> None:
        self.recommender = recommender
        self.split = split
        self.threads = threads
        self.abilities = abilities or abilities_of(type(recommender))
        self.train, split_users, self._split_items = split.train.compact(split.recommendable)
        self.train_for_fit = split.train.compact(split.recommendable).interactions
        self.user_rows = _inverse(split_users, split.train.shape[0])
        self.item_columns = _inverse(self._split_items, split.train.shape[1])

    @property
    def is_blind(self) -> bool:
        """Whether it is scored without known rows that would matter to it."""
        if len(self.split.known) == len(self.split.train):
            return False
        if self.split.by_history:
            return not self.abilities.scores_histories
        has_read_sequences = "sequences" in vars(self.train_for_fit)  # they are cached there once read
        return self.abilities.sequential or has_read_sequences

    def validation_rows(self) -> Interactions | None:
        """Those whose user and item the recommender knows, over its indices. None if there are none."""
        validation = self.split.validation
        if validation is None:
            return None
        rows = validation.where((self.user_rows[validation.users] >= 0) & (self.item_columns[validation.items] >= 0))
        if not rows:
            return None
        users, items = self.user_rows[rows.users], self.item_columns[rows.items]
        return replace(self.train, users=users, items=items, ratings=rows.ratings, timestamps=rows.timestamps)

    def rank(self, split: Split, depth: int, everyone: bool, held_out: bool = True, by_id_too: bool = False) -> Outputs:
        """Lists and ranks, over the split's indices.

        Args:
            split: the one that it was fitted on, or another over the same ids.
            depth: the length of a list.
            everyone: list for every training user, and not only for those with a test row.
            held_out: add the ranks of the test rows.
            by_id_too: add the order in which ties go by id.
        """
        test = split.test
        seen = self._over_its_items(split.seen)
        method, score, served = self._scorer(split)
        if split.by_history or not everyone:
            served = served & (test.user_counts > 0)
        test_columns = self.item_columns[test.items]
        is_ranked = served[test.users] & (test_columns >= 0)
        ranked = rank_items(
            score,
            seen,
            depth,
            users=np.flatnonzero(served),
            held_out=(test.users[is_ranked], test_columns[is_ranked]) if held_out else None,
            threads=self.threads,
            negatives=None if split.negatives is None else self._over_its_items(split.negatives),
            ties=None if split.tie_seed is None else TieOrder.of(test.user_ids, self.train.item_ids, split.tie_seed),
            method=method,
            by_id_too=by_id_too,
        )
        split_items = np.append(self._split_items, NO_ITEM).astype(np.int32)  # NO_ITEM is -1, and so maps to itself
        outputs = Outputs(
            lists=split_items[ranked.lists],
            lists_by_id=split_items[ranked.by_id.lists] if ranked.by_id else None,
            list_scores=ranked.scores,
            candidates=np.where(served, seen.shape[1] - np.diff(seen.indptr), 0),
            negative_scores=ranked.negative_scores,
        )
        if not held_out:
            return outputs
        return replace(
            outputs,
            held_scores=_spread(ranked.held_scores, is_ranked),
            held_ranks=_spread(ranked.held_ranks, is_ranked),
            held_places=_spread(ranked.held_places, is_ranked),
            held_places_by_id=_spread(ranked.by_id.held_places, is_ranked) if ranked.by_id else None,
        )

    def predict(self, part: Interactions) -> np.ndarray:
        """A rating for each row, or NaN where the recommender lacks the user or the item.

        One that sets `predicts_unknown` is asked about those too, with -1 for what it lacks.
        """
        users, items = self.user_rows[part.users].astype(np.int64), self.item_columns[part.items].astype(np.int64)
        asked = np.flatnonzero(((users >= 0) & (items >= 0)) | self.abilities.predicts_unknown)
        predictions = np.full(len(part), np.nan)
        for first in range(0, len(asked), _PREDICTIONS_AT_ONCE):
            rows = asked[first : first + _PREDICTIONS_AT_ONCE]
            predictions[rows] = as_array(self.recommender.predict(users[rows], items[rows]), "predict", rows.shape)
        if not np.isfinite(predictions[asked]).all():
            raise RunError("predict returned NaN, infinity or a masked value. Training may have diverged.")
        return predictions

    def _over_its_items(self, pairs: sparse.csr_matrix) -> sparse.csr_matrix:
        """The split's users x the recommender's items. Entries keep their order."""
        if np.array_equal(self._split_items, np.arange(pairs.shape[1])):
            return pairs
        columns = self.item_columns[pairs.indices]
        is_kept = columns >= 0
        indptr = np.append(0, np.cumsum(is_kept))[pairs.indptr]
        shape = (pairs.shape[0], len(self._split_items))
        return sparse.csr_matrix((pairs.data[is_kept], columns[is_kept], indptr), shape)

    def _scorer(self, split: Split) -> _Scorer:
        if self.abilities.lists_only:  # it knows users by their ids alone, so it serves cold ones too
            score, has_list = self.recommender.scorer_over(split.test.user_ids)
            return _Scorer("score", score, has_list)
        if split.by_history and self.abilities.scores_histories:
            histories = Histories(split.known, self)
            return _Scorer(
                "score_histories",
                lambda users: self.recommender.score_histories(histories.of(users)),
                histories.rows.user_counts > 0,
            )
        return _Scorer(
            "score", lambda users: self.recommender.score(self.user_rows[users].astype(np.int64)), self.user_rows >= 0
        )


def _inverse(indices: np.ndarray, size: int) -> np.ndarray:
    """For each number below `size`, its place in `indices`, or -1."""
    places = np.full(size, -1, dtype=np.int32)
    places[indices] = np.arange(len(indices))
    return places


def _spread(values: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The values where the mask is true, and NaN elsewhere."""
    spread = np.full(len(mask), np.nan)
    spread[mask] = values
    return spread
