"""The fit of a recommender as a task: its key, its outputs, and what becomes of its errors."""

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any, NamedTuple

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
from bench.plugins import dependencies
from bench.plugins.algorithm import Algorithm
from bench.plugins.code import Code
from bench.plugins.dependencies import Dependencies, Usage
from bench.plugins.importing import borrowing

MIN_DEPTH = 100


class EarlyStopping(NamedTuple):
    """`cut` takes a validation part from a split's training rows. `digest` is that of the split that it gives."""

    cut: Callable[[Split], Split]
    digest: str


class Kept(NamedTuple):
    """A fitted model, and its plug-in's modules, which are no longer in sys.modules."""

    trained: Trained
    modules: dict[str, ModuleType]


@dataclass(frozen=True, eq=False)
class FitTask:
    """A depth of 0 ranks nothing. A tuning trial needs lists for the validated users alone, not for `everyone`,
    and mostly no ranks of the `held_out` rows. With `keep`, it runs in the caller's process, and the result holds the
    fitted model. `early_stopping` is for a model that stops early on a split without a validation part.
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
    early_stopping: EarlyStopping | None = None

    @property
    def title(self) -> str:
        return (
            self.algorithm.shown
            if self.algorithm.abilities.deterministic
            else f"{self.algorithm.shown}, seed {self.seed}"
        )

    @property
    def fixed_threads(self) -> int | None:
        return None if self.algorithm.abilities.thread_independent else self.threads

    @property
    def libraries(self) -> dict[str, str]:
        return libraries_of(self.algorithm)

    @property
    def plugin(self) -> Code | None:
        code = self.algorithm.code
        return code if code.is_plugin and not (self.keep or self.algorithm.broken) else None

    @property
    def used_device(self) -> str:
        return self.device if "device" in self.algorithm.constructor.from_the_run else "cpu"

    @property
    def arguments(self) -> dict[str, Any]:
        return self.algorithm.settings | {name: getattr(self, name) for name in self.algorithm.constructor.from_the_run}

    def key(self, data: Split) -> str:
        return digest(
            [data.digest, data.by_history, data.exclude_seen, data.tie_seed],
            algorithm_digest(self.algorithm),
            None if self.algorithm.abilities.deterministic else self.seed,
            self.used_device,
            [self.fixed_threads, self.everyone, self.held_out, self.refit],
            self.early_stopping and self.early_stopping.digest,
        )

    def compute(self, data: Split, threads: int, watch: Watch | None = None) -> Computed:
        record, code, modules = Computed(error=self.algorithm.broken), self.algorithm.code, dict[str, ModuleType]()
        if record.error:
            return record
        try:
            require_device(self.used_device)
            with (
                redirect_stdout(sys.stderr),
                borrowing(code, modules) if self.keep else nullcontext(),
                self.fitted(data, threads, record, watch) as trained,
            ):
                record.artifacts = encode_outputs(self.outputs_of(trained, record), data.test)
                record.tags |= {"blind": "True"} if trained.is_blind else {}
        except (RunError, InputError) as error:
            record.error = str(error)
        except (Exception, SystemExit) as error:
            record.error = self._traceback(error)
        else:
            record.kept = Kept(trained, modules) if self.keep else None
        if self.keep and code.is_plugin:  # nothing watched it, so no later command can rely on this fit
            unknown = Usage(code.place, Dependencies(is_complete=False))
            record.artifacts[dependencies.FILE_NAME] = dependencies.encode_usages([unknown])
        return record

    @contextmanager
    def fitted(self, data: Split, threads: int, record: Computed, watch: Watch | None = None) -> Iterator[Trained]:
        """The model that is tested. One that stops early finds its epochs first, if it must train on all rows."""
        training, arguments = Training(self.algorithm, self.seed, threads, record, watch), self.arguments
        is_refit = self.early_stopping is not None or (self.refit and self.algorithm.stops_early)
        if is_refit:
            with training.fitted(arguments, self.early_stopping.cut(data) if self.early_stopping else data):
                pass
            if training.best_epoch:
                record.metrics["count/refit_epochs"] = training.best_epoch
                if self.refit and not self.algorithm.adapter and isinstance(arguments.get("epochs"), int):
                    arguments["epochs"] = training.best_epoch
        with training.fitted(arguments, data.refitted if self.refit else data, is_refit) as trained:
            yield trained

    def outputs_of(self, trained: Trained, record: Computed) -> Outputs:
        meter, outputs = Meter(record.metrics), Outputs()
        if self.depth:
            with meter.phase("recommend"):
                outputs = trained.rank(trained.split, self.depth, self.everyone, self.held_out, by_id_too=True)
        if self.algorithm.abilities.predicts:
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
