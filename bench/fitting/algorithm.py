"""An algorithm with its settings, checked before anything is trained."""

import inspect
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from bench.errors import InputError, excerpt, unknown
from bench.plugins.code import NOT_INSTALLED, Code, find_code

FROM_THE_RUN = ("seed", "device")


@dataclass(frozen=True, eq=False)
class Algorithm:
    """`given` names the settings that the user chose, which tuning leaves alone.

    `broken` holds the traceback of a plug-in that cannot be imported; its runs fail, and others go on.
    """

    name: str
    label: str
    code: Code
    settings: dict[str, Any]
    given: frozenset[str] = frozenset()
    search: dict[str, Any] = field(default_factory=dict)
    takes: tuple[str, ...] = ()
    deterministic: bool = False
    thread_independent: bool = False
    predicts: bool = True
    broken: str | None = None

    def files(self) -> dict[str, Path]:
        """The settings that name a file or folder. They count by content."""
        found = {}
        for name, value in [] if self.code.built_in else _texts(self.settings):
            try:
                path = Path(value).expanduser()
                if path.exists():
                    found[name] = path
            except (OSError, ValueError, RuntimeError):  # text that cannot be a path
                continue
        return found

    def with_settings(self, settings: Mapping[str, Any]) -> "Algorithm":
        return _checked(replace(self, settings=self.settings | dict(settings)))


def _texts(value: Any, name: str = "") -> list[tuple[str, str]]:
    if isinstance(value, dict | list | tuple):
        parts = value.items() if isinstance(value, dict) else enumerate(value)
        return [found for key, part in parts for found in _texts(part, f"{name}.{key}")]
    # Signs alone, such as / or ., are separators and no folders.
    return [(name, str(value))] if isinstance(value, str | Path) and any(map(str.isalnum, str(value))) else []


def replace_texts(value: Any, replacements: Mapping[str, str], name: str = "") -> Any:
    """Settings with the texts that `Algorithm.files` named swapped for others."""
    if isinstance(value, dict):
        return {key: replace_texts(part, replacements, f"{name}.{key}") for key, part in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(replace_texts(part, replacements, f"{name}.{key}") for key, part in enumerate(value))
    return replacements.get(name, value)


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
    if NOT_INSTALLED in code.libraries.values():
        # Being imported, it may have put the folder of those modules on sys.path.
        return replace(algorithm, code=find_code(config["_target_"], folders))
    return algorithm


def _checked(algorithm: Algorithm) -> Algorithm:
    try:
        with algorithm.code.loaded() as model_class:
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
    if not inspect.isclass(model_class):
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
        settings=_validated(algorithm, model_class) if algorithm.code.built_in else defaults | algorithm.settings,
        search=algorithm.search or getattr(model_class, "search_space", {}),
        takes=tuple(name for name in FROM_THE_RUN if name in named),
        deterministic=getattr(model_class, "deterministic", False) is True,
        thread_independent=getattr(model_class, "thread_independent", False) is True,
        predicts=callable(getattr(model_class, "predict", None)),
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
