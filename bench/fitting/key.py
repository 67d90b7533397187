"""What decides a fit, digested into its key."""

import uuid
from pathlib import Path
from typing import Any

from bench.plugins.model import Model
from bench.support.digest import digest, file_digest
from bench.support.errors import InputError
from bench.support.source_digests import library_version, source_of

_LIBRARIES = ("numpy", "scipy", "numba")


def libraries_of(model: Model) -> dict[str, str]:
    """The versions of the libraries that compute its fits."""
    return {name: library_version(name) for name in _LIBRARIES} | model.libraries


def files_in(path: Path) -> dict[str, Path]:
    """The files in a folder, by their paths from it. A file gives itself, under the name "."."""
    files = [path] if path.is_file() else sorted(path.rglob("*"))
    return {str(file.relative_to(path)): file for file in files if file.is_file()}


def _content_digest(path: Path) -> str:
    try:
        return digest({name: file_digest(file) for name, file in files_in(path).items()})
    except OSError as error:
        raise InputError(f"{error.filename}, which a setting names, cannot be read: {error.strerror}.") from error


def _exactly(value: Any) -> Any:
    """Settings in a form whose digest misses nothing. An object from Python never matches a stored fit."""
    if isinstance(value, dict):
        return {repr(key): _exactly(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_exactly(part) for part in value]
    if isinstance(value, str | int | float | None):
        return value
    return uuid.uuid4().hex


def model_digest(model: Model) -> str:
    """A setting's text always counts. If it also names a file or folder, that counts by content beside it."""
    contents = {name: _content_digest(path) for name, path in model.files().items()}
    adapter = model.adapter.digest if model.adapter else None
    code = source_of("bench.fitting.fit_task").digest, model.code.digest, adapter
    return digest(_exactly(model.settings), contents, code)
