"""The entries of `datasets`, each of which may bring its own split and candidates."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

from bench.config.composer import Composer
from bench.config.config_files import default_choices
from bench.config.overrides import Config
from bench.data.sources.source import DataSource, SourceSpec
from bench.studies.settings import OwnProtocol
from bench.support.errors import InputError
from bench.support.spec import Spec
from bench.support.validating import typed

_GROUPS = ("split", "candidates")
_PARTS = ("train", "test", "validation", "history")


class _OneDataset(Spec):
    dataset: SourceSpec


class DatasetEntry(NamedTuple):
    source: DataSource
    protocol: OwnProtocol


def source_of_config(config: Config) -> DataSource:
    """A composed config of the group `dataset`, typed."""
    return typed(_OneDataset, {"dataset": config}).dataset


def _own_choices(entry: Config) -> dict[str, Config]:
    """The entry's `split` and `candidates`, as mappings. Their keys are taken out of it."""
    parts = {name: entry.pop(name) for name in _PARTS if name in entry}
    given = {group: entry.pop(group) for group in _GROUPS if group in entry}
    if parts:
        if "split" in given:
            raise InputError(f"A data set has both split and {next(iter(parts))}. Put the files under its split.")
        given["split"] = {"name": "files"} | parts
    return {group: choice if isinstance(choice, dict) else {"name": choice} for group, choice in given.items()}


class _StudysProtocol:
    """Hands what the study sets for its split and candidates on to the data sets, and notes what none of them took."""

    def __init__(self, config: Config, composer: Composer) -> None:
        self._config, self._composer = config, composer
        self._changed = {group: _changed_keys(group, config[group], composer) for group in _GROUPS}
        self._unused = {(group, key) for group in _GROUPS for key in self._changed[group]}
        self._unused |= {
            (group, "name") for group in _GROUPS if config[group]["name"] != default_choices("compare")[group]
        }

    def _composed(self, group: str, choice: Config) -> Config:
        is_another_choice = bool({"name", "train"} & choice.keys())
        composed = self._composer.group(group, choice if is_another_choice else self._config[group] | choice)
        taken = {key: value for key, value in self._changed[group].items() if key in composed and key not in choice}
        self._unused -= {(group, key) for key in taken}
        if composed["name"] == self._config[group]["name"]:
            self._unused.discard((group, "name"))
        return composed | taken

    def for_entry(self, entry: Config) -> Config:
        """The choices that the entry has of its own, composed."""
        choices = _own_choices(entry)
        self._unused = {(group, key) for group, key in self._unused if group in choices}
        return {group: self._composed(group, choice) for group, choice in choices.items()}

    def refuse_unused(self) -> None:
        if self._unused:
            group, key = min(self._unused)
            setting = f"{group}={self._config[group]['name']}" if key == "name" else f"{group}.{key}"
            raise InputError(f"{setting} would have no effect, as every data set brings its own.")


def _changed_keys(group: str, chosen: Config, composer: Composer) -> Config:
    """Those of a composed choice that are not at their defaults."""
    defaults = composer.group(group, chosen["name"])
    return {key: value for key, value in chosen.items() if not _is_default(value, defaults.get(key))}


def _is_default(value: Any, default: Any) -> bool:
    return value is None if default is None else type(value) is type(default) and value == default


def _name_of_parts(split: Config) -> str | None:
    """The folder of the training file, as in gowalla/train.txt."""
    train = split.get("train")
    return PurePath(train).parent.name or None if isinstance(train, str) else None


def datasets_of(entries: Sequence[Config] | None, config: Config, composer: Composer) -> list[DatasetEntry]:
    """What was set for `dataset`, `split` and `candidates` holds for each of `entries`, unless that says otherwise."""
    if entries is None:
        spelled_out = [dict(config["dataset"])]
    else:
        shared = _changed_keys("dataset", config["dataset"], composer)
        spelled_out = [shared | entry for entry in entries]
    of_the_study, datasets = _StudysProtocol(config, composer), []
    for entry in spelled_out:
        protocol = of_the_study.for_entry(entry)
        if len(spelled_out) > 1 and "train" in protocol.get("split", {}) and not entry.get("label"):
            entry["label"] = _name_of_parts(protocol["split"])
        source = source_of_config(composer.group("dataset", entry) if entries else entry)
        datasets.append(DatasetEntry(source, typed(OwnProtocol, protocol)))
    of_the_study.refuse_unused()
    return datasets
