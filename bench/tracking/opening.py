"""Opening a workspace's store for a command, and what becomes of its failures."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from bench.support.errors import InputError, StoreError
from bench.tracking import address, service
from bench.tracking.experiments import DEFAULT_PREFIX
from bench.tracking.failures import cause_of, is_failure_of_store
from bench.tracking.mlflow_settings import mlflow_settings
from bench.tracking.mlflow_store import MlflowStore
from bench.tracking.remote_store import RemoteStore
from bench.tracking.store import Store
from bench.tracking.workspace import Workspace


class Destination(NamedTuple):
    """Where a command's runs go: the workspace's folder, and the start of the experiments' names."""

    workspace: str | Path
    experiment_prefix: str = DEFAULT_PREFIX


def _as_destination(where: Destination | str | Path) -> Destination:
    return where if isinstance(where, Destination) else Destination(where)


def holds_runs(where: Destination | str | Path) -> bool:
    """Whether there is a store to read. Nothing is made or opened to tell."""
    return bool(Workspace(_as_destination(where).workspace).read_stamp() or address.external_uri())


@contextmanager
def _connected(workspace: Workspace, prefix: str) -> Iterator[Store]:
    if service.idle_processes:
        yield RemoteStore(workspace, prefix)
    else:
        with mlflow_settings():
            yield MlflowStore(workspace, prefix)


@contextmanager
def open_store(where: Destination | str | Path, create: bool = True, only_reads: bool = False) -> Iterator[Store]:
    """The store of a destination, or of a workspace's folder. Its failures become a StoreError.

    Without `create`, there must be runs. With `only_reads`, the workspace may be read-only or on a full disk.
    """
    folder, prefix = _as_destination(where)
    workspace = Workspace(folder)
    if not (create or holds_runs(folder)):
        raise InputError(f"{workspace.folder} holds no runs. Run something first, or give workspace=DIR.")
    try:
        with workspace.in_use(only_reads), _connected(workspace, prefix) as store:
            try:
                if not create:
                    store.check_prefix()
                yield store
            except KeyboardInterrupt:
                store.abandon_open_runs("KILLED")
                raise
            except BaseException:
                store.abandon_open_runs("FAILED")
                raise
            store.release()
    except BrokenPipeError:
        raise
    except Exception as error:
        if not is_failure_of_store(error):
            raise
        if only_reads:
            message = f"The runs could not be read: {cause_of(error)}."
        else:
            message = f"Results could not be stored: {cause_of(error)}. Finished fits are kept, and will be reused."
        raise StoreError(message) from (None if address.external_uri() else error)
