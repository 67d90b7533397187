"""The fit of a recommender as a task: its key, its outputs, and what becomes of its errors."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from bench.data.split import Split
from bench.digest import digest
from bench.errors import InputError, RunError
from bench.fitting.artifacts import decode_outputs, encode_outputs
from bench.fitting.key import algorithm_digest, libraries_of
from bench.fitting.machine import Meter, require_device
from bench.fitting.task import Computed, Watch
from bench.fitting.trained import Trained
from bench.fitting.training import Training
from bench.metrics.outputs import Outputs
from bench.plugins.algorithm import Algorithm

MIN_DEPTH = 100


@dataclass(frozen=True, eq=False)
class FitTask:
    """A depth of 0 ranks nothing. A tuning trial needs lists for the validated users alone, not for `everyone`,
    and mostly no ranks of the `held_out` rows. With `keep`, the result holds the fitted model.
    """

    algorithm: Algorithm
    seed: int
    device: str
    threads: int
    depth: int
    everyone: bool = True
    held_out: bool = True
    refit: bool = False
    keep: bool = False

    @property
    def title(self) -> str:
        return self.algorithm.shown if self.algorithm.deterministic else f"{self.algorithm.shown}, seed {self.seed}"

    @property
    def fixed_threads(self) -> int | None:
        return None if self.algorithm.thread_independent else self.threads

    @property
    def libraries(self) -> dict[str, str]:
        return libraries_of(self.algorithm)

    @property
    def arguments(self) -> dict[str, Any]:
        return self.algorithm.settings | {name: getattr(self, name) for name in self.algorithm.takes}

    def key(self, data: Split) -> str:
        return digest(
            [data.digest, data.by_history, data.exclude_seen, data.tie_seed],
            algorithm_digest(self.algorithm),
            None if self.algorithm.deterministic else self.seed,
            self.device if "device" in self.algorithm.takes else "cpu",
            [self.fixed_threads, self.everyone, self.held_out, self.refit],
        )

    def compute(self, data: Split, threads: int, watch: Watch | None = None) -> Computed:
        record = Computed(error=self.algorithm.broken)
        if record.error:
            return record
        try:
            if "device" in self.algorithm.takes:
                require_device(self.device)
            with self.fitted(data, threads, record, watch) as trained:
                record.artifacts = encode_outputs(self.outputs_of(trained, record), data.test)
                record.kept = trained if self.keep else None
        except (RunError, InputError) as error:
            record.error = str(error)
        except (Exception, SystemExit) as error:
            record.error = self._traceback(error)
        return record

    @contextmanager
    def fitted(self, data: Split, threads: int, record: Computed, watch: Watch | None = None) -> Iterator[Trained]:
        training, arguments = Training(self.algorithm, self.seed, threads, record, watch), self.arguments
        stops_early = self.refit and self.algorithm.stops_early
        if stops_early:
            with training.fitted(arguments, data):
                pass
            if training.best_epoch:
                record.metrics["count/refit_epochs"] = training.best_epoch
                arguments = arguments | {"epochs": training.best_epoch}
        with training.fitted(
            arguments, data.refitted if self.refit else data, "refit" if stops_early else "epoch"
        ) as fit:
            yield fit

    def outputs_of(self, trained: Trained, record: Computed) -> Outputs:
        meter, outputs = Meter(record.metrics), Outputs()
        if self.depth:
            with meter.phase("recommend"):
                outputs = trained.rank(trained.split, self.depth, self.everyone, self.held_out)
        if self.algorithm.predicts:
            with meter.phase("predict"):
                outputs = replace(outputs, predictions=trained.predict(trained.split.test))
        return outputs

    def _traceback(self, error: BaseException) -> str:
        """From the first frame of the user's own code, if there is one."""
        frames = error.__traceback__
        while frames and (frames.tb_frame.f_globals.get("__name__") or "").partition(".")[0] in ("bench", "contextlib"):
            frames = frames.tb_next
        shown = error.__traceback__ if frames is None or self.algorithm.code.built_in else frames
        return "".join(traceback.format_exception(type(error), error, shown)).rstrip()

    def decode(self, artifacts: dict[str, bytes], data: Split) -> Outputs:
        return decode_outputs(artifacts)
