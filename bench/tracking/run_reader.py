"""Finding runs in MLflow, and telling ours from users' and from other workspaces'."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from bench.tracking import earlier_runs, run_tags
from bench.tracking.connection import Connection
from bench.tracking.experiments import all_pages
from bench.tracking.records import StoredRun
from bench.tracking.run_files import RunFiles, local_folder


def _metric_label(mlflow_name: str) -> str:
    """Undoes `run_tags.safe_key` for a cut-off: ndcg_at_10 is ndcg@10, and so is sampled/ndcg_at_10."""
    return re.sub(r"_at_(\d+)$", r"@\1", mlflow_name.removeprefix(run_tags.SAMPLED))


class RunReader:
    """Turns MLflow's runs into `StoredRun`s."""

    def __init__(self, connection: Connection, files: RunFiles) -> None:
        self._connection = connection
        self._files = files

    def as_ours(self, mlflow_run: Any) -> StoredRun | None:
        """None if it is a user's run."""
        info = mlflow_run.info
        experiment = self._connection.experiments.names.get(info.experiment_id, "")
        is_earlier = not run_tags.has_hidden_tags(mlflow_run)
        facts = earlier_runs.read(mlflow_run, experiment) if is_earlier else run_tags.read(mlflow_run)
        if facts is None:
            return None
        run = StoredRun(
            run_id=info.run_id,
            experiment_id=info.experiment_id,
            experiment=experiment,
            name=facts.name,
            status=info.status,
            tags=facts.tags,
            params=facts.params,
            values={_metric_label(name): value for name, value in mlflow_run.data.metrics.items()},
            artifact_uri=self._files.uri_of(info),
            started=(info.start_time or 0) / 1000,
            is_deleted=info.lifecycle_stage != "active",
        )
        if is_earlier and info.status == "FINISHED" and "artifacts" not in run.tags:
            checksums = self._files.present_checksums(run) | earlier_runs.surviving_checksums(mlflow_run)
            run.tags["artifacts"] = json.dumps(checksums)
        return run

    def belongs_here(self, run: StoredRun) -> bool:
        """In a database that workspaces share, each has the runs that it made and those whose files it holds."""
        folder = local_folder(run.artifact_uri)
        if not (self._connection.is_external and self._connection.workspace_holds_files and folder):
            return True
        if run.tags.get("workspace") == self._connection.workspace.identity:
            return True
        return not self._files.lie_in_another_workspace(run) and folder.is_dir()

    def existing(self, run_id: str) -> StoredRun | None:
        """The run with this id, unless it was deleted or is not ours."""
        from mlflow.exceptions import MlflowException

        try:
            run = self.as_ours(self._connection.client.get_run(run_id))
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            return None
        return None if run is None or run.is_deleted else run

    def matching(
        self, status: str | None, experiment: str | None, tags: dict[str, str], page_size: int
    ) -> Iterator[StoredRun]:
        """As `Store.search`, but a page of runs is fetched only when it is needed."""
        names = self._connection.experiments.refresh()
        experiment_ids = [experiment_id for experiment_id, name in names.items() if experiment in (None, name)]
        if not experiment_ids:
            return
        # Only our own words and digests go into the filter, never a user's text.
        clauses = [
            f"tags.`{run_tags.search_name(name)}` = '{tags[name]}'" for name in run_tags.SEARCHABLE if name in tags
        ]
        if status:
            clauses.append(f"attributes.status = '{status}'")
        query = " and ".join(clauses)
        search = partial(self._connection.client.search_runs, experiment_ids, query, max_results=page_size)
        for mlflow_run in all_pages(search):
            run = self.as_ours(mlflow_run)
            if run and tags.items() <= run.tags.items() and self.belongs_here(run):
                yield run
