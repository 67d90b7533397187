"""The entries of `datasets`, each of which may bring its own split and candidates."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from bench.config.composer import Composer
from bench.config.overrides import Config
from bench.data.sources.source import DataSource, SourceSpec
from bench.studies.settings import OwnProtocol
from bench.support.errors import InputError
from bench.support.spec import Spec
from bench.support.validating import typed

_PARTS = ("train", "test", "validation", "history")


class _OneDataset(Spec):
    dataset: SourceSpec


class DatasetEntry(NamedTuple):
    source: DataSource
    protocol: OwnProtocol


def source_of_config(config: Config) -> DataSource:
    """A composed config of the group `dataset`, typed."""
    return typed(_OneDataset, {"dataset": config}).dataset


def _own_protocol(entry: Config, of_the_study: Config, composer: Composer) -> Config:
    """The entry's `split` and `candidates`, composed. Their keys are taken out of it."""
    parts = {name: entry.pop(name) for name in _PARTS if name in entry}
    given = {group: entry.pop(group) for group in ("split", "candidates") if group in entry}
    if parts:
        if "split" in given:
            raise InputError(f"A data set has both split and {next(iter(parts))}. Put the files under its split.")
        shared = {key: of_the_study["split"][key] for key in ("seed", "validation")}
        given["split"] = {"name": "files"} | shared | parts
    composed: Config = {}
    for group, choice in given.items():
        only_sets_keys = isinstance(choice, dict) and not {"name", "train"} & choice.keys()
        composed[group] = composer.group(group, of_the_study[group] | choice if only_sets_keys else choice)
    return composed


def _name_of_parts(split: Config) -> str | None:
    """The folder of the training file, as in gowalla/train.txt."""
    train = split.get("train")
    return PurePath(train).parent.name or None if isinstance(train, str) else None


def _entry(entry: Config, is_one_of_several: bool, config: Config, composer: Composer) -> DatasetEntry:
    protocol = _own_protocol(entry, config, composer)
    if is_one_of_several and "train" in protocol.get("split", {}) and not entry.get("label"):
        entry["label"] = _name_of_parts(protocol["split"])
    return DatasetEntry(source_of_config(composer.group("dataset", entry)), typed(OwnProtocol, protocol))


def datasets_of(entries: Sequence[Config] | None, config: Config, composer: Composer) -> list[DatasetEntry]:
    """What was set for `dataset`, such as a filter, holds for each of `entries` unless that says otherwise."""
    of_the_study = dict(config["dataset"])
    if entries is None:
        protocol = typed(OwnProtocol, _own_protocol(of_the_study, config, composer))
        return [DatasetEntry(source_of_config(of_the_study), protocol)]
    default = composer.group("dataset", of_the_study["name"])
    shared = {key: value for key, value in of_the_study.items() if default.get(key) != value}
    return [_entry(shared | entry, len(entries) > 1, config, composer) for entry in entries]
