"""Fitting one model: its generators, its threads and its callbacks."""

import copy
import inspect
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bench.fitting.fitted_model import FittedModel
from bench.fitting.generators import seeded
from bench.fitting.machine import Meter, limited_threads
from bench.fitting.task import RunContents, Watch
from bench.fitting.validation import validation_score
from bench.plugins.model import Model
from bench.protocols.split import Split
from bench.support.messages import progress_bar


class Trainer:
    """One model's fit and, after it has stopped early, its refit.

    Times and curves go into `record` as they arise, so that a failed fit keeps them. In a refit, `validate` gives
    the first fit's scores again, in their order. So the model stops where it stopped then, by its own rule.
    """

    def __init__(self, model: Model, seed: int, threads: int, record: RunContents, watch: Watch | None) -> None:
        self.model, self.seed, self.threads, self.record, self.watch = model, seed, threads, record, watch
        self._scores: list[float] = []
        self._epochs: list[int] = []
        self._stopped_epoch: int | None = None  # of a library's class that validates by itself

    @contextmanager
    def fitted(self, arguments: dict[str, Any], split: Split, is_refit: bool = False) -> Iterator[FittedModel]:
        """The fitted model, while its generators and threads are set."""
        with seeded(self.seed):  # for draws made while a plug-in is imported
            model_class = self.model.load_class()
        is_thread_independent = self.model.abilities.thread_independent
        with seeded(self.seed), limited_threads(self.threads, 1 if is_thread_independent else self.threads):
            recommender = model_class(**copy.deepcopy(arguments))
            trained = FittedModel(
                recommender, split, self.threads if is_thread_independent else 1, self.model.abilities
            )
            if is_refit and self._stopped_epoch:
                recommender.limit_epochs(self._stopped_epoch)
            self._fit(trained, is_refit)
            if self.model.adapter and not is_refit:
                self._stopped_epoch = getattr(recommender, "stopped_epoch", None)
            yield trained

    def _fit(self, trained: FittedModel, is_refit: bool) -> None:
        prefix, replayed = "refit" if is_refit else "epoch", iter(self._scores)

        def log(epoch: int, **values: Any) -> None:
            numbers = {name: _as_number(value) for name, value in values.items()}
            points = {f"{prefix}/{_curve_name(name)}": number for name, number in numbers.items()}
            for curve, number in points.items():
                self.record.curves.setdefault(curve, []).append((int(epoch), number))
            if not is_refit:
                self._epochs.append(int(epoch))
            bar.set_postfix(numbers, refresh=False)
            bar.update(int(epoch) - bar.n)
            if self.watch:
                self.watch(int(epoch), points)

        def validate() -> float:
            self._scores.append(validation_score(trained))
            return self._scores[-1]

        def validate_as_before() -> float:
            return next(replayed, self._scores[-1])

        offered: dict[str, Any] = {"log": log, "validate": validate if trained.split.validation else None}
        if is_refit and self._scores:
            offered["validate"] = validate_as_before
        fit_takes = inspect.signature(trained.recommender.fit).parameters
        if self.model.adapter and "validation" in fit_takes:
            offered["validation"] = trained.validation_rows() if self.model.stops_early else None
        epochs = getattr(trained.recommender, "epochs", None)
        with (
            progress_bar(self.model.shown, epochs if isinstance(epochs, int) else None, " epochs") as bar,
            Meter(self.record.metrics).phase("train"),
        ):
            trained.recommender.fit(
                trained.models_copy, **{name: offered[name] for name in offered if name in fit_takes}
            )

    @property
    def best_epoch(self) -> int | None:
        """The count of epochs up to the best one, if the model logged and validated each epoch once."""
        if self._stopped_epoch:
            return self._stopped_epoch
        logged = sorted(set(self._epochs))
        is_one_to_one = len(logged) == len(self._scores) and logged[-1:] in ([len(logged)], [len(logged) - 1])
        return self._scores.index(max(self._scores)) + 1 if self._scores and is_one_to_one else None


def _as_number(value: Any) -> float:
    return float(value.detach() if hasattr(value, "detach") else value)


def _curve_name(name: str) -> str:
    return re.sub(r"[^\w-]", "_", name.replace("@", "_at_"))[:200]
