"""List the data sets, or fetch, check and describe one."""

from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np

from bench.config.composer import Composer
from bench.config.overrides import Settings
from bench.config.settings import OneDataset, Output, typed
from bench.data.interactions import concatenate
from bench.data.loading import load_graph, load_ratings, load_split
from bench.data.sources import downloads as sources
from bench.data.sources.publishers import Published
from bench.data.specs import AnyGraph, DatasetSpec, FilesSplit, SplitSpec
from bench.data.split import split_by_rule
from bench.errors import InputError
from bench.jobs.result import Result
from bench.locations import data_cache
from bench.report.grid import Grid, as_markdown


class DataSettings(Output):
    dataset: DatasetSpec | None = None
    split: SplitSpec


@dataclass(frozen=True, repr=False)
class Described(Result):
    _facts: dict[str, Any]
    _grid: Grid

    def _document(self) -> dict[str, Any]:
        return self._facts

    def __str__(self) -> str:
        return as_markdown(self._grid)


def _listing(composer: Composer) -> Described:
    rows: list[tuple[dict[str, Any], Published]] = []
    for name in composer.names("dataset"):
        try:
            published = sources.published_file(typed(OneDataset, {"dataset": composer.group("dataset", name)}).dataset)
        except InputError:  # it needs a path of the user's
            continue
        if published:
            rows.append(
                (
                    {
                        "name": name,
                        "file": published.name,
                        "bytes": published.size,
                        "path": sources.find(published),
                    },
                    published,
                )
            )
    shown = [
        [row["name"], row["file"], published.size_in_words, str(row["path"] or "not on disk")]
        for row, published in rows
    ]
    notes = [f"`recsys-bench data dataset=NAME` fetches one into {data_cache()}, checks it and describes it."]
    return Described(
        {"datasets": [row for row, _ in rows]},
        Grid("Data sets", ["name", "file", "download", "where"], shown, notes),
    )


def _date(seconds: float) -> str:
    try:
        return datetime.fromtimestamp(seconds, UTC).date().isoformat()
    except (ValueError, OverflowError, OSError):
        return f"{seconds:g}"


def _of_ratings(settings: DataSettings) -> dict[str, Any]:
    assert settings.dataset is not None
    if isinstance(settings.split, FilesSplit):
        split, provenance = load_split(settings.dataset, settings.split)
        data = concatenate(*filter(None, (split.train, split.validation, split.test)))
    else:
        data, provenance = load_ratings(settings.dataset)
        try:
            split = split_by_rule(data, settings.split)
        except InputError:
            if settings.split.name != "per_item":
                raise
            split = None  # too small for the default split, but still worth describing
    users, items = data.shape
    facts: dict[str, Any] = {
        "rows": len(data),
        "users": users,
        "items": items,
        "density": len(data) / (users * items),
    }
    facts |= {
        "median_rows_per_user": np.median(data.user_counts),
        "median_rows_per_item": np.median(data.item_counts),
    }
    for name, summary in (("lowest", np.min), ("mean", np.mean), ("highest", np.max)):
        facts[f"{name}_rating"] = summary(data.ratings) if data.has_ratings else None
    for name, summary in (("first", np.min), ("last", np.max)):
        facts[f"{name}_date"] = _date(summary(data.timestamps)) if data.has_timestamps else None
    if split:
        facts |= {
            "split": settings.split.name,
            "train_rows": len(split.train),
            "validation_rows": len(split.validation or ()),
        }
        facts |= {"test_rows": len(split.test)} | split.cold_counts()
    return facts | asdict(provenance) | {"digest": data.digest}


def _text(value: Any) -> str:
    return f"{value:,}" if type(value) is int else f"{value:.6g}" if isinstance(value, float) else str(value)


def describe_data(config: Settings, composer: Composer) -> Described:
    settings = typed(DataSettings, config)
    if settings.dataset is None:
        return _listing(composer)
    if isinstance(settings.dataset, AnyGraph):
        graph, provenance = load_graph(settings.dataset)
        facts = {"nodes": len(graph.node_ids), "edges": len(graph), "total_weight": graph.weights.sum()}
        facts |= {name: getattr(provenance, name) for name in ("file", "difference", "release")} | {
            "digest": graph.digest
        }
    else:
        facts = _of_ratings(settings)
    rows = [
        [name.replace("_", " "), _text(value)]
        for name, value in facts.items()
        if value is not None and value is not False
    ]
    return Described({"name": settings.dataset.title} | facts, Grid(settings.dataset.title, ["", "value"], rows))
