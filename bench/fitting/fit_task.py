"""The fit of a recommender as a task: its key, its cost, and what becomes of its errors."""

import tempfile
import traceback
import uuid
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from bench.data.split import Split
from bench.digest import digest, file_digest
from bench.errors import InputError, RunError
from bench.fitting.algorithm import Algorithm, replace_texts
from bench.fitting.artifacts import decode_outputs, encode_outputs
from bench.fitting.machine import require_device
from bench.fitting.task import Computed
from bench.fitting.trained import Trained, fitted_model, outputs_of
from bench.fitting.validation import validator
from bench.locations import PACKAGE
from bench.metrics.outputs import Outputs
from bench.plugins.code import own_code

MIN_DEPTH = 100
_SECONDS_PER_MILLION_ROWS = {
    "bivae_cornac": 1000,
    "lightgcn_pyg": 5000,
    "lightgcn": 400,
    "bivae": 250,
    "bpr": 100,
}
_SECONDS_PER_MILLION_ROWS |= {"ncf": 100, "svd": 12, "als": 4, "ials": 2, "popularity": 1, "random": 1}
_USUAL_SECONDS = 10


def _files_in(path: Path) -> dict[str, Path]:
    if path.is_file():
        return {path.name: path}
    return {str(file.relative_to(path.parent)): file for file in sorted(path.rglob("*")) if file.is_file()}


def _content_digest(path: Path) -> str:
    try:
        return digest([(file.relative_to(path), file_digest(file)) for file in _files_in(path).values()])
    except OSError as error:
        raise InputError(f"{error.filename}, which a setting names, cannot be read: {error.strerror}.") from error


@dataclass(frozen=True, eq=False)
class FitTask:
    """`everyone` asks for lists for all training users; a tuning trial needs only the validated ones."""

    algorithm: Algorithm
    seed: int
    device: str
    threads: int
    depth: int
    everyone: bool = True

    @property
    def title(self) -> str:
        return self.algorithm.label if self.algorithm.deterministic else f"{self.algorithm.label}, seed {self.seed}"

    @property
    def fixed_threads(self) -> int | None:
        return None if self.algorithm.thread_independent else self.threads

    @property
    def libraries(self) -> dict[str, str]:
        return own_code("bench.fitting.trained").libraries | self.algorithm.code.libraries

    @property
    def arguments(self) -> dict[str, Any]:
        return self.algorithm.settings | {name: getattr(self, name) for name in self.algorithm.takes}

    def key(self, data: Split) -> str:
        contents = {name: _content_digest(path) for name, path in self.algorithm.files().items()}
        return digest(
            data.digest,
            _exactly(replace_texts(self.algorithm.settings, contents)),
            None if self.algorithm.deterministic else self.seed,
            self.device if "device" in self.algorithm.takes else "cpu",
            self.fixed_threads,
            self.everyone,
            self.algorithm.code.digest,
            own_code("bench.fitting.trained").digest,
            own_code("bench.fitting.artifacts").digest,
            data.validation and own_code("bench.fitting.validation").digest,
        )

    def seconds(self, data: Split) -> float:
        return len(data.train) / 1e6 * _SECONDS_PER_MILLION_ROWS.get(self.algorithm.name, _USUAL_SECONDS)

    def __getstate__(self) -> dict[str, Any]:
        """A worker shares no disk with the driver, so the files that settings name travel along."""
        carried = {
            name: (path.name, {inner: file.read_bytes() for inner, file in _files_in(path).items()})
            for name, path in self.algorithm.files().items()
        }
        return vars(self) | {"carried": carried}

    @cached_property
    def carried(self) -> dict[str, tuple[str, dict[str, bytes]]]:
        return {}

    def compute(self, data: Split, threads: int) -> Computed:
        record = Computed(error=self.algorithm.broken)
        if record.error:
            return record
        try:
            if "device" in self.algorithm.takes:
                require_device(self.device)
            if self.carried:
                with tempfile.TemporaryDirectory() as folder:
                    outputs = self._fit(
                        replace_texts(self.arguments, self._unpack(Path(folder))), data, threads, record
                    )
            else:
                outputs = self._fit(self.arguments, data, threads, record)
            record.artifacts = encode_outputs(outputs, data.test)
        except (RunError, InputError) as error:
            record.error = str(error)
        except (Exception, SystemExit) as error:
            record.error = self._traceback(error)
        return record

    def fitted(
        self, data: Split, threads: int, record: Computed, arguments: dict[str, Any] | None = None
    ) -> AbstractContextManager[Trained]:
        return fitted_model(self.algorithm, arguments or self.arguments, data, self.seed, threads, record, validator)

    def _fit(self, arguments: dict[str, Any], data: Split, threads: int, record: Computed) -> Outputs:
        with self.fitted(data, threads, record, arguments) as trained:
            return outputs_of(trained, self.algorithm.predicts, self.depth, self.everyone, record)

    def _unpack(self, folder: Path) -> dict[str, str]:
        paths = {}
        for number, (setting, (name, files)) in enumerate(self.carried.items()):
            for inner, content in files.items():
                (folder / str(number) / inner).parent.mkdir(parents=True, exist_ok=True)
                (folder / str(number) / inner).write_bytes(content)
            paths[setting] = str(folder / str(number) / name)
        return paths

    def _traceback(self, error: BaseException) -> str:
        """From the first frame of the user's own code, if there is one."""
        frames = error.__traceback__
        while frames and Path(frames.tb_frame.f_code.co_filename).is_relative_to(PACKAGE):
            frames = frames.tb_next
        shown = error.__traceback__ if frames is None or self.algorithm.code.built_in else frames
        return "".join(traceback.format_exception(type(error), error, shown)).rstrip()

    def decode(self, artifacts: dict[str, bytes], data: Split) -> Outputs:
        return decode_outputs(artifacts)


def _exactly(value: Any) -> Any:
    """Settings in a form whose digest misses nothing. An object from Python never matches a stored fit."""
    if isinstance(value, dict):
        return {str(key): _exactly(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_exactly(part) for part in value]
    return value if isinstance(value, str | int | float | None) else uuid.uuid4().hex
