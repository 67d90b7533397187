"""The clauses in which a table's notes describe a protocol."""

import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from bench.data.sources.source import RatingsSource
from bench.data.specs import source_name
from bench.protocols.split import Split
from bench.protocols.splits.splitter import Splitter

_NEVER_LISTED = ("name", "validation", "stored_by")
_LISTED_IF_CHANGED = ("shuffle_train", "filter_on")
_NUMBER_OR_DATE = re.compile(r"(\d(?:[\d,.:-]*\d)?)")


def _with_ranges(clauses: Sequence[str]) -> str:
    """Clauses that differ only in their numbers, as one."""
    merged = []
    for spellings in zip(*map(_NUMBER_OR_DATE.split, clauses), strict=True):
        lowest, *others = sorted(set(spellings), key=lambda spelling: (len(spelling), spelling))
        merged.append(f"{lowest} to {others[-1]}" if others else lowest)
    return "".join(merged)


def over_splits(protocols: Sequence[str], kind: str = "splits") -> str:
    """The words of several splits as one line, in which a number that varies is a range, as in fold=0 to 4."""
    if len(protocols) == 1:
        return protocols[0]
    alike: dict[tuple[str, ...], list[str]] = {}
    for protocol in protocols:
        for clause in protocol.split("; "):
            alike.setdefault(tuple(_NUMBER_OR_DATE.split(clause)[::2]), []).append(clause)
    merged = [
        _with_ranges(clauses) + (f" (in {len(clauses)} of {len(protocols)})" if len(clauses) < len(protocols) else "")
        for clauses in alike.values()
    ]
    return "; ".join([*merged, f"the mean of {len(protocols)} such {kind}"])


def splitter_in_words(splitter: Splitter) -> str:
    settings = {}
    for name, value in splitter:
        if value is None or name in _NEVER_LISTED:
            continue
        if name == "test_share" and getattr(splitter, "date", None):  # the date takes its place
            continue
        if name in _LISTED_IF_CHANGED and value == type(splitter).model_fields[name].default:
            continue
        settings[name] = value
    return f"Split {splitter.name} ({_listed(settings)})"


def validation_in_words(split: Split, refit: bool) -> str:
    if not split.validation:
        return "no validation part"
    rows = f"{len(split.validation):,} validation rows"
    return f"refitted with the {rows}" if refit else f"{rows}, not trained on"


def filters_in_words(source: RatingsSource) -> str:
    thresholds = {"min_rating": source.min_rating, "item_core": source.item_core, "core": source.core}
    filters: dict[str, Any] = {name: value for name, value in thresholds.items() if value}
    if source.filters.duplicates != source.usual_duplicates:
        filters["duplicates"] = source.duplicates
    filters |= getattr(source, "where", None) or {}
    return f"filters {_listed(filters)}" if filters else "no filters"


def events_in_words(source: RatingsSource) -> list[str]:
    weights, relevant = getattr(source, "weights", None), getattr(source, "relevant_events", None)
    clauses = []
    if weights:
        clauses.append("weights " + ", ".join(f"{event}={weight:g}" for event, weight in weights.items()))
    if relevant:
        clauses.append(f"judged on {' and '.join(relevant)}")
    return clauses


def _listed(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name}={as_text(value)}" for name, value in settings.items())


def as_text(value: Any) -> str:
    """A setting's value. A file is given by its name alone."""
    if isinstance(value, int | float):
        return str(value).removesuffix(".0")
    if isinstance(value, tuple):
        return "|".join(value)
    return PurePath(source_name(value)).name
