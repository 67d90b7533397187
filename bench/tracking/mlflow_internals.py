"""All our use of MLflow's private parts and of its tables, for which it has no public route. Tests hold each."""

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any

# MLflow keeps an engine for each URI, so this one differs from any that a caller in this process would use.
_IN_MEMORY = "sqlite:///:memory:?timeout=7"
_ARTIFACTS_TO_BE_NAMED = "unnamed://artifacts/"


def sqlite_uri(path: Path) -> str:
    from sqlalchemy import URL

    return URL.create("sqlite", database=str(path)).render_as_string()


@cache
def empty_database() -> bytes:
    """The file of a new store. MLflow makes one by running all its migrations, which takes a second."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    engine = SqlAlchemyStore(_IN_MEMORY, _ARTIFACTS_TO_BE_NAMED).engine
    with engine.connect() as connection:
        content = bytes(connection.connection.driver_connection.serialize())
    engine.dispose()
    return content


def create_database(path: Path, artifacts_uri: str) -> None:
    path.write_bytes(empty_database())
    with closing(sqlite3.connect(path)) as database, database:
        move_artifact_uris(database, _ARTIFACTS_TO_BE_NAMED, artifacts_uri)


def schema_revisions() -> list[str]:
    """Those that this MLflow knows, the latest first."""
    from alembic.script import ScriptDirectory
    from mlflow.store.db import utils

    return [script.revision for script in ScriptDirectory.from_config(utils._get_alembic_config("")).walk_revisions()]


def schema_revision(database: sqlite3.Connection) -> str:
    """That of this database."""
    (revision,) = database.execute("SELECT version_num FROM alembic_version").fetchone()
    return str(revision)


def move_artifact_uris(database: sqlite3.Connection, old: str, new: str) -> None:
    """Make each experiment's and run's artifact URI that starts with `old` start with `new`."""
    for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
        database.execute(
            f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
            f"WHERE substr({column}, 1, length(:old)) = :old",
            {"old": old, "new": new},
        )


def upgrade_database(path: Path) -> None:
    """What `mlflow db upgrade` does."""
    from mlflow.store.db import utils

    engine = utils.create_sqlalchemy_engine(sqlite_uri(path))
    utils._upgrade_db(engine)
    engine.dispose()


def artifact_repository(artifact_uri: str, tracking_uri: str) -> Any:
    """The public download_artifacts would fetch the run again for each file."""
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

    return get_artifact_repository(artifact_uri, tracking_uri=tracking_uri)


def log_batches(
    client: Any,
    run_id: str,
    metrics: Sequence[Any] = (),
    params: Mapping[str, str] | None = None,
    tags: Mapping[str, str] | None = None,
) -> None:
    """The public log_batch would tie the metrics to the caller's active model, and may log in the background."""
    from mlflow.entities import Param, RunTag

    def batches(items: Sequence[Any], size: int) -> list[list[Any]]:
        return [list(items[start : start + size]) for start in range(0, len(items), size)]

    # A request may hold 1,000 values, of which 100 parameters and 100 tags.
    for some_metrics, some_params, some_tags in zip_longest(
        batches(metrics, 800),
        batches([Param(name, value) for name, value in (params or {}).items()], 100),
        batches([RunTag(name, value) for name, value in (tags or {}).items()], 100),
        fillvalue=list[Any](),
    ):
        client._tracking_client.store.log_batch(run_id, some_metrics, some_params, some_tags)


def erase_run(client: Any, run_id: str) -> None:
    """What `mlflow gc` does to a deleted run's rows."""
    client._tracking_client.store._hard_delete_run(run_id)


def close_connections(client: Any) -> None:
    """MLflow keeps a database open for the process's life, even after its file was deleted or replaced."""
    if engine := getattr(client._tracking_client.store, "engine", None):
        engine.dispose()
