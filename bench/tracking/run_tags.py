"""How a run's name, tags and parameters are written to MLflow, so that they come back whole and unchanged.

Users add, edit and delete tags in MLflow's UI, rename runs, and MLflow limits a value's length. So the tags that
users see are only for them. What we read back lies in tags under `mlflow.`, which the UI neither shows nor edits:
a JSON document from the run's start, one from its end and one for each tag set later, in as many pieces as they need.
"""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from bench.support.labels import short_label

HIDDEN = "mlflow.recsys-bench."
PARENT = "mlflow.parentRunId"
DESCRIPTION = "mlflow.note.content"  # Markdown, which the UI shows at the top of a run or an experiment
# Starts the name of a metric among sampled negatives, so that the UI never sorts it among those of a full ranking.
SAMPLED = "sampled/"
# MLflow's store can filter by these. A search by any other tag reads the runs first.
SEARCHABLE = ("key", "kind", "erase", PARENT)
_NAME_A_MODEL = ("algorithm", "label", "subject")
# Within the limits of every store, also for a batch of 100 values.
_MAX_VALUE = 4_000
_MAX_KEY = 250
_CHANGE = re.compile(rf"{re.escape(HIDDEN)}(set\..+)\.0")


class Facts(NamedTuple):
    """What a run was given."""

    name: str
    tags: dict[str, str]
    params: dict[str, str]


def safe_key(name: str) -> str:
    """MLflow refuses @ and most other signs in a key, and any key that does not look like a plain path."""
    parts = re.sub(r"[^\w ./-]", "_", name.replace("@", "_at_"))[:_MAX_KEY].split("/")
    return "/".join(part.strip(".") or "_" for part in parts)


def shown(values: Mapping[str, str]) -> dict[str, str]:
    """Tags or parameters as users see them in MLflow. A value that is too long ends in three dots."""
    return {
        safe_key(name): value if len(value) <= _MAX_VALUE else value[: _MAX_VALUE - 3] + "..."
        for name, value in values.items()
    }


def shown_tags(tags: Mapping[str, str]) -> dict[str, str]:
    """As `shown`, with a plug-in called by its class. Its path is the parameter `algorithm.name`."""
    return shown({name: short_label(value) if name in _NAME_A_MODEL else value for name, value in tags.items()})


def search_name(name: str) -> str:
    """The MLflow tag by which the store filters runs on one of the searchable tags."""
    return f"{HIDDEN}search.{name}"


def _searchable(tags: Mapping[str, str]) -> dict[str, str]:
    return {search_name(name): tags[name] for name in SEARCHABLE if name in tags}


def _pieces(document: str, content: Mapping[str, Any]) -> dict[str, str]:
    text = json.dumps(content, separators=(",", ":"))
    return {
        f"{HIDDEN}{document}.{number}": text[start : start + _MAX_VALUE]
        for number, start in enumerate(range(0, len(text), _MAX_VALUE))
    }


def _joined(document: str, mlflow_tags: Mapping[str, str]) -> Any:
    """The content of a document's pieces, or None if they are missing or damaged."""
    pieces: list[str] = []
    while f"{HIDDEN}{document}.{len(pieces)}" in mlflow_tags:
        pieces.append(mlflow_tags[f"{HIDDEN}{document}.{len(pieces)}"])
    try:
        # A run that ends a second time may leave pieces of a longer document behind the new one.
        return json.JSONDecoder().raw_decode("".join(pieces))[0]
    except ValueError:
        return None


def _stand_ins(params: Mapping[str, str]) -> set[str]:
    """The names that MLflow has in place of those that it refuses."""
    return {safe_key(name) for name in params if safe_key(name) != name}


def at_start(facts: Facts) -> dict[str, str]:
    """The hidden tags of a new run. Nobody can edit a parameter, so only those that MLflow cannot hold are kept."""
    stand_ins = _stand_ins(facts.params)
    altered = {
        name: value for name, value in facts.params.items() if len(value) > _MAX_VALUE or safe_key(name) in stand_ins
    }
    return _searchable(facts.tags) | _pieces("start", {"name": facts.name, "tags": facts.tags, "params": altered})


def at_end(run_id: str, tags: Mapping[str, str]) -> dict[str, str]:
    """The hidden tags of a run that ends with these further tags."""
    return _searchable(tags) | _pieces("end", {"run_id": run_id, "tags": tags})


def changed(name: str, value: str) -> dict[str, str]:
    """The hidden tags that set one tag of an existing run."""
    return _searchable({name: value}) | _pieces(f"set.{safe_key(name)}", {name: value})


def has_hidden_tags(run: Any) -> bool:
    """An MLflow run without them is a user's, or an earlier release's."""
    return f"{HIDDEN}start.0" in run.data.tags


def read(run: Any) -> Facts | None:
    """The facts in an MLflow run's hidden tags. None if it has none, or has copied those of another run."""
    mlflow_tags = run.data.tags
    start, end = _joined("start", mlflow_tags), _joined("end", mlflow_tags)
    if start is None or (end and end["run_id"] != run.info.run_id):
        return None
    tags = start["tags"] | (end["tags"] if end else {})
    for name in mlflow_tags:
        if change := _CHANGE.fullmatch(name):
            tags |= _joined(change[1], mlflow_tags) or {}
    stand_ins = _stand_ins(start["params"])
    params = {name: value for name, value in run.data.params.items() if name not in stand_ins}
    return Facts(start["name"], tags, params | start["params"])
