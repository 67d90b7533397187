"""The settings of a study or of a paper's table, with each entry of its lists composed."""

import os
from pathlib import Path

from bench.config.composer import Composer
from bench.config.dataset_entries import datasets_of
from bench.config.model_entries import models_of
from bench.config.overrides import Config
from bench.papers.paper import PaperTable
from bench.papers.spellings import as_printed
from bench.plugins.settings import ModelSettings
from bench.studies.embedding_plan import SimilaritySettings
from bench.studies.settings import StudySettings, check_labels
from bench.support.errors import InputError, unknown
from bench.support.spec import as_list


def _entries(config: Config, key: str) -> list[Config]:
    """The list under `key`, with each entry as a mapping."""
    if config.get(key) is None:
        raise InputError(f"{key} must be given.")
    entries = as_list(config[key])
    if not entries:
        raise InputError(f"{key}=[] should have at least 1 item.")
    return [dict(entry) if isinstance(entry, dict) else {"name": entry} for entry in entries]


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


def _check_on_dataset(settings: StudySettings) -> None:
    titles, labels = [source.title for source in settings.datasets], [model.label for model in settings.algorithms]
    for title, by_label in (settings.on_dataset or {}).items():
        if title not in titles:
            raise unknown("data set in on_dataset:", title, titles)
        for label in by_label:
            if label not in labels:
                raise unknown("model in on_dataset:", label, labels)


def study_settings(config: Config, composer: Composer, varies: bool = True) -> StudySettings:
    """From a composed config of `compare`. Plug-ins are also looked for beside the study's file.

    Unless it `varies`, a list is always one value of its setting.
    """
    if "own_protocols" in config:
        raise InputError("own_protocols is no key. Give an entry of datasets its own split or candidates.")
    if config.get("study"):
        composer = composer.also_in(Path(config["study"]).expanduser().resolve().parent)
    other_keys = {key: value for key, value in config.items() if key != "dataset"}
    # The other keys are checked first, so that a misspelt one is named as such.
    settings = composer.settings(StudySettings, other_keys | {"datasets": (), "algorithms": ()})
    models = models_of(_entries(config, "algorithms"), config["trials"], composer, varies)
    models, reference = _with_reference(models, settings.reference, composer)
    datasets = datasets_of(None if config.get("datasets") is None else _entries(config, "datasets"), config, composer)
    sources = [dataset.source for dataset in datasets]
    check_labels([model.label for model in models], reference)
    check_labels([source.title for source in sources])
    settings = settings.but(
        algorithms=tuple(models),
        datasets=tuple(sources),
        reference=reference,
        own_protocols={source.title: protocol for source, protocol in datasets if protocol.given},
    )
    _check_on_dataset(settings)
    return settings


def model_table_settings(table: PaperTable, of_the_command: Config, composer: Composer) -> StudySettings:
    """The study behind a table of models. `of_the_command` are the keys that say where and how fits run."""
    config = composer.command("compare", [*table.study.items(), *of_the_command.items()])
    return as_printed(study_settings(config, composer, varies=False), table).but(on_dataset=table.on_dataset)


def similarity_table_settings(
    table: PaperTable, of_the_command: Config, composer: Composer
) -> list[SimilaritySettings]:
    """The settings for each of the table's graphs."""
    keys = [(key, value) for key, value in (table.study | of_the_command).items() if key not in ("datasets", "device")]
    graphs = as_list(table.study.get("datasets")) or [None]
    configs = [composer.command("similarity", [("dataset", graph), *keys]) for graph in graphs]
    return [composer.settings(SimilaritySettings, config) for config in configs]
