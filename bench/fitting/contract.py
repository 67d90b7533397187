"""The checks that every algorithm should pass, on small generated data."""

import traceback
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from bench.data.features.table import FeatureTable
from bench.data.ids import Ids
from bench.data.interactions import Interactions
from bench.fitting.fit_task import FitTask
from bench.fitting.fitted_model import Histories
from bench.fitting.scores import as_array
from bench.fitting.task import RunContents
from bench.metrics.outputs import NO_ITEM, Outputs
from bench.plugins.model import Model
from bench.protocols.split import Split
from bench.protocols.splits.held_out_items import HeldOutItems
from bench.protocols.splits.next_item import NextItem
from bench.protocols.splits.per_user import PerUser
from bench.support.errors import RunError


def _generated(users: int, items: int, density: float) -> Interactions:
    generator = np.random.default_rng(0)
    rows, columns = np.nonzero(generator.random((users, items)) < density)
    data = Interactions.from_columns(
        # Ids that are not their own indices, so that a model which confuses the two fails.
        Ids(rows, np.arange(users) * 7 + 3),
        Ids(columns, np.arange(items) ** 2),
        ratings=generator.integers(1, 6, len(rows)).astype(np.float64),
        timestamps=1.6e9 + generator.integers(10**7, size=len(rows)),
    )
    data = data.compact().interactions
    # Each table has one id more than the interactions.
    user_ids, item_ids = np.append(data.user_ids, "1"), np.append(data.item_ids, "2")
    user_frame = pd.DataFrame({"group": np.resize(["a", "b"], len(user_ids))}, index=user_ids)
    genres = np.resize(["a|b", "b", "c"], len(item_ids))
    item_frame = pd.DataFrame({"title": "generated", "genres": genres}, index=item_ids)
    user_table = FeatureTable("user", user_frame, {"group": "category"})
    item_table = FeatureTable("item", item_frame, {"title": "text", "genres": "list"})
    return replace(
        data, user_table=user_table, item_table=item_table, propensities=generator.uniform(0.1, 0.5, len(data))
    )


def _split(data: Interactions) -> Split:
    return PerUser(seed=0, validation=True).apply(data)


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise RunError(problem)


def _require_alike(scores: Callable[[np.ndarray], np.ndarray], user_count: int, whose: str) -> None:
    together = scores(np.arange(user_count))
    for rows in (np.array([user_count - 1]), np.array([5, 2, 9])):
        alike = np.allclose(scores(rows), together[rows], rtol=1e-3, atol=1e-5)
        _require(alike, f"{whose} scores depend on who else is in the batch, or change from call to call.")


class Contract:
    """Each public method is one check, and raises if the algorithm fails it."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.data = _generated(users=30, items=45, density=0.3)

    def _task(self, seed: int) -> FitTask:
        return FitTask(self.model, seed, device="cpu", threads=1, depth=10)

    def _outputs(self, split: Split, seed: int = 0) -> Outputs:
        task = self._task(seed)
        split = split.with_new_items if self.model.abilities.scores_new_items else split
        contents = task.compute(split, 1)
        _require(not contents.error, str(contents.error))
        outputs = task.decode(contents.artifacts, split)
        assert outputs.lists is not None
        _require((outputs.lists != NO_ITEM).any(), "No user got a list, as every score is -inf.")
        return outputs

    def _lists(self, seed: int) -> np.ndarray:
        return np.asarray(self._outputs(_split(self.data), seed).lists)

    def takes_more_items_than_users(self) -> None:
        self._outputs(_split(self.data))

    def takes_more_users_than_items(self) -> None:
        self._outputs(_split(_generated(users=45, items=20, density=0.4)))

    def takes_a_rating_of_zero(self) -> None:
        self._outputs(_split(replace(self.data, ratings=self.data.ratings - 1)))

    def takes_data_without_ratings_or_times(self) -> None:
        rows = len(self.data)
        self._outputs(_split(replace(self.data, ratings=np.ones(rows), timestamps=np.zeros(rows), has_ratings=False)))

    def takes_data_without_item_features(self) -> None:
        abilities = self.model.abilities
        if abilities.needs_features or abilities.scores_new_items or abilities.scores_new_users:
            return
        self._outputs(_split(replace(self.data, user_table=FeatureTable("user"), item_table=FeatureTable("item"))))

    def scores_new_items_if_it_says_so(self) -> None:
        if self.model.abilities.scores_new_items:
            self._outputs(HeldOutItems(name="held_out_items", items=0.2, validation=True).apply(self.data))

    def scores_histories_if_it_says_so(self) -> None:
        if not self.model.abilities.scores_histories:
            return
        split = NextItem(name="next_item", validation=True).apply(self.data)
        self._outputs(split)
        with self._task(0).fitted(split, 1, RunContents()) as fitted:
            histories = Histories(split.known, fitted)
            item_count = fitted.train.shape[1]

            def scores(users: np.ndarray) -> np.ndarray:
                returned = fitted.recommender.score_histories(histories.of(users))
                return as_array(returned, "score_histories", (len(users), item_count)).copy()

            _require_alike(scores, split.train.shape[0], "A history's")

    def repeats_under_one_seed(self) -> None:
        _require(
            np.array_equal(self._lists(0), self._lists(0)),
            "Two fits with seed 0 gave different lists. Is 0 taken for no seed?",
        )

    def is_deterministic_if_it_says_so(self) -> None:
        if self.model.abilities.deterministic:
            _require(
                np.array_equal(self._lists(1), self._lists(2)),
                "It sets deterministic = True, but the seed changes its lists.",
            )

    def scores_alike_in_any_batch(self) -> None:
        with self._task(0).fitted(_split(self.data), 1, RunContents()) as fitted:
            user_count, item_count = fitted.train.shape

            def scores(users: np.ndarray) -> np.ndarray:
                return as_array(fitted.recommender.score(users), "score", (len(users), item_count)).copy()

            _require_alike(scores, user_count, "A user's")


CHECKS = [name for name in vars(Contract) if not name.startswith("_")]


def problem_with(model: Model, check: str) -> str | None:
    """What goes wrong in one of `CHECKS`, if anything does."""
    try:
        getattr(Contract(model), check)()
    except RunError as error:
        return str(error)
    except Exception:
        return traceback.format_exc()
    return None
