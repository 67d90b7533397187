"""MLflow, the only record of results."""

import hashlib
import json
import re
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname

from bench.fitting.task import RunContents
from bench.support.documents import as_json_value, flattened
from bench.support.errors import InputError, StoreError
from bench.support.messages import say, warn
from bench.tracking import address, earlier_runs, mlflow_internals, run_tags
from bench.tracking.environment import environment_tags
from bench.tracking.experiments import DEFAULT_PREFIX, Experiments, all_pages
from bench.tracking.failures import cause_of
from bench.tracking.mlflow_settings import unless_set
from bench.tracking.outbox import Outbox
from bench.tracking.records import RunDescription, StoredRun
from bench.tracking.workspace import Workspace

_PAGE, _MAX_RUN_NAME = 1_000, 200
# A store that is not there at the start is worth few retries. Later, MLflow's own number holds.
_AT_THE_START = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2", "MLFLOW_HTTP_REQUEST_TIMEOUT": "15"}
_TABLES = ("sample_lists.json",)


class Store:
    """A workspace's runs: in its own database, or where MLFLOW_TRACKING_URI says. `open_store` makes one."""

    def __init__(self, workspace: Workspace, experiment_prefix: str = DEFAULT_PREFIX) -> None:
        self.workspace, self.open_runs = workspace, set[str]()
        self._refused: list[dict[str, Any]] = []
        self.external_uri = address.external_uri()
        with workspace.exclusive():
            uri = self.external_uri or workspace.prepare_database()
            self.is_server, self.address = address.is_server(uri), address.without_password(uri)
            self.uri = self.address if self.is_server else uri
            self.outbox = Outbox(workspace.folder, self.address)
            # A database holds no files, so they lie in the workspace.
            self._files_are_ours = not (self.is_server or address.is_databricks(uri))
            if not workspace.is_read_only:
                workspace.write_stamp()
            self._connect(experiment_prefix)
            if not workspace.is_read_only:
                live = workspace.live_processes()
                self._protect_earlier_runs()
                self._send_outbox(live)
                self._close_dead_runs(live)

    def _connect(self, prefix: str) -> None:
        from mlflow import MlflowClient
        from mlflow.exceptions import MlflowException

        if address.is_databricks(self.uri) and not prefix.startswith("/"):
            raise InputError(
                "Databricks names its experiments by absolute paths. "
                "Give one, as in experiment_prefix=/Users/me@example.com/recsys-bench-"
            )
        if self.external_uri and address.is_database(self.uri):
            _require_database(self.uri)
        artifacts_uri = self.workspace.artifacts_uri if self._files_are_ours else None
        try:
            self.client = MlflowClient(self.uri)
            with address.environment(unless_set(_AT_THE_START)):
                self._experiments = Experiments(self.client, self.address, prefix, artifacts_uri)
        except MlflowException as error:
            raise InputError(f"MLflow's store at {self.address} cannot be opened: {cause_of(error)}.") from None

    def check_prefix(self) -> None:
        """Refuse a prefix without runs while another has some, so that it does not pass for an empty store."""
        experiments = self._experiments
        if not experiments.names and (experiments.other_prefixes or experiments.prefix != DEFAULT_PREFIX):
            others = " or ".join(map(repr, sorted(experiments.other_prefixes or [DEFAULT_PREFIX])))
            raise InputError(f"No runs have experiment_prefix={experiments.prefix!r}. Try {others}.")

    def experiments(self) -> dict[str, str]:
        """The id of an experiment for each name that has one: fits, papers, or a command's."""
        return {name: experiment_id for experiment_id, name in self._experiments.refresh().items()}

    def _protect_earlier_runs(self) -> None:
        """Give the runs of earlier releases their hidden tags, once, so that later edits by users change nothing."""
        from mlflow.exceptions import MlflowException

        for experiment_id, name in self._experiments.untagged.items():
            with suppress(MlflowException):  # on a server that lets us only read, they are read as they are
                for run in list(all_pages(partial(self.client.search_runs, [experiment_id]))):
                    if run.info.status == "RUNNING" or run_tags.has_hidden_tags(run):
                        continue
                    if (record := self._record(run)) and self._belongs_here(record):
                        facts = run_tags.Facts(record.name, record.tags, {})
                        self._log(record.run_id, tags=run_tags.at_start(facts) | run_tags.at_end(record.run_id, {}))
                self._experiments.mark(experiment_id, name)

    def _record(self, run: Any) -> StoredRun | None:
        """An MLflow run as ours, or None if it is a user's."""
        info = run.info
        experiment = self._experiments.names.get(info.experiment_id, "")
        is_earlier = not run_tags.has_hidden_tags(run)
        facts = earlier_runs.read(run, experiment) if is_earlier else run_tags.read(run)
        if facts is None:
            return None
        record = StoredRun(
            run_id=info.run_id,
            experiment_id=info.experiment_id,
            experiment=experiment,
            name=facts.name,
            status=info.status,
            tags=facts.tags,
            params=facts.params,
            values={re.sub(r"_at_(\d+)$", r"@\1", name): value for name, value in run.data.metrics.items()},
            artifact_uri=self._artifact_uri(info, experiment),
            started=(info.start_time or 0) / 1000,
            is_deleted=info.lifecycle_stage != "active",
        )
        if is_earlier and info.status == "FINISHED" and "artifacts" not in record.tags:
            checksums = self._present_checksums(record) | earlier_runs.surviving_checksums(run)
            record.tags["artifacts"] = json.dumps(checksums)
        return record

    def _artifact_uri(self, info: Any, experiment: str) -> str:
        """A database elsewhere does not learn that the workspace was moved or copied, so look here first."""
        if self._files_are_ours and not info.artifact_uri.startswith(self.workspace.artifacts_uri):
            folder = self.workspace.folder / "artifacts" / experiment / info.run_id / "artifacts"
            if folder.is_dir():
                return folder.as_uri()
        return str(info.artifact_uri)

    def _present_checksums(self, record: StoredRun) -> dict[str, str]:
        repository = mlflow_internals.artifact_repository(record.artifact_uri, self.uri)
        contents = {file.path: self._download(record, file.path) for file in repository.list_artifacts()}
        return _checksums({name: content for name, content in contents.items() if content is not None})

    def _belongs_here(self, record: StoredRun) -> bool:
        """In a database that workspaces share, each has the runs that it made and those whose files it holds."""
        folder = local_folder(record)
        if not (self.external_uri and self._files_are_ours and folder):
            return True
        made_here = record.tags.get("workspace") == self.workspace.identity
        return made_here or (self.can_attach(record) and folder.is_dir())

    def can_attach(self, record: StoredRun) -> bool:
        """Whether its files lie anywhere but in another workspace's folder."""
        folder = local_folder(record)
        return not (self._files_are_ours and folder) or folder.is_relative_to(self.workspace.folder)

    def search(
        self,
        status: str | None = "FINISHED",
        experiment: str | None = None,
        limit: int | None = None,
        **tags: str,
    ) -> list[StoredRun]:
        """The runs with this status, in this experiment and with these tags, newest first. None stands for any."""
        return list(islice(self._matching(status, experiment, tags, limit or _PAGE), limit))

    def _matching(
        self, status: str | None, experiment: str | None, tags: dict[str, str], page_size: int
    ) -> Iterator[StoredRun]:
        names = self._experiments.refresh()
        experiment_ids = [experiment_id for experiment_id, name in names.items() if experiment in (None, name)]
        if not experiment_ids:
            return
        # Only our own words and digests go into the filter, never a user's text.
        clauses = [
            f"tags.`{run_tags.search_name(name)}` = '{tags[name]}'" for name in run_tags.SEARCHABLE if name in tags
        ]
        if status:
            clauses.append(f"attributes.status = '{status}'")
        for run in all_pages(
            partial(self.client.search_runs, experiment_ids, " and ".join(clauses), max_results=page_size)
        ):
            record = self._record(run)
            if record and tags.items() <= record.tags.items() and self._belongs_here(record):
                yield record

    def get(self, run_id: str) -> StoredRun:
        if record := self._record(self.client.get_run(run_id)):
            return record
        raise StoreError(f"The run {run_id} is not one of recsys-bench.")

    def remaining(self, run_ids: Mapping[str, str]) -> dict[str, StoredRun]:
        """These runs, less any that a user has since deleted."""
        from mlflow.exceptions import MlflowException

        records: dict[str, StoredRun | None] = {}
        for label, run_id in run_ids.items():
            try:
                records[label] = self._record(self.client.get_run(run_id))
            except MlflowException as error:
                if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                    raise
        return {label: record for label, record in records.items() if record and not record.is_deleted}

    def _close_dead_runs(self, live: set[str]) -> None:
        for record in self.search("RUNNING"):
            if self.external_uri and record.tags.get("workspace") != self.workspace.identity:
                continue
            if record.tags.get("process") not in live and self.get(record.run_id).status == "RUNNING":
                self.client.set_terminated(record.run_id, "KILLED")

    def _send_outbox(self, live: set[str]) -> None:
        for run_id, description, computed in self.outbox.left_behind(live):
            say(f"Sending {description.name}, which the store missed before")
            try:
                found = self.remaining({"": run_id}).get("")
                if not (found and found.status == "FINISHED"):
                    self.finish(run_id if found else self.start(description), computed)
            except Exception as error:  # one fit that the store refuses must not block every command
                cause = cause_of(error)
                warn(f"The store did not take it ({cause}). It stays in {self.outbox.folder / run_id}.")
                self._refused.append(description.tags)
            else:
                self.outbox.remove(run_id)

    def refused_fits(self) -> list[dict[str, Any]]:
        """The tags of the finished fits that still wait in the outbox."""
        return self._refused

    def find(self, key: str) -> tuple[StoredRun, dict[str, bytes]] | None:
        return self.first_whole(self.search(key=key))

    def first_whole(self, records: Iterable[StoredRun]) -> tuple[StoredRun, dict[str, bytes]] | None:
        """The first run whose artifacts are whole, and those."""
        for record in records:
            if (artifacts := self.artifacts(record)) is not None:
                return record, artifacts
            warn(f"The stored files of '{record.name}' ({record.run_id}) are damaged, so it is not reused.")
        return None

    def artifacts(self, record: StoredRun, *names: str) -> dict[str, bytes] | None:
        """The named artifacts, or all. None if one is missing or damaged; a store that fails is an error."""
        if "artifacts" not in record.tags:
            return None
        contents, checksums = {}, record.checksums
        for name in names or checksums:
            content = self._download(record, name)
            if content is None or hashlib.sha256(content).hexdigest() != checksums.get(name):
                return None
            contents[name] = content
        return contents

    def _download(self, record: StoredRun, name: str) -> bytes | None:
        if folder := local_folder(record):
            return (folder / name).read_bytes() if (folder / name).is_file() else None
        from mlflow.exceptions import MlflowException

        repository = mlflow_internals.artifact_repository(record.artifact_uri, self.uri)
        with tempfile.TemporaryDirectory(dir=self.workspace.scratch) as scratch:
            try:
                return Path(repository.download_artifacts(name, scratch)).read_bytes()
            except (OSError, MlflowException) as error:
                # Only a store that answers, and does not list the file, has lost it.
                if name not in [file.path for file in repository.list_artifacts()]:
                    return None
                cause = cause_of(error)
                raise StoreError(
                    f"The store at {self.address} could not hand over '{record.name}': {cause}. Try again."
                ) from None

    def size(self, record: StoredRun) -> int:
        """Of its artifacts, in bytes."""
        if folder := local_folder(record):
            return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
        return sum(file.file_size or 0 for file in self.client.list_artifacts(record.run_id))

    def history(self, record: StoredRun, name: str) -> list[tuple[int, float]]:
        return sorted((point.step, point.value) for point in self.client.get_metric_history(record.run_id, name))

    def _log(
        self,
        run_id: str,
        metrics: Sequence[Any] = (),
        params: Mapping[str, str] | None = None,
        tags: Mapping[str, str] | None = None,
    ) -> None:
        mlflow_internals.log_batches(self.client, run_id, metrics, params or {}, tags or {})

    def start(self, description: RunDescription) -> str:
        """Begin a run, and return its id. Its name, tags and parameters may be of any length."""
        bookkeeping = {
            "workspace": self.workspace.identity,
            "process": self.workspace.process,
            "used_at": time.time(),
            run_tags.PARENT: description.parent,
        }
        tags = flattened(as_json_value(environment_tags() | description.tags | bookkeeping))
        facts = run_tags.Facts(description.name, tags, flattened(as_json_value(description.params)))
        with self.workspace.exclusive():
            experiment_id = self._experiments.for_new_runs(description.experiment)
        mlflow_tags = run_tags.shown(tags) | run_tags.at_start(facts)
        run = self.client.create_run(experiment_id, tags=mlflow_tags, run_name=description.name[:_MAX_RUN_NAME])
        run_id = str(run.info.run_id)
        self.open_runs.add(run_id)
        self._log(run_id, params=run_tags.shown(facts.params))
        if description.dataset:
            with self.workspace.exclusive():  # MLflow fails if two runs register one new data set at once
                self.client.log_inputs(run_id, _inputs(description.dataset))
        return run_id

    def resume(self, record: StoredRun) -> str:
        """A finished run stays so until it is finished anew, and loses nothing to an interruption."""
        if record.status != "FINISHED":
            self.set_tag(record.run_id, "process", self.workspace.process)
            self.client.update_run(record.run_id, "RUNNING")
            self.open_runs.add(record.run_id)
        return record.run_id

    def set_tag(self, run_id: str, name: str, value: str) -> None:
        """Set or change one tag of a run. Users do not see it."""
        self._log(run_id, tags=run_tags.changed(name, value))

    def touch(self, record: StoredRun) -> StoredRun:
        """Mark a reused run as the current one of its kind."""
        self.set_tag(record.run_id, "used_at", now := str(time.time()))
        return replace(record, tags=record.tags | {"used_at": now})

    def log_curves(self, run_id: str, curves: Mapping[str, Sequence[tuple[int, float]]]) -> None:
        """Add points, each a step and a value, to a run's metrics."""
        self._log(run_id, _points(curves))

    def finish(self, run_id: str, computed: RunContents) -> StoredRun:
        """Store a run's results, with tags of any length. The status is set last, so a finished run is whole."""
        artifacts = dict(computed.artifacts)
        if computed.error:
            artifacts["error.txt"] = address.redacted(computed.error).encode()
        self.attach(run_id, artifacts)
        tags = flattened(as_json_value(computed.tags)) | {"artifacts": json.dumps(_checksums(artifacts))}
        tables = [{"path": name, "type": "table"} for name in _TABLES if name in artifacts]
        shown_tags = run_tags.shown(tags) | {"mlflow.loggedArtifacts": json.dumps(tables)}
        curves = {name: [(0, value)] for name, value in computed.metrics.items()} | computed.curves
        self._log(run_id, _points(curves), tags=shown_tags | run_tags.at_end(run_id, tags))
        self.client.set_terminated(run_id, "FAILED" if computed.error else "FINISHED")
        self.open_runs.discard(run_id)
        return self.get(run_id)

    def delete(self, records: Sequence[StoredRun]) -> None:
        """Each run is first marked, so that a kill leaves it deleted or whole, and the next call finishes the work."""
        for record in records:
            self.set_tag(record.run_id, "erase", self.workspace.identity)
            self.client.delete_run(record.run_id)
        if self.external_uri or not (experiment_ids := list(self._experiments.refresh())):
            return
        from mlflow.entities import ViewType

        is_marked = f"tags.`{run_tags.search_name('erase')}` LIKE '%'"
        while marked := self.client.search_runs(experiment_ids, is_marked, ViewType.DELETED_ONLY):
            for run in marked:
                run_id, folder = run.info.run_id, _as_folder(run.info.artifact_uri)
                if folder and folder.is_relative_to(self.workspace.folder / "artifacts"):
                    shutil.rmtree(folder.parent if folder.parent.name == run_id else folder, ignore_errors=True)
                mlflow_internals.erase_run(self.client, run_id)
        self.workspace.shrink_database()

    def attach(self, run_id: str, artifacts: Mapping[str, bytes]) -> None:
        """Store files with a run, by their names."""
        if not artifacts:
            return
        info = self.client.get_run(run_id).info
        uri = self._artifact_uri(info, self._experiments.names.get(info.experiment_id, ""))
        with tempfile.TemporaryDirectory(dir=self.workspace.scratch) as folder:
            for name, content in artifacts.items():
                Path(folder, name).write_bytes(content)
            mlflow_internals.artifact_repository(uri, self.uri).log_artifacts(folder)

    def release(self) -> None:
        """The command is done with the store."""
        mlflow_internals.close_connections(self.client)

    def abandon_open_runs(self, status: str) -> None:
        """End the runs that this command left unfinished, and release the store."""
        # On a full disk or a failing server, the next command finds them dead.
        with suppress(Exception), address.environment({"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0"}):
            for run_id in self.open_runs:
                self.client.set_terminated(run_id, status)
        self.release()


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


def _checksums(artifacts: Mapping[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(content).hexdigest() for name, content in artifacts.items()}


def _points(curves: Mapping[str, Sequence[tuple[int, float]]]) -> list[Any]:
    from mlflow.entities import Metric

    now = int(time.time() * 1000)
    return [
        Metric(run_tags.safe_key(name), float(value), now, step)
        for name, points in curves.items()
        for step, value in points
    ]


def _as_folder(uri: str) -> Path | None:
    parts = urlparse(uri)
    return Path(url2pathname(parts.path)) if parts.scheme == "file" and not parts.netloc else None


def local_folder(record: StoredRun) -> Path | None:
    """The folder of a run's artifacts, unless a server or a bucket holds them."""
    return _as_folder(record.artifact_uri)


def _inputs(data: dict[str, Any]) -> list[Any]:
    """The data set as a whole, and then each part of its split, under MLflow's word for its use."""
    from mlflow import entities

    def one(name: str, digest: str, profile: Any, context: str | None) -> Any:
        source = json.dumps({"uri": data["source"]})
        dataset = entities.Dataset(name[:400], digest[:12], "local", source, profile=json.dumps(as_json_value(profile)))
        return entities.DatasetInput(dataset, [entities.InputTag("mlflow.data.context", context)] if context else [])

    contexts = {"train": "training", "test": "testing"}
    parts = [
        one(f"{data['name']} ({part})", digest, {"num_rows": rows}, contexts.get(part, part))
        for part, (digest, rows) in data.get("parts", {}).items()
    ]
    return [one(data["name"], data["digest"], data["profile"], None), *parts]
