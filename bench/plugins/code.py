"""The code behind a name: its source, the local modules that it imports, and its libraries' versions.

A user's modules are imported from the text that was digested, never again from disk. So a result
always belongs to its key, even if the file is edited meanwhile, and the code can travel to a worker.
"""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from importlib import abc, util
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any, NamedTuple

from bench.errors import InputError, unknown


class Module(NamedTuple):
    path: Path
    source: bytes


@dataclass(frozen=True, eq=False)
class Code:
    """A class or function. `value` holds it if it was given as an object and not by name."""

    name: str
    digest: str
    module: str = ""
    folders: tuple[Path, ...] = ()
    local: dict[str, Module] = field(default_factory=dict)
    libraries: dict[str, str] = field(default_factory=dict)
    syntax: dict[str, str] = field(default_factory=dict)
    value: Any = None

    @property
    def built_in(self) -> bool:
        return self.module.startswith("bench.")

    @contextmanager
    def loaded(self) -> Iterator[Any]:
        """The class or function, freshly imported. What it prints goes to standard error."""
        with redirect_stdout(sys.stderr), _local_imports(self):
            if self.value is not None:
                yield self.value
                return
            try:
                module = importlib.import_module(self.module)
            except ModuleNotFoundError as error:
                if error.name != self.module:
                    raise
                raise InputError(f"No module named '{self.module}' is installed.") from error
            if not hasattr(module, self.name):
                defined = (name for name in vars(module) if not name.startswith("_"))
                raise unknown(f"name in {Path(module.__file__ or self.module).name}:", self.name, defined)
            yield getattr(module, self.name)


class _Snapshot(abc.MetaPathFinder, abc.SourceLoader):  # type: ignore[misc]
    def __init__(self, modules: dict[str, Module]) -> None:
        self.modules = modules

    def find_spec(self, fullname: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if fullname not in self.modules:
            return None
        return util.spec_from_file_location(fullname, self.modules[fullname].path, loader=self)

    def get_filename(self, fullname: str) -> str:
        return str(self.modules[fullname].path)

    def get_data(self, path: str) -> bytes:
        return next(module.source for module in self.modules.values() if str(module.path) == path)


@contextmanager
def _local_imports(code: Code) -> Iterator[None]:
    finder, folders = _Snapshot(code.local), [str(folder) for folder in code.folders]
    displaced = {name: sys.modules.pop(name) for name in code.local if name in sys.modules}
    before = sys.path.copy()
    sys.meta_path.insert(0, finder)
    sys.path.extend(folders)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
        sys.path[:] = before
        for name in code.local:
            sys.modules.pop(name, None)
        sys.modules.update(displaced)
