"""Fitting one model: its generators, its threads and its callbacks."""

import copy
import inspect
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from bench.data.split import Split
from bench.fitting.machine import Meter, limited_threads, seeded
from bench.fitting.task import Computed, Watch
from bench.fitting.trained import Trained
from bench.fitting.validation import validation_score
from bench.messages import progress_bar, warn
from bench.plugins.algorithm import Algorithm


class Training:
    """Times and curves go into `record` as they arise, so that a failed fit keeps them."""

    def __init__(self, algorithm: Algorithm, seed: int, threads: int, record: Computed, watch: Watch | None) -> None:
        self.algorithm, self.seed, self.threads, self.record, self.watch = algorithm, seed, threads, record, watch
        self.validations: list[tuple[int, float]] = []  # each with the count of epochs logged before it
        self.epochs: set[int] = set()

    @contextmanager
    def fitted(self, arguments: dict[str, Any], split: Split, curves: str = "epoch") -> Iterator[Trained]:
        """The fitted model, while its code is loaded and its threads are set."""
        algorithm, threads = self.algorithm, self.threads
        with (
            seeded(self.seed, False),  # for draws made while the plug-in is imported
            algorithm.loaded() as model_class,
            seeded(
                self.seed, "torch" in algorithm.libraries or ("torch" in sys.modules and not algorithm.code.built_in)
            ),
            limited_threads(threads, 1 if algorithm.thread_independent else threads),
        ):
            trained = Trained(
                model_class(**copy.deepcopy(arguments)), split, threads if algorithm.thread_independent else 1
            )
            self._fit(trained, curves)
            yield trained

    def _fit(self, trained: Trained, curves: str) -> None:
        def log(epoch: int, **values: Any) -> None:
            numbers = {name: float(own.detach() if hasattr(own, "detach") else own) for name, own in values.items()}
            points = {f"{curves}/{_curve_name(name)}": number for name, number in numbers.items()}
            for curve, number in points.items():
                self.record.curves.setdefault(curve, []).append((int(epoch), number))
            self.epochs.add(int(epoch))
            bar.set_postfix(numbers, refresh=False)
            bar.update(int(epoch) - bar.n)
            if self.watch:
                self.watch(int(epoch), points)

        def validate() -> float:
            self.validations.append((len(self.epochs), validation_score(trained)))
            return self.validations[-1][1]

        epochs = getattr(trained.model, "epochs", None)
        offered = {"log": log, "validate": trained.split.validation and validate}
        taken = {name: offered[name] for name in offered if name in inspect.signature(trained.model.fit).parameters}
        with (
            progress_bar(self.algorithm.shown, epochs if isinstance(epochs, int) else None, " epochs") as bar,
            Meter(self.record.metrics).phase("train"),
        ):
            trained.model.fit(trained.train.compact()[0], **taken)

    @cached_property
    def best_epoch(self) -> int | None:
        if not self.validations:
            return None
        logged, values = zip(*self.validations, strict=True)
        best = values.index(max(values))
        if not self.epochs:
            warn(f"{self.algorithm.shown} logs no epochs, so the refit takes it to validate once an epoch.")
            return best + 1
        # A model may validate an epoch before it logs that epoch. One count is then short, at every step.
        step = max(1, logged[-1] - logged[-2]) if len(logged) > 1 else len(self.epochs)
        is_short = logged[-1] < len(self.epochs) and (logged[0] + 1) % step == 0
        count, numbers = max(1, logged[best] + is_short), sorted(self.epochs)
        if numbers[-1] > self.algorithm.settings.get("epochs", 0):  # it numbers its steps, and not its epochs
            return count
        return numbers[count - 1] + (numbers[0] == 0)


def _curve_name(name: str) -> str:
    return re.sub(r"[^\w-]", "_", name.replace("@", "_at_"))[:200]
