"""The store in a process of its own, so that importing MLflow overlaps a command's own imports and reading.

The command line calls `start` first of all, so this module imports little. `remote_store.py` talks to the process.
"""

import atexit
import gc
import os
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from importlib import import_module
from typing import Any, NamedTuple

from bench.support.child import Child, Connection, serve
from bench.support.errors import InputError, RunError
from bench.tracking import address
from bench.tracking.failures import cause_of

OPEN = "open"
_EXPECT = "expect"

# The processes that are ready for the next store that is opened.
idle_processes: list[Child] = []


class Request(NamedTuple):
    """A call of one of `Store`'s methods. `OPEN` takes a workspace's arguments and an experiment prefix."""

    method: str
    arguments: tuple[Any, ...]
    options: Mapping[str, Any]


class Reply(NamedTuple):
    """What the call returned, or else raised."""

    value: Any = None
    error: Exception | None = None


class Opened(NamedTuple):
    """The reply to `OPEN`: the attributes of the `Store`."""

    uri: str
    address: str
    is_server: bool
    external_uri: str | None


def start() -> None:
    """Have a process ready for the next store that is opened."""
    child = Child(__name__)
    idle_processes.append(child)
    atexit.register(child.kill)


def expect(workspace: Any) -> None:
    """Name the workspace that will be opened. If it is new, its database is made while the command reads its data."""
    for child in idle_processes:
        with suppress(ConnectionError):  # opening the store will say so
            child.connection.send(Request(_EXPECT, (workspace,), {}))


def _prepare_for(folder: Any) -> None:
    """Nothing is written yet, and any fault is left for the opening to explain."""
    from bench.tracking.mlflow_internals import empty_database
    from bench.tracking.workspace import Workspace

    with suppress(Exception):
        if not (address.external_uri() or Workspace(folder).database.exists()):
            empty_database()


def _portable(error: Exception) -> Exception:
    """Other libraries' errors would have the command's process import those libraries."""
    return error if isinstance(error, InputError | RunError) else OSError(cause_of(error))


def _answer_requests(connection: Connection) -> None:
    """Until the command hangs up. The runs that it left open then count as killed."""
    from bench.tracking.mlflow_store import MlflowStore
    from bench.tracking.workspace import Workspace

    store = None
    try:
        while True:
            request: Request = connection.recv()
            if request.method == _EXPECT:  # it gets no reply
                _prepare_for(*request.arguments)
                continue
            try:
                if request.method == OPEN:
                    workspace_arguments, experiment_prefix = request.arguments
                    store = MlflowStore(Workspace(*workspace_arguments), experiment_prefix)
                    reply = Reply(Opened(store.uri, store.address, store.is_server, store.external_uri))
                else:
                    reply = Reply(getattr(store, request.method)(*request.arguments, **request.options))
            except Exception as error:
                reply = Reply(error=_portable(error))
            connection.send(reply)
    finally:
        if store:
            store.abandon_open_runs("KILLED")


def main() -> None:
    """What the store's process runs."""
    with serve() as connection, ExitStack() as settings:
        gc.disable()  # imports make many objects, and no garbage
        import_module("bench.tracking.mlflow_store")
        from bench.tracking.mlflow_settings import mlflow_settings

        settings.enter_context(mlflow_settings())
        if not address.is_server(address.external_uri() or ""):
            import_module("mlflow.store.tracking.sqlalchemy_store")
        gc.freeze()
        gc.enable()
        _answer_requests(connection)
    os._exit(0)  # tearing down MLflow's modules would keep the command waiting
