"""From a model's settings to a `Model`, checked against its class before anything is trained."""

import traceback
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from bench.plugins.calling import first_call_with
from bench.plugins.code import Code
from bench.plugins.finding import find_code
from bench.plugins.inspecting import FROM_THE_RUN, inspect_model
from bench.plugins.model import Model
from bench.plugins.settings import ModelSettings
from bench.support.errors import InputError, RunError, excerpt, unknown


def code_of(settings: ModelSettings, folders: tuple[Path, ...] = ()) -> Code:
    """Where a model's class lies. `folders` are searched after the current one. Nothing is imported."""
    if settings.working_folder is None:
        return find_code(settings.target, folders)
    if not Path(settings.working_folder).is_dir():
        raise InputError(f"The folder {settings.working_folder} of {settings.name} is not there.")
    return find_code(settings.target, folders, Path(settings.working_folder).resolve())


def resolve_model(
    settings: ModelSettings, folders: tuple[Path, ...] = (), inherited: Mapping[str, Any] | None = None
) -> Model:
    """Import and inspect the class. A plug-in that fails while it is imported gives a `broken` model.

    It gets the `inherited` settings that its class takes, unless the user has given it others.
    """
    code = code_of(settings, folders)
    model = Model(settings.name, settings.label, code, settings.arguments, frozenset(settings.given))
    try:
        inspected, code = first_call_with(code, inspect_model, code, settings.name)
    except InputError:
        raise
    except RunError as error:
        return replace(model, broken=str(error))
    except (Exception, SystemExit) as error:
        if settings.name == "sar_recommenders" and isinstance(error, ImportError):
            raise InputError(
                "sar_recommenders needs the extra of that library, which lowers pandas and cornac. "
                "In an environment of its own, run: pip install '.[recommenders]'"
            ) from error
        return replace(model, broken=traceback.format_exc())
    model = replace(
        model,
        code=code,
        adapter=inspected.adapter,
        constructor=inspected.constructor,
        abilities=inspected.abilities,
        search=settings.search_space or inspected.search_space,
    )
    return with_settings(model, model.open_to(inherited or {}))


def with_settings(model: Model, changes: Mapping[str, Any]) -> Model:
    """The model with these settings changed, checked against its constructor and completed by its defaults."""
    settings, constructor = model.settings | dict(changes), model.constructor
    if model.broken:
        return replace(model, settings=settings)
    for name in settings:
        if name in FROM_THE_RUN:
            raise InputError(f"{model.name} gets its {name} from the run. Write {name}=..., without 'algorithm.'.")
        if name not in constructor.settings and not constructor.takes_any_setting:
            raise unknown(f"setting of {model.name}:", name, constructor.settings)
    for name in constructor.required:
        if name not in settings:
            raise InputError(f"{model.name} needs the setting {name}. Give it as algorithm.{name}=VALUE.")
    if model.code.built_in:
        settings = _typed_settings(model, settings)
    defaults = {name: value for name, value in constructor.defaults.items() if name not in settings}
    return replace(model, settings=settings | defaults)


def _typed_settings(model: Model, settings: dict[str, Any]) -> dict[str, Any]:
    """A built-in's settings, checked against the types of its fields."""
    types, checked = get_type_hints(model.load_class(), include_extras=True), {}
    for name, value in settings.items():
        try:
            checked[name] = TypeAdapter(types[name]).validate_python(value)
        except ValidationError as error:
            problem = error.errors()[0]["msg"].removeprefix("Value error, ").removeprefix("Input ")
            raise InputError(f"{model.name}: algorithm.{name}={excerpt(value)} {problem}.") from None
    return checked
