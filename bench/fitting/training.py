"""Fitting one model: its generators, its threads and its callbacks."""

import copy
import inspect
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bench.data.split import Split
from bench.fitting.machine import Meter, limited_threads, seeded
from bench.fitting.task import Computed, Watch
from bench.fitting.trained import Trained
from bench.fitting.validation import validation_score
from bench.messages import progress_bar
from bench.plugins.algorithm import Algorithm


class Training:
    """Times and curves go into `record` as they arise, so that a failed fit keeps them."""

    def __init__(self, algorithm: Algorithm, seed: int, threads: int, record: Computed, watch: Watch | None) -> None:
        self.algorithm, self.seed, self.threads, self.record, self.watch = algorithm, seed, threads, record, watch
        self.validations: list[float] = []
        self.last_epoch = 0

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
            self.last_epoch = int(epoch)
            bar.set_postfix(numbers, refresh=False)
            bar.update(int(epoch) - bar.n)
            if self.watch:
                self.watch(int(epoch), points)

        def validate() -> float:
            self.validations.append(validation_score(trained))
            return self.validations[-1]

        epochs = getattr(trained.model, "epochs", None)
        offered = {"log": log, "validate": trained.split.validation and validate}
        taken = {name: offered[name] for name in offered if name in inspect.signature(trained.model.fit).parameters}
        with (
            progress_bar(self.algorithm.shown, epochs if isinstance(epochs, int) else None, " epochs") as bar,
            Meter(self.record.metrics).phase("train"),
        ):
            trained.model.fit(trained.train.compact()[0], **taken)

    @property
    def best_epoch(self) -> int | None:
        """A model that validates less often than it logs is taken to do so at even steps."""
        if not self.validations:
            return None
        step = max(1, round(self.last_epoch / len(self.validations)))
        return step * (1 + self.validations.index(max(self.validations)))


def _curve_name(name: str) -> str:
    return re.sub(r"[^\w-]", "_", name.replace("@", "_at_"))[:200]
