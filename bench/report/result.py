"""What every command returns."""

from typing import Any, TypeVar

from bench.support.documents import as_json_value
from bench.support.errors import RunError


class Result:
    """`str` gives what the command prints, and `to_dict` what it prints with format=json.

    A subclass overrides `__str__`, `_document` and perhaps `_failure`. Their underscores hide them from users alone.
    """

    def _document(self) -> dict[str, Any]:
        raise NotImplementedError

    def _failure(self) -> str | None:
        """Why the command exits with status 1, if it does."""
        return None

    def to_dict(self) -> dict[str, Any]:
        return dict(as_json_value(self._document()))

    def __repr__(self) -> str:
        return str(self)


SomeResult = TypeVar("SomeResult", bound=Result)


def or_raise(result: SomeResult) -> SomeResult:
    if failure := result._failure():
        raise RunError(failure, result=result)
    return result
