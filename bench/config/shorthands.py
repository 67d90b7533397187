"""What a user may write for a config group, besides a config's name.

    dataset=ratings.csv              the config `file`, with that path
    algorithm=my_model.py:MyModel    the config `_plugin`, with that target
    algorithm=lists.csv              the config `_lists`, with that path
    metrics=[ndcg,predictive]        those metrics and suites
    split={train:a.csv,test:b.csv}   the config `files`, with those parts
    split={name:per_user,seed:7}     any of these, with values to set

A shorthand decides which config is loaded, so it is read before anything is composed or typed.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bench.config.assigning import assigned
from bench.config.config_files import ConfigFiles
from bench.config.overrides import Config
from bench.support.errors import InputError, excerpt, unknown

_NAME_IF_NONE_IS_GIVEN = {"dataset": "file", "metrics": "tables"}


class Choice(NamedTuple):
    """The name of a group's config, and the values to set on top of it."""

    name: str
    values: Config


def choice_of(group: str, entry: Any, files: ConfigFiles) -> Choice:
    """What an entry stands for. Raises InputError if it stands for nothing in this group."""
    if isinstance(entry, dict):
        return _from_mapping(group, entry, files)
    if isinstance(entry, os.PathLike):
        entry = os.fspath(entry)
    if isinstance(entry, str) and entry in files.names(group):
        return Choice(entry, {"_name_": entry} if group == "algorithm" else {})
    if group == "algorithm":
        if isinstance(entry, type) or ":" in str(entry) or str(entry).endswith(".py"):
            return Choice("_plugin", {"_target_": entry, "_name_": getattr(entry, "__name__", entry)})
        if _is_spelled_as_a_path(entry):
            return _file_of_lists(entry)
        if hasattr(entry, "fit"):
            raise InputError(f"Give the class {type(entry).__name__}, not an instance: each seed needs a new one.")
    if group == "dataset" and (_is_a_table(entry) or _names_a_file(entry)):
        return Choice("file", {"path": entry})
    if group == "metrics":
        return _metrics_and_suites(entry if isinstance(entry, list | tuple) else [entry], files)
    raise unknown(group, entry if isinstance(entry, str) else excerpt(entry), files.names(group))


def _from_mapping(group: str, mapping: dict[Any, Any], files: ConfigFiles) -> Choice:
    spelled_out = dict(mapping)
    if "name" in mapping:
        name = spelled_out.pop("name")
    elif group == "split" and "train" in mapping:
        name = "files"
    elif group == "algorithm":
        name = spelled_out.pop("recommendations", None)
    else:
        name = _NAME_IF_NONE_IS_GIVEN.get(group)
    if name is None:
        raise InputError(f"An entry for {group} needs a name, as in {{name: {files.names(group)[0]}, ...}}.")
    choice = choice_of(group, name, files)
    return Choice(choice.name, choice.values | {_config_key(group, key): value for key, value in spelled_out.items()})


def _config_key(group: str, key: Any) -> str:
    """In a mapping, `name` and `label` are taken. A model's setting called so is written `_setting_name`."""
    if group == "algorithm" and key == "label":
        return "_label_"
    return str(key).removeprefix("_setting_")


def _file_of_lists(path: str) -> Choice:
    is_a_dotted_name = all(part.isidentifier() for part in path.split("."))
    if is_a_dotted_name and not os.path.exists(os.path.expanduser(path)):
        module, _, name = path.rpartition(".")
        hint = "" if name.islower() else f" For a class, write {module}:{name}."
        raise InputError(f"No such file: {path}.{hint}")
    return Choice("_lists", {"path": path, "_name_": Path(path).name})


def _metrics_and_suites(entries: Sequence[Any], files: ConfigFiles) -> Choice:
    """The metrics of all entries, with the options of the last suite among them."""
    from bench.metrics.registry import all_metrics, lookup, usual_label

    options: Config = {}
    names: list[Any] = []
    optional: list[Any] = []
    for entry in entries:
        if isinstance(entry, str) and entry in files.names("metrics"):
            options = assigned(files.of_group("metrics", entry), [])
            names += options.get("names", [])
            optional += options.get("optional", [])
        elif callable(entry) or ":" in str(entry) or lookup(usual_label(str(entry))):
            names.append(entry)
        else:
            raise unknown("metric or suite", entry, [*all_metrics(), *files.names("metrics")])
    return Choice("_options", options | {"names": names, "optional": optional})


def _is_spelled_as_a_path(entry: Any) -> bool:
    return isinstance(entry, str) and (os.sep in entry or bool(Path(entry).suffix))


def _names_a_file(entry: Any) -> bool:
    return _is_spelled_as_a_path(entry) or (isinstance(entry, str) and os.path.exists(entry))


def _is_a_table(entry: Any) -> bool:
    """Of pandas, SciPy, Arrow or Polars, none of which has to be imported to tell."""
    return any(hasattr(entry, name) for name in ("iloc", "tocoo", "__arrow_c_stream__", "to_arrow"))
