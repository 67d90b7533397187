"""A fitted model, and taking from it all that any metric could ask for."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bench.data.grouping import group_rows, places_in_groups
from bench.data.ids import ascending
from bench.data.interactions import Interactions
from bench.fitting.scores import as_array, columns_of
from bench.fitting.split_ranking import Scorer, inverse, rank_split
from bench.fitting.training_rows import training_rows
from bench.metrics.outputs import Outputs
from bench.plugins.inspecting import Abilities, abilities_of
from bench.protocols.split import Split
from bench.support.errors import RunError

_PREDICTIONS_AT_ONCE = 1 << 16


class Histories:
    """Users' known rows over the recommender's items, handed out a batch of users at a time."""

    def __init__(self, known: Interactions, fitted: "FittedModel") -> None:
        known = known.where(fitted.item_columns[known.items] >= 0)
        self.rows = replace(known, items=fitted.item_columns[known.items], item_ids=fitted.train.item_ids)
        self._order, self._starts = group_rows(known.users, known.shape[0])

    def of(self, users: np.ndarray) -> Interactions:
        """Its users are numbered from 0 and have no ids, since only what they did may count."""
        counts = self._starts[users + 1] - self._starts[users]
        places = np.repeat(self._starts[users], counts) + places_in_groups(np.append(0, counts.cumsum()))
        numbers = np.repeat(np.arange(len(users), dtype=np.int32), counts)
        return replace(self.rows.take(self._order[places]), users=numbers, user_ids=np.full(len(users), "", object))


class FittedModel:
    """A recommender, with the mapping between its indices and the split's.

    The recommender knows only the users and items with a training row, and the new ones that it says it can score.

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
        self.train, self.user_rows, self._split_items = training_rows(split, self.abilities.scores_new_users)
        self.train_for_fit = replace(self.train)
        self.item_columns = inverse(self._split_items, split.train.shape[1])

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
            split: the one that it was fitted on, or another over the same ids, after which more users may follow.
            depth: the length of a list.
            everyone: list for every training user, and not only for those with a test row.
            held_out: add the ranks of the test rows.
            by_id_too: add the order in which ties go by id.
        """
        scorer = self.scorer(split)
        is_listed = split.test.user_counts > 0
        if everyone and not split.by_history:
            is_listed |= (split.train.user_counts > 0) | self.abilities.lists_only
        scorer = scorer._replace(serves=scorer.serves & is_listed)
        return rank_split(split, scorer, depth, self.threads, held_out, by_id_too)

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

    def scorer(self, split: Split) -> Scorer:
        """Over the items that may be recommended, for all the users whom the recommender can serve."""
        return self._among_available(self._among_all(split), split)

    def _among_all(self, split: Split) -> Scorer:
        """Over all the recommender's items, in its order."""
        recommender, items = self.recommender, self._split_items
        if self.abilities.lists_only:  # it knows users by their ids alone, so it serves cold ones too
            score, has_list = recommender.scorer_over(split.test.user_ids)
            return Scorer("score", score, has_list, items)
        if split.by_history and self.abilities.scores_histories:
            histories = Histories(split.one_row_a_pair(split.known), self)
            has_history = histories.rows.user_counts > 0
            return Scorer(
                "score_histories", lambda users: recommender.score_histories(histories.of(users)), has_history, items
            )
        rows = self.user_rows.astype(np.int64)
        further_users = split.test.user_ids[len(rows) :]  # as a kept model adds from the table of users
        if len(further_users):
            rows = np.append(rows, pd.Index(self.train.user_ids).get_indexer(further_users))
        return Scorer("score", lambda users: recommender.score(rows[users]), rows >= 0, items)

    def _among_available(self, scorer: Scorer, split: Split) -> Scorer:
        """Over the items that may be recommended, with any new ones in their place among the ids."""
        columns = np.flatnonzero(split.is_available[scorer.items])
        if not len(columns):
            raise RunError("Only new items are available here, and the model does not set scores_new_items = True.")
        if self.split.is_new_item.any():
            columns = columns[ascending(self.train.item_ids[columns])]
        if np.array_equal(columns, np.arange(len(scorer.items))):
            return scorer

        def score(users: np.ndarray) -> Any:
            return columns_of(scorer.score(users), columns, scorer.method, (len(users), len(scorer.items)))

        return scorer._replace(score=score, items=scorer.items[columns])
