"""Finding a comparison that was made before and still holds, so that asking again costs nothing."""

import json
from pathlib import Path

from bench.execution.reuse import is_current
from bench.execution.runner import Runner
from bench.plugins import dependencies
from bench.studies.comparison import Comparison
from bench.studies.model_plan import ModelPlan
from bench.studies.settings import StudySettings
from bench.studies.study import Study
from bench.support.digest import digest
from bench.support.documents import as_json_value, to_json
from bench.support.source_digests import package_digest
from bench.tracking.run_tags import PARENT
from bench.tracking.store import Store

COMPARISON_FILE, _FITS_FILE = "comparison.json", "fits.json"
_NO_PART_OF_A_RESULT = ("executor", "dry_run", "force", "recommend")


def comparison_folder(store: Store, run_id: str) -> Path:
    return store.workspace.folder / "comparisons" / run_id[:12]


def comparison_key(settings: StudySettings, study: Study[ModelPlan]) -> str:
    """A digest of all that is known, before anything trains, to decide the comparison."""
    asked = {name: value for name, value in settings.params.items() if name not in _NO_PART_OF_A_RESULT}
    plans = [[plan.model.label, plan.digest] for plan in study.plans]
    return digest(as_json_value(asked), plans, study.plans[0].evaluators[0].key, package_digest())


def grounds_of(runner: Runner) -> dict[str, bytes]:
    """The artifacts that say what a comparison rests on: its fits, and what users' code used."""
    return {
        _FITS_FILE: to_json({run_id: run.tags["key"] for run_id, run in runner.used_fits.items()}),
        dependencies.FILE_NAME: dependencies.encode_usages(runner.usages),
    }


def _has_newer_fit(store: Store, key_by_run_id: dict[str, str]) -> bool:
    """Whether any of these fits was trained again since, as force=true does."""
    if all(newest.run_id in key_by_run_id for newest in store.search(kind="fit", limit=1)):
        return False
    newer_keys = set()
    for run in store.search(kind="fit"):  # newest first
        if run.run_id not in key_by_run_id:
            newer_keys.add(run.tags.get("key"))
        elif key_by_run_id[run.run_id] in newer_keys:
            return True
    return False


def stored_comparison(store: Store, key: str, study: Study[ModelPlan]) -> tuple[str, Comparison] | None:
    """The latest with this key, and its run's id, if it had no failure and all that it rests on is unchanged."""
    run = next(iter(store.search(key=key, limit=1)), None)
    stored = store.artifacts(run, COMPARISON_FILE, _FITS_FILE) if run else None
    if not (run and stored):
        return None
    comparison, folder = Comparison.model_validate_json(stored[COMPARISON_FILE]), comparison_folder(store, run.run_id)
    if comparison.errors or not all((folder / name).is_file() for name in json.loads(run.tags["files"])):
        return None
    children = {child.run_id for child in store.search("FINISHED", None, None, **{PARENT: run.run_id})}
    if not all(children.issuperset(model.run_ids) for model in comparison.algorithms):
        return None
    places = {plan.model.code.place for plan in study.plans} | study.plans[0].evaluators[0].places
    if not is_current(store, run, places) or _has_newer_fit(store, json.loads(stored[_FITS_FILE])):
        return None
    return run.run_id, comparison
