"""Fitting one model, and taking from it all that any metric could ask for."""

import copy
import inspect
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, cast

import numpy as np
from scipy import sparse

from bench.algorithms.protocol import Log, Model, Predictor, Validate
from bench.data.interactions import Interactions
from bench.data.split import Split
from bench.errors import RunError
from bench.fitting.algorithm import Algorithm
from bench.fitting.machine import Meter, limited_threads, seeded
from bench.fitting.task import Computed
from bench.fitting.topk import as_array, rank_items
from bench.messages import progress_bar
from bench.metrics.outputs import NO_ITEM, Outputs

_PREDICTIONS_AT_ONCE = 1 << 16


class Trained:
    """A model knows only the users and items with a training row. This maps its indices to the split's."""

    def __init__(self, model: Model, split: Split, threads: int) -> None:
        self.model, self.split, self.threads = model, split, threads
        self.train, self.old_users, self.old_items = split.train.compact()
        self.new_users, self.new_items = (np.full(size, -1, dtype=np.int32) for size in split.train.shape)
        self.new_users[self.old_users] = np.arange(len(self.old_users))
        self.new_items[self.old_items] = np.arange(len(self.old_items))

    def _known_rows(self, part: Interactions) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        users, items = self.new_users[part.users], self.new_items[part.items]
        known = (users >= 0) & (items >= 0)
        return known, users[known], items[known]

    def rank(self, part: Interactions, seen: sparse.csr_matrix, depth: int, everyone: bool) -> Outputs:
        """Lists for every training user, or only for those with a row in `part`."""
        if self.train.shape != seen.shape:
            seen = seen[self.old_users][:, self.old_items]
        known, held_users, held_items = self._known_rows(part)
        users = np.flatnonzero((self.split.train if everyone else part).user_counts[self.old_users])
        ranked = rank_items(self.model.score, seen, depth, users, (held_users, held_items), self.threads)
        held = np.full((3, len(part)), np.nan)
        held[:, known] = ranked.held
        return Outputs(
            lists=self._for_all_users(np.append(self.old_items, NO_ITEM).astype(np.int32)[ranked.lists], NO_ITEM),
            list_scores=self._for_all_users(ranked.scores, np.nan),
            held_scores=held[0],
            held_ranks=held[1],
            held_places=held[2],
            candidates=self._for_all_users(seen.shape[1] - np.diff(seen.indptr), 0),
        )

    def _for_all_users(self, values: np.ndarray, filler: float) -> np.ndarray:
        spread = np.full((len(self.new_users), *values.shape[1:]), filler, dtype=values.dtype)
        spread[self.old_users] = values
        return spread

    def predict(self, part: Interactions) -> np.ndarray:
        known, users, items = self._known_rows(part)
        values = np.empty(len(users))
        for first in range(0, len(users), _PREDICTIONS_AT_ONCE):
            rows = slice(first, first + _PREDICTIONS_AT_ONCE)
            predicted = cast(Predictor, self.model).predict(users[rows].astype(np.int64), items[rows].astype(np.int64))
            values[rows] = as_array(predicted, "predict", values[rows].shape)
        if not np.isfinite(values).all():
            raise RunError("predict returned NaN or infinity. Training may have diverged.")
        predictions = np.full(len(part), np.nan)
        predictions[known] = values
        return predictions


def _logger(bar: Any, record: Computed) -> Log:
    def log(epoch: int, **values: float) -> None:
        numbers = {name: float(value.detach() if hasattr(value, "detach") else value) for name, value in values.items()}
        for name, number in numbers.items():
            curve = "epoch/" + re.sub(r"[^\w-]", "_", name.replace("@", "_at_"))[:200]
            record.curves.setdefault(curve, []).append((int(epoch), number))
        bar.set_postfix(numbers, refresh=False)
        bar.update(int(epoch) - bar.n)

    return log


@contextmanager
def fitted_model(
    algorithm: Algorithm,
    arguments: dict[str, Any],
    split: Split,
    seed: int,
    threads: int,
    record: Computed,
    validator: Callable[[Trained], Validate | None],
) -> Iterator[Trained]:
    """The fitted model, while its code is loaded and its threads are set.

    Times and curves go into `record` as they arise, so that a failed fit keeps them.
    """
    with (
        seeded(seed, False),  # for draws made while the plug-in is imported
        algorithm.code.loaded() as model_class,
        seeded(seed, "torch" in algorithm.code.libraries or ("torch" in sys.modules and not algorithm.code.built_in)),
        limited_threads(threads, 1 if algorithm.thread_independent else threads),
    ):
        model = model_class(**copy.deepcopy(arguments))
        trained = Trained(model, split, threads if algorithm.thread_independent else 1)
        epochs = getattr(model, "epochs", None)
        with progress_bar(algorithm.label, epochs if isinstance(epochs, int) else None, " epochs") as bar:
            offered = {"log": _logger(bar, record), "validate": validator(trained)}
            taken = inspect.signature(model.fit).parameters
            with Meter(record.metrics).phase("train"):
                model.fit(trained.train.compact()[0], **{name: offered[name] for name in offered if name in taken})
        yield trained


def outputs_of(trained: Trained, predicts: bool, depth: int, everyone: bool, record: Computed) -> Outputs:
    meter, test, seen = Meter(record.metrics), trained.split.test, trained.split.seen
    predictions = None
    if predicts:
        with meter.phase("predict"):
            predictions = trained.predict(test)
    with meter.phase("recommend"):
        return replace(trained.rank(test, seen, depth, everyone), predictions=predictions)
