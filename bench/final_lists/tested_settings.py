"""`settings_from=RUN`: the settings with which an earlier run tested a model."""

import json
from pathlib import PurePath
from typing import Any, NamedTuple

from bench.studies.comparison import Comparison
from bench.studies.stored_comparisons import COMPARISON_FILE
from bench.studies.trials import best_trial
from bench.studies.tuning import trials_of
from bench.support.errors import InputError, unknown
from bench.tracking.records import StoredRun
from bench.tracking.run_tags import PARENT
from bench.tracking.store import Store

_SHORTEST_ID = 6


class TestedSettings(NamedTuple):
    """`name` is the model's config or class, and `config` all the settings of the evaluation that tested it."""

    name: str
    label: str
    config: dict[str, Any]


def _run_of(store: Store, reference: str) -> StoredRun:
    """By the start of its id, which is also the name of a comparison's folder."""
    start = PurePath(reference).name
    runs = [
        run
        for experiment in store.experiments()
        if experiment != "fits" and len(start) >= _SHORTEST_ID
        for run in store.search("FINISHED", experiment)
        if run.run_id.startswith(start)
    ]
    if len(runs) != 1:
        raise InputError(
            f"settings_from={reference} is the id of {'several finished runs' if runs else 'no finished run'} in "
            f"{store.workspace.folder}. Give {_SHORTEST_ID} signs of one or more. `recsys-bench runs` lists them."
        )
    return runs[0]


def _document(store: Store, run: StoredRun, file_name: str) -> Any:
    stored = store.artifacts(run, file_name)
    if stored is None:
        raise InputError(f"The run {run.run_id} has lost its file {file_name}.")
    return json.loads(stored[file_name])


def _evaluation_of_row(store: Store, run: StoredRun, row: str | None, algorithm: str | None) -> str:
    comparison = Comparison.model_validate(_document(store, run, COMPARISON_FILE))
    if len(comparison.datasets) > 1:
        raise InputError(f"The comparison {run.run_id} has several data sets. Give the id of one of its runs.")
    models = {model.algorithm: model for model in comparison.algorithms if model.name}
    if row is None:
        labels = [label for label, model in models.items() if algorithm == model.name]
        if len(labels) != 1:
            raise InputError(f"Say which row of the comparison to take, with row=LABEL: {', '.join(models)}.")
        (row,) = labels
    if row not in models:
        raise unknown("row", row, models)
    return models[row].run_ids[-models[row].seeds]  # the first seed on the last split


def _evaluation_of_best_trial(store: Store, run: StoredRun) -> str | None:
    best = best_trial(trials_of(store, run), run.tags.get("direction") != "minimize")
    trials = store.search("FINISHED", None, None, **{PARENT: run.run_id})
    return next((trial.run_id for trial in trials if best and trial.tags.get("trial") == str(best.number)), None)


def tested_settings(store: Store, reference: str, row: str | None, algorithm: str | None) -> TestedSettings:
    """From a tuning's best trial, from a comparison's row, or from any run of `run` or `tune`.

    Args:
        row: the label of a comparison's row.
        algorithm: the name of the model that the user gave, which can stand for its row.
    """
    run = _run_of(store, reference)
    if row is not None and run.kind != "comparison":
        raise InputError(f"row needs a comparison, and settings_from={reference} is none.")
    run_id: str | None = run.run_id
    if run.kind == "comparison":
        run_id = _evaluation_of_row(store, run, row, algorithm)
    elif run.kind == "study":
        run_id = _evaluation_of_best_trial(store, run)
    evaluation = store.remaining({"tested": run_id}).get("tested") if run_id else None
    if evaluation is None or "algorithm.name" not in evaluation.params:
        raise InputError(f"settings_from={reference} holds no tested model. Give a run of tune, compare or run.")
    name = evaluation.tags["algorithm"]
    return TestedSettings(name, evaluation.tags.get("label", name), _document(store, evaluation, "config.json"))
