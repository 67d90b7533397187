"""From a data set's settings to its ratings, its split or its graph."""

from dataclasses import replace

import numpy as np

from bench.data.filters import merge_repeats, passing_rows
from bench.data.graph import Graph
from bench.data.interactions import Interactions, concatenate
from bench.data.provenance import Provenance
from bench.data.sources.amazon_metadata import read_metadata
from bench.data.sources.amazon_reviews import read_reviews
from bench.data.sources.downloads import locate, published_file
from bench.data.sources.edges import read_adjacency, read_edges
from bench.data.sources.movielens import read_movielens
from bench.data.sources.ratings_file import read_ratings
from bench.data.specs import (
    AmazonMetadataSpec,
    AnyGraph,
    AnyRatings,
    EdgesSpec,
    FilesSplit,
    MovieLensSpec,
    RatingsFileSpec,
    RuleSplit,
)
from bench.data.split import Split, split_by_rule, with_validation
from bench.digest import file_digest
from bench.errors import InputError
from bench.messages import say, warn


def source_name(source: object) -> str:
    return source if isinstance(source, str) else "a DataFrame"


def _read(spec: AnyRatings) -> tuple[Interactions, Provenance]:
    if isinstance(spec, RatingsFileSpec) and spec.path is not None:
        return read_ratings(spec.path, spec), Provenance(source_name(spec.path))
    path, published = locate(spec), published_file(spec)
    if isinstance(spec, MovieLensSpec):
        return read_movielens(spec.name, path)
    differs = published and published.md5 and path.name == published.name
    differs = differs and published and file_digest(path, "md5") != published.md5
    difference = f"this {path.name} lacks the publisher's checksum" if differs else None
    return read_reviews(path), Provenance(str(path), difference)


def _tell(name: str, provenance: Provenance) -> None:
    if provenance.difference:
        warn(f"{provenance.difference} ({provenance.file}). It is used as it is.")
    if provenance.repeated_pairs:
        warn(f"{name}: {provenance.repeated_pairs:,} rows repeat a pair of user and item, and were merged.")
    if provenance.filtered_rows:
        say(f"{name}: the filters removed {provenance.filtered_rows:,} rows.")


def load_ratings(spec: AnyGraph | AnyRatings) -> tuple[Interactions, Provenance]:
    if not isinstance(spec, AnyRatings):
        raise InputError(f"{spec.name} is a graph, which `similarity` takes. This command needs ratings.")
    read, provenance = _read(spec)
    data = merge_repeats(read, spec.duplicates)
    keep = passing_rows(data, spec)
    provenance = replace(provenance, repeated_pairs=len(read) - len(data), filtered_rows=int((~keep).sum()))
    _tell(spec.title, provenance)
    return (data.take(np.flatnonzero(keep)).compact()[0] if provenance.filtered_rows else data), provenance


def load_split(dataset: AnyGraph | AnyRatings, spec: RuleSplit | FilesSplit) -> tuple[Split, Provenance]:
    if isinstance(spec, FilesSplit):
        return _load_files(dataset, spec)
    data, provenance = load_ratings(dataset)
    return split_by_rule(data, spec), provenance


def _load_files(dataset: AnyGraph | AnyRatings, spec: FilesSplit) -> tuple[Split, Provenance]:
    if not isinstance(dataset, RatingsFileSpec) or dataset.path is not None:
        raise InputError("split=files reads split.train and split.test. Use dataset=file, without a path.")
    own_validation = not isinstance(spec.validation, bool | float)
    sources = [spec.train, spec.validation, spec.test] if own_validation else [spec.train, spec.test]
    read = [read_ratings(source, dataset) for source in sources]
    merged = [merge_repeats(part, dataset.duplicates) for part in read]
    data = concatenate(*merged)
    part_of = np.repeat(np.arange(len(merged)), [len(part) for part in merged])
    first = np.sort(np.unique(data.pair_keys(), return_index=True)[1])
    if len(first) < len(data):
        warn(f"{len(data) - len(first):,} held-out rows repeat a pair of an earlier part, and were left out.")
    data, part_of = data.take(first), part_of[first]
    keep = passing_rows(data, dataset)
    data, part_of = data.take(np.flatnonzero(keep)).compact()[0], part_of[keep]
    parts = [
        replace(data.take(np.flatnonzero(part_of == number)), has_ratings=part.has_ratings)
        for number, part in enumerate(read)
    ]
    for source, part in zip(sources, parts, strict=True):
        if not len(part):
            raise InputError(f"No row of {source_name(source)} is left after removing repeats and filtering.")
    if not parts[0].user_counts[parts[-1].users].any():
        raise InputError(
            f"No user of the test file, such as {data.user_ids[parts[-1].users[0]]!r}, is among those of "
            f"the training file, such as {data.user_ids[parts[0].users[0]]!r}."
        )
    repeats = sum(map(len, read)) - sum(map(len, merged))
    provenance = Provenance(source_name(spec.train), repeated_pairs=repeats, filtered_rows=int((~keep).sum()))
    _tell(dataset.title, provenance)
    split = Split(parts[0], parts[-1], parts[1] if own_validation else None)
    return (with_validation(split, spec) if not own_validation and spec.validation else split), provenance


def load_graph(spec: AnyGraph | AnyRatings) -> tuple[Graph, Provenance]:
    if not isinstance(spec, AnyGraph):
        raise InputError(f"{spec.name} holds ratings. This command needs a graph, such as amazon-photo.")
    if isinstance(spec, EdgesSpec):
        return read_edges(spec), Provenance(source_name(spec.path))
    path = locate(spec)
    if not isinstance(spec, AmazonMetadataSpec):
        return read_adjacency(path), Provenance(str(path))
    graph, provenance = read_metadata(spec, path, published_file(spec))
    _tell(spec.title, provenance)
    return graph, provenance
