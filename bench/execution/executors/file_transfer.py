"""A worker may share no disk with the driver, so a fit's files travel with it."""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from bench.fitting.apart import compute_apart
from bench.fitting.fit_task import FitTask
from bench.fitting.key import files_in
from bench.fitting.task import RunContents, Task, Watch
from bench.plugins.calling import Recorded
from bench.plugins.code import Code
from bench.plugins.dependencies import Usage
from bench.plugins.finding import python_files
from bench.plugins.importing import is_installed
from bench.plugins.model import Model, replace_texts, setting_texts
from bench.plugins.processes import Processes, Shared

_MODULES_PER_FOLDER = 500
_LARGEST_UNREAD_FILE = 64 << 20
# By path on the driver: a file's content, or None for a folder.
Files = dict[str, bytes | None]


def _import_folders(code: Code) -> list[Path]:
    """The folders from which the plug-in's modules came, or could come."""
    folders = [code.root, *code.other_folders] if code.root else []
    for path, name in code.imported.module_names.items():
        depth = name.count(".")
        if Path(path).stem == "__init__":
            depth += 1
        if depth < len(Path(path).parents):
            folders.append(Path(path).parents[depth])
    return [folder for folder in dict.fromkeys(folders) if not is_installed(str(folder))]


def _files_of_plugin(code: Code) -> Iterator[Path]:
    """What its import used, and what it may yet use: the modules beside those, and the files that it names."""
    for path in (*code.imported.modules, *code.imported.files):
        if not is_installed(path):
            yield Path(path)
    for folder in _import_folders(code):
        yield from islice(python_files(folder), _MODULES_PER_FOLDER)
    for path in code.imported.mentioned:
        if os.path.isfile(path) and os.path.getsize(path) <= _LARGEST_UNREAD_FILE:
            yield Path(path)


def files_to_carry(model: Model) -> Files:
    """The files that a model's settings name and, for a plug-in, its code. Installed packages stay behind."""
    code = model.code
    paths: list[Path] = []
    for named in model.files().values():
        paths += [named, *files_in(named).values()]
    if code.is_plugin:
        paths += _files_of_plugin(code)
    if paths or code.is_plugin:
        paths.append(code.working_folder)
    files = {os.path.abspath(path): path.read_bytes() if path.is_file() else None for path in paths if path.exists()}
    return files | {path: source for path, source in code.sources.items() if not is_installed(path)}


def _is_here(path: str, content: bytes | None) -> bool:
    try:
        if content is None:
            return os.path.isdir(path)
        return Path(path).read_bytes() == content
    except OSError:
        return False


class _Copy:
    """The driver's files under a scratch folder, each at its whole path, so that relative paths lead as they did."""

    def __init__(self, scratch: str, files: Files) -> None:
        self.scratch = os.path.realpath(scratch)
        for path, content in files.items():
            copy = self.of(path)
            if content is None:
                copy.mkdir(parents=True, exist_ok=True)
            else:
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(content)

    def of(self, path: str | Path) -> Path:
        return Path(self.scratch, *Path(path).parts[1:])

    def original(self, path: str) -> str:
        return path.removeprefix(self.scratch) or os.sep

    def of_model(self, model: Model) -> Model:
        """The model, with its code and its settings pointing into the copy."""
        code = model.code
        moved = replace(
            code,
            file=self.of(code.file) if code.file else None,
            root=self.of(code.root) if code.root else None,
            other_folders=tuple(map(self.of, _import_folders(code))),
            working_folder=self.of(code.working_folder),
            sources={str(self.of(path)): source for path, source in code.sources.items()},
        )
        # Any other text stays as it is, since it may be a word that only happens to name a folder.
        absolute = {
            name: str(self.of(text))
            for name, text in setting_texts(model.settings).items()
            if os.path.isabs(text) and os.path.exists(self.of(text))
        }
        return replace(model, code=moved, settings=replace_texts(model.settings, absolute))


def with_home_spelled_out(task: FitTask) -> FitTask:
    """The task with whole paths for the settings that start with ~, which is another folder on a worker."""
    model = task.model
    texts = setting_texts(model.settings)
    whole = {name: str(path) for name, path in model.files().items() if texts[name].startswith("~")}
    return replace(task, model=replace(model, settings=replace_texts(model.settings, whole)))


def compute_with(
    files: Files, processes: Processes, task: Task, data: Shared, threads: int, watch: Watch
) -> RunContents:
    """Compute a task on a worker: in the driver's folder if the same files lie there, and otherwise in a copy."""
    if not (files and isinstance(task, FitTask)):
        return compute_apart(processes, task, data, threads, watch)
    code = task.model.code
    if all(_is_here(path, content) for path, content in files.items()):
        return compute_apart(processes, task, data, threads, watch, str(code.working_folder))
    with tempfile.TemporaryDirectory() as scratch:
        copy = _Copy(scratch, files)

        def usage_of(result: Recorded) -> Usage:
            return Usage(code.place, result.with_states().with_paths(copy.original).beyond(code.imported))

        moved = replace(task, model=copy.of_model(task.model))
        return compute_apart(processes, moved, data, threads, watch, str(copy.of(code.working_folder)), usage_of)
