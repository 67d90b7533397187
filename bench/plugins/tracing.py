"""From a name to its code: the local modules that it imports, their syntax, and its libraries' versions."""

import ast
import sys
import uuid
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib import metadata, util
from pathlib import Path
from typing import Any

from bench.digest import digest
from bench.errors import InputError
from bench.locations import PACKAGE
from bench.plugins.code import Code, Module

NOT_INSTALLED, PLUGIN_MODULE = "not installed", "recsys_bench_plugin"
ADAPTED_LIBRARIES = tuple(path.stem for path in sorted((PACKAGE / "algorithms/libraries").glob("[!_]*.py")))
# Our modules that check, carry or report values and compute none, and the libraries that serve them.
_INERT_MODULES = (
    *("bench.errors", "bench.messages", "bench.spec", "bench.digest", "bench.locations", "bench.plugins"),
    *("bench.data.interactions", "bench.data.ids", "bench.data.split", "bench.algorithms.protocol"),
    *("bench.metrics.settings", "bench.metrics.outputs"),
)
_INERT_LIBRARIES = ("pydantic", "psutil", "threadpoolctl", "tqdm", "pyarrow", "yaml")


@cache
def _parsed(module: Module) -> tuple[str, tuple[ast.Import | ast.ImportFrom, ...]]:
    """A digest that no comment, docstring or layout changes, and the import statements."""
    try:
        tree = ast.parse(module.source, module.path)
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{module.path} is not valid Python: {error}") from error
    imports = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            imports.append(node)
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node, False):
            node.body = node.body[1:]
    return digest(ast.dump(tree)), tuple(imports)


def _imported_names(name: str, module: Module) -> Iterator[str]:
    package = name if module.path.stem == "__init__" else name.rpartition(".")[0]
    for node in _parsed(module)[1]:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif node.level <= len(package.split(".")):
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


def _is_inert(name: str) -> bool:
    return name in ("", "bench") or any(f"{name}.".startswith(f"{inert}.") for inert in _INERT_MODULES)


def _needed_by(name: str, module: Module) -> Iterator[str]:
    is_ours = name.startswith("bench.")
    return (own for own in _imported_names(name, module) if not (is_ours and own.split(".")[0] in _INERT_LIBRARIES))


def _trace(module: str, start: dict[str, Module], folders: tuple[Path, ...]) -> Code:
    """Follow imports from `module` through all code that is not an installed library."""
    modules, libraries, local = dict(start), {}, dict(start)
    pending = [module, *(name for known, found in start.items() for name in _needed_by(known, found))]
    visited = set(start)
    while pending:
        name = pending.pop()
        top = name.partition(".")[0]
        if name in visited or top in sys.stdlib_module_names or _is_inert(name):
            continue
        visited.add(name)
        pending.append(name.rpartition(".")[0])
        home = _home(top, folders)
        is_library = top != "bench" and (home is None or home.name in ("site-packages", "dist-packages"))
        if is_library:
            libraries[top] = library_version(top)
        followed = not is_library or top == module.partition(".")[0]
        if home and followed and (found := _find_in(home, name)):
            if is_library and top in ADAPTED_LIBRARIES:
                found = found._replace(source=b"")  # its version says it all
            modules[name] = found
            pending.extend(_needed_by(name, found))
            if not is_library and top != "bench":
                local[name] = found
    is_compiled = module.partition(".")[0] in ADAPTED_LIBRARIES and util.find_spec(module.partition(".")[0])
    if module not in modules and not is_compiled:
        raise InputError(f"No module named '{module}' is installed or lies in the current folder.")
    syntax = {name: _parsed(found)[0] for name, found in modules.items() if not _is_empty(found)}
    return Code("", digest(syntax, libraries), module, folders, local, libraries, syntax)


def _is_empty(module: Module) -> bool:
    return _parsed(module) == _parsed(module._replace(source=b""))


@cache
def own_code(module: str) -> Code:
    return _trace(module, {}, ())


def _trace_file(path: Path, also: tuple[Path, ...]) -> Code:
    source = Module(path, path.read_bytes())
    top = path
    while (top.parent / "__init__.py").is_file():
        top = top.parent
    folders = tuple(dict.fromkeys([top.parent, path.parent, Path.cwd(), *also]))
    if top != path:
        return _trace(".".join(path.with_suffix("").relative_to(top.parent).parts), {}, folders)
    # A name of its own, so that a file called random.py or torch.py hides nothing.
    return _trace(PLUGIN_MODULE, {PLUGIN_MODULE: source}, folders)


def find_code(reference: Any, folders: tuple[Path, ...] = (), also: tuple[Path, ...] = ()) -> Code:
    """Resolve `file.py:Name`, `package.module:Name` or `package.module.Name`, also under `folders`.

    What it imports is also looked for under `also`.
    """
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
        code = _trace_file(path.resolve(), also)
    elif all(part.isidentifier() for part in where.split(".")):
        code = own_code(where) if where.startswith("bench.") else _trace(where, {}, (Path.cwd(), *folders, *also))
    else:
        raise InputError(f"'{where}' is neither a .py file nor a module's name.")
    return replace(code, name=name, digest=digest(code.digest, name))
