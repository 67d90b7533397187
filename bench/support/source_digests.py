"""Digests of our own source, and the versions of libraries. Both go into the keys of stored results."""

import ast
import sys
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from bench.support.digest import digest, file_digest
from bench.support.locations import PACKAGE

NOT_INSTALLED = "not installed"
# The libraries whose classes can be run as they are.
ADAPTED_LIBRARIES = tuple(path.stem for path in sorted((PACKAGE / "algorithms/libraries").glob("[!_]*.py")))
# Our modules that check, carry or report values and compute none, and the libraries that serve them.
_INERT_MODULES = ("bench.algorithms.protocol", "bench.plugins", "bench.support")
_INERT_LIBRARIES = ("pydantic", "psutil", "threadpoolctl", "tqdm", "pyarrow", "yaml")
# These count only for a fit that reads features, through the digest of its tables.
_COUNTED_WHERE_USED = ("bench.data.features.encoder", "bench.data.features.vectors")
_DISTRIBUTIONS = {
    "sklearn": "scikit-learn",
    "surprise": "scikit-surprise",
    "yaml": "pyyaml",
    "torchgen": "torch",
    "functorch": "torch",
}


class SourceDigest(NamedTuple):
    """One of our modules with all that it imports: a digest of it all, and the libraries' versions."""

    digest: str
    libraries: dict[str, str]


class _Syntax(NamedTuple):
    """`imported` are the names that its absolute imports could mean."""

    digest: str
    imported: list[str]


@lru_cache(maxsize=4096)
def _parsed(source: bytes) -> _Syntax:
    tree = ast.parse(source)
    imported: list[str] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and not node.level:
            imported += [str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node, clean=False):
            node.body = node.body[1:]
    return _Syntax(digest(ast.dump(tree)), imported)


def syntax_digest(source: bytes) -> str:
    """A digest of Python source that no comment, docstring or layout changes."""
    try:
        return _parsed(source).digest
    except (SyntaxError, ValueError):
        return digest(source.hex())


@cache
def _distributions() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()


@cache
def library_version(name: str) -> str:
    """The version of the library that is imported under this name."""
    try:
        return metadata.version(_DISTRIBUTIONS.get(name, name))
    except metadata.PackageNotFoundError:
        providers = sorted(set(_distributions().get(name, [])))
        return ", ".join(map(metadata.version, providers)) or NOT_INSTALLED


def library_release(name: str) -> str:
    """Its version without the build's label, so that torch 2.13.0+cpu is 2.13.0."""
    return library_version(name).partition("+")[0]


def _file_of(module: str) -> Path | None:
    path = PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py")
    return path if path.is_file() else None


def _is_inert(name: str) -> bool:
    return any(name == inert or name.startswith(f"{inert}.") for inert in _INERT_MODULES)


def _reached_from(module: str) -> Iterator[tuple[str, Path | None]]:
    """The module and every name that it imports, through our other modules too, each with its file if it is ours."""
    pending = [module]
    visited: set[str] = set()
    while pending:
        name = pending.pop()
        if name in visited or _is_inert(name):
            continue
        if name in _COUNTED_WHERE_USED and name != module:
            continue
        visited.add(name)
        file = _file_of(name) if name.startswith("bench.") else None
        yield name, file
        if file:
            pending += _parsed(file.read_bytes()).imported


@cache
def source_of(module: str) -> SourceDigest:
    """The digest of one of our modules. Ours import nothing by a computed name, so their statements tell all."""
    syntax: dict[str, str] = {}
    libraries: dict[str, str] = {}
    for name, file in _reached_from(module):
        package = name.partition(".")[0]
        if file:
            syntax[name] = syntax_digest(file.read_bytes())
        elif package not in ("bench", *_INERT_LIBRARIES, *sys.stdlib_module_names):
            libraries[package] = library_version(package)
    return SourceDigest(digest(syntax, libraries), libraries)


@cache
def package_digest() -> str:
    """A digest of every module of ours, byte for byte."""
    return digest([file_digest(path) for path in sorted(PACKAGE.rglob("*.py"))])
