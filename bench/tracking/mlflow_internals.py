"""All our use of MLflow's private parts, for which it has no public route in a process. Tests hold each."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any


def sqlite_uri(path: Path) -> str:
    from sqlalchemy import URL

    return URL.create("sqlite", database=str(path)).render_as_string()


def create_database(path: Path, artifacts_uri: str) -> None:
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    SqlAlchemyStore(sqlite_uri(path), artifacts_uri).engine.dispose()


def schema_revisions() -> list[str]:
    """Those that this MLflow knows, the latest first."""
    from alembic.script import ScriptDirectory
    from mlflow.store.db import utils

    return [script.revision for script in ScriptDirectory.from_config(utils._get_alembic_config("")).walk_revisions()]


def upgrade_database(path: Path) -> None:
    from mlflow.store.db import utils

    engine = utils.create_sqlalchemy_engine(sqlite_uri(path))
    utils._upgrade_db(engine)
    engine.dispose()


def artifact_repository(artifact_uri: str, tracking_uri: str) -> Any:
    """The public download_artifacts would fetch the run again for each file."""
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

    return get_artifact_repository(artifact_uri, tracking_uri=tracking_uri)


def log_batches(
    client: Any, run_id: str, metrics: Sequence[Any], params: Mapping[str, str], tags: Mapping[str, str]
) -> None:
    """The public log_batch would tie the metrics to the caller's active model, and may log in the background."""
    from mlflow.entities import Param, RunTag

    def batches(items: Sequence[Any], size: int) -> list[list[Any]]:
        return [list(items[start : start + size]) for start in range(0, len(items), size)]

    # A request may hold 1,000 values, of which 100 parameters and 100 tags.
    for some_metrics, some_params, some_tags in zip_longest(
        batches(metrics, 800),
        batches([Param(name, value) for name, value in params.items()], 100),
        batches([RunTag(name, value) for name, value in tags.items()], 100),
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
