"""Having Python import a plug-in: where it looks, and which text it compiles."""

import importlib
import os
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager
from functools import cache
from importlib import util
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from bench.plugins.code import Code
from bench.support.errors import InputError, unknown
from bench.support.locations import PACKAGE

_SPARE_NAME = "recsys_bench_plugin"
# Told each user's module as it is compiled: its name, its path, its text and its code.
Compiled = Callable[[str, str, bytes, CodeType], None]


def _as_prefixes(folders: Sequence[str | Path]) -> tuple[str, ...]:
    spellings = {spell(folder) for folder in folders for spell in (os.path.abspath, os.path.realpath)}
    return tuple(os.path.join(folder, "") for folder in spellings)


@cache
def library_folders() -> tuple[str, ...]:
    return _as_prefixes([*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("purelib")])


@cache
def python_folders() -> tuple[str, ...]:
    return _as_prefixes([os.path.dirname(os.__file__), os.path.join(sys.base_prefix, "DLLs")])


@cache
def harness_folders() -> tuple[str, ...]:
    return _as_prefixes([PACKAGE])


def is_installed(path: str) -> bool:
    """Whether the file or folder belongs to Python, to an installed library or to us."""
    return os.path.join(path, "").startswith(library_folders() + python_folders() + harness_folders())


class _LastResort:
    """Finds what Python did not. On sys.path, these folders would hide one that the plug-in appends to it."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = list(map(str, folders))

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, self.folders) if path is None else None


def _hides_a_library(code: Code) -> bool:
    """Whether the plug-in's own file, such as random.py or torch.py, has the name of something that it may import."""
    if code.file is None or code.file.parent != code.root:
        return False
    installed = [folder for folder in sys.path if is_installed(folder)]
    return (
        not code.module.isidentifier()
        or code.module in ("bench", *sys.stdlib_module_names)
        or PathFinder.find_spec(code.module, installed) is not None
    )


def _search_path(code: Code) -> list[str]:
    """As for `python FILE`, the plug-in's folder comes first. Only the standard library cannot be hidden by it."""
    current = {os.getcwd(), str(code.working_folder)}
    folders = [folder for folder in sys.path if os.path.abspath(folder) not in current or is_installed(folder)]
    if code.root is None or _hides_a_library(code):
        return folders
    standard = [folder for folder in folders if os.path.join(folder, "").startswith(python_folders())]
    standard = [folder for folder in standard if not os.path.join(folder, "").startswith(library_folders())]
    return [*standard, str(code.root), *(folder for folder in folders if folder not in standard)]


@contextmanager
def imports_for(code: Code, is_users: Callable[[str], bool], compiled: Compiled | None = None) -> Iterator[None]:
    """Set Python up to import this plug-in, in its working folder.

    Users' modules are compiled from their text and never taken from __pycache__, which misses an edit that keeps
    a file's length and second.
    """
    usual_code = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        path = os.path.abspath(loader.path)
        if not is_users(path):
            return usual_code(loader, name)
        source = code.sources[path] if path in code.sources else loader.get_data(path)
        program = loader.source_to_code(source, path)
        if compiled:
            compiled(name, path, source, program)
        return program

    path_before, last_resort = sys.path.copy(), _LastResort(code.other_folders)
    sys.path[:] = _search_path(code)
    sys.meta_path.append(last_resort)
    SourceFileLoader.get_code = get_code  # type: ignore[assignment, method-assign]
    importlib.invalidate_caches()
    try:
        with chdir(code.working_folder):
            yield
    finally:
        del SourceFileLoader.get_code
        sys.meta_path.remove(last_resort)
        sys.path[:] = path_before


def _module_of(code: Code) -> ModuleType:
    if code.file is None or code.file.parent != code.root:
        return importlib.import_module(code.module)
    name = _SPARE_NAME if _hides_a_library(code) else code.module
    loaded = sys.modules.get(name)
    if loaded is not None and getattr(loaded, "__file__", None) == str(code.file):
        return loaded
    spec = util.spec_from_file_location(name, code.file)
    assert spec and spec.loader
    module = sys.modules[name] = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def load(code: Code) -> Any:
    """The class or function. For a plug-in, call this only under `imports_for`."""
    if code.value is not None:
        return code.value
    try:
        module = _module_of(code)
    except SyntaxError as error:
        raise InputError(f"{error.filename} is not valid Python: {error}") from error
    except ModuleNotFoundError as error:
        if not f"{code.module}.".startswith(f"{error.name}."):
            raise
        raise InputError(f"No module named '{code.module}' is installed or lies in the current folder.") from error
    if not hasattr(module, code.name):
        defined = (name for name in vars(module) if not name.startswith("_"))
        raise unknown(f"name in {Path(module.__file__ or code.module).name}:", code.name, defined)
    return getattr(module, code.name)


def import_only(code: Code) -> None:
    load(code)


def _users_modules() -> dict[str, ModuleType]:
    """The loaded modules of the user's, less compiled ones, which cannot be loaded twice."""
    found = {}
    for name, module in list(sys.modules.items()):
        attributes = getattr(module, "__dict__", {})
        file = attributes.get("__file__")
        if isinstance(file, str):
            if file.endswith(".py") and not is_installed(file):
                found[name] = module
        elif type(attributes.get("__path__")).__name__ == "_NamespacePath" and name.partition(".")[0] != "bench":
            with_parent = "." not in name or name.rpartition(".")[0] in sys.modules
            if with_parent and not any(map(is_installed, attributes["__path__"])):
                found[name] = module
    return found


@contextmanager
def borrowing(code: Code, modules: dict[str, ModuleType]) -> Iterator[None]:
    """Let a plug-in run in the caller's process, for a model that the caller keeps.

    The plug-in's modules live in `modules` between visits. The caller's own modules of those names step aside.
    """
    if not code.is_plugin:
        yield
        return
    beside = {path.stem for path in code.root.iterdir()} if code.root else set()
    names = {name.partition(".")[0] for name in (*code.imported.module_names.values(), *modules)} | beside
    callers = _users_modules()
    set_aside = {name: sys.modules.pop(name) for name in callers if name.partition(".")[0] in names - {"__main__"}}
    sys.modules.update(modules)
    try:
        with imports_for(code, lambda path: not is_installed(path)):
            yield
    finally:
        for name in _users_modules().keys() - (callers.keys() - set_aside.keys()):
            modules[name] = sys.modules.pop(name)
        sys.modules.update(set_aside)
