"""A call from Python leaves the caller's process as it found it."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import NamedTuple, ParamSpec, TypeVar

from bench.fitting.generators import generators_restored
from bench.plugins.processes import shared_processes

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


@contextmanager
def _environment_restored() -> Iterator[None]:
    """Dask, torch and scikit-learn each set variables when they are first used."""
    before = dict(os.environ)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        for name, value in before.items():
            if os.environ.get(name) != value:
                os.environ[name] = value


class _LoggerState(NamedTuple):
    level: int
    propagate: bool
    handlers: list[logging.Handler]


@contextmanager
def _loggers_restored() -> Iterator[None]:
    """Importing MLflow sets up loggers that the caller may use too."""
    loggers = [logger for logger in logging.root.manager.loggerDict.values() if isinstance(logger, logging.Logger)]
    before = {logger: _LoggerState(logger.level, logger.propagate, logger.handlers.copy()) for logger in loggers}
    try:
        yield
    finally:
        for logger, state in before.items():
            logger.propagate = state.propagate
            logger.handlers = state.handlers
            if logger.level != state.level:
                logger.setLevel(state.level)


def leaves_no_trace(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """The global generators, loggers and environment are put back afterwards, and its processes end."""

    @wraps(function)
    def tidy(*arguments: Arguments.args, **options: Arguments.kwargs) -> Returned:
        with _environment_restored(), _loggers_restored(), generators_restored(), shared_processes():
            return function(*arguments, **options)

    return tidy
