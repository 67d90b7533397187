"""Work that a tuning's trials share, such as counting the pairs of items, which no setting changes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from scipy import sparse

from bench.support.digest import digest
from bench.support.memory import available_memory

_SHARE_OF_MEMORY = 0.1  # that one result may take of what is free

Result = TypeVar("Result")
_results: ContextVar[dict[str, Any] | None] = ContextVar("shared work", default=None)


@contextmanager
def sharing_work() -> Iterator[None]:
    """Fits that run in this thread within the block keep their shared results until it ends."""
    token = _results.set({})
    try:
        yield
    finally:
        _results.reset(token)


def is_worth_sharing(size: float) -> bool:
    """Whether other fits will follow, and a result of so many bytes leaves them enough memory."""
    return _results.get() is not None and size < _SHARE_OF_MEMORY * available_memory()


def shared(name: str, matrix: sparse.csr_matrix, compute: Callable[[], Result]) -> Result:
    """What `compute` makes of this matrix. It is computed once in a block of `sharing_work`, so never change it."""
    results = _results.get()
    assert results is not None
    key = digest(name, matrix.shape, matrix.indptr, matrix.indices, matrix.data)
    if key not in results:
        results[key] = compute()
    result: Result = results[key]
    return result
