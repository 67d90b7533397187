"""MLflow, the only record of results."""

import hashlib
import json
import logging
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.errors import InputError, RunError
from bench.fitting.artifacts import plain
from bench.fitting.task import Computed
from bench.messages import warn
from bench.tracking.environment import environment_tags
from bench.tracking.workspace import Workspace

# MLflow reads these when it is imported.
MLFLOW_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",
}
EXPERIMENT_PREFIX = "recsys-bench: "
_MAX_VALUE, _PAGE = 5_000, 1_000
_TABLES = ("sample_lists.json",)


@dataclass(frozen=True)
class Description:
    """What is known of a run before it starts. `dataset` has the keys name, digest, source and profile."""

    experiment: str
    name: str
    tags: dict[str, Any] = field(default_factory=dict)
    params: dict[str, Any] = field(default_factory=dict)
    dataset: dict[str, Any] | None = None
    parent: str | None = None


@dataclass(frozen=True)
class Record:
    """A stored run. In `values`, metrics proper have no slash; times, counts and curves have one."""

    run_id: str
    experiment_id: str
    name: str
    status: str
    tags: dict[str, str]
    params: dict[str, str]
    values: dict[str, float]
    artifact_uri: str

    @classmethod
    def of(cls, run: Any) -> "Record":
        values = {re.sub(r"_at_(\d+)$", r"@\1", name): value for name, value in run.data.metrics.items()}
        info, data = run.info, run.data
        return cls(
            info.run_id,
            info.experiment_id,
            info.run_name,
            info.status,
            data.tags,
            data.params,
            values,
            info.artifact_uri,
        )

    @property
    def metrics(self) -> dict[str, float]:
        return {name: value for name, value in self.values.items() if "/" not in name}

    def section(self, prefix: str) -> dict[str, float]:
        start = f"{prefix}/"
        return {name.removeprefix(start): value for name, value in self.values.items() if name.startswith(start)}

    @property
    def checksums(self) -> dict[str, str]:
        return dict(json.loads(self.tags.get("artifacts", "{}")))


def _safe_key(name: str) -> str:
    """MLflow refuses @ and most other signs in a key, and any key that does not look like a plain path."""
    parts = re.sub(r"[^\w ./-]", "_", name.replace("@", "_at_"))[:250].split("/")
    return "/".join(part.strip(".") or "_" for part in parts)


def _flat(values: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for name, value in values.items():
        if isinstance(value, Mapping):
            flat |= _flat(value, f"{prefix}{name}.")
        elif value is not None:
            flat[_safe_key(f"{prefix}{name}")] = (value if isinstance(value, str) else json.dumps(value))[:_MAX_VALUE]
    return flat


class Store:
    def __init__(self, workspace: Workspace) -> None:
        for name, value in MLFLOW_ENVIRONMENT.items():
            os.environ.setdefault(name, value)
        from mlflow import MlflowClient
        from mlflow.exceptions import MlflowException

        for name in ("mlflow.store", "alembic"):
            logging.getLogger(name).setLevel(logging.CRITICAL)  # their errors reach us as exceptions
        self.workspace, self.open_runs = workspace, set[str]()
        self.external_uri = os.environ.get("MLFLOW_TRACKING_URI") or None
        with workspace.exclusive():
            self.uri = self.external_uri or workspace.prepare_database()
            workspace.write_stamp()
            try:
                self.client = MlflowClient(self.uri)
                self._close_dead_runs()
            except MlflowException as error:
                raise InputError(f"MLflow's store at {self.address} cannot be opened: {error.message[:300]}") from error

    @property
    def address(self) -> str:
        """The store's URI without any password."""
        return re.sub(r"//[^/@]*@", "//", self.uri).rstrip("/")

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    def experiments(self) -> dict[str, str]:
        found = self.client.search_experiments(filter_string=f"name LIKE '{EXPERIMENT_PREFIX}%'")
        return {experiment.name.removeprefix(EXPERIMENT_PREFIX): experiment.experiment_id for experiment in found}

    def _experiment_id(self, name: str) -> str:
        full_name = EXPERIMENT_PREFIX + name
        with self.workspace.exclusive():
            experiment = self.client.get_experiment_by_name(full_name)
            if experiment is None:
                location = None if self.is_server else self.workspace.artifacts_uri + name
                tags = {"mlflow.experimentKind": "custom_model_development"}
                return str(self.client.create_experiment(full_name, location, tags))
            if experiment.lifecycle_stage != "active":  # deleted in the UI, which keeps the name taken
                raise InputError(
                    f"The experiment '{full_name}' was deleted. Bring it back with `mlflow experiments restore "
                    f"-x {experiment.experiment_id}`, or remove it for good with `mlflow gc`."
                )
            return str(experiment.experiment_id)

    def search(
        self,
        status: str | None = "FINISHED",
        experiment: str | None = None,
        limit: int | None = None,
        **tags: str,
    ) -> list[Record]:
        """Newest first. Only our own words and digests go into the filter, never a user's text."""
        experiments = [number for name, number in self.experiments().items() if experiment in (None, name)]
        clauses = [f"tags.`{name}` = '{value}'" for name, value in tags.items()]
        query = " and ".join([*clauses, *([f"attributes.status = '{status}'"] if status else [])])
        records: list[Record] = []
        token = None
        while experiments:
            page = self.client.search_runs(experiments, query, max_results=limit or _PAGE, page_token=token)
            records += map(Record.of, page)
            if limit or not (token := page.token):
                break
        return records

    def get(self, run_id: str) -> Record:
        return Record.of(self.client.get_run(run_id))

    def remaining(self, run_ids: Mapping[str, str]) -> dict[str, Record]:
        """These runs, less any that a user has since removed."""
        from mlflow.exceptions import MlflowException

        records = {}
        for label, run_id in run_ids.items():
            with suppress(MlflowException):
                records[label] = self.get(run_id)
        return records

    def _close_dead_runs(self) -> None:
        own = {"workspace": self.workspace.identity} if self.external_uri else {}
        running, live = self.search("RUNNING", None, None, **own), self.workspace.live_processes()
        for record in running:
            is_dead = "process" in record.tags and record.tags["process"] not in live
            if is_dead and self.get(record.run_id).status == "RUNNING":
                self.client.set_terminated(record.run_id, "KILLED")

    def find(self, key: str, depth: int = 0) -> tuple[Record, dict[str, bytes]] | None:
        """The newest finished run with this key whose artifacts are whole, and those."""
        for record in self.search(key=key):
            if int(record.tags.get("depth", 0)) < depth:
                continue
            if (artifacts := self.artifacts(record)) is not None:
                return record, artifacts
            warn(f"The stored files of '{record.name}' ({record.run_id}) are damaged, so it is not reused.")
        return None

    def artifacts(self, record: Record, *names: str) -> dict[str, bytes] | None:
        """The named artifacts, or all. None if one is missing or damaged."""
        from mlflow.exceptions import MlflowException
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

        contents = {}
        with tempfile.TemporaryDirectory(dir=self.workspace.scratch) as folder:
            destination = None if record.artifact_uri.startswith("file:") else folder
            for name in names or record.checksums:
                try:
                    repository = get_artifact_repository(record.artifact_uri, tracking_uri=self.uri)
                    contents[name] = Path(repository.download_artifacts(name, destination)).read_bytes()
                except (OSError, MlflowException):
                    return None
                if hashlib.sha256(contents[name]).hexdigest() != record.checksums.get(name):
                    return None
        return contents

    def history(self, record: Record, name: str) -> list[tuple[int, float]]:
        return sorted((point.step, point.value) for point in self.client.get_metric_history(record.run_id, name))

    def start(self, description: Description) -> str:
        from mlflow import entities

        own = {
            "workspace": self.workspace.identity,
            "process": self.workspace.process,
            "used_at": time.time(),
        }
        tags = _flat(plain(environment_tags() | description.tags | own | {"mlflow.parentRunId": description.parent}))
        experiment = self._experiment_id(description.experiment)
        run_id = str(self.client.create_run(experiment, tags=tags, run_name=description.name[:200]).info.run_id)
        self.open_runs.add(run_id)
        self.client.log_batch(
            run_id, params=[entities.Param(*item) for item in _flat(plain(description.params)).items()]
        )
        if data := description.dataset:
            source, profile = json.dumps({"uri": data["source"]}), json.dumps(plain(data["profile"]))
            dataset = entities.Dataset(data["name"][:400], data["digest"][:12], "local", source, profile=profile)
            self.client.log_inputs(run_id, [entities.DatasetInput(dataset)])
        return run_id

    def resume(self, record: Record) -> str:
        self.client.set_tag(record.run_id, "process", self.workspace.process)
        self.client.update_run(record.run_id, "RUNNING")
        self.open_runs.add(record.run_id)
        return record.run_id

    def touch(self, record: Record) -> None:
        """Mark a reused run as the current one of its kind."""
        self.client.set_tag(record.run_id, "used_at", str(time.time()))

    def finish(self, run_id: str, computed: Computed) -> Record:
        """The status is set last, so a finished run is a whole one."""
        from mlflow import entities

        artifacts = computed.artifacts | ({"error.txt": computed.error.encode()} if computed.error else {})
        self.attach(run_id, artifacts)
        now = int(time.time() * 1000)
        points = [(name, 0, value) for name, value in computed.metrics.items()]
        points += [(name, step, value) for name, curve in computed.curves.items() for step, value in curve]
        tags = {
            "artifacts": json.dumps({name: hashlib.sha256(data).hexdigest() for name, data in artifacts.items()}),
            "mlflow.loggedArtifacts": json.dumps(
                [{"path": name, "type": "table"} for name in _TABLES if name in artifacts]
            ),
        }
        self.client.log_batch(
            run_id,
            metrics=[entities.Metric(_safe_key(name), float(value), now, step) for name, step, value in points],
            tags=[entities.RunTag(*item) for item in tags.items()],
        )
        self.client.set_terminated(run_id, "FAILED" if computed.error else "FINISHED")
        self.open_runs.discard(run_id)
        return self.get(run_id)

    def attach(self, run_id: str, artifacts: Mapping[str, bytes]) -> None:
        folder = Path(tempfile.mkdtemp(dir=self.workspace.scratch))
        try:
            for name, content in artifacts.items():
                (folder / name).write_bytes(content)
            if artifacts:
                self.client.log_artifacts(run_id, str(folder))
        finally:
            shutil.rmtree(folder)

    def abandon_open_runs(self, status: str) -> None:
        for run_id in self.open_runs:
            with suppress(Exception):  # on a full disk; the next command then finds them dead
                self.client.set_terminated(run_id, status)


@contextmanager
def open_store(folder: str | Path, create: bool = True) -> Iterator[Store]:
    workspace = Workspace(folder)
    if not (create or workspace.read_stamp() or os.environ.get("MLFLOW_TRACKING_URI")):
        raise InputError(f"{workspace.folder} holds no runs. Run something first, or give workspace=DIR.")
    try:
        with workspace.in_use():
            store = Store(workspace)
            try:
                yield store
            except KeyboardInterrupt:
                store.abandon_open_runs("KILLED")
                raise
            except BaseException:
                store.abandon_open_runs("FAILED")
                raise
    except BrokenPipeError:
        raise
    except Exception as error:
        if isinstance(error, OSError) or type(error).__module__.startswith(("mlflow", "sqlalchemy", "sqlite3")):
            cause = str(error).splitlines()[0][:300]
            raise RunError(
                f"Results could not be stored: {cause}. Finished runs are kept, and will be reused."
            ) from error
        raise
