"""All our use of MLflow's private parts, for which it has no public route in a process. Tests hold each."""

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


def erase_run(client: Any, run_id: str) -> None:
    """What `mlflow gc` does to a deleted run's rows."""
    client._tracking_client.store._hard_delete_run(run_id)


def close_connections(client: Any) -> None:
    """MLflow keeps a database open for the process's life, even after its file was deleted or replaced."""
    if engine := getattr(client._tracking_client.store, "engine", None):
        engine.dispose()
