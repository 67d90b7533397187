"""What every job returns."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from bench.config.composer import Composer
from bench.config.overrides import Settings, call_settings
from bench.errors import RunError
from bench.fitting.artifacts import plain


class Result:
    """`str` gives what the command prints, and `to_dict` what it prints with format=json."""

    def _document(self) -> dict[str, Any]:
        raise NotImplementedError

    def _failure(self) -> str | None:
        """Why the command exits with status 1, if it does."""
        return None

    def to_dict(self) -> dict[str, Any]:
        return dict(plain(self._document()))

    def __repr__(self) -> str:
        return str(self)


SomeResult = TypeVar("SomeResult", bound=Result)


def call(
    command: str, job: Callable[[Settings, Composer], SomeResult], overrides: Sequence[str], options: Settings
) -> SomeResult:
    """Run a job for a caller in Python, who gives overrides, keyword arguments or both."""
    options = dict(options)
    composer = Composer.over(options.pop("config_dir", None))
    return job(composer.command(command, call_settings(overrides, options)), composer)


def or_raise(result: SomeResult) -> SomeResult:
    if failure := result._failure():
        raise RunError(failure)
    return result
