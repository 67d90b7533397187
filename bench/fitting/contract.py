"""The checks that every algorithm should pass, on small generated data."""

import traceback
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from bench.data.ids import Ids
from bench.data.interactions import Interactions
from bench.fitting.fit_task import FitTask
from bench.fitting.fitted_model import Histories
from bench.fitting.ranked import as_array
from bench.fitting.task import RunContents
from bench.metrics.outputs import NO_ITEM, Outputs
from bench.plugins.model import Model
from bench.protocols.split import Split
from bench.protocols.splits.next_item import NextItem
from bench.protocols.splits.per_user import PerUser
from bench.support.errors import RunError


def _generated(users: int, items: int, density: float) -> Interactions:
    generator = np.random.default_rng(0)
    rows, columns = np.nonzero(generator.random((users, items)) < density)
    genres = ["a|b", "b", "c"]
    data = Interactions.from_columns(
        Ids(rows, np.arange(users) * 7 + 3),
        Ids(columns, np.arange(items) ** 2),
        generator.integers(1, 6, len(rows)).astype(np.float64),
        1.6e9 + generator.integers(10**7, size=len(rows)),
    ).compact()[0]
    return data.with_features(
        pd.DataFrame({"title": "generated", "genres": np.resize(genres, data.shape[1])}, index=data.item_ids)
    )


def _split(data: Interactions) -> Split:
    return PerUser(seed=0, validation=True).apply(data)


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise RunError(problem)


def _require_alike(scores: Callable[[np.ndarray], np.ndarray], users: int, whose: str) -> None:
    together = scores(np.arange(users))
    for rows in (np.array([users - 1]), np.array([5, 2, 9])):
        alike = np.allclose(scores(rows), together[rows], rtol=1e-3, atol=1e-5)
        _require(alike, f"{whose} scores depend on who else is in the batch, or change from call to call.")


class Contract:
    """Each public method is one check, and raises if the algorithm fails it."""

    def __init__(self, model: Model) -> None:
        self.model, self.data = model, _generated(30, 45, 0.3)

    def _task(self, seed: int) -> FitTask:
        return FitTask(self.model, seed, "cpu", 1, 10)

    def _outputs(self, split: Split, seed: int = 0) -> Outputs:
        task = self._task(seed)
        computed = task.compute(split, 1)
        _require(not computed.error, str(computed.error))
        outputs = task.decode(computed.artifacts, split)
        assert outputs.lists is not None
        _require((outputs.lists != NO_ITEM).any(), "No user got a list, as every score is -inf.")
        return outputs

    def _lists(self, seed: int) -> np.ndarray:
        return np.asarray(self._outputs(_split(self.data), seed).lists)

    def takes_more_items_than_users(self) -> None:
        self._outputs(_split(self.data))

    def takes_more_users_than_items(self) -> None:
        self._outputs(_split(_generated(45, 20, 0.4)))

    def takes_a_rating_of_zero(self) -> None:
        self._outputs(_split(replace(self.data, ratings=self.data.ratings - 1)))

    def takes_data_without_ratings_or_times(self) -> None:
        rows = len(self.data)
        self._outputs(_split(replace(self.data, ratings=np.ones(rows), timestamps=np.zeros(rows), has_ratings=False)))

    def takes_data_without_item_features(self) -> None:
        self._outputs(_split(replace(self.data, item_features=None)))

    def scores_histories_if_it_says_so(self) -> None:
        if not self.model.abilities.scores_histories:
            return
        split = NextItem(name="next_item", validation=True).apply(self.data)
        self._outputs(split)
        with self._task(0).fitted(split, 1, RunContents()) as trained:
            histories, items = Histories(split.known, trained), trained.train.shape[1]

            def scores(users: np.ndarray) -> np.ndarray:
                return as_array(
                    trained.recommender.score_histories(histories.of(users)), "score_histories", (len(users), items)
                ).copy()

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
        with self._task(0).fitted(_split(self.data), 1, RunContents()) as trained:
            users, items = trained.train.shape

            def scores(rows: np.ndarray) -> np.ndarray:
                return as_array(trained.recommender.score(rows), "score", (len(rows), items)).copy()

            _require_alike(scores, users, "A user's")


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
