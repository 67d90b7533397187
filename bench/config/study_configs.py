"""The settings of a study or of a paper's table, with each entry of its lists composed."""

import os
from pathlib import Path

from bench.config.composer import Composer
from bench.config.overrides import Config
from bench.data.sources.source import DataSource, SourceSpec
from bench.papers.paper import PaperTable
from bench.plugins.settings import ModelSettings, Trials
from bench.studies.embedding_plan import SimilaritySettings
from bench.studies.settings import StudySettings, check_labels
from bench.support.errors import InputError
from bench.support.spec import Spec, as_list
from bench.support.validating import typed


class _OneDataset(Spec):
    dataset: SourceSpec


class _Budget(Spec):
    trials: Trials


def source_of_config(config: Config) -> DataSource:
    """A composed config of the group `dataset`, typed."""
    return typed(_OneDataset, {"dataset": config}).dataset


def _entries(config: Config, key: str) -> list[Config]:
    """The list under `key`, with each entry as a mapping."""
    if config.get(key) is None:
        raise InputError(f"{key} must be given.")
    entries = as_list(config[key])
    if not entries:
        raise InputError(f"{key}=[] should have at least 1 item.")
    return [dict(entry) if isinstance(entry, dict) else {"name": entry} for entry in entries]


def _sources(config: Config, composer: Composer) -> list[DataSource]:
    """What was set for `dataset`, such as a filter, holds for each of `datasets` unless its entry says otherwise."""
    if config.get("datasets") is None:
        return [source_of_config(config["dataset"])]
    default = composer.group("dataset", config["dataset"]["name"])
    shared = {key: value for key, value in config["dataset"].items() if default.get(key) != value}
    return [source_of_config(composer.group("dataset", shared | entry)) for entry in _entries(config, "datasets")]


def _models(config: Config, composer: Composer) -> list[ModelSettings]:
    models = []
    for entry in _entries(config, "algorithms"):
        budget = typed(_Budget, {"trials": entry.pop("trials", config.get("trials"))})
        models.append(ModelSettings.of(composer.group("algorithm", entry)).but(trials=budget.trials))
    return models


def _with_reference(
    models: list[ModelSettings], reference: str | None, composer: Composer
) -> tuple[list[ModelSettings], str | None]:
    """The models and the reference's label. A reference that is a file of lists need not be among the algorithms."""
    if reference is None or reference in [model.label for model in models]:
        return models, reference
    places = [folder / Path(reference).expanduser() for folder in (*reversed(composer.folders), Path())]
    file = next((place for place in places if os.path.isfile(place)), None)
    if file is None:
        return models, reference
    for model in models:
        path = model.arguments.get("path")
        if isinstance(path, str) and Path(path).expanduser().resolve() == file.resolve():
            return models, model.label
    lists = ModelSettings.of(composer.group("algorithm", str(file.absolute())))
    return [*models, lists], lists.label


def study_settings(config: Config, composer: Composer) -> StudySettings:
    """From a composed config of `compare`. Plug-ins are also looked for beside the study's file."""
    if config.get("study"):
        composer = composer.also_in(Path(config["study"]).expanduser().resolve().parent)
    other_keys = {key: value for key, value in config.items() if key != "dataset"}
    # The other keys are checked first, so that a misspelt one is named as such.
    settings = composer.settings(StudySettings, other_keys | {"datasets": (), "algorithms": ()})
    models, reference = _with_reference(_models(config, composer), settings.reference, composer)
    sources = _sources(config, composer)
    check_labels([model.label for model in models], reference)
    check_labels([source.title for source in sources])
    return settings.but(algorithms=tuple(models), datasets=tuple(sources), reference=reference)


def model_table_settings(table: PaperTable, of_the_command: Config, composer: Composer) -> StudySettings:
    """The study behind a table of models. `of_the_command` are the keys that say where and how fits run."""
    return study_settings(composer.command("compare", [*table.study.items(), *of_the_command.items()]), composer)


def similarity_table_settings(
    table: PaperTable, of_the_command: Config, composer: Composer
) -> list[SimilaritySettings]:
    """The settings for each of the table's graphs."""
    keys = [(key, value) for key, value in (table.study | of_the_command).items() if key not in ("datasets", "device")]
    graphs = as_list(table.study.get("datasets")) or [None]
    configs = [composer.command("similarity", [("dataset", graph), *keys]) for graph in graphs]
    return [composer.settings(SimilaritySettings, config) for config in configs]
