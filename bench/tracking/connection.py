"""Connecting to MLflow, with a quick and short error where that fails."""

from bench.support.errors import InputError
from bench.tracking import address
from bench.tracking.experiments import Experiments
from bench.tracking.failures import cause_of
from bench.tracking.mlflow_settings import unless_set
from bench.tracking.workspace import Workspace

# A store that is not there at the start is worth few retries. Later, MLflow's own number holds.
_AT_THE_START = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2", "MLFLOW_HTTP_REQUEST_TIMEOUT": "15"}


class Connection:
    """MLflow's client for one workspace, and our experiments there.

    Attributes:
        uri: what MLflow is given. A server's login is left out, as it goes by the environment.
        address: the URI without any password.
        is_external: MLFLOW_TRACKING_URI names the store, so other workspaces may share it.
        workspace_holds_files: runs' files lie in the workspace, since a database holds none.
    """

    def __init__(self, workspace: Workspace, uri: str, experiment_prefix: str) -> None:
        from mlflow import MlflowClient
        from mlflow.exceptions import MlflowException

        self.workspace = workspace
        self.address = address.without_password(uri)
        self.is_server = address.is_server(uri)
        self.uri = self.address if self.is_server else uri
        self.is_external = address.external_uri() is not None
        self.workspace_holds_files = not (self.is_server or address.is_databricks(uri))

        if address.is_databricks(uri) and not experiment_prefix.startswith("/"):
            raise InputError(
                "Databricks names its experiments by absolute paths. "
                "Give one, as in experiment_prefix=/Users/me@example.com/recsys-bench-"
            )
        if self.is_external and address.is_database(uri):
            _require_database(uri)
        artifacts_uri = workspace.artifacts_uri if self.workspace_holds_files else None
        try:
            self.client = MlflowClient(self.uri)
            with address.environment(unless_set(_AT_THE_START)):
                self.experiments = Experiments(self.client, self.address, experiment_prefix, artifacts_uri)
        except MlflowException as error:
            raise InputError(f"MLflow's store at {self.address} cannot be opened: {cause_of(error)}.") from None


def _require_database(uri: str) -> None:
    """MLflow would try an absent database for minutes, and let a missing driver through as a traceback."""
    from sqlalchemy import NullPool, create_engine
    from sqlalchemy.exc import SQLAlchemyError

    if uri.startswith("sqlite"):  # MLflow makes the file and its folder
        return
    opening = f"The database at {address.without_password(uri)} cannot be opened"
    try:
        create_engine(uri, poolclass=NullPool).connect().close()
    except ModuleNotFoundError as error:
        raise InputError(f"{opening}: its driver, {error.name}, is not installed.") from None
    except (SQLAlchemyError, ValueError) as error:
        raise InputError(f"{opening}: {cause_of(error)}.") from None
