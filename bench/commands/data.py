"""List the data sets, or fetch, check and describe one."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from bench.config.composer import Composer
from bench.config.overrides import Config
from bench.config.study_configs import source_of_config
from bench.data.grouping import sort_within_groups
from bench.data.interactions import Interactions, concatenate
from bench.data.sources.downloads import find
from bench.data.sources.source import DataSource, RatingsSource, SourceSpec
from bench.protocols.candidates.choice import CandidatesSpec
from bench.protocols.export import Layout, export_split
from bench.protocols.protocol import Protocol
from bench.protocols.split import Split
from bench.protocols.splits.splitter import SplitSpec
from bench.report.grid import Grid, as_markdown
from bench.report.result import Result
from bench.support.errors import InputError
from bench.support.locations import data_cache
from bench.tracking.settings import CommandSettings


class DataSettings(CommandSettings):
    dataset: SourceSpec | None = None
    split: SplitSpec
    candidates: CandidatesSpec
    export: str | None
    export_format: Layout
    force: bool


@dataclass(frozen=True, repr=False)
class Described(Result):
    _facts: dict[str, Any]
    _grid: Grid

    def _document(self) -> dict[str, Any]:
        return self._facts

    def __str__(self) -> str:
        return as_markdown(self._grid)


def _listing(sources: dict[str, DataSource]) -> Described:
    rows: list[dict[str, Any]] = []
    shown = []
    for name, source in sources.items():
        for file in source.published():
            rows.append({"name": name, "file": file.name, "bytes": file.size, "path": find(file)})
            shown.append([name, file.name, file.size_in_words, str(rows[-1]["path"] or "not on disk")])
    notes = [f"`recsys-bench data dataset=NAME` fetches one into {data_cache()}, checks it and describes it."]
    return Described(
        {"datasets": rows},
        Grid("Data sets", ["name", "file", "download", "where"], shown, notes),
    )


def _date(seconds: float) -> str:
    try:
        return datetime.fromtimestamp(seconds, UTC).date().isoformat()
    except (ValueError, OverflowError, OSError):
        return f"{seconds:g}"


def _order_in_time(data: Interactions, split: Split | None) -> dict[str, int]:
    """How much of the order is open, and how much of the future a model trains on."""
    order = sort_within_groups(data.users, data.shape[0], data.timestamps)[0]
    tied = (np.diff(data.users[order]) == 0) & (np.diff(data.timestamps[order]) == 0)
    facts = {"rows_sharing_a_time": int((np.append(tied, False) | np.append(False, tied)).sum())}
    later = (
        {"train_rows_after_a_test_row": int((split.train.timestamps > split.test.timestamps.min()).sum())}
        if split
        else {}
    )
    return facts | later


def _of_ratings(settings: DataSettings, dataset: RatingsSource) -> dict[str, Any]:
    # Repeats that were kept on purpose stay in the exported test part.
    protocol = Protocol.model_construct(
        split=settings.split, candidates=settings.candidates, exclude_seen=dataset.duplicates != "keep", ties=None
    )
    loaded, split = cache(dataset.load), None
    try:
        (prepared,) = protocol.prepare(dataset, 1, loaded)
        split, provenance = prepared.split, prepared.provenance
    except InputError:
        if settings.export or settings.split.name != "per_item" or not loaded.cache_info().currsize:
            raise
        provenance = loaded()[1]  # too small for the default split, but still worth describing
    if split and not loaded.cache_info().currsize:  # the split has read the rows in its own way
        data = concatenate(split.known, split.test).compact()[0]
    else:
        data = loaded()[0]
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
        facts |= {"test_rows": len(split.test), "history_rows": len(split.history or ())} | split.cold_counts()
    facts |= _order_in_time(data, split) if data.has_timestamps else {}
    if split and settings.export:
        files = export_split(
            split, Path(settings.export).expanduser().resolve(), settings.export_format, settings.force
        )
        facts["exported"] = files
    return facts | asdict(provenance) | {"digest": data.digest}


def _text(value: Any) -> str:
    if isinstance(value, list):
        return f"{', '.join(path.name for path in value)} in {value[0].parent}"
    return f"{value:,}" if type(value) is int else f"{value:.6g}" if isinstance(value, float) else str(value)


def _named_sources(composer: Composer) -> dict[str, DataSource]:
    sources = {}
    for name in composer.names("dataset"):
        with suppress(InputError):  # it needs a path of the user's
            sources[name] = source_of_config(composer.group("dataset", name))
    return sources


def settings_of(config: Config, composer: Composer) -> tuple[DataSettings, dict[str, DataSource]]:
    """The settings and, if they name no data set, every one that has a name."""
    settings = composer.settings(DataSettings, config)
    return settings, _named_sources(composer) if settings.dataset is None else {}


def execute(asked: tuple[DataSettings, dict[str, DataSource]]) -> Described:
    settings, named_sources = asked
    if settings.export and not isinstance(settings.dataset, RatingsSource):
        raise InputError("export needs a data set of ratings: add dataset=NAME or dataset=FILE.")
    if settings.dataset is None:
        return _listing(named_sources)
    if not isinstance(settings.dataset, RatingsSource):
        graph, provenance = settings.dataset.load_graph()
        facts = {"nodes": len(graph.node_ids), "edges": len(graph), "total_weight": graph.weights.sum()}
        facts |= {name: getattr(provenance, name) for name in ("file", "difference", "release")} | {
            "digest": graph.digest
        }
    else:
        facts = _of_ratings(settings, settings.dataset)
    rows = [
        [name.replace("_", " "), _text(value)]
        for name, value in facts.items()
        if value is not None and value is not False
    ]
    return Described({"name": settings.dataset.title} | facts, Grid(settings.dataset.title, ["", "value"], rows))
