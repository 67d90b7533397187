"""Fitting one model: its generators, its threads and its callbacks."""

import copy
import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from bench.fitting.fitted_model import FittedModel
from bench.fitting.generators import seeded
from bench.fitting.machine import Meter, limited_threads
from bench.fitting.scores import is_tensor
from bench.fitting.task import RunContents, Watch
from bench.fitting.validation import validation_score
from bench.plugins.model import Model
from bench.protocols.split import Split
from bench.support.messages import progress_bar


class Trainer:
    """One model's fit and, after it has stopped early, its refit.

    Times and curves go into `contents` as they arise, so that a failed fit keeps them. In a refit, `validate` gives
    the first fit's scores again, in their order. So the model stops where it stopped then, by its own rule.
    """

    def __init__(self, model: Model, seed: int, threads: int, contents: RunContents, watch: Watch | None) -> None:
        self.model = model
        self.seed = seed
        self.threads = threads
        self.contents = contents
        self.watch = watch
        self._validation_scores: list[float] = []
        self._logged_epochs: set[int] = set()
        self._stopped_epoch: int | None = None  # of a library's class that validates by itself

    @contextmanager
    def fitted(self, arguments: dict[str, Any], split: Split, is_refit: bool = False) -> Iterator[FittedModel]:
        """The fitted model, while its generators and threads are set."""
        with seeded(self.seed):  # for draws made while a plug-in is imported
            model_class = self.model.load_class()
        # A model whose result must not depend on the threads gets them for batches of users, and none for BLAS.
        abilities = self.model.abilities
        blas_threads = 1 if abilities.thread_independent else self.threads
        ranking_threads = self.threads if abilities.thread_independent else 1
        with seeded(self.seed), limited_threads(self.threads, blas_threads):
            recommender = model_class(**copy.deepcopy(arguments))
            fitted = FittedModel(recommender, split, ranking_threads, abilities)
            if is_refit and self._stopped_epoch:
                recommender.limit_epochs(self._stopped_epoch)
            self._fit(fitted, is_refit)
            if self.model.adapter and not is_refit:
                self._stopped_epoch = getattr(recommender, "stopped_epoch", None)
            yield fitted

    @property
    def best_epoch(self) -> int | None:
        """The count of epochs up to the best one, if the model logged and validated each epoch once."""
        if self._stopped_epoch:
            return self._stopped_epoch
        scores = self._validation_scores
        if not scores or len(self._logged_epochs) != len(scores):
            return None
        if max(self._logged_epochs) not in (len(scores), len(scores) - 1):  # it may count from 1 or from 0
            return None
        return scores.index(max(scores)) + 1

    def _fit(self, fitted: FittedModel, is_refit: bool) -> None:
        """Call `fit` with those of `log`, `validate` and `validation` that it takes."""
        recommender = fitted.recommender
        parameters = inspect.signature(recommender.fit).parameters
        extras: dict[str, Any] = {}
        if "validate" in parameters:
            extras["validate"] = self._validate_callback(fitted, is_refit)
        if "validation" in parameters and self.model.adapter:
            extras["validation"] = fitted.validation_rows() if self.model.stops_early else None
        epochs = getattr(recommender, "epochs", None)
        with (
            progress_bar(self.model.shown, epochs if isinstance(epochs, int) else None, " epochs") as bar,
            Meter(self.contents.metrics).phase("train"),
        ):
            if "log" in parameters:
                extras["log"] = self._log_callback(bar, is_refit)
            recommender.fit(fitted.train_for_fit, **extras)

    def _log_callback(self, bar: Any, is_refit: bool) -> Callable[..., None]:
        prefix = "refit" if is_refit else "epoch"

        def log(epoch: int, **values: Any) -> None:
            epoch = int(epoch)
            numbers = {name: _as_number(value) for name, value in values.items()}
            points = {f"{prefix}/{_curve_name(name)}": number for name, number in numbers.items()}
            for curve, number in points.items():
                self.contents.curves.setdefault(curve, []).append((epoch, number))
            if not is_refit:
                self._logged_epochs.add(epoch)
            bar.set_postfix(numbers, refresh=False)
            bar.update(epoch - bar.n)
            if self.watch:
                self.watch(epoch, points)

        return log

    def _validate_callback(self, fitted: FittedModel, is_refit: bool) -> Callable[[], float] | None:
        scores = self._validation_scores
        if is_refit and scores:
            replayed = iter(scores)
            return lambda: next(replayed, scores[-1])
        if not fitted.split.validation:
            return None

        def validate() -> float:
            scores.append(validation_score(fitted))
            return scores[-1]

        return validate


def _as_number(value: Any) -> float:
    return float(value.detach() if is_tensor(value) else value)


def _curve_name(name: str) -> str:
    """In the signs that MLflow allows."""
    return re.sub(r"[^\w-]", "_", name.replace("@", "_at_"))[:200]
