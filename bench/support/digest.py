"""Digests of content, from which runs get their keys."""

import hashlib
import json
from typing import IO, Any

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


def file_digest(path: Any, algorithm: str = "sha256") -> str:
    """The digest of a file on disk or in a zip archive."""
    stream: IO[bytes]
    with path.open("rb") as stream:
        state = hashlib.new(algorithm, usedforsecurity=False)
        while block := stream.read(1 << 20):
            state.update(block)
    return state.hexdigest()
