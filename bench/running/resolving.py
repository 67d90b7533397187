"""From an algorithm's config to an `Algorithm`, checked before anything is trained."""

import traceback
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args, get_type_hints

from pydantic import TypeAdapter, ValidationError

from bench.errors import InputError, RunError, excerpt, unknown
from bench.plugins.algorithm import Algorithm
from bench.plugins.calling import first_call_with
from bench.plugins.code import Code
from bench.plugins.finding import find_code
from bench.plugins.inspecting import FROM_THE_RUN, inspect_model

_KEYS_OF_THE_HARNESS = ("_name_", "_label_", "_target_", "_given_", "_search_space_", "_working_folder_")


def code_of(config: Mapping[str, Any], folders: tuple[Path, ...] = ()) -> Code:
    """Where the class of an algorithm's config lies. It is not imported."""
    if "_target_" not in config:
        raise InputError(f"The config of {config['_name_']} needs a _target_, such as my_model.py:MyModel.")
    working_folder = config.get("_working_folder_")
    if working_folder is not None and not Path(str(working_folder)).is_dir():
        raise InputError(f"The folder {working_folder} of {config['_name_']} is not there.")
    return find_code(config["_target_"], folders, Path(working_folder).resolve() if working_folder else None)


def resolve_algorithm(config: Mapping[str, Any], folders: tuple[Path, ...] = ()) -> Algorithm:
    """From an algorithm's composed config. Keys in underscores are the harness's; the rest are settings."""
    name = config["_name_"]
    settings = {key: value for key, value in config.items() if not (key.startswith("_") and key.endswith("_"))}
    for key in config:
        if key not in settings and key not in _KEYS_OF_THE_HARNESS:
            raise unknown(f"key of {name}:", key, ("_target_", "_search_space_"))
    label, given = str(config.get("_label_") or name), frozenset(config.get("_given_", ()))
    algorithm = Algorithm(name, label, code_of(config, folders), settings, given, config.get("_search_space_") or {})
    try:
        inspected, code = first_call_with(algorithm.code, inspect_model, algorithm.code, name)
    except InputError:
        raise
    except RunError as error:
        return replace(algorithm, broken=str(error))
    except (Exception, SystemExit) as error:
        if name == "sar_recommenders" and isinstance(error, ImportError):
            raise InputError(
                "sar_recommenders needs the extra of that library, which lowers pandas and cornac. "
                "In an environment of its own, run: pip install '.[recommenders]'"
            ) from error
        return replace(algorithm, broken=traceback.format_exc())
    algorithm = replace(
        algorithm,
        code=code,
        adapter=inspected.adapter,
        constructor=inspected.constructor,
        abilities=inspected.abilities,
        search=algorithm.search or inspected.search_space,
    )
    return with_settings(algorithm, {})


def with_settings(algorithm: Algorithm, changes: Mapping[str, Any]) -> Algorithm:
    """The algorithm with these settings changed, checked against its constructor and completed by its defaults."""
    settings, constructor = algorithm.settings | dict(changes), algorithm.constructor
    if algorithm.broken:
        return replace(algorithm, settings=settings)
    for name in settings:
        if name in FROM_THE_RUN:
            raise InputError(f"{algorithm.name} gets its {name} from the run. Write {name}=..., without 'algorithm.'.")
        if name not in constructor.settings and not constructor.takes_any_setting:
            raise unknown(f"setting of {algorithm.name}:", name, constructor.settings)
    if algorithm.code.built_in:
        settings = _typed_settings(algorithm, settings)
    for name in constructor.required:
        if name not in settings:
            raise InputError(f"{algorithm.name} needs the setting {name}. Give it as algorithm.{name}=VALUE.")
    defaults = {name: value for name, value in constructor.defaults.items() if name not in settings}
    return replace(algorithm, settings=settings | defaults)


def _typed_settings(algorithm: Algorithm, settings: dict[str, Any]) -> dict[str, Any]:
    """A built-in's settings, checked against the types of its fields. One that may be null is so once deleted."""
    model_class = algorithm.load_class()
    plain_types, types = get_type_hints(model_class), get_type_hints(model_class, include_extras=True)
    nullable = [name for name in algorithm.constructor.settings if type(None) in get_args(plain_types[name])]
    checked = {}
    for name, value in (settings | {name: settings.get(name) for name in nullable}).items():
        try:
            checked[name] = TypeAdapter(types[name]).validate_python(value)
        except ValidationError as error:
            problem = error.errors()[0]["msg"].removeprefix("Value error, ").removeprefix("Input ")
            raise InputError(f"{algorithm.name}: algorithm.{name}={excerpt(value)} {problem}.") from None
    return checked
