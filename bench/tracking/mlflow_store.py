"""The store, on MLflow's client. `store.py` says what each method does."""

import json
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from bench.fitting.task import RunContents
from bench.support.documents import as_json_value, flattened
from bench.support.errors import InputError, StoreError
from bench.support.messages import warn
from bench.tracking import address, mlflow_internals, recovery, run_tags
from bench.tracking.connection import Connection
from bench.tracking.environment import environment_tags
from bench.tracking.experiments import DEFAULT_PREFIX
from bench.tracking.mlflow_entities import dataset_inputs, metric_points
from bench.tracking.records import RunDescription, StoredRun
from bench.tracking.run_files import RunFiles, checksums_of
from bench.tracking.run_reader import RunReader
from bench.tracking.workspace import Workspace

_PAGE_SIZE = 1_000
_MAX_RUN_NAME = 200
_SHOWN_AS_TABLES = ("sample_lists.json",)  # in MLflow's UI


class MlflowStore:
    """A `Store` in this process. Opening it prepares the database, and tidies up after commands that died."""

    def __init__(self, workspace: Workspace, experiment_prefix: str = DEFAULT_PREFIX) -> None:
        self.workspace = workspace
        self.external_uri = address.external_uri()
        self._open_run_ids: set[str] = set()
        self._refused_fits: list[dict[str, Any]] = []
        with workspace.exclusive():
            uri = self.external_uri or workspace.prepare_database()
            if not workspace.is_read_only:
                workspace.write_stamp()
            connection = Connection(workspace, uri, experiment_prefix)
            self.uri = connection.uri
            self.address = connection.address
            self.is_server = connection.is_server
            self.client = connection.client
            self._experiments = connection.experiments
            self._files = RunFiles(connection)
            self._reader = RunReader(connection, self._files)
            if not workspace.is_read_only:
                self._recover(connection)

    def _recover(self, connection: Connection) -> None:
        live_processes = self.workspace.live_processes()
        recovery.add_hidden_tags_to_earlier_runs(connection, self._reader)
        self._refused_fits = recovery.send_outbox(self, live_processes)
        for run_id in recovery.dead_run_ids(self, live_processes):
            self.client.set_terminated(run_id, "KILLED")

    # Finding runs

    def experiments(self) -> dict[str, str]:
        return {name: experiment_id for experiment_id, name in self._experiments.refresh().items()}

    def search(
        self, status: str | None = "FINISHED", experiment: str | None = None, limit: int | None = None, **tags: str
    ) -> list[StoredRun]:
        return list(islice(self._reader.matching(status, experiment, tags, limit or _PAGE_SIZE), limit))

    def get(self, run_id: str) -> StoredRun:
        run = self._reader.as_ours(self.client.get_run(run_id))
        if run is None:
            raise StoreError(f"The run {run_id} is not one of recsys-bench.")
        return run

    def remaining(self, run_ids: Mapping[str, str]) -> dict[str, StoredRun]:
        runs = {label: self._reader.existing(run_id) for label, run_id in run_ids.items()}
        return {label: run for label, run in runs.items() if run}

    def history(self, run: StoredRun, name: str) -> list[tuple[int, float]]:
        return sorted((point.step, point.value) for point in self.client.get_metric_history(run.run_id, name))

    def refused_fits(self) -> list[dict[str, Any]]:
        return self._refused_fits

    # A run's files

    def artifacts(self, run: StoredRun, *names: str) -> dict[str, bytes] | None:
        return self._files.read(run, names)

    def first_whole(self, runs: Iterable[StoredRun]) -> tuple[StoredRun, dict[str, bytes]] | None:
        for run in runs:
            artifacts = self.artifacts(run)
            if artifacts is not None:
                return run, artifacts
            warn(f"The stored files of '{run.name}' ({run.run_id}) are damaged, so it is not reused.")
        return None

    def size(self, run: StoredRun) -> int:
        return self._files.size(run)

    def can_attach(self, run: StoredRun) -> bool:
        return not self._files.lie_in_another_workspace(run)

    def attach(self, run_id: str, artifacts: Mapping[str, bytes]) -> None:
        self._files.write(run_id, artifacts)

    # Writing runs

    def start(self, description: RunDescription) -> str:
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
        mlflow_tags = run_tags.shown_tags(tags) | run_tags.at_start(facts)
        title = description.title or description.name
        created = self.client.create_run(experiment_id, tags=mlflow_tags, run_name=title[:_MAX_RUN_NAME])
        run_id = str(created.info.run_id)
        self._open_run_ids.add(run_id)
        mlflow_internals.log_batches(self.client, run_id, params=run_tags.shown(facts.params))
        if description.dataset:
            with self.workspace.exclusive():  # MLflow fails if two runs register one new data set at once
                self.client.log_inputs(run_id, dataset_inputs(description.dataset))
        return run_id

    def resume(self, run: StoredRun) -> str:
        if run.status != "FINISHED":
            self.set_tag(run.run_id, "process", self.workspace.process)
            self.client.update_run(run.run_id, "RUNNING")
            self._open_run_ids.add(run.run_id)
        return run.run_id

    def log_curves(self, run_id: str, curves: Mapping[str, Sequence[tuple[int, float]]]) -> None:
        mlflow_internals.log_batches(self.client, run_id, metric_points(curves))

    def set_tag(self, run_id: str, name: str, value: str) -> None:
        mlflow_internals.log_batches(self.client, run_id, tags=run_tags.changed(name, value))

    def touch(self, run: StoredRun) -> StoredRun:
        now = str(time.time())
        self.set_tag(run.run_id, "used_at", now)
        return replace(run, tags=run.tags | {"used_at": now})

    def finish(self, run_id: str, contents: RunContents) -> StoredRun:
        artifacts = dict(contents.artifacts)
        if contents.error:
            artifacts["error.txt"] = address.redacted(contents.error).encode()
        self.attach(run_id, artifacts)

        tags = flattened(as_json_value(contents.tags)) | {"artifacts": json.dumps(checksums_of(artifacts))}
        tables = [{"path": name, "type": "table"} for name in _SHOWN_AS_TABLES if name in artifacts]
        mlflow_tags = run_tags.shown(tags) | {"mlflow.loggedArtifacts": json.dumps(tables)}
        mlflow_tags |= run_tags.at_end(run_id, tags)
        values = {
            run_tags.SAMPLED + name if name in contents.sampled else name: value
            for name, value in contents.metrics.items()
        }
        curves = {name: [(0, value)] for name, value in values.items()} | contents.curves
        mlflow_internals.log_batches(self.client, run_id, metric_points(curves), tags=mlflow_tags)

        self.client.set_terminated(run_id, "FAILED" if contents.error else "FINISHED")
        self._open_run_ids.discard(run_id)
        return self.get(run_id)

    def delete(self, runs: Sequence[StoredRun]) -> None:
        # Each run is first marked, so that a kill leaves it deleted or whole, and the next call finishes the work.
        for run in runs:
            self.set_tag(run.run_id, "erase", self.workspace.identity)
            self.client.delete_run(run.run_id)
        if not self.external_uri:
            self._erase_marked_runs()

    def _erase_marked_runs(self) -> None:
        from mlflow.entities import ViewType

        experiment_ids = list(self._experiments.refresh())
        if not experiment_ids:
            return
        is_marked = f"tags.`{run_tags.search_name('erase')}` LIKE '%'"
        while marked := self.client.search_runs(experiment_ids, is_marked, ViewType.DELETED_ONLY):
            for mlflow_run in marked:
                self._files.erase(mlflow_run.info)
                mlflow_internals.erase_run(self.client, mlflow_run.info.run_id)
        self.workspace.shrink_database()

    # For `open_store`

    def check_prefix(self) -> None:
        experiments = self._experiments
        if not experiments.names and (experiments.other_prefixes or experiments.prefix != DEFAULT_PREFIX):
            others = " or ".join(map(repr, sorted(experiments.other_prefixes or [DEFAULT_PREFIX])))
            raise InputError(f"No runs have experiment_prefix={experiments.prefix!r}. Try {others}.")

    def release(self) -> None:
        mlflow_internals.close_connections(self.client)

    def abandon_open_runs(self, status: str) -> None:
        # On a full disk or a failing server, the next command finds them dead.
        with suppress(Exception), address.environment({"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0"}):
            for run_id in self._open_run_ids:
                self.client.set_terminated(run_id, status)
        self.release()
