"""The runs that a report is made of, read from the store once."""

import json
from typing import Any, NamedTuple

from bench.papers.paper import Paper
from bench.papers.reading import default_paper, read_paper
from bench.papers.stored import judged_papers
from bench.report.sections.titles import distinct_names
from bench.support.locations import config_names
from bench.tracking.records import StoredRun, run_page
from bench.tracking.store import Store


class RunDocument(NamedTuple):
    """A run, a name that sets it apart from others of its kind, and the parsed content of its file KIND.json."""

    run: StoredRun
    name: str
    content: Any


def _built_in_paper(name: str) -> Paper | None:
    return read_paper(name) if name in config_names("paper") else None


class ReportedRuns:
    """All of a store's runs but the fits, the most recently used first.

    Attributes:
        ui: the address of MLflow's UI, to which links lead.
        by_id: the runs of any status.
        finished: those that finished.
        papers: the papers that were run, with their cells judged.
    """

    def __init__(self, store: Store, ui: str) -> None:
        self.store = store
        self.ui = ui
        experiments = store.experiments()
        self._fits_experiment_id = experiments.get("fits")
        runs = [run for name in experiments if name != "fits" for run in store.search(None, name)]
        self.by_id = {run.run_id: run for run in sorted(runs, key=lambda run: -run.used_at)}
        self.finished = [run for run in self.by_id.values() if run.status == "FINISHED"]
        self.papers = judged_papers(store, self.finished, default_paper(), _built_in_paper)

    def of_command(self, command: str) -> list[StoredRun]:
        """The finished runs that this command made."""
        return [run for run in self.finished if run.experiment == command]

    def documents(self, kind: str) -> list[RunDocument]:
        """One for each run of this kind whose file KIND.json is whole."""
        file_name = f"{kind}.json"
        runs = [run for run in self.by_id.values() if run.kind == kind and file_name in run.checksums]
        documents = []
        for run, name in zip(runs, distinct_names([run.name for run in runs], runs), strict=True):
            if artifacts := self.store.artifacts(run, file_name):
                documents.append(RunDocument(run, name, json.loads(artifacts[file_name])))
        return documents

    def link(self, run: StoredRun) -> str:
        """To the run in MLflow's UI."""
        return self._url(run.experiment_id, run.run_id)

    def links_of(self, run: StoredRun) -> dict[str, str]:
        """For the top of that run's section."""
        return {"Open this run in MLflow": self.link(run)}

    def link_to_fit(self, fit_run_id: str) -> str:
        return self._url(self._fits_experiment_id, fit_run_id)

    def _url(self, experiment_id: str | None, run_id: str) -> str:
        return f"{self.ui}/{run_page(experiment_id, run_id)}"
