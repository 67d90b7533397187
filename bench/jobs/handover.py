"""A comparison as a paper file, with its plug-ins, so that someone else can check every number."""

import glob
import io
import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa
import yaml
from pyarrow import parquet

from bench.config.composer import Composer
from bench.config.overrides import Settings
from bench.config.yaml_files import as_yaml
from bench.data.tabular.formats import in_memory
from bench.documents import plain
from bench.fitting.key import files_in
from bench.jobs.study import Entry, StudySettings
from bench.locations import config_names
from bench.messages import warn
from bench.plugins.algorithm import replace_texts
from bench.plugins.code import Code
from bench.plugins.tracing import PLUGIN_MODULE, find_code
from bench.report.grid import rows_as_csv
from bench.running.protocol import splits_digest
from bench.running.search_space import search_space
from bench.spec import Spec

_PLACES = 6
_OWN_FILES = ("path", "items", "train", "test", "validation", "history")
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


class Handover:
    """Each data set is a table. A user's data is named by its path, and is copied only with copy_data=true."""

    def __init__(self, settings: StudySettings, entries: Mapping[str, list[Entry]], versions: dict[str, str]) -> None:
        self.settings, self.entries, self.versions = settings, entries, versions
        self.copies: dict[str, bytes | Path] = {}
        self.places: dict[Any, str] = {}

    def _place(self, kind: str, identity: Any) -> str:
        return self.places.setdefault((kind, identity), f"{kind}/{sum(own[0] == kind for own in self.places) + 1}")

    def _data(self, source: Any, name: str) -> Any:
        if isinstance(source, bool | float | None):
            return source
        if not isinstance(source, str):
            file = f"{self._place('data', id(source))}/{name}.parquet"
            if self.settings.copy_data:
                columns, buffer = in_memory(source), io.BytesIO()
                parquet.write_table(pa.table(columns.read(list(range(len(columns.header)))), columns.header), buffer)
                self.copies[file] = buffer.getvalue()
            return file
        path = Path(source).expanduser().resolve()
        if self.settings.copy_data and not path.exists():  # a pattern of parts
            folder, parts = (
                f"{self._place('data', path)}/parts",
                map(Path, sorted(glob.glob(str(path), recursive=True))),
            )
            files = [part for part in parts if part.is_file() and not part.name.startswith(("_", "."))]
            root = os.path.commonpath([file.parent for file in files])
            self.copies |= {f"{folder}/{file.relative_to(root)}": file for file in files}
            return folder
        if not self.settings.copy_data:
            return str(path)
        copy = f"{self._place('data', path)}/{path.name}"
        self.copies |= {str(PurePosixPath(copy, inner)): file for inner, file in files_in(path).items()}
        if path.suffix == ".inter" and path.with_suffix(".item").is_file():
            self.copies[str(PurePosixPath(copy).with_suffix(".item"))] = path.with_suffix(".item")
        return copy

    def _spec(self, spec: Spec) -> Settings:
        return {key: self._data(value, key) if key in _OWN_FILES else value for key, value in spec if value is not None}

    def _reference(self, code: Code) -> str | None:
        """How the paper names a class or function. None for one that has no file."""
        if code.value is not None:
            module = sys.modules.get(getattr(code.value, "__module__", ""))
            file = getattr(module, "__file__", None)
            if (
                not file
                or getattr(module, "__name__", "") == "__main__"
                or getattr(module, code.name, None) is not code.value
            ):
                warn(f"{code.name} is not in a module of its own, so the comparison's paper.yaml leaves it out.")
                return None
            is_installed = "site-packages" in Path(file).parts
            code = find_code(f"{getattr(module, '__name__', '') if is_installed else file}:{code.name}")
        if code.module not in code.local:
            return f"{code.module}:{code.name}"
        folder, names = self._place("plugins", code.digest), {}
        for name, (path, source) in code.local.items():
            stem = path.stem if name == PLUGIN_MODULE else name.replace(".", "/")
            names[name] = f"{folder}/{stem}{'/__init__' if path.stem == '__init__' else ''}.py"
            self.copies[names[name]] = source
        return f"{names[code.module]}:{code.name}"

    def _algorithm(self, entry: Entry) -> Settings | None:
        """With one split, the chosen settings. With several, each has its own, so the search is run again."""
        is_replayed = len(entry.tuned) > 1
        algorithm = entry.algorithm if is_replayed else entry.chosen[0]
        is_named = algorithm.name in config_names("algorithm") and (
            Composer().group("algorithm", algorithm.name)["_target_"]
            == f"{algorithm.code.module}:{algorithm.code.name}"
        )
        name = algorithm.name if is_named else self._reference(algorithm.code)
        files = {
            key: self._data(str(path), "")
            for key, path in algorithm.files().items()
            if path.suffix or len(path.parts) > 1
        }
        settings = replace_texts(algorithm.settings, files)
        try:
            json.dumps(settings)
        except TypeError:
            warn(f"A setting of {algorithm.label} is a Python object, so the comparison's paper.yaml leaves it out.")
            return None
        if entry.splits[0].split.validation is None and "patience" not in algorithm.given and algorithm.code.built_in:
            settings.pop("patience", None)
        if is_replayed:
            space = search_space(algorithm)
            given = [key for key in settings if key not in space]
            settings |= {"trials": entry.trials, "_search_space_": algorithm.search, "_given_": given}
        # In an entry, name and label are the harness's own keys.
        own = {f"_setting_{key}" if key in ("name", "label") else key: value for key, value in settings.items()}
        return {"name": name, "label": algorithm.label} | own if name else None

    def _table(self, number: int, entries: list[Entry], algorithms: list[Settings]) -> tuple[Settings, set[str]]:
        """The table, and the names of the metrics that it cannot give."""
        data, settings, judgement = entries[0].splits[0], self.settings, entries[0].judgements[0]
        dataset = self._spec(data.dataset)
        dataset |= {"name": _CONFIG_OF_READER.get(dataset.pop("reader"), data.dataset.name), "label": data.title}
        own_metrics = {own.name: self._reference(own.code) for own in judgement.metrics if own.code}
        table = {"table": number, "title": f"On {data.title}", "datasets": [dataset]}
        table |= {"split": self._spec(data.rule), "candidates": self._spec(data.candidates)}
        table |= {key: getattr(settings, key) for key in _SHARED_KEYS} | {"threads": entries[0].resources.threads}
        table |= {"metrics": judgement.options.model_dump() | {"names": list(filter(None, own_metrics.values()))}}
        table |= {"k": settings.k, "catalog": self._data(settings.catalog, "catalog"), "algorithms": algorithms}
        if any("trials" in own for own in algorithms):
            code = entries[0].objective.metrics[0].code if entries[0].objective else None
            table |= {"objective": self._reference(code) if code else settings.objective, "prune": settings.prune}
            table["validation_users"] = settings.validation_users
        table["digests"] = {data.title: splits_digest(entries[0].splits)}
        return table, {name for name, reference in own_metrics.items() if reference is None}

    def files(self, comparison: dict[str, Any]) -> dict[str, bytes | Path]:
        tables, rows = list[Settings](), [["table", "dataset", "subject", "metric", "published"]]
        for title, entries in self.entries.items():
            if not (algorithms := list(filter(None, map(self._algorithm, entries)))):
                continue
            table, lacking = self._table(len(tables) + 1, entries, algorithms)
            tables.append(_literal(table) | {"digests": table["digests"], "title": table["title"]})
            rows += [
                [str(len(tables)), title, row["algorithm"], row["metric"], f"{row['mean']:.{_PLACES}f}"]
                for row in comparison["results"]
                if row["dataset"] == title
                and row["algorithm"] in [own["label"] for own in algorithms]
                and row["metric"].partition("@")[0] not in lacking
            ]
        title = f"A comparison on {', '.join(self.entries)}"
        paper = {
            "title": title,
            "published": "published.csv",
            "versions": dict(sorted(self.versions.items())),
            "tables": tables,
        }
        try:
            text = "# Check every number with: recsys-bench reproduce paper=paper.yaml\n" + as_yaml(paper)
        except yaml.YAMLError as error:
            warn(f"The comparison gets no paper.yaml, as a setting cannot be written: {error}")
            return {}
        return (
            self.copies | {"paper.yaml": text.encode(), "published.csv": rows_as_csv(rows).encode()} if tables else {}
        )
