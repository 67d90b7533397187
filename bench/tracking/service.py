"""The store in a process of its own, so that importing MLflow overlaps a command's own imports and reading."""

import atexit
import gc
import os
import subprocess
import threading
from contextlib import ExitStack, suppress
from functools import partial
from importlib import import_module
from typing import Any

from bench.support.child import Child, serve
from bench.support.errors import InputError, RunError, StoreError
from bench.tracking.failures import cause_of

_WAITING: list[Child] = []
_VALUES = ("uri", "address", "is_server", "external_uri")


def start() -> None:
    """Have a process ready for the next store that is opened."""
    _WAITING.append(child := Child(__name__))
    atexit.register(child.kill)


def is_started() -> bool:
    return bool(_WAITING)


class RemoteStore:
    """Passes each call of a `Store`'s methods on."""

    def __init__(self, workspace: Any, experiment_prefix: str) -> None:
        self.workspace, self._child, self._turn = workspace, _WAITING.pop(), threading.Lock()
        self._is_in_step = True
        try:
            vars(self).update(self._call("open", workspace.for_another_process(), experiment_prefix))
        except BaseException:
            self._child.kill()
            raise

    def __getattr__(self, name: str) -> Any:
        return partial(self._call, name)

    def _call(self, name: str, *arguments: Any, **options: Any) -> Any:
        with self._turn:
            if not self._is_in_step:
                raise StoreError("The store's process was interrupted.")
            self._is_in_step = False
            try:
                self._child.connection.send((name, arguments, options))
                value, error = self._child.connection.recv()
            except (EOFError, ConnectionError):
                raise StoreError("The store's process ended. Finished runs are kept, and will be reused.") from None
            self._is_in_step = True
        if error:
            raise error
        return value

    def abandon_open_runs(self, status: str) -> None:
        """If a call was cut off, the process does it by itself when the connection closes."""
        with suppress(StoreError):
            self._call("abandon_open_runs", status)
        self._child.connection.close()
        with suppress(subprocess.TimeoutExpired):
            self._child.process.wait(5)
        self._child.kill()

    def release(self) -> None:
        _WAITING.append(self._child)


def _portable(error: Exception) -> Exception:
    """Other libraries' errors would have the other process import those libraries."""
    return error if isinstance(error, InputError | RunError) else OSError(cause_of(error))


def main() -> None:
    with serve() as connection, ExitStack() as settings:
        gc.disable()
        from bench.tracking import address
        from bench.tracking.mlflow_settings import mlflow_settings
        from bench.tracking.store import Store
        from bench.tracking.workspace import Workspace

        settings.enter_context(mlflow_settings())
        if not address.is_server(address.external_uri() or ""):
            import_module("mlflow.store.tracking.sqlalchemy_store")
        gc.freeze()
        gc.enable()
        store = None
        try:
            while True:
                name, arguments, options = connection.recv()
                try:
                    if name == "open":
                        workspace_arguments, experiment_prefix = arguments
                        store = Store(Workspace(*workspace_arguments), experiment_prefix)
                        value = {attribute: getattr(store, attribute) for attribute in _VALUES}
                    else:
                        value = getattr(store, name)(*arguments, **options)
                    reply: tuple[Any, Any] = value, None
                except Exception as error:
                    reply = None, _portable(error)
                connection.send(reply)
        finally:
            if store:
                store.abandon_open_runs("KILLED")
    os._exit(0)
