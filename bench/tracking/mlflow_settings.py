"""How MLflow is set up while a store is open. Afterwards the caller's process is as it was."""

import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module

from bench.tracking import address

# Unless the user sets them.
MLFLOW_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}
_SILENCED = ("mlflow.store", "alembic")  # their errors reach us as exceptions
_SET_UP_BY_MLFLOW = ("mlflow", "sqlalchemy", "sqlalchemy.engine", "alembic", "huey")


def unless_set(variables: dict[str, str]) -> dict[str, str]:
    """Those of the environment variables that have no value yet."""
    return {name: value for name, value in variables.items() if name not in os.environ}


def _import_mlflow() -> None:
    """Its import replaces the settings of some loggers, and adds variables. What the caller had is put back."""
    if "mlflow" in sys.modules:
        return
    loggers = [logging.getLogger(name) for name in _SET_UP_BY_MLFLOW if name in logging.root.manager.loggerDict]
    before = [(logger, logger.level, logger.propagate, list(logger.handlers)) for logger in loggers]
    variables = set(os.environ)
    import_module("mlflow")
    for logger, level, propagate, handlers in before:
        logger.setLevel(level)
        logger.propagate, logger.handlers = propagate, handlers
    for name in os.environ.keys() - variables:
        del os.environ[name]


class _Settings:
    """Calls in several threads may overlap, so the first applies the settings and the last undoes them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open_blocks = 0
        self._undo = ExitStack()

    def _apply(self) -> None:
        login = address.login(address.external_uri() or "")
        self._undo.enter_context(address.environment(unless_set(MLFLOW_ENVIRONMENT) | login))
        _import_mlflow()
        for logger in map(logging.getLogger, _SILENCED):
            self._undo.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Import MLflow, and keep it quiet and offline within the block."""
        try:
            with self._lock:
                self._open_blocks += 1
                if self._open_blocks == 1:
                    self._apply()
            yield
        finally:
            with self._lock:
                self._open_blocks -= 1
                if not self._open_blocks:
                    self._undo.close()


mlflow_settings = _Settings().applied
