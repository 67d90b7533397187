"""The entries of `algorithms`, each of which gives one model, or one for each of the values that it lists."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

from bench.config.composer import Composer
from bench.config.overrides import Config
from bench.plugins.model import replace_texts, setting_texts
from bench.plugins.resolving import code_of, resolve_model, with_settings
from bench.plugins.settings import ModelSettings, Trials
from bench.studies.local_paths import without_paths
from bench.studies.trials import settings_text
from bench.support.errors import InputError, unknown
from bench.support.labels import short_label
from bench.support.messages import say
from bench.support.spec import Spec, as_list
from bench.support.validating import typed

_MAX_MODELS_OF_AN_ENTRY = 100


class _Budget(Spec):
    trials: Trials


def _refused_by_a_built_in(stated: ModelSettings, lists: Sequence[str], composer: Composer) -> list[str]:
    """Those of the settings whose type does not take the list as one value."""
    of_the_config = composer.group("algorithm", stated.name)
    others = {name: value for name, value in stated.arguments.items() if name not in lists}
    defaults = {name: of_the_config[name] for name in lists if name in of_the_config}
    model = resolve_model(stated.but(arguments=others | defaults), composer.folders)
    refused = []
    for name in lists:
        try:
            with_settings(model, {name: stated.arguments[name]})
        except InputError:
            refused.append(name)
    return refused


def _cannot_be_one_value(
    stated: ModelSettings, lists: Sequence[str], inherited: Config, composer: Composer
) -> list[str]:
    """Of a user's class, we know that only where the default is a number, a text or a boolean."""
    if stated.name in composer.names("algorithm") and code_of(stated, composer.folders).built_in:
        return _refused_by_a_built_in(stated, lists, composer)
    plain_defaults = resolve_model(stated, composer.folders, inherited).constructor.defaults
    return [name for name in lists if name in plain_defaults]


def _varied_settings(stated: ModelSettings, vary: Any, inherited: Config, composer: Composer) -> list[str]:
    """`vary` is the entry's own word on it: the settings' names, false for none, or None to leave it to us."""
    lists = [name for name in stated.given if isinstance(stated.arguments.get(name), list | tuple)]
    if vary is not None:
        named = as_list(vary or [])
        for name in named:
            if name not in lists:
                raise unknown(f"setting with a list, in vary of {stated.label}:", name, lists)
        return list(named)
    varied = _cannot_be_one_value(stated, lists, inherited, composer) if lists else []
    if varied:
        say(f"{short_label(stated.label)} gets a row for each value of {' and '.join(varied)}, unless vary is false.")
    return varied


def _one_for_each_value(stated: ModelSettings, varied: Sequence[str]) -> list[ModelSettings]:
    if not varied:
        return [stated]
    lists, entry = [stated.arguments[name] for name in varied], short_label(stated.label)
    if not 0 < prod(map(len, lists)) <= _MAX_MODELS_OF_AN_ENTRY:
        raise InputError(f"The lists of {entry} must give from 1 to {_MAX_MODELS_OF_AN_ENTRY} models.")
    shortened = without_paths(setting_texts(lists).values())  # a label is shown to others
    models = []
    for combination in product(*lists):
        values = dict(zip(varied, combination, strict=True))
        shown = replace_texts(values, {name: shortened.get(text, text) for name, text in setting_texts(values).items()})
        label = f"{entry} ({settings_text(shown)})"
        models.append(stated.but(label=label, arguments=stated.arguments | values, entry=entry, varied=shown))
    return models


def _full_model(entry: Config, earlier: Mapping[str, ModelSettings]) -> ModelSettings | None:
    """The one that an ablation's `settings_from` names. That key is taken out of the entry."""
    label = entry.pop("settings_from", None)
    if label is None:
        return None
    full = earlier.get(str(label))
    if full is None:
        raise unknown("earlier entry of algorithms, in settings_from:", label, earlier)
    if full.settings_from:
        raise InputError(f"{label} takes its settings from {full.settings_from}. Name that one in settings_from.")
    if "trials" in entry:
        raise InputError(f"An entry with settings_from is not tuned, so it takes no trials. {label} has them.")
    return full


def _stated(entry: Config, trials: Any, earlier: Mapping[str, ModelSettings], composer: Composer) -> ModelSettings:
    full = _full_model(entry, earlier)
    if full is None:
        budget = typed(_Budget, {"trials": entry.pop("trials", trials)})
        return ModelSettings.of(composer.group("algorithm", entry)).but(trials=budget.trials)
    if "name" not in entry:
        entry = {"name": full.target if isinstance(full.target, type) else full.name} | entry
    ablation = ModelSettings.of(composer.group("algorithm", entry))
    return ablation.but(settings_from=full.label)


def _by_name(models: Sequence[ModelSettings]) -> dict[str, ModelSettings]:
    """By their labels, and a plug-in also by its class if nothing else is called so."""
    uses = Counter(short_label(model.label) for model in models)
    by_class = {short_label(model.label): model for model in models if uses[short_label(model.label)] == 1}
    return by_class | {model.label: model for model in models}


def models_of(entries: Sequence[Config], trials: Any, composer: Composer, varies: bool) -> list[ModelSettings]:
    """The models in the order of their entries.

    Args:
        trials: the budget of an entry that has none of its own.
        varies: a list may give a model for each of its values. In a paper's table, each model has its own entry.
    """
    models: list[ModelSettings] = []
    for entry in entries:
        vary = entry.pop("vary", None) if varies else False
        earlier = _by_name(models)
        stated = _stated(entry, trials, earlier, composer)
        inherited = earlier[stated.settings_from].arguments if stated.settings_from else {}
        models += _one_for_each_value(stated, _varied_settings(stated, vary, inherited, composer))
    return models
