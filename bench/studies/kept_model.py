"""A fitted model for the caller to keep, which recommends by the data's own ids."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bench.data.interactions import Interactions
from bench.evaluation.list_tables import list_rows
from bench.fitting.fit_task import Kept
from bench.plugins.importing import borrowing
from bench.plugins.model import Model
from bench.protocols.split import Split
from bench.support.errors import InputError
from bench.support.messages import warn


class KeptModel:
    """`fitted` is the model's own object, whose attributes also show through this one."""

    def __init__(self, kept: Kept, model: Model) -> None:
        self.fitted = kept.fitted.recommender
        self._fitted_model = kept.fitted
        self._modules = kept.modules
        self._model = model

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "fitted"), name)

    def recommend(self, users: Any = None, k: int = 10, *, history: Sequence[Any] | None = None) -> pd.DataFrame:
        """The best `k` unseen items, as rows of user, item, rank and score.

        Give one user's id or several, or a `history` of item ids, oldest first.
        """
        if (users is None) == (history is None):
            raise InputError("Give users or history, one of the two.")
        if not isinstance(k, int | np.integer) or k < 1:
            raise InputError(f"k={k} should be a whole number from 1 on.")
        split = self._split_for_users(users) if history is None else self._split_for_history(history)
        split = replace(split, negatives=None)
        ties_by_id = self._fitted_model.split.ties_by_id
        with borrowing(self._model.code, self._modules):  # for what it imports while scoring
            outputs = self._fitted_model.rank(split, k, everyone=False, held_out=False, by_id_too=ties_by_id)
        outputs = outputs.with_ties_by_id()
        assert outputs.lists is not None
        rows = pd.DataFrame(list_rows(outputs, outputs.lists, split.test))
        return rows if history is None else rows.drop(columns="user")

    def _rows(self, users: np.ndarray, items: np.ndarray) -> Interactions:
        """These pairs over the split's ids, with the training part's mean rating and its latest time."""
        train = self._fitted_model.split.train
        return replace(
            train,
            users=users.astype(np.int32),
            items=items.astype(np.int32),
            ratings=np.full(len(users), train.ratings.mean()),
            timestamps=np.full(len(users), train.timestamps.max()),
            is_relevant=None,
            propensities=None,
        )

    def _split_for_users(self, users: Any) -> Split:
        """The model's split with a test row for each of these users, since only tested users are ranked."""
        split, ids = self._fitted_model.split, pd.Index(_as_ids(users), dtype=object)
        with_a_history = split.train.user_ids[split.served_row_counts > 0]
        unknown_ids = ids[~(ids.isin(with_a_history) | ids.isin(self._fitted_model.train.user_ids))]
        if len(unknown_ids):
            raise InputError(f"The model does not know the user {unknown_ids[0]!r}. Give their history=[...].")
        user_ids = np.append(split.train.user_ids, ids.difference(split.train.user_ids))
        rows = self._rows(pd.Index(user_ids).get_indexer(ids), np.zeros(len(ids)))
        parts = split.parts | {"test": rows} | ({"whole_train": split.whole_train} if split.whole_train else {})
        return split.with_parts({name: replace(part, user_ids=user_ids) for name, part in parts.items()})

    def _split_for_history(self, history: Sequence[Any]) -> Split:
        """A split of one user, whose known rows are this history."""
        if not self._model.abilities.scores_histories or self._model.abilities.lists_only:
            raise InputError(f"{self._model.label} has no score_histories method, so it serves only its own users.")
        split = self._fitted_model.split
        items = pd.Index(split.train.item_ids).get_indexer(_as_ids(history))
        known = items[(items >= 0) & (self._fitted_model.item_columns[items] >= 0)]
        if not len(known):
            raise InputError("No item of this history has a training row.")
        if len(known) < len(items):
            warn(f"{len(items) - len(known):,} items of this history have no training row, and are left out.")
        rows = self._rows(np.zeros(len(known)), known)
        return Split(
            rows,
            rows,
            by_history=True,
            exclude_seen=split.exclude_seen,
            tie_seed=split.tie_seed,
            available=split.available,
        )


def _as_ids(values: Any) -> list[str]:
    """One id or several, as text."""
    if isinstance(values, Iterable) and not isinstance(values, str):
        return [str(value) for value in values]
    return [str(values)]
