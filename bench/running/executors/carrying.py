"""A worker may share no disk with the driver, so the files that settings name travel with the task."""

import tempfile
from contextlib import chdir, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bench.fitting.fit_task import FitTask
from bench.fitting.key import files_in
from bench.fitting.task import Computed, Task, Watch
from bench.plugins.algorithm import replace_texts


def _contents(path: Path) -> dict[str, bytes]:
    return {name: file.read_bytes() for name, file in files_in(path).items()}


@dataclass(frozen=True)
class Carrying:
    """A setting's text stays as it is, since it may be a word that only happens to name a folder.

    The fit runs in a folder where that text leads to the same content. Only a path that no such folder can hold,
    as an absolute one, is rewritten.
    """

    task: FitTask
    files: dict[str, tuple[Path, dict[str, bytes]]]

    def __getattr__(self, name: str) -> Any:
        return (
            getattr(self.task, name) if name in ("fixed_threads", "arguments") else object.__getattribute__(self, name)
        )

    def compute(self, data: Any, threads: int, watch: Watch | None = None) -> Computed:
        lacking = [name for name, (path, own) in self.files.items() if not path.exists() or _contents(path) != own]
        with tempfile.TemporaryDirectory() as folder, chdir(folder) if lacking else nullcontext():
            moved = {}
            for number, (name, (path, contents)) in enumerate(self.files.items() if lacking else ()):
                if path.is_absolute() and name not in lacking:
                    continue
                if path.is_absolute() or ".." in path.parts:
                    path = Path(folder, f".{number}", path.name)
                    moved[name] = str(path)
                (path.parent if "." in contents else path).mkdir(parents=True, exist_ok=True)
                for inner, content in contents.items():
                    (path / inner).parent.mkdir(parents=True, exist_ok=True)
                    (path / inner).write_bytes(content)
            algorithm = replace(self.task.algorithm, settings=replace_texts(self.task.algorithm.settings, moved))
            return replace(self.task, algorithm=algorithm).compute(data, threads, watch)


def with_its_files(task: Task) -> Any:
    if not (isinstance(task, FitTask) and (files := task.algorithm.files())):
        return task
    return Carrying(task, {name: (path, _contents(path)) for name, path in files.items()})
