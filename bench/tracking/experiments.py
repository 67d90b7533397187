"""Our experiments in an MLflow store. Hidden tags tell them, so users may rename them."""

import shlex
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import Any

from bench.support.errors import InputError
from bench.tracking import earlier_runs
from bench.tracking.run_tags import DESCRIPTION, HIDDEN, has_hidden_tags

DEFAULT_PREFIX = "recsys-bench: "
_NAME_TAG, _PREFIX_TAG = HIDDEN + "experiment", HIDDEN + "prefix"


_DESCRIPTIONS = {
    "fits": "A run for each trained model, with its settings, times and learning curves. Its scores are in the "
    "experiment of the command that asked for it.",
    "papers": "A run for each paper file that was checked. Its cells' runs are in the experiment of `reproduce`.",
    "reproduce": "The runs behind papers' tables. One that starts with `[paper]` is computed as the paper did it.",
    "compare": "A run for each comparison. Below it is a run for each model, split and seed.",
    "tune": "A run for each search of settings. Below it is a run for each trial, on the validation part.",
}


def _description(name: str) -> str:
    return _DESCRIPTIONS.get(name, f"The results of `recsys-bench {name}`.")


def all_pages(search: Callable[..., Any]) -> Iterator[Any]:
    """Everything that one of MLflow's searches finds. A page is fetched only when it is needed."""
    page = search()
    yield from page
    while page.token:
        page = search(page_token=page.token)
        yield from page


class Experiments:
    """Those under one prefix. Our name for each is `fits`, `papers`, or a command's.

    Attributes:
        artifacts_uri: the workspace's folder for artifacts, or None if the store keeps them itself.
        names: our name for each experiment, by its id, as of the last `refresh`.
        untagged: the same for those that an earlier release made, which lack the hidden tags.
        other_prefixes: those of our other experiments in this store.
    """

    def __init__(self, client: Any, address: str, prefix: str, artifacts_uri: str | None) -> None:
        self.client = client
        self.address = address
        self.prefix = prefix
        self.artifacts_uri = artifacts_uri
        self.other_prefixes: set[str] = set()
        self._for_new_runs: dict[str, str] = {}
        self._undescribed: set[str] = set()
        # Earlier releases had no other prefix.
        self.untagged = self._find_untagged() if prefix == DEFAULT_PREFIX else {}
        self.names: dict[str, str] = {}
        self.refresh()

    def _find_untagged(self) -> dict[str, str]:
        names = {}
        unknown_ids = []
        for experiment in all_pages(self.client.search_experiments):
            if _NAME_TAG in experiment.tags:
                continue
            if name := _name_in_earlier_release(experiment):
                names[experiment.experiment_id] = name
            else:
                unknown_ids.append(experiment.experiment_id)
        return names | self._find_renamed(unknown_ids)

    def _find_renamed(self, experiment_ids: list[str]) -> dict[str, str]:
        """On a server, only its runs tell that a renamed experiment is ours."""
        if self.artifacts_uri or not experiment_ids:
            return {}
        query = f"tags.`{earlier_runs.SOURCE_TAG}` = '{earlier_runs.SOURCE}' and attributes.status = 'FINISHED'"
        runs_by_experiment: dict[str, list[Any]] = {}
        for run in all_pages(partial(self.client.search_runs, experiment_ids, query)):
            if not has_hidden_tags(run):
                runs_by_experiment.setdefault(run.info.experiment_id, []).append(run)
        return {experiment_id: earlier_runs.experiment_of(runs) for experiment_id, runs in runs_by_experiment.items()}

    def refresh(self) -> dict[str, str]:
        """Look for those that other commands have made meanwhile. Returns our name for each, by its id."""
        search = partial(self.client.search_experiments, filter_string=f"tags.`{_NAME_TAG}` LIKE '%'")
        names = dict(self.untagged)
        for experiment in all_pages(search):
            prefix = experiment.tags.get(_PREFIX_TAG, DEFAULT_PREFIX)
            if prefix != self.prefix:
                self.other_prefixes.add(prefix)
                continue
            name = experiment.tags[_NAME_TAG]
            names[experiment.experiment_id] = name
            if self._takes_our_runs(experiment):
                self._for_new_runs.setdefault(name, experiment.experiment_id)
            if DESCRIPTION not in experiment.tags:
                self._undescribed.add(experiment.experiment_id)
        self.names = names
        return names

    def mark(self, experiment_id: str, name: str) -> None:
        """Give an experiment the tags that make it ours."""
        self.client.set_experiment_tag(experiment_id, _PREFIX_TAG, self.prefix)
        self.client.set_experiment_tag(experiment_id, _NAME_TAG, name)

    def _takes_our_runs(self, experiment: Any) -> bool:
        """MLflow puts a run's files where its experiment says, which in a shared database may be another's folder."""
        location = experiment.artifact_location
        is_a_folder = location.startswith(("file:", "/"))
        return self.artifacts_uri is None or not is_a_folder or location.startswith(self.artifacts_uri)

    def for_new_runs(self, name: str) -> str:
        """The id of the experiment that takes new runs of this name. It is made if there is none."""
        if name not in self._for_new_runs:
            self.refresh()
        if name not in self._for_new_runs:
            experiment_id = self._claim(name)
            self._for_new_runs[name] = experiment_id
            self.names[experiment_id] = name
        experiment_id = self._for_new_runs[name]
        if experiment_id in self._undescribed:
            self.client.set_experiment_tag(experiment_id, DESCRIPTION, _description(name))
            self._undescribed.remove(experiment_id)
        return experiment_id

    def _claim(self, name: str) -> str:
        """Under the first title that is free, or that an experiment which can take our runs has."""
        for number in count(1):
            title = self.prefix + name + (f" ({number})" if number > 1 else "")
            experiment = self.client.get_experiment_by_name(title) or self._create(title, name)
            tagged = experiment.tags.get(_PREFIX_TAG, self.prefix), experiment.tags.get(_NAME_TAG, name)
            if tagged == (self.prefix, name) and self._takes_our_runs(experiment):
                break
        if experiment.lifecycle_stage != "active":  # deleted in the UI, which keeps the name taken
            command = f"MLFLOW_TRACKING_URI={shlex.quote(self.address)} mlflow experiments restore"
            raise InputError(
                f"The experiment '{title}' was deleted. Bring it back with `{command} -x {experiment.experiment_id}`, "
                "or have `mlflow gc` remove it from that store for good."
            )
        if _NAME_TAG not in experiment.tags:
            self.mark(experiment.experiment_id, name)
        return str(experiment.experiment_id)

    def _create(self, title: str, name: str) -> Any:
        from mlflow.exceptions import MlflowException

        tags = {"mlflow.experimentKind": "custom_model_development", _PREFIX_TAG: self.prefix, _NAME_TAG: name}
        tags[DESCRIPTION] = _description(name)
        location = self.artifacts_uri + name if self.artifacts_uri else None
        try:
            self.client.create_experiment(title, location, tags)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":  # another workspace was quicker
                raise
        return self.client.get_experiment_by_name(title)


def _name_in_earlier_release(experiment: Any) -> str | None:
    """Its folder tells even after a rename. On a server it has no such folder."""
    location = experiment.artifact_location
    for name in earlier_runs.EXPERIMENTS:
        if location.startswith("file:") and location.endswith(f"/artifacts/{name}"):
            return name
    return next((name for name in earlier_runs.EXPERIMENTS if experiment.name == DEFAULT_PREFIX + name), None)
