"""A comparison as a paper file, with its plug-ins, so that someone else can check every number."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from bench.data.file_keys import FILE_KEYS
from bench.execution.runner import Runner
from bench.plugins.code import Code
from bench.plugins.model import Model, replace_texts, setting_texts
from bench.protocols.protocol import splits_digest
from bench.protocols.weighting import is_keyword
from bench.studies.comparison import Comparison, Estimate
from bench.studies.local_paths import shareable_labels, without_paths
from bench.studies.model_plan import ModelPlan
from bench.studies.paper_bundle import Bundle, importable
from bench.studies.search_space import search_space
from bench.studies.settings import StudySettings
from bench.support.documents import as_json_value
from bench.support.locations import CONF, config_names
from bench.support.messages import warn
from bench.support.spec import Spec
from bench.support.yaml_files import as_yaml, load_yaml

_DECIMALS = 6
_HEADER = ["table", "dataset", "subject", "metric", "published"]
_CONFIG_OF_READER = {"ratings_file": "file", "amazon_reviews": "amazon-reviews"}
_KEYS_OF_AN_ENTRY = ("name", "label", "trials", "settings_from")
_KEYS_OF_A_TABLE = (
    "seed",
    "seeds",
    "splits",
    "convention",
    "relevance_threshold",
    "warm_only",
    "repeats",
    "exclude_seen",
    "relevant_events",
    "ties",
    "refit",
    "fallback",
    "k",
)


@dataclass(frozen=True)
class ExportedPaper:
    """`text` is paper.yaml, `rows` are those of published.csv, and `bundle` has the files that go with them."""

    text: str
    rows: list[list[str]]
    bundle: Bundle


def _literal(value: Any) -> Any:
    """Plain values that OmegaConf will leave as they are."""
    if isinstance(value, dict):
        return {key: _literal(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_literal, value))
    if isinstance(value, float):
        return float(value)
    return value.replace("${", "\\${") if isinstance(value, str) else as_json_value(value)


def _is_a_built_in_config(model: Model) -> bool:
    """A user's config may have the name of one of ours, and another class."""
    if model.name not in config_names("algorithm"):
        return False
    config = load_yaml(CONF / "algorithm" / f"{model.name}.yaml")
    return bool(config.get("_target_") == f"{model.code.module}:{model.code.name}")


def _with_a_file(code: Code) -> Code | None:
    found = importable(code)
    if found is None:
        warn(f"{code.name} is not in a module of its own, so the comparison's paper.yaml leaves it out.")
    return found


def _without_orphans(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """An ablation that needs the tuning of a model which is left out must go too."""
    labels, kept = [entry["label"] for entry in entries], []
    for entry in entries:
        if entry.get("settings_from", entry["label"]) in labels:
            kept.append(entry)
        else:
            warn(f"The comparison's paper.yaml lacks {entry['settings_from']}, so it leaves out {entry['label']} too.")
    return kept


class _Tables:
    """Writes one table for each data set, and puts the files that it names into the bundle."""

    def __init__(self, settings: StudySettings, bundle: Bundle, labels: Mapping[str, str]) -> None:
        self._settings, self._bundle, self._labels = settings, bundle, labels

    def _config(self, spec: Spec) -> dict[str, Any]:
        given = {key: value for key, value in spec if value is not None}
        return {key: self._bundle.data(value, key) if key in FILE_KEYS else value for key, value in given.items()}

    def _reference(self, code: Code) -> str | None:
        """How the paper names a function. None for one that has no file."""
        found = _with_a_file(code)
        return self._bundle.plugin(found) if found else None

    def _arguments(self, model: Model, code: Code) -> dict[str, Any]:
        """The model's settings, with each path leading into the bundle."""
        texts = setting_texts(model.settings)
        # A path that named nothing, such as that of a log, is only shortened.
        shortened = without_paths(text for text in texts.values() if os.path.isabs(text))
        changed = {key: shortened[text] for key, text in texts.items() if text in shortened}
        changed |= {key: self._bundle.setting(code, texts[key], path) for key, path in model.files().items()}
        return dict(replace_texts(model.settings, changed))

    def _algorithm(self, plan: ModelPlan) -> dict[str, Any] | None:
        """With one split, the chosen settings. With several, each has its own, so the search is run again."""
        is_searched_again = len(plan.tuning_results) > 1
        model = plan.model if is_searched_again else plan.chosen[0]
        try:
            json.dumps(model.settings)
        except TypeError:
            warn(f"A setting of {model.label} is a Python object, so the comparison's paper.yaml leaves it out.")
            return None
        code = _with_a_file(model.code)
        if code is None:
            return None
        arguments = self._arguments(model, code)
        entry: dict[str, Any] = {
            "name": model.name if _is_a_built_in_config(model) else self._bundle.plugin(code),
            "label": self._labels.get(model.label, model.label),
        }
        entry |= {f"_setting_{key}" if key in _KEYS_OF_AN_ENTRY else key: value for key, value in arguments.items()}
        stated = next(stated for stated in self._settings.algorithms if stated.label == model.label)
        if is_searched_again and stated.settings_from:
            full = self._labels.get(stated.settings_from, stated.settings_from)
            tuned = model.open_to(plan.tuning_results[0].best)
            entry |= {"settings_from": full, "_given_": [key for key in arguments if key not in tuned]}
        elif is_searched_again:
            fixed = [key for key in arguments if key not in search_space(model)]
            entry |= {"trials": plan.trials, "_search_space_": model.search, "_given_": fixed}
        if code.is_plugin and self._bundle.has_files_of(code):
            entry["_working_folder_"] = self._bundle.working_folder(code)
        return entry

    def table(self, number: int, plans: Sequence[ModelPlan]) -> tuple[dict[str, Any], set[str]]:
        """The table, and the names of the metrics that it cannot give."""
        settings, data, evaluator = self._settings, plans[0].splits[0], plans[0].evaluators[0]
        dataset = self._config(data.source)
        dataset.pop("relevant_events", None)  # it is a key of the table
        dataset |= {"name": _CONFIG_OF_READER.get(dataset.pop("reader"), data.source.name), "label": data.title}
        if data.source.encoder and os.path.isdir(os.path.expanduser(data.source.encoder)):
            dataset["encoder"] = self._bundle.data(data.source.encoder, "encoder")
        custom = {metric.name: self._reference(metric.code) for metric in evaluator.metrics if metric.code}
        propensities = settings.propensities
        study = {
            "datasets": [dataset],
            "split": self._config(plans[0].splits[-1].splitter if data.splitter.window else data.splitter),
            "candidates": self._config(data.candidates),
            **{key: getattr(settings, key) for key in _KEYS_OF_A_TABLE},
            "threads": settings.thread_count,
            "warm_rows_only": evaluator.warm_rows_only,
            "metrics": evaluator.options.model_dump() | {"names": list(filter(None, custom.values()))},
            "catalog": self._bundle.data(settings.catalog, "catalog"),
            "available": self._bundle.data(settings.available, "available"),
            "propensities": propensities
            if is_keyword(propensities)
            else self._bundle.data(propensities, "propensities"),
            "algorithms": _without_orphans(list(filter(None, map(self._algorithm, plans)))),
        }
        if tunings := [plan.tunings[0] for plan in plans if len(plan.tuning_results) > 1]:
            objective = tunings[0].objective.metrics[0].code
            study["objective"] = self._reference(objective) if objective else settings.objective
            study |= {"prune": settings.prune, "validation_users": settings.validation_users}
            study["validation_folds"] = settings.validation_folds
        digests = {data.title: splits_digest(plans[0].splits)}
        table = {"table": number, "title": f"On {data.title}", **_literal(study), "digests": digests}
        return table, {name for name, reference in custom.items() if reference is None}


def _versions(runner: Runner) -> dict[str, str]:
    tags = {name: value for run in runner.used_fits.values() for name, value in run.tags.items()}
    return {name.removeprefix("version."): tags[name] for name in sorted(tags) if name.startswith("version.")}


def export_paper(
    settings: StudySettings, plans: Sequence[ModelPlan], comparison: Comparison, runner: Runner
) -> ExportedPaper | None:
    """The paper file of a finished comparison. None if no model of it can be named in a file."""
    bundle, labels = Bundle(settings.copy_data, runner.usages), shareable_labels(comparison)
    writer, tables, rows = _Tables(settings, bundle, labels), list[dict[str, Any]](), [_HEADER]
    finished = {(model.dataset, model.algorithm) for model in comparison.algorithms}

    def row(estimate: Estimate) -> list[str]:
        subject = labels.get(estimate.algorithm, estimate.algorithm)
        return [str(len(tables)), estimate.dataset, subject, estimate.metric, f"{estimate.mean:.{_DECIMALS}f}"]

    for dataset in comparison.datasets:
        its_plans = [plan for plan in plans if plan.dataset == dataset and (dataset, plan.model.label) in finished]
        table, lacking = writer.table(len(tables) + 1, its_plans)
        subjects = {entry["label"] for entry in table["algorithms"]}
        if subjects:
            tables.append(table)
            estimates = [one for one in comparison.on(dataset).results if one.metric.partition("@")[0] not in lacking]
            rows += [row(one) for one in estimates if _literal(labels.get(one.algorithm, one.algorithm)) in subjects]
    if not tables:
        return None
    title = f"A comparison on {', '.join(source.title for source in settings.datasets)}"
    paper = {"title": title, "published": "published.csv", "versions": _versions(runner), "tables": tables}
    try:
        text = as_yaml(paper)
    except yaml.YAMLError as error:
        warn(f"The comparison gets no paper.yaml, as a setting cannot be written: {error}")
        return None
    return ExportedPaper(f"# Check every number with: recsys-bench reproduce paper=paper.yaml\n{text}", rows, bundle)
