"""A comparison as a paper file, with its plug-ins, so that someone else can check every number."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any

import yaml

from bench.config.composer import Composer
from bench.config.overrides import Settings
from bench.config.yaml_files import as_yaml
from bench.documents import plain
from bench.jobs.handover_files import Bundle, importable
from bench.jobs.study import Entry, StudySettings
from bench.locations import config_names
from bench.messages import warn
from bench.plugins.algorithm import Algorithm, replace_texts, setting_texts
from bench.plugins.code import Code
from bench.plugins.dependencies import Usage
from bench.report.grid import rows_as_csv
from bench.running.protocol import splits_digest
from bench.running.search_space import search_space
from bench.spec import Spec

_PLACES = 6
_FILE_KEYS = ("path", "items", "train", "test", "validation", "history")
_CONFIG_OF_READER = {"ratings_file": "file", "amazon_reviews": "amazon-reviews"}
_SHARED_KEYS = (
    "seed",
    "seeds",
    "splits",
    "convention",
    "relevance_threshold",
    "warm_only",
    "exclude_seen",
    "ties",
    "refit",
)


def _literal(value: Any) -> Any:
    """Plain values that OmegaConf will leave as they are."""
    if isinstance(value, dict):
        return {key: _literal(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_literal, value))
    if isinstance(value, float):
        return float(value)
    return value.replace("${", "\\${") if isinstance(value, str) else plain(value)


def _is_a_whole_path(text: str) -> bool:
    return os.path.isabs(text) or text.startswith(("~", ".."))


def without_paths(texts: Sequence[str]) -> dict[str, str]:
    """For each text that is a path of this machine, its shortest end that tells it from all the others."""
    shortened: dict[str, str] = {}
    for text in filter(_is_a_whole_path, dict.fromkeys(texts)):
        parts = PurePath(text).parts
        ends = ["/".join(parts[-count:]) for count in (1, 2)]
        others = [other for other in texts if other != text]
        free = [end for end in ends if not any(f"/{other}".endswith(f"/{end}") for other in others)]
        shortened[text] = free[0] if free else f"{len(shortened) + 1}/{ends[0]}"
    return shortened


def replaced(value: Any, replacements: Mapping[str, str]) -> Any:
    """Nested values with these texts replaced, wherever they stand."""
    if isinstance(value, dict):
        return {replaced(key, replacements): replaced(part, replacements) for key, part in value.items()}
    if isinstance(value, list):
        return [replaced(part, replacements) for part in value]
    if isinstance(value, str):
        for old in sorted(replacements, key=len, reverse=True):
            value = value.replace(old, replacements[old])
    return value


class Handover:
    """Each data set is a table. `bundle` has the files that go with the paper file."""

    def __init__(
        self,
        settings: StudySettings,
        entries: Mapping[str, list[Entry]],
        versions: dict[str, str],
        usages: Sequence[Usage],
    ) -> None:
        self.settings, self.entries, self.versions = settings, entries, versions
        self.bundle = Bundle(settings.copy_data, usages)

    def _spec(self, spec: Spec) -> Settings:
        given = {key: value for key, value in spec if value is not None}
        return {key: self.bundle.data(value, key) if key in _FILE_KEYS else value for key, value in given.items()}

    def _importable(self, code: Code) -> Code | None:
        found = importable(code)
        if found is None:
            warn(f"{code.name} is not in a module of its own, so the comparison's paper.yaml leaves it out.")
        return found

    def _reference(self, code: Code) -> str | None:
        """How the paper names a class or function. None for one that has no file."""
        found = self._importable(code)
        return self.bundle.plugin(found) if found else None

    def _algorithm(self, entry: Entry) -> Settings | None:
        """With one split, the chosen settings. With several, each has its own, so the search is run again."""
        is_replayed = len(entry.tuned) > 1
        algorithm = entry.algorithm if is_replayed else entry.chosen[0]
        try:
            json.dumps(algorithm.settings)
        except TypeError:
            warn(f"A setting of {algorithm.label} is a Python object, so the comparison's paper.yaml leaves it out.")
            return None
        if (code := self._importable(algorithm.code)) is None:
            return None
        texts = setting_texts(algorithm.settings)
        copied = {key: self.bundle.setting(code, texts[key], path) for key, path in algorithm.files().items()}
        # A path that named nothing, such as that of a log, is only shortened.
        shortened = without_paths(list(texts.values()))
        unused = {key: shortened[text] for key, text in texts.items() if text in shortened and os.path.isabs(text)}
        settings = replace_texts(algorithm.settings, unused | copied)
        if is_replayed:
            space = search_space(algorithm)
            given = [key for key in settings if key not in space]
            settings |= {"trials": entry.trials, "_search_space_": algorithm.search, "_given_": given}
        # In an entry, name and label are the harness's own keys.
        settings = {f"_setting_{key}" if key in ("name", "label") else key: value for key, value in settings.items()}
        name = algorithm.name if _has_a_config(algorithm) else self.bundle.plugin(code)
        folder = self.bundle.working_folder(code) if code.is_plugin else None
        if folder and any(copy.startswith(f"{folder}/") for copy in self.bundle.copies):
            settings["_working_folder_"] = folder
        return {"name": name, "label": algorithm.label} | settings

    def _table(self, number: int, entries: list[Entry]) -> tuple[Settings, set[str]]:
        """The table, and the names of the metrics that it cannot give."""
        data, settings, judgement = entries[0].splits[0], self.settings, entries[0].judgements[0]
        dataset = self._spec(data.dataset)
        dataset |= {"name": _CONFIG_OF_READER.get(dataset.pop("reader"), data.dataset.name), "label": data.title}
        table = {"table": number, "title": f"On {data.title}", "datasets": [dataset]}
        table |= {"split": self._spec(data.rule), "candidates": self._spec(data.candidates)}
        table |= {key: getattr(settings, key) for key in _SHARED_KEYS} | {"threads": entries[0].resources.threads}
        table |= {"warm_rows_only": judgement.warm_rows_only}
        custom = {metric.name: self._reference(metric.code) for metric in judgement.metrics if metric.code}
        table |= {"metrics": judgement.options.model_dump() | {"names": list(filter(None, custom.values()))}}
        table |= {"k": settings.k, "catalog": self.bundle.data(settings.catalog, "catalog")}
        algorithms = table["algorithms"] = list(filter(None, map(self._algorithm, entries)))
        if any("trials" in algorithm for algorithm in algorithms):
            code = entries[0].objective.metrics[0].code if entries[0].objective else None
            table |= {"objective": self._reference(code) if code else settings.objective, "prune": settings.prune}
            table["validation_users"] = settings.validation_users
        table["digests"] = {data.title: splits_digest(entries[0].splits)}
        return table, {name for name, reference in custom.items() if reference is None}

    def paper_files(self, results: list[dict[str, Any]], labels: Mapping[str, str]) -> dict[str, bytes]:
        """paper.yaml and published.csv, or nothing if no model can be named. `labels` replaces those with a path."""
        tables, rows = list[Settings](), [["table", "dataset", "subject", "metric", "published"]]
        for title, entries in self.entries.items():
            table, lacking = self._table(len(tables) + 1, entries) if entries else ({}, set())
            if not table.get("algorithms"):
                continue
            subjects = {}
            for algorithm in table["algorithms"]:
                label = algorithm["label"]
                subjects[label] = algorithm["label"] = labels.get(label, label)
            tables.append(_literal(table) | {"digests": table["digests"], "title": table["title"]})
            rows += [
                [str(len(tables)), title, subjects[row["algorithm"]], row["metric"], f"{row['mean']:.{_PLACES}f}"]
                for row in results
                if row["dataset"] == title
                and row["algorithm"] in subjects
                and row["metric"].partition("@")[0] not in lacking
            ]
        paper = {
            "title": f"A comparison on {', '.join(self.entries)}",
            "published": "published.csv",
            "versions": dict(sorted(self.versions.items())),
            "tables": tables,
        }
        try:
            text = "# Check every number with: recsys-bench reproduce paper=paper.yaml\n" + as_yaml(paper)
        except yaml.YAMLError as error:
            warn(f"The comparison gets no paper.yaml, as a setting cannot be written: {error}")
            return {}
        return {"paper.yaml": text.encode(), "published.csv": rows_as_csv(rows).encode()} if tables else {}


def _has_a_config(algorithm: Algorithm) -> bool:
    if algorithm.name not in config_names("algorithm"):
        return False
    target = Composer().group("algorithm", algorithm.name)["_target_"]
    return bool(target == f"{algorithm.code.module}:{algorithm.code.name}")


def portable(comparison: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """The comparison without this machine's paths, and the labels that were changed for that."""
    labels = without_paths([row["algorithm"] for row in (*comparison["algorithms"], *comparison["failed"])])
    settings = setting_texts([row.get("settings", {}) for row in comparison["algorithms"]]).values()
    paths = without_paths([text for text in settings if os.path.isabs(text)])
    in_errors = {os.path.join(folder, ""): "" for folder in (Path.cwd(), Path.home()) if folder != folder.parent}
    return replaced(comparison, in_errors | paths | labels), labels
