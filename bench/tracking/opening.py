"""Opening a workspace's store for a command, and what becomes of its failures."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from bench.errors import InputError, StoreError
from bench.tracking import address, service
from bench.tracking.store import Store
from bench.tracking.workspace import Workspace


def holds_runs(folder: str | Path) -> bool:
    return bool(Workspace(folder).read_stamp() or address.external_uri())


@contextmanager
def open_store(folder: str | Path, create: bool = True) -> Iterator[Store]:
    workspace = Workspace(folder)
    if not (create or holds_runs(folder)):
        raise InputError(f"{workspace.folder} holds no runs. Run something first, or give workspace=DIR.")
    try:
        with workspace.in_use(), address.environment(address.login(address.external_uri() or "")):
            store = cast(Store, service.RemoteStore(workspace)) if service.is_started() else Store(workspace)
            try:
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
        if isinstance(error, OSError) or type(error).__module__.startswith(("mlflow", "sqlalchemy", "sqlite3")):
            cause = address.redacted(str(error)).partition("\n")[0][:300]
            message = f"Results could not be stored: {cause}. Finished fits are kept, and will be reused."
            raise StoreError(message) from (None if address.external_uri() else error)
        raise
