"""What the rest of the package may ask of the record of results."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

from bench.fitting.task import RunContents
from bench.tracking.records import RunDescription, StoredRun
from bench.tracking.workspace import Workspace


class Store(Protocol):
    """A workspace's runs: in its own database, or where MLFLOW_TRACKING_URI says. `open_store` gives one.

    Attributes:
        uri: what MLflow is given. A database's may hold a password.
        address: the same without a password, to be shown.
        is_server: it is a tracking server, and not a database.
        external_uri: MLFLOW_TRACKING_URI, or None for the workspace's own database.
    """

    workspace: Workspace
    uri: str
    address: str
    is_server: bool
    external_uri: str | None

    # Finding runs

    def experiments(self) -> dict[str, str]:
        """The id of an experiment for each name that has one: fits, papers, or a command's."""

    def search(
        self, status: str | None = "FINISHED", experiment: str | None = None, limit: int | None = None, **tags: str
    ) -> list[StoredRun]:
        """The runs with this status, in this experiment and with these tags, newest first. None stands for any."""

    def get(self, run_id: str) -> StoredRun:
        """The run with this id, whatever its status."""

    def remaining(self, run_ids: Mapping[str, str]) -> dict[str, StoredRun]:
        """The runs with these ids, under the same labels, less any that a user has since deleted."""

    def history(self, run: StoredRun, name: str) -> list[tuple[int, float]]:
        """A metric's points, each a step and a value, in the order of their steps."""

    def refused_fits(self) -> list[dict[str, Any]]:
        """The tags of the finished fits that still wait in the outbox."""

    # A run's files

    def artifacts(self, run: StoredRun, *names: str) -> dict[str, bytes] | None:
        """The named artifacts, or all. None if one is missing or damaged; a store that fails is an error."""

    def first_whole(self, runs: Iterable[StoredRun]) -> tuple[StoredRun, dict[str, bytes]] | None:
        """The first run whose artifacts are whole, and those. It warns of each run that it passes over."""

    def size(self, run: StoredRun) -> int:
        """Of its artifacts, in bytes."""

    def can_attach(self, run: StoredRun) -> bool:
        """Whether its files lie anywhere but in another workspace's folder."""

    def attach(self, run_id: str, artifacts: Mapping[str, bytes]) -> None:
        """Store files with a run, by their names."""

    # Writing runs

    def start(self, description: RunDescription) -> str:
        """Begin a run, and return its id. Its name, tags and parameters may be of any length."""

    def resume(self, run: StoredRun) -> str:
        """Take a run up again, and return its id. A finished one stays so, and loses nothing to an interruption."""

    def log_curves(self, run_id: str, curves: Mapping[str, Sequence[tuple[int, float]]]) -> None:
        """Add points, each a step and a value, to a run's metrics."""

    def set_tag(self, run_id: str, name: str, value: str) -> None:
        """Set or change one tag of a run. Users do not see it."""

    def touch(self, run: StoredRun) -> StoredRun:
        """Mark a reused run as the current one of its kind."""

    def finish(self, run_id: str, contents: RunContents) -> StoredRun:
        """Store a run's results, with tags of any length. The status is set last, so a finished run is whole."""

    def delete(self, runs: Sequence[StoredRun]) -> None:
        """Delete the runs, in this order. In the workspace's own database, their space is freed too."""

    # For `open_store`

    def check_prefix(self) -> None:
        """Refuse a prefix without runs while another has some, so that it does not pass for an empty store."""

    def release(self) -> None:
        """The command is done with the store."""

    def abandon_open_runs(self, status: str) -> None:
        """End the runs that this command left unfinished with this status, and release the store."""
