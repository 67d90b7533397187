"""From an algorithm's config to an `Algorithm`, checked before anything is trained."""

import inspect
import sys
import traceback
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, cast, get_args, get_type_hints

from pydantic import TypeAdapter, ValidationError

from bench.errors import InputError, excerpt, unknown
from bench.plugins.algorithm import Algorithm
from bench.plugins.tracing import ADAPTED_LIBRARIES, NOT_INSTALLED, find_code

FROM_THE_RUN = ("seed", "device")
_CLAIMS = ("deterministic", "thread_independent", "single_threaded", "slow_to_rank", "lists_only")


def resolve_algorithm(config: Mapping[str, Any], folders: tuple[Path, ...] = ()) -> Algorithm:
    """From an algorithm's composed config. Keys in underscores are the harness's; the rest are settings."""
    name = config["_name_"]
    if "_target_" not in config:
        raise InputError(f"The config of {name} needs a _target_, such as my_model.py:MyModel.")
    settings = {key: value for key, value in config.items() if not (key.startswith("_") and key.endswith("_"))}
    for key in config.keys() - settings.keys() - {"_name_", "_label_", "_target_", "_given_", "_search_space_"}:
        raise unknown(f"key of {name}:", key, ("_target_", "_search_space_"))
    code = find_code(config["_target_"], folders)
    label, given = str(config.get("_label_") or name), frozenset(config.get("_given_", ()))
    algorithm = _checked(Algorithm(name, label, code, settings, given, config.get("_search_space_") or {}))
    if NOT_INSTALLED in code.libraries.values() and not (algorithm.broken or code.built_in):
        before = set(sys.path)
        with code.loaded():  # being imported, it may put the folder of those modules on sys.path
            added = tuple(Path(folder).resolve() for folder in sys.path if folder not in before)
        return replace(algorithm, code=find_code(config["_target_"], folders, added))
    return algorithm


def with_settings(algorithm: Algorithm, settings: Mapping[str, Any]) -> Algorithm:
    return _checked(replace(algorithm, settings=algorithm.settings | dict(settings)))


def _with_adapter(algorithm: Algorithm) -> Algorithm:
    with algorithm.code.loaded() as target:
        homes = {str(getattr(own, "__module__", "")).partition(".")[0] for own in getattr(target, "__mro__", [target])}
    library = next((name for name in ADAPTED_LIBRARIES if name in homes), None)
    return (
        replace(algorithm, adapter=find_code(f"bench.algorithms.libraries.{library}:adapt")) if library else algorithm
    )


def _checked(algorithm: Algorithm) -> Algorithm:
    try:
        algorithm = _with_adapter(algorithm)
        with algorithm.loaded() as model_class:
            return _inspected(algorithm, model_class)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        if algorithm.name == "sar_recommenders" and isinstance(error, ImportError):
            raise InputError(
                "sar_recommenders needs the extra of that library, which lowers pandas and cornac. "
                "In an environment of its own, run: pip install '.[recommenders]'"
            ) from error
        return replace(algorithm, broken=traceback.format_exc())


def _inspected(algorithm: Algorithm, model_class: Any) -> Algorithm:
    if not isinstance(cast(object, model_class), type):
        raise InputError(f"{algorithm.name} is not a class. An algorithm is a class with fit and score.")
    for method, example in (("fit", "fit(self, train)"), ("score", "score(self, users)")):
        if not callable(getattr(model_class, method, None)):
            raise InputError(f"{algorithm.name} has no {method} method. Add {example}.")
    parameters = inspect.signature(model_class).parameters
    named = {name: p for name, p in parameters.items() if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
    open_ended = any(p.kind == p.VAR_KEYWORD for p in parameters.values())
    for name in algorithm.settings:
        if name in FROM_THE_RUN:
            raise InputError(f"{algorithm.name} gets its {name} from the run. Write {name}=..., without 'algorithm.'.")
        if name not in named and not open_ended:
            raise unknown(f"setting of {algorithm.name}:", name, named.keys() - set(FROM_THE_RUN))
    if algorithm.code.built_in:  # a setting that may be null is so once it is deleted
        types = get_type_hints(model_class)
        nullable = [name for name in named if type(None) in get_args(types[name])]
        algorithm = replace(
            algorithm, settings=algorithm.settings | {own: algorithm.settings.get(own) for own in nullable}
        )
    for name, parameter in named.items():
        if parameter.default is parameter.empty and name not in (*algorithm.settings, *FROM_THE_RUN):
            raise InputError(f"{algorithm.name} needs the setting {name}. Give it as algorithm.{name}=VALUE.")
    defaults = {
        name: p.default
        for name, p in named.items()
        if name not in FROM_THE_RUN and p.kind != p.POSITIONAL_ONLY and type(p.default) in (str, int, float, bool)
    }
    return replace(
        algorithm,
        settings=(_validated(algorithm, model_class) if algorithm.code.built_in else algorithm.settings)
        | {name: value for name, value in defaults.items() if name not in algorithm.settings},
        search=algorithm.search or getattr(model_class, "search_space", {}),
        takes=tuple(name for name in FROM_THE_RUN if name in named),
        predicts=callable(getattr(model_class, "predict", None)),
        scores_histories=any(hasattr(model_class, name) for name in ("score_histories", "_scorer_over")),
        sequential=hasattr(model_class, "sequential")
        or any(b".sequences" in own.source for own in algorithm.code.local.values()),
        validates="validate" in inspect.signature(model_class.fit).parameters,
        **{name: getattr(model_class, name, False) is True for name in _CLAIMS},  # type: ignore[arg-type]
    )


def _validated(algorithm: Algorithm, model_class: type) -> dict[str, Any]:
    types, settings = get_type_hints(model_class, include_extras=True), {}
    for name, value in algorithm.settings.items():
        try:
            settings[name] = TypeAdapter(types[name]).validate_python(value)
        except ValidationError as error:
            problem = error.errors()[0]["msg"].removeprefix("Value error, ").removeprefix("Input ")
            raise InputError(f"{algorithm.name}: algorithm.{name}={excerpt(value)} {problem}.") from None
    return settings
