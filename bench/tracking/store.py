"""MLflow, the only record of results."""

import hashlib
import json
import logging
import os
import re
import shlex
import shutil
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname

from bench.documents import flattened, plain
from bench.errors import InputError, StoreError
from bench.fitting.task import Computed
from bench.messages import say, warn
from bench.tracking import address, mlflow_internals
from bench.tracking.environment import environment_tags
from bench.tracking.outbox import Outbox
from bench.tracking.records import Description, Record
from bench.tracking.workspace import Workspace

# MLflow reads these when it is imported.
MLFLOW_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}
EXPERIMENT_PREFIX = "recsys-bench: "
_MAX_VALUE, _PAGE = 5_000, 1_000
_AT_THE_START = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2", "MLFLOW_HTTP_REQUEST_TIMEOUT": "15"}
_TABLES = ("sample_lists.json",)


def _safe_key(name: str) -> str:
    """MLflow refuses @ and most other signs in a key, and any key that does not look like a plain path."""
    parts = re.sub(r"[^\w ./-]", "_", name.replace("@", "_at_"))[:250].split("/")
    return "/".join(part.strip(".") or "_" for part in parts)


def _flat(values: Mapping[str, Any]) -> dict[str, str]:
    return {_safe_key(name): value[:_MAX_VALUE] for name, value in flattened(values).items()}


def prepare_mlflow() -> None:
    for name, value in MLFLOW_ENVIRONMENT.items():
        os.environ.setdefault(name, value)


class Store:
    def __init__(self, workspace: Workspace) -> None:
        prepare_mlflow()
        from mlflow import MlflowClient
        from mlflow.exceptions import MlflowException

        for name in ("mlflow.store", "alembic"):
            logging.getLogger(name).setLevel(logging.CRITICAL)  # their errors reach us as exceptions
        self.workspace, self.open_runs = workspace, dict[str, Description | None]()
        self._refused: list[dict[str, Any]] = []
        self.external_uri, self._experiments = address.external_uri(), dict[str, str]()
        with workspace.exclusive():
            self.uri = self.external_uri or workspace.prepare_database()
            self.is_server, self.address = address.is_server(self.uri), address.without_password(self.uri)
            self.uri, self.outbox = self.address if self.is_server else self.uri, Outbox(workspace.folder, self.address)
            workspace.write_stamp()
            try:
                self.client = MlflowClient(self.uri)
                # A store that is not there at the start is worth few retries. Later, MLflow's own number holds.
                with address.environment({own: os.environ.get(own, value) for own, value in _AT_THE_START.items()}):
                    self.experiments()
            except MlflowException as error:
                cause = address.redacted(error.message)[:300]
                raise InputError(f"MLflow's store at {self.address} cannot be opened: {cause}") from None
            live = workspace.live_processes()
            self._send_outbox(live)
            self._close_dead_runs(live)

    def experiments(self) -> dict[str, str]:
        found = self.client.search_experiments(filter_string=f"name LIKE '{EXPERIMENT_PREFIX}%'")
        self._experiments = {own.name.removeprefix(EXPERIMENT_PREFIX): own.experiment_id for own in found}
        return self._experiments

    def _experiment_id(self, name: str) -> str:
        full_name = EXPERIMENT_PREFIX + name
        if name in self._experiments:
            return self._experiments[name]
        with self.workspace.exclusive():
            experiment = self.client.get_experiment_by_name(full_name)
            if experiment is None:
                location = None if self.is_server else self.workspace.artifacts_uri + name
                self.client.create_experiment(
                    full_name, location, {"mlflow.experimentKind": "custom_model_development"}
                )
            elif experiment.lifecycle_stage != "active":  # deleted in the UI, which keeps the name taken
                store = f"MLFLOW_TRACKING_URI={shlex.quote(self.address)} mlflow"
                raise InputError(
                    f"The experiment '{full_name}' was deleted. Bring it back with `{store} experiments restore "
                    f"-x {experiment.experiment_id}`, or have `mlflow gc` remove it from that store for good."
                )
        return self.experiments()[name]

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
        """These runs, less any that a user has since deleted."""
        from mlflow.exceptions import MlflowException

        records = {}
        for label, run_id in run_ids.items():
            try:
                records[label] = self.get(run_id)
            except MlflowException as error:
                if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                    raise
        return {label: record for label, record in records.items() if not record.is_deleted}

    def _close_dead_runs(self, live: set[str]) -> None:
        own = {"workspace": self.workspace.identity} if self.external_uri else {}
        for record in self.search("RUNNING", None, None, **own):
            is_dead = "process" in record.tags and record.tags["process"] not in live
            if is_dead and self.get(record.run_id).status == "RUNNING":
                self.client.set_terminated(record.run_id, "KILLED")

    def _send_outbox(self, live: set[str]) -> None:
        for run_id, description, computed in self.outbox.left_behind(live):
            say(f"Sending {description.name}, which the store missed before")
            try:
                found = self.remaining({"": run_id}).get("")
                if not (found and found.status == "FINISHED"):
                    self.finish(run_id if found else self.start(description), computed)
            except Exception as error:  # one fit that the store refuses must not block every command
                cause = address.redacted(str(error))[:200]
                warn(f"The store did not take it ({cause}). It stays in {self.outbox.folder / run_id}.")
                self._refused.append(description.tags)
            else:
                self.outbox.remove(run_id)

    def refused_fits(self) -> list[dict[str, Any]]:
        """The tags of the finished fits that still wait in the outbox."""
        return self._refused

    def find(self, key: str) -> tuple[Record, dict[str, bytes]] | None:
        return self.first_whole(self.search(key=key))

    def first_whole(self, records: Iterable[Record]) -> tuple[Record, dict[str, bytes]] | None:
        """The first run whose artifacts are whole, and those."""
        for record in records:
            if (artifacts := self.artifacts(record)) is not None:
                return record, artifacts
            warn(f"The stored files of '{record.name}' ({record.run_id}) are damaged, so it is not reused.")
        return None

    def artifacts(self, record: Record, *names: str) -> dict[str, bytes] | None:
        """The named artifacts, or all. None if one is missing or damaged; a store that fails is an error."""
        contents = {}
        for name in names or record.checksums:
            content = self._download(record, name)
            if content is None or hashlib.sha256(content).hexdigest() != record.checksums.get(name):
                return None
            contents[name] = content
        return contents

    def _download(self, record: Record, name: str) -> bytes | None:
        if folder := local_folder(record):
            return (folder / name).read_bytes() if (folder / name).is_file() else None
        from mlflow.exceptions import MlflowException

        repository = mlflow_internals.artifact_repository(record.artifact_uri, self.uri)
        with tempfile.TemporaryDirectory(dir=self.workspace.scratch) as scratch:
            try:
                return Path(repository.download_artifacts(name, scratch)).read_bytes()
            except (OSError, MlflowException) as error:
                # Only a store that answers, and does not list the file, has lost it.
                if name not in [own.path for own in repository.list_artifacts()]:
                    return None
                cause = address.redacted(str(error))[:200]
                raise StoreError(
                    f"The store at {self.address} could not hand over '{record.name}': {cause}. Try again."
                ) from None

    def size(self, record: Record) -> int:
        """Of its artifacts, in bytes."""
        if folder := local_folder(record):
            return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
        return sum(own.file_size or 0 for own in self.client.list_artifacts(record.run_id))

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
        self.open_runs[run_id] = description
        self.client.log_batch(
            run_id, params=[entities.Param(*item) for item in _flat(plain(description.params)).items()]
        )
        if data := description.dataset:
            with self.workspace.exclusive():  # MLflow fails if two runs register one new data set at once
                self.client.log_inputs(run_id, _inputs(data))
        return run_id

    def resume(self, record: Record) -> str:
        """A finished run stays so until it is finished anew, and loses nothing to an interruption."""
        if record.status != "FINISHED":
            self.client.set_tag(record.run_id, "process", self.workspace.process)
            self.client.update_run(record.run_id, "RUNNING")
            self.open_runs[record.run_id] = None
        return record.run_id

    def set_tag(self, run_id: str, name: str, value: str) -> None:
        self.client.set_tag(run_id, name, value)

    def touch(self, record: Record) -> Record:
        """Mark a reused run as the current one of its kind."""
        self.set_tag(record.run_id, "used_at", now := str(time.time()))
        return replace(record, tags=record.tags | {"used_at": now})

    def log_curves(
        self, run_id: str, curves: Mapping[str, Sequence[tuple[int, float]]], tags: Mapping[str, str] | None = None
    ) -> None:
        from mlflow import entities

        now = int(time.time() * 1000)
        points = [
            entities.Metric(_safe_key(name), float(value), now, step)
            for name, own in curves.items()
            for step, value in own
        ]
        self.client.log_batch(
            run_id, metrics=points, tags=[entities.RunTag(*item) for item in _flat(tags or {}).items()]
        )

    def finish(self, run_id: str, computed: Computed) -> Record:
        """The status is set last, so a finished run is a whole one."""
        artifacts = computed.artifacts | (
            {"error.txt": address.redacted(computed.error).encode()} if computed.error else {}
        )
        self.attach(run_id, artifacts)
        tags = computed.tags | {
            "artifacts": json.dumps({name: hashlib.sha256(data).hexdigest() for name, data in artifacts.items()}),
            "mlflow.loggedArtifacts": json.dumps(
                [{"path": name, "type": "table"} for name in _TABLES if name in artifacts]
            ),
        }
        self.log_curves(
            run_id, {name: [(0, value)] for name, value in computed.metrics.items()} | computed.curves, tags
        )
        self.client.set_terminated(run_id, "FAILED" if computed.error else "FINISHED")
        self.open_runs.pop(run_id, None)
        return self.get(run_id)

    def delete(self, records: Sequence[Record]) -> None:
        """Each run is first marked, so that a kill leaves it deleted or whole, and the next call finishes the work."""
        for record in records:
            self.set_tag(record.run_id, "erase", self.workspace.identity)
            self.client.delete_run(record.run_id)
        if self.external_uri or not (experiments := list(self.experiments().values())):
            return
        from mlflow.entities import ViewType

        while marked := self.client.search_runs(experiments, "tags.erase LIKE '%'", ViewType.DELETED_ONLY):
            for record in map(Record.of, marked):
                if (folder := local_folder(record)) and folder.is_relative_to(self.workspace.folder / "artifacts"):
                    shutil.rmtree(folder.parent if folder.parent.name == record.run_id else folder, ignore_errors=True)
                mlflow_internals.erase_run(self.client, record.run_id)
        self.workspace.shrink_database()

    def attach(self, run_id: str, artifacts: Mapping[str, bytes]) -> None:
        folder = Path(tempfile.mkdtemp(dir=self.workspace.scratch))
        try:
            for name, content in artifacts.items():
                (folder / name).write_bytes(content)
            if artifacts:
                self.client.log_artifacts(run_id, str(folder))
        finally:
            shutil.rmtree(folder)

    def release(self) -> None:
        """The command is done with it. Only a store in another process has anything to do."""

    def abandon_open_runs(self, status: str) -> None:
        # On a full disk or a failing server, the next command finds them dead.
        with suppress(Exception), address.environment({"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0"}):
            for run_id in self.open_runs:
                self.client.set_terminated(run_id, status)


def local_folder(record: Record) -> Path | None:
    uri = urlparse(record.artifact_uri)
    return Path(url2pathname(uri.path)) if uri.scheme == "file" and not uri.netloc else None


def _inputs(data: dict[str, Any]) -> list[Any]:
    """The data set as a whole, and then each part of its split, under MLflow's word for its use."""
    from mlflow import entities

    def one(name: str, digest: str, profile: Any, context: str | None) -> Any:
        source = json.dumps({"uri": data["source"]})
        dataset = entities.Dataset(name[:400], digest[:12], "local", source, profile=json.dumps(plain(profile)))
        return entities.DatasetInput(dataset, [entities.InputTag("mlflow.data.context", context)] if context else [])

    contexts = {"train": "training", "test": "testing"}
    parts = [
        one(f"{data['name']} ({part})", digest, {"num_rows": rows}, contexts.get(part, part))
        for part, (digest, rows) in data.get("parts", {}).items()
    ]
    return [one(data["name"], data["digest"], data["profile"], None), *parts]
