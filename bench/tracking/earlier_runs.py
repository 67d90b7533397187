"""Reading the runs of releases up to 0.2.0, which have only the tags that users can edit.

A tag is taken from the run's parameters and inputs where those tell it, as nobody can edit them. Another counts only
if such a run was given such a tag, and its value has the right form.
"""

import json
import re
from contextlib import suppress
from typing import Any

from bench.tracking.run_tags import PARENT, Facts

SOURCE_TAG, SOURCE = "mlflow.source.name", "recsys-bench"
EXPERIMENTS = ("fits", "run", "compare", "tune", "evaluate", "reproduce", "papers", "similarity", "abtest")

_TEXT, _DIGEST, _RUN_ID = r"(?s).*", r"[0-9a-f]{16,64}", r"[0-9a-f]{32}"
# The tags that those releases wrote, each with the form of its value. New kinds of run have no place here.
_OF_EVERY_RUN = {
    "workspace": _DIGEST,
    "process": _DIGEST,
    "key": _DIGEST,
    "used_at": r"\d{10}(\.\d+)?",
    "hardware": _TEXT,
    "mlflow.source.git.commit": _TEXT,
    PARENT: _RUN_ID,
}
_OF_A_MODEL = dict.fromkeys(("dataset", "algorithm", "seed", "release"), _TEXT)
_BY_KIND = {
    "fit": _OF_A_MODEL | {"depth": r"\d+", "negatives": _DIGEST, "side_by_side": r"\d+"},
    "evaluation": _OF_A_MODEL
    | dict.fromkeys(("convention", "label", "protocol"), _TEXT)
    | {"fit_run_id": _RUN_ID, "study_run_id": _RUN_ID, "blind": "true", "plots": r"\d+"},
    "study": _OF_A_MODEL | {"protocol": _TEXT, "best": _TEXT, "direction": "maximize|minimize"},
    "comparison": {"dataset": _TEXT, "files": r'\["[\w.-]+"(, "[\w.-]+")*\]'},
    "abtest": {"dataset": _TEXT},
    "reproduction": {},
}
_BY_EXPERIMENT = {
    "tune": {"trial": r"\d+( \(early\))?"},
    "reproduce": dict.fromkeys(("paper", "table", "subject", "not_comparable"), _TEXT)
    | {"plan": r"[0-9a-f]+", "inputs": _DIGEST, "draw": r"[1-9]\d*/[1-9]\d*"},
}
_TAG_FROM_PARAM = {"algorithm": "algorithm.name", "seed": "seed", "convention": "convention"}
_CHECKSUM = re.compile(r'"([\w.-]+)": "([0-9a-f]{64})"')


def _kind(experiment: str, params: dict[str, str]) -> str:
    if experiment in ("compare", "evaluate") and "data_digest" not in params:
        return "comparison"
    if experiment == "tune" and any(name.startswith("search.") for name in params):
        return "study"
    return {"fits": "fit", "papers": "reproduction", "abtest": "abtest"}.get(experiment, "evaluation")


def experiment_of(runs: list[Any]) -> str:
    """Which of our experiments holds these MLflow runs, for one whose name no longer tells."""
    tags = {name for run in runs for name in run.data.tags}
    params = {name for run in runs for name in run.data.params}
    signs = {  # the first that holds decides
        "papers": not params,
        "abtest": "outcomes" in params,
        "evaluate": "truth" in params,
        "tune": any(name.startswith("search.") for name in params),
        "compare": PARENT in tags,
        "fits": "convention" not in params,
        "reproduce": all("table" in run.data.tags and "paper" in run.data.tags for run in runs),
        "similarity": "embedding.window" in params,
    }
    return next((experiment for experiment, is_shown in signs.items() if is_shown), "run")


def surviving_checksums(run: Any) -> dict[str, str]:
    """Those that the tag `artifacts` still holds. It was cut at 5,000 characters."""
    return dict(_CHECKSUM.findall(run.data.tags.get("artifacts", "")))


def _has_all_checksums(run: Any) -> bool:
    with suppress(KeyError, ValueError):
        return bool(surviving_checksums(run)) and json.loads(run.data.tags["artifacts"]) == surviving_checksums(run)
    return False


def _certain_tags(run: Any, kind: str) -> dict[str, str]:
    tags = {"kind": kind}
    if kind in ("fit", "evaluation", "study"):
        tags |= {tag: run.data.params[name] for tag, name in _TAG_FROM_PARAM.items() if name in run.data.params}
    for dataset_input in run.inputs.dataset_inputs if run.inputs else ():
        if not dataset_input.tags:  # the parts of a split have a context
            tags["dataset"] = dataset_input.dataset.name
    note = run.data.tags.get("mlflow.note.content", "")
    if link := re.search(rf"Scores \[its fit\]\(#/experiments/\w+/runs/({_RUN_ID})", note):
        tags["fit_run_id"] = link[1]
    return tags


def _place_in_paper(run_name: str, tags: dict[str, str]) -> dict[str, str]:
    """The table and subject of a model's run for a paper. Its name repeats them, unless it was renamed."""
    subject = tags.get("subject", tags.get("label", tags["algorithm"]))
    on_dataset = f" on {tags.get('dataset')}"
    named = re.match(rf"Table (?P<table>.+?): (?P<subject>.+?){re.escape(on_dataset)}", run_name)
    if named and not run_name.startswith(f"Table {tags.get('table')}: {subject}{on_dataset}"):
        return named.groupdict()
    return {"subject": subject}


def read(run: Any, experiment: str) -> Facts | None:
    """The facts of an MLflow run in one of our experiments, or None if it is a user's run.

    They lack the tag `artifacts` if that is no longer whole.
    """
    visible = run.data.tags
    if visible.get(SOURCE_TAG) != SOURCE:
        return None
    kind = _kind(experiment, run.data.params)
    if kind == "evaluation" and "data_digest" not in run.data.params:  # it was stopped as it started
        return None
    forms = _OF_EVERY_RUN | _BY_KIND[kind] | _BY_EXPERIMENT.get(experiment, {})
    tags = {
        name: value
        for name, value in visible.items()
        if name.startswith(("version.", "best.")) or (name in forms and re.fullmatch(forms[name], value))
    }
    tags |= _certain_tags(run, kind)
    if _has_all_checksums(run):
        tags["artifacts"] = visible["artifacts"]
    if kind == "reproduction":
        tags["paper"] = visible.get("paper", run.info.run_name)
        tags.setdefault("key", "")
    if kind == "evaluation":
        tags.setdefault("algorithm", run.info.run_name)
    if experiment == "reproduce" and "algorithm.name" in run.data.params:
        tags |= _place_in_paper(run.info.run_name, tags)
    if (kind == "fit" and "depth" not in tags) or (kind == "comparison" and "files" not in tags):
        tags.pop("key", None)  # it cannot be reused without them
    if kind != "reproduction":
        tags.setdefault("dataset", "")
    return Facts(run.info.run_name, tags, run.data.params)
