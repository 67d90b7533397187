"""Which of a command's assignments wins.

A study's file comes first, and then the assignments in their order. A group's last choice counts, and each key's last
value. A key of a group holds wherever the choice stands: `split.seed=3 split=per_user` has the seed 3. Only a later
choice that gives the same key replaces it, as `split={name:per_user,seed:9}` does.
"""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from bench.config.config_files import ConfigFiles, default_choices
from bench.config.overrides import Assignment, Deletion
from bench.config.shorthands import Choice, choice_of
from bench.studies.study_files import read_study_file
from bench.support.errors import InputError


class Request(NamedTuple):
    """What to compose: the name of each group's config, and the assignments to apply in this order."""

    name_by_group: dict[str, str]
    assignments: list[Assignment]


class _Entry(NamedTuple):
    """What was written to choose a group's config, after `position` assignments of plain keys."""

    value: Any
    position: int = 0


def request_of(command: str, assignments: list[Assignment], files: ConfigFiles) -> Request:
    if command == "compare":
        assignments = _after_study_file(assignments)
    entries, of_keys = _entries_and_keys(default_choices(command), assignments)
    name_by_group: dict[str, str] = {}
    of_choices: list[Assignment] = []
    replaced_before: dict[str, int] = {}
    for group, entry in entries.items():
        choice = choice_of(group, entry.value, files)
        is_a_file_of_edges = command == "similarity" and choice.name == "file"
        name_by_group[group] = "edges" if is_a_file_of_edges else choice.name
        of_choices += [(f"{group}.{key}", value) for key, value in choice.values.items()]
        for key in _keys_given(entry, choice):
            replaced_before[f"{group}.{key}"] = entry.position
    standing = [
        (key, value) for position, (key, value) in enumerate(of_keys) if position >= replaced_before.get(key, 0)
    ]
    return Request(name_by_group, [*of_choices, *standing])


def _after_study_file(assignments: list[Assignment]) -> list[Assignment]:
    """The keys of the file that `study` names, followed by the assignments."""
    given = dict(assignments)
    study = given.get("study")
    of_the_file = read_study_file(study) if isinstance(study, str | os.PathLike) else {}
    for values in (of_the_file, given):
        if _chooses("dataset", values.get("dataset")) and values.get("datasets") is not None:
            raise InputError("Give dataset or datasets, not both. dataset.KEY=VALUE holds for each of datasets.")
    ordered = list(of_the_file.items())
    if _chooses("dataset", given.get("dataset")):  # it takes the place of the file's data sets
        ordered.append(("datasets", None))
    return ordered + assignments


def _entries_and_keys(
    defaults: Mapping[str, str | None], assignments: list[Assignment]
) -> tuple[dict[str, _Entry], list[Assignment]]:
    """Each group's entry, and the assignments that choose no config."""
    chosen: dict[str, _Entry] = {}
    of_keys: list[Assignment] = []
    for key, value in assignments:
        if key not in defaults:
            of_keys.append((key, value))
        elif isinstance(value, Deletion):
            raise InputError(f"{key} cannot be deleted. Choose one with {key}=NAME.")
        elif _chooses(key, value):
            chosen[key] = _Entry(value, len(of_keys))
        elif value is not None:
            of_keys += [(f"{key}.{inner_key}", inner_value) for inner_key, inner_value in value.items()]
    if "dataset" in defaults and (
        _splits_into_files(chosen) or {"dataset.path", "dataset.train"} & dict(of_keys).keys()
    ):
        chosen.setdefault("dataset", _Entry("file"))
    default_entries = {group: _Entry(name) for group, name in defaults.items() if name}
    return default_entries | chosen, of_keys


def _chooses(group: str, value: Any) -> bool:
    """Whether the value chooses a config. A mapping without a name only sets keys of whichever is chosen."""
    if isinstance(value, dict):
        return "name" in value or (group == "dataset" and "path" in value) or (group == "split" and "train" in value)
    return value is not None


def _splits_into_files(chosen: dict[str, _Entry]) -> bool:
    if "split" not in chosen:
        return False
    split = chosen["split"].value
    name = split.get("name", "files") if isinstance(split, dict) else split
    return bool(name == "files")


def _keys_given(entry: _Entry, choice: Choice) -> list[str]:
    """The keys that an entry spells out, and `path` if it names a file."""
    keys = [key for key in entry.value if key != "name"] if isinstance(entry.value, dict) else []
    if "path" in choice.values:
        keys.append("path")
    return keys
