"""The code behind a name: its source, the local modules that it imports, and its libraries' versions.

A user's modules are imported from the text that was digested, never again from disk. So a result
always belongs to its key, even if the file is edited meanwhile, and the code can travel to a worker.
"""

import ast
import importlib
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from functools import cache
from importlib import abc, metadata, util
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any, NamedTuple

from bench.digest import digest
from bench.errors import InputError, unknown
from bench.locations import PACKAGE

_WITHOUT_EFFECT = ("", "bench", "bench.errors", "bench.messages")
NOT_INSTALLED = "not installed"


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
            module = importlib.import_module(self.module)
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
    sys.meta_path.insert(0, finder)
    sys.path.extend(folders)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
        for folder in folders:
            sys.path.remove(folder)
        for name in code.local:
            sys.modules.pop(name, None)
        sys.modules.update(displaced)


def _imported_names(name: str, module: Module) -> Iterator[str]:
    package = name if module.path.stem == "__init__" else name.rpartition(".")[0]
    try:
        tree = ast.parse(module.source, module.path)
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{module.path} is not valid Python: {error}") from error
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(package.split(".")):
            above = package.split(".")[: len(package.split(".")) + 1 - node.level] if node.level else []
            base = ".".join(filter(None, [*above, node.module]))
            yield from (f"{base}.{alias.name}" for alias in node.names if base)


def _find_in(folder: Path, name: str) -> Module | None:
    base = folder.joinpath(*name.split("."))
    for path in (base / "__init__.py", base.with_name(f"{base.name}.py")):
        if path.is_file():
            return Module(path, path.read_bytes())
    return Module(base / "__init__.py", b"") if base.is_dir() else None


def _installed_folder(top: str) -> Path | None:
    """The folder from which Python itself would import this top-level name."""
    try:
        spec = util.find_spec(top)
    except (ImportError, ValueError):
        return None
    if spec is None or spec.origin is None:
        return None
    return Path(spec.origin).parents[1 if spec.submodule_search_locations else 0]


def _home(top: str, folders: tuple[Path, ...]) -> Path | None:
    if top == "bench":
        return PACKAGE.parent
    found = [(folder, module) for folder in folders if (module := _find_in(folder, top))]
    # As in Python, a folder without __init__.py loses to an installed package.
    regular = next((folder for folder, module in found if module.path.is_file()), None)
    return regular or _installed_folder(top) or (found[0][0] if found else None)


@cache
def library_version(top: str) -> str:
    try:
        return metadata.version({"surprise": "scikit-surprise", "yaml": "pyyaml"}.get(top, top))
    except metadata.PackageNotFoundError:
        names = metadata.packages_distributions().get(top, [])
        return metadata.version(names[0]) if names else NOT_INSTALLED


def _trace(module: str, start: dict[str, Module], folders: tuple[Path, ...]) -> Code:
    """Follow imports from `module` through all code that is not an installed library."""
    modules, libraries, local = dict(start), {}, dict(start)
    pending = [module, *(name for known, found in start.items() for name in _imported_names(known, found))]
    visited = set(start)
    while pending:
        name = pending.pop()
        top = name.partition(".")[0]
        if name in visited or top in sys.stdlib_module_names or name in _WITHOUT_EFFECT:
            continue
        visited.add(name)
        pending.append(name.rpartition(".")[0])
        home = _home(top, folders)
        is_library = home is None or home.name in ("site-packages", "dist-packages")
        if is_library and top != "bench":
            libraries[top] = library_version(top)
        followed = not is_library or top in ("bench", module.partition(".")[0])
        if home and followed and (found := _find_in(home, name)):
            modules[name] = found
            pending.extend(_imported_names(name, found))
            if not is_library and top != "bench":
                local[name] = found
    if module not in modules:
        raise InputError(f"No module named '{module}' is installed or lies in the current folder.")
    sources = {name: found.source.decode(errors="replace") for name, found in modules.items()}
    return Code("", digest(sources, libraries), module, folders, local, libraries)


@cache
def own_code(module: str) -> Code:
    return _trace(module, {}, ())


def _trace_file(path: Path) -> Code:
    source = Module(path, path.read_bytes())
    top = path
    while (top.parent / "__init__.py").is_file():
        top = top.parent
    folders = tuple(dict.fromkeys([top.parent, path.parent, Path.cwd()]))
    if top != path:
        return _trace(".".join(path.with_suffix("").relative_to(top.parent).parts), {}, folders)
    # A name of its own, so that a file called random.py or torch.py hides nothing.
    return _trace("recsys_bench_plugin", {"recsys_bench_plugin": source}, folders)


def find_code(reference: Any, folders: tuple[Path, ...] = ()) -> Code:
    """Resolve `file.py:Name`, `package.module:Name` or `package.module.Name`, also under `folders`."""
    if not isinstance(reference, str):
        # An object's behaviour can hang on anything in memory, so it gets a key that never repeats.
        return Code(getattr(reference, "__name__", type(reference).__name__), uuid.uuid4().hex, value=reference)
    where, _, name = reference.rpartition(":" if ":" in reference else ".")
    if reference.endswith(".py") or not where or not name.isidentifier():
        raise InputError(f"'{reference}' should name a class or function, as in my_model.py:MyModel.")
    if where.endswith(".py"):
        paths = [folder / Path(where).expanduser() for folder in (Path.cwd(), *folders)]
        path = next((path for path in paths if path.is_file()), None)
        if path is None:
            raise InputError(f"No such file: {where}")
        code = _trace_file(path.resolve())
    elif all(part.isidentifier() for part in where.split(".")):
        code = own_code(where) if where.startswith("bench.") else _trace(where, {}, (Path.cwd(), *folders))
    else:
        raise InputError(f"'{where}' is neither a .py file nor a module's name.")
    return Code(name, digest(code.digest, name), code.module, code.folders, code.local, code.libraries)
