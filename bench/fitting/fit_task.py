"""The fit of a recommender as a task: its key, its outputs, and what becomes of its errors."""

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from dataclasses import dataclass, replace
from types import ModuleType, TracebackType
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
from bench.support.memory import free_leftovers

MIN_DEPTH = 100


class EarlyStopping(NamedTuple):
    """`cut` takes a validation part from a split's training rows. `digest` is that of the split that it gives."""

    cut: Callable[[Split], Split]
    digest: str


class Kept(NamedTuple):
    """A fitted model, and its plug-in's modules, which are no longer in sys.modules."""

    fitted: FittedModel
    modules: dict[str, ModuleType]


@dataclass(frozen=True, eq=False)
class FitTask:
    """One model and seed, to be fitted on a split. It is a `Task`.

    Attributes:
        depth: the length of the lists. With 0 nothing is ranked.
        everyone: list for every training user. A tuning trial needs lists for the validated users alone.
        held_out: also rank the test rows, which a trial mostly does not need.
        refit: the tested model also trains on the validation part.
        keep: run in the caller's process, and hand back the fitted model.
        early_stopping: for a model that stops early, on a split without a validation part.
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
        """For the recommender's constructor: the model's settings, and the seed, device or threads if it takes them."""
        return self.model.settings | {name: getattr(self, name) for name in self.model.constructor.from_the_run}

    def key(self, data: Split) -> str:
        return digest(
            data.ranking_digest,
            data.features_digest if self.model.may_read_features else None,
            data.train.propensities if self.model.may_read_propensities else None,
            model_digest(self.model),
            None if self.model.abilities.deterministic else self.seed,
            self.used_device,
            [self.fixed_threads, self.everyone, self.held_out, self.refit],
            self.early_stopping.digest if self.early_stopping else None,
        )

    def compute(self, data: Split, threads: int, watch: Watch | None = None) -> RunContents:
        if self.model.broken:
            return RunContents(error=self.model.broken)
        contents = RunContents()
        code = self.model.code
        modules: dict[str, ModuleType] = {}
        try:
            require_device(self.used_device)
            with (
                redirect_stdout(sys.stderr),
                borrowing(code, modules) if self.keep else nullcontext(),
                self.fitted(data, threads, contents, watch) as fitted,
            ):
                contents.artifacts = self.artifacts(fitted, Meter(contents.metrics))
                if fitted.is_blind:
                    contents.tags["blind"] = "True"
        except (RunError, InputError) as error:
            contents.error = str(error)
        except (Exception, SystemExit) as error:
            contents.error = self._traceback(error)
        else:
            contents.kept = Kept(fitted, modules) if self.keep else None
        if self.keep and code.is_plugin:  # nothing watched it, so no later command can rely on this fit
            unknown = Usage(code.place, Dependencies(is_complete=False))
            contents.artifacts[dependencies.FILE_NAME] = dependencies.encode_usages([unknown])
        return contents

    @contextmanager
    def fitted(
        self, data: Split, threads: int, contents: RunContents, watch: Watch | None = None
    ) -> Iterator[FittedModel]:
        """The model that is tested. One that stops early finds its epochs first, if it must train on all rows.

        Args:
            contents: gets the times and curves.
        """
        trainer = Trainer(self.model, self.seed, threads, contents, watch)
        arguments = self.arguments
        is_refit = self.early_stopping is not None or (self.refit and self.model.stops_early)
        if is_refit:
            with_validation = self.early_stopping.cut(data) if self.early_stopping else data
            with trainer.fitted(arguments, with_validation):
                pass  # the trainer keeps the validation scores, which is all that this fit is for
            if trainer.best_epoch:
                contents.metrics["count/refit_epochs"] = trainer.best_epoch
                if self.refit and not self.model.adapter and isinstance(arguments.get("epochs"), int):
                    arguments["epochs"] = trainer.best_epoch
        with trainer.fitted(arguments, data.refitted if self.refit else data, is_refit) as fitted:
            yield fitted

    def artifacts(self, fitted: FittedModel, meter: Meter) -> dict[str, bytes]:
        """Put the fitted model to use, and give the files that its run stores."""
        outputs = Outputs()
        if self.depth:
            with meter.phase("recommend"):
                outputs = fitted.rank(fitted.split, self.depth, self.everyone, self.held_out, by_id_too=True)
        if self.model.abilities.predicts:
            with meter.phase("predict"):
                outputs = replace(outputs, predictions=fitted.predict(fitted.split.test))
        return encode_outputs(outputs, fitted.split.test)

    def _traceback(self, error: BaseException) -> str:
        """From the first frame of the user's own code, if there is one."""
        first_frame = error.__traceback__
        while first_frame and _is_of_the_harness(first_frame):
            first_frame = first_frame.tb_next
        if first_frame is None or self.model.code.built_in:
            first_frame = error.__traceback__
        return "".join(traceback.format_exception(type(error), error, first_frame)).rstrip()

    def decode(self, artifacts: dict[str, bytes], data: Split) -> Outputs:
        free_leftovers(len(data.train))
        return decode_outputs(artifacts)


def _is_of_the_harness(frame: TracebackType) -> bool:
    module = frame.tb_frame.f_globals.get("__name__") or ""
    return module.partition(".")[0] in ("bench", "contextlib")
