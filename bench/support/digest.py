"""Digests of content, from which runs get their keys."""

import hashlib
import json
from typing import Any, Literal, Protocol

import numpy as np


def digest(*parts: Any) -> str:
    """SHA-256 of arrays and JSON-like values."""
    state = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray) and part.dtype != object:
            state.update(f"{part.dtype}{part.shape}".encode())
            state.update(np.ascontiguousarray(part).data)
        else:
            value = part.tolist() if isinstance(part, np.ndarray) else part
            state.update(json.dumps(value, sort_keys=True, default=str).encode() + b"\n")
    return state.hexdigest()


class Openable(Protocol):
    """A file on disk, in a zip archive or in memory."""

    def open(self, mode: Literal["rb"], /) -> Any: ...


def file_digest(path: Openable, algorithm: str = "sha256") -> str:
    """The hexadecimal digest of a file's bytes."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.new(algorithm, usedforsecurity=False)).hexdigest()
