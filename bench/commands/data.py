"""List the data sets, or fetch, check and describe one."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bench.config.composer import Composer
from bench.config.dataset_entries import source_of_config
from bench.config.overrides import Config
from bench.data.dataset import Dataset
from bench.data.grouping import sort_within_groups
from bench.data.interactions import Interactions, concatenate
from bench.data.provenance import Provenance
from bench.data.sources.downloads import find
from bench.data.sources.publishers import Published
from bench.data.sources.source import DataSource, RatingsSource, SourceSpec
from bench.data.specs import OptionalSource
from bench.protocols.candidates.choice import CandidatesSpec
from bench.protocols.export import Layout, export_split
from bench.protocols.protocol import Protocol
from bench.protocols.split import Split
from bench.protocols.splits.periods import DAY, as_date
from bench.protocols.splits.splitter import SplitSpec
from bench.report.grid import Grid, as_markdown
from bench.report.result import Result
from bench.support.errors import InputError
from bench.support.locations import data_cache
from bench.support.spec import Names
from bench.tracking.settings import CommandSettings

Facts = dict[str, Any]


class DataSettings(CommandSettings):
    """Without a `dataset`, the command lists them. `export` is a folder for the split's parts."""

    dataset: SourceSpec | None = None
    split: SplitSpec
    candidates: CandidatesSpec
    repeats: bool | None
    relevant_events: Names | None
    available: OptionalSource
    export: str | None
    export_format: Layout
    force: bool


@dataclass(frozen=True, repr=False)
class Described(Result):
    """Facts about one data set or about all, by their keys in the JSON document, and the same as a table."""

    _facts: Facts
    _grid: Grid

    def _document(self) -> dict[str, Any]:
        return self._facts

    def __str__(self) -> str:
        return as_markdown(self._grid)


class DataRequest(NamedTuple):
    """The settings and, if they name no data set, the publisher's files of every one that has a name."""

    settings: DataSettings
    published_files: dict[str, list[Published]]


def settings_of(config: Config, composer: Composer) -> DataRequest:
    settings = composer.settings(DataSettings, config)
    return DataRequest(settings, _published_files(composer) if settings.dataset is None else {})


def execute(request: DataRequest) -> Described:
    settings = request.settings
    source = settings.dataset
    if settings.export and not isinstance(source, RatingsSource):
        raise InputError("export needs a data set of ratings: add dataset=NAME or dataset=FILE.")
    if source is None:
        return _listing(request.published_files)
    facts = _facts_of_ratings(settings, source) if isinstance(source, RatingsSource) else _facts_of_graph(source)
    rows = []
    for name, value in facts.items():
        if value is not None and value is not False:
            rows.append([name.replace("_", " "), _as_text(value)])
    return Described({"name": source.title} | facts, Grid(source.title, ["", "value"], rows))


def _published_files(composer: Composer) -> dict[str, list[Published]]:
    files = {}
    for name in composer.names("dataset"):
        with suppress(InputError):  # it needs a path or a category of the user's
            files[name] = source_of_config(composer.group("dataset", name)).published()
    return files


def _listing(published_files: dict[str, list[Published]]) -> Described:
    files, rows = [], []
    for name, published in published_files.items():
        for file in published:
            path = find(file)
            files.append({"name": name, "file": file.name, "bytes": file.size, "path": path})
            rows.append([name, file.name, file.size_in_words, str(path or "not on disk")])
    notes = [f"`recsys-bench data dataset=NAME` fetches one into {data_cache()}, checks it and describes it."]
    return Described({"datasets": files}, Grid("Data sets", ["name", "file", "download", "where"], rows, notes))


def _facts_of_graph(source: DataSource) -> Facts:
    graph, provenance = source.load_graph()
    return {
        "nodes": len(graph.node_ids),
        "edges": len(graph),
        "total_weight": graph.weights.sum(),
        "file": provenance.file,
        "difference": provenance.difference,
        "release": provenance.release,
        "digest": graph.digest,
    }


def _facts_of_ratings(settings: DataSettings, source: RatingsSource) -> Facts:
    """It also exports the split, if that was asked for."""
    rows, split, provenance = _load_and_split(settings, source)
    facts = _facts_of_rows(rows)
    if split:
        facts |= {
            "split": settings.split.name,
            "train_rows": len(split.train),
            "validation_rows": len(split.validation or ()),
            "test_rows": len(split.test),
            "history_rows": len(split.history or ()),
            **split.cold_counts(),
        }
    if rows.has_timestamps:
        facts["rows_sharing_a_time"] = _rows_sharing_a_time(rows)
        if split:
            facts["train_rows_after_a_test_row"] = int((split.train.timestamps > split.test.timestamps.min()).sum())
    if split and settings.export:
        folder = Path(settings.export).expanduser().resolve()
        facts["exported"] = export_split(split, folder, settings.export_format, settings.force)
    return facts | asdict(provenance) | {"digest": rows.digest}


def _load_and_split(settings: DataSettings, source: RatingsSource) -> tuple[Interactions, Split | None, Provenance]:
    """All rows, and their split. Data that is too small for the default split has none, but is worth describing."""
    # Repeats that were kept on purpose stay in the exported test part.
    protocol = Protocol.model_construct(
        split=settings.split,
        candidates=settings.candidates,
        available=settings.available,
        fallback="none",
        repeats=source.duplicates == "keep" if settings.repeats is None else settings.repeats,
        exclude_seen=None,
        relevant_events=settings.relevant_events,
        ties=None,
    )
    dataset: Dataset | None = None

    def load_and_keep() -> Dataset:
        nonlocal dataset
        dataset = protocol.source_of(source).load()
        return dataset

    try:
        (prepared,) = protocol.prepare(source, 1, load_and_keep)
    except InputError:
        if dataset is None or settings.export or settings.split.name != "per_item":
            raise
        return dataset.interactions, None, dataset.provenance
    split = prepared.split
    if dataset is None:  # the splitter has read the rows in its own way
        return concatenate(split.known, split.test).compact().interactions, split, prepared.provenance
    return dataset.interactions, split, prepared.provenance


def _facts_of_rows(rows: Interactions) -> Facts:
    users, items = rows.shape
    has_ratings, has_timestamps = rows.has_ratings, rows.has_timestamps
    return {
        "rows": len(rows),
        "users": users,
        "items": items,
        "density": len(rows) / (users * items),
        "median_rows_per_user": np.median(rows.user_counts),
        "median_rows_per_item": np.median(rows.item_counts),
        "lowest_rating": rows.ratings.min() if has_ratings else None,
        "mean_rating": rows.ratings.mean() if has_ratings else None,
        "highest_rating": rows.ratings.max() if has_ratings else None,
        "first_date": as_date(rows.timestamps.min() // DAY * DAY) if has_timestamps else None,
        "last_date": as_date(rows.timestamps.max() // DAY * DAY) if has_timestamps else None,
    }


def _rows_sharing_a_time(rows: Interactions) -> int:
    """How many rows have the time of another row of their user, which leaves their order open."""
    order, _ = sort_within_groups(rows.users, rows.shape[0], rows.timestamps)
    ties_with_next = (np.diff(rows.users[order]) == 0) & (np.diff(rows.timestamps[order]) == 0)
    return int((np.append(ties_with_next, False) | np.append(False, ties_with_next)).sum())


def _as_text(value: Any) -> str:
    if isinstance(value, list):  # the exported files
        return f"{', '.join(path.name for path in value)} in {value[0].parent}"
    if type(value) is int:
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:.6g}"
    return str(value)
