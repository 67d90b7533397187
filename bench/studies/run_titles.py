"""What MLflow's list of runs calls a run. There it stands among others, so it says what sets it apart."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from bench.evaluation.evaluator import Evaluator
from bench.plugins.model import Model
from bench.protocols.protocol import PreparedSplit
from bench.protocols.wording import as_text
from bench.studies.trials import settings_text
from bench.support.locations import CONF
from bench.support.spec import Spec
from bench.support.yaml_files import load_yaml

_CODE_DIGITS = 8
_RULES_OF_THE_DATA = ("duplicates", "min_rating", "core", "item_core", "where", "weights", "relevant_events", "encoder")


def code_tag(model: Model) -> str | None:
    """A short digest of a user's code, which changes when they edit it."""
    return model.code.digest[:_CODE_DIGITS] if model.code.root else None


@cache
def _config(name: str) -> Mapping[str, Any]:
    """Empty for a config of the user's own."""
    path = CONF / f"{name}.yaml"
    return dict(load_yaml(path)) if path.is_file() else {}


def _changed_in(group: str, chosen: Spec) -> dict[str, Any]:
    """A group's choice and its keys, where they are not those that `run` has by default."""
    values = dict(chosen)
    name = values.pop("name")
    changed = {} if {group: name} in _config("run")["defaults"] else {group: name}
    for key, default in _config(f"{group}/{name}").items():
        value = values.get(key)
        if value is not None and (default is None or as_text(value) != as_text(default)):
            changed[f"{group}.{key}"] = as_text(value)
    return changed


def _of_the_model(model: Model) -> dict[str, Any]:
    given = {name: model.settings[name] for name in sorted(model.given) if name in model.settings}
    return given | {"code": code_tag(model)}


def _unusual_settings(data: PreparedSplit, model: Model | None) -> dict[str, Any]:
    settings = _of_the_model(model) if model else {}
    settings |= _changed_in("split", data.splitter) | _changed_in("candidates", data.candidates)
    settings |= {f"dataset.{key}": getattr(data.source, key, None) for key in _RULES_OF_THE_DATA}
    settings |= {"refit": data.refit or None}
    return {name: value for name, value in settings.items() if value is not None}


def _with_settings(name: str, settings: Mapping[str, Any]) -> str:
    unsaid = {key: value for key, value in settings.items() if not any(f"{sign}{key}=" in name for sign in "( ")}
    return f"{name} ({settings_text(unsaid)})" if unsaid else name


def title_of(name: str, data: PreparedSplit, model: Model | None, **more: Any) -> str:
    """The name of a fit, a tuning or a comparison, with the settings that are not the defaults."""
    return _with_settings(name, _unusual_settings(data, model) | more)


def evaluation_title(name: str, data: PreparedSplit, model: Model, evaluator: Evaluator) -> str:
    """What changes the meaning of its values comes first, since the list cuts long names short."""
    marks = [] if evaluator.convention == "standard" else [evaluator.convention]
    if data.split.negatives is not None and evaluator.needs_ranking:
        marks.append("sampled")
    of_the_judging = {"relevance_threshold": evaluator.relevance_threshold, "warm_only": evaluator.warm_only or None}
    title = title_of(name, data, model, **{key: value for key, value in of_the_judging.items() if value is not None})
    return f"[{', '.join(marks)}] {title}" if marks else title
