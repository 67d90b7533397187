"""The fit of a recommender as a task: its key, its outputs, and what becomes of its errors."""

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any, NamedTuple

from bench.fitting.artifacts import decode_outputs, encode_outputs
from bench.fitting.fitted_model import FittedModel
from bench.fitting.key import libraries_of, model_digest
from bench.fitting.machine import Meter, require_device
from bench.fitting.task import RunContents, Watch
from bench.fitting.trainer import Trainer
from bench.metrics.outputs import Outputs
from bench.plugins import dependencies
from bench.plugins.code import Code
from bench.plugins.dependencies import Dependencies, Usage
from bench.plugins.importing import borrowing
from bench.plugins.model import Model
from bench.protocols.split import Split
from bench.support.digest import digest
from bench.support.errors import InputError, RunError

MIN_DEPTH = 100


class EarlyStopping(NamedTuple):
    """`cut` takes a validation part from a split's training rows. `digest` is that of the split that it gives."""

    cut: Callable[[Split], Split]
    digest: str


class Kept(NamedTuple):
    """A fitted model, and its plug-in's modules, which are no longer in sys.modules."""

    trained: FittedModel
    modules: dict[str, ModuleType]


@dataclass(frozen=True, eq=False)
class FitTask:
    """A depth of 0 ranks nothing. A tuning trial needs lists for the validated users alone, not for `everyone`,
    and mostly no ranks of the `held_out` rows. With `keep`, it runs in the caller's process, and the result holds the
    fitted model. `early_stopping` is for a model that stops early on a split without a validation part.
    """

    model: Model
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
        return self.model.shown if self.model.abilities.deterministic else f"{self.model.shown}, seed {self.seed}"

    @property
    def fixed_threads(self) -> int | None:
        return None if self.model.abilities.thread_independent else self.threads

    @property
    def libraries(self) -> dict[str, str]:
        return libraries_of(self.model)

    @property
    def plugin(self) -> Code | None:
        code = self.model.code
        return code if code.is_plugin and not (self.keep or self.model.broken) else None

    @property
    def used_device(self) -> str:
        return self.device if "device" in self.model.constructor.from_the_run else "cpu"

    @property
    def arguments(self) -> dict[str, Any]:
        return self.model.settings | {name: getattr(self, name) for name in self.model.constructor.from_the_run}

    def key(self, data: Split) -> str:
        return digest(
            [data.digest, data.by_history, data.exclude_seen, data.tie_seed],
            model_digest(self.model),
            None if self.model.abilities.deterministic else self.seed,
            self.used_device,
            [self.fixed_threads, self.everyone, self.held_out, self.refit],
            self.early_stopping and self.early_stopping.digest,
        )

    def compute(self, data: Split, threads: int, watch: Watch | None = None) -> RunContents:
        record, code, modules = RunContents(error=self.model.broken), self.model.code, dict[str, ModuleType]()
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
    def fitted(
        self, data: Split, threads: int, record: RunContents, watch: Watch | None = None
    ) -> Iterator[FittedModel]:
        """The model that is tested. One that stops early finds its epochs first, if it must train on all rows."""
        trainer, arguments = Trainer(self.model, self.seed, threads, record, watch), self.arguments
        is_refit = self.early_stopping is not None or (self.refit and self.model.stops_early)
        if is_refit:
            with trainer.fitted(arguments, self.early_stopping.cut(data) if self.early_stopping else data):
                pass
            if trainer.best_epoch:
                record.metrics["count/refit_epochs"] = trainer.best_epoch
                if self.refit and not self.model.adapter and isinstance(arguments.get("epochs"), int):
                    arguments["epochs"] = trainer.best_epoch
        with trainer.fitted(arguments, data.refitted if self.refit else data, is_refit) as trained:
            yield trained

    def outputs_of(self, trained: FittedModel, record: RunContents) -> Outputs:
        meter, outputs = Meter(record.metrics), Outputs()
        if self.depth:
            with meter.phase("recommend"):
                outputs = trained.rank(trained.split, self.depth, self.everyone, self.held_out, by_id_too=True)
        if self.model.abilities.predicts:
            with meter.phase("predict"):
                outputs = replace(outputs, predictions=trained.predict(trained.split.test))
        return outputs

    def _traceback(self, error: BaseException) -> str:
        """From the first frame of the user's own code, if there is one."""
        frames = error.__traceback__
        while frames and (frames.tb_frame.f_globals.get("__name__") or "").partition(".")[0] in ("bench", "contextlib"):
            frames = frames.tb_next
        shown = error.__traceback__ if frames is None or self.model.code.built_in else frames
        return "".join(traceback.format_exception(type(error), error, shown)).rstrip()

    def decode(self, artifacts: dict[str, bytes], data: Split) -> Outputs:
        return decode_outputs(artifacts)
