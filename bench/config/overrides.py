"""Hydra's override syntax, read into nested settings. A sweep gives several sets of them."""

import re
from collections.abc import Sequence
from itertools import product
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from bench.errors import InputError, excerpt

Settings = dict[str, Any]
CHOICE = "_choice_"
GROUPS = ("dataset", "split", "algorithm", "metrics", "executor")
_OVERRIDE = re.compile(r"(\+{0,2}|~)([A-Za-z_][\w.-]*)(?:=(.*))?", re.DOTALL)
# Values of these keys are paths and names, so 007, true and a,b.csv stay as they were typed.
_TEXT_KEYS = {
    *("workspace", "path", "truth", "recommendations", "predictions", "train", "test", "catalog", "study"),
    *(
        "assignments",
        "user",
        "item",
        "rating",
        "timestamp",
        "source",
        "target",
        "weight",
        "variant",
        "control",
    ),
    *("reference", "label", "date", "change_date", "end", "date_format", "address", "category"),
}
_LIST_KEYS = ("algorithms", "datasets", "tables", "outcomes", "export", "header", "dataset.header")
_MAX_LENGTH, _MAX_BRACKETS, _MAX_SWEEP = 20_000, 200, 10_000


def _values(key: str, text: str, multirun: bool) -> list[Any]:
    is_structured = text[:1] in ("[", "{", "'", '"')
    is_text = key.rpartition(".")[2] in _TEXT_KEYS and not key.startswith("algorithm.")
    if (is_text or key.startswith("columns.")) and not is_structured and text != "null":
        return list(text.split(",")) if multirun else [text]
    if len(text) > _MAX_LENGTH or text.count("[") + text.count("{") > _MAX_BRACKETS:
        raise InputError(
            f"The value of {key} is past the limit of {_MAX_LENGTH:,} characters or {_MAX_BRACKETS} brackets."
        )
    try:
        override = OverridesParser.create().parse_override(f"key={text}")
    except (HydraException, RecursionError) as error:
        if not is_structured and not re.match(r"(range|choice|sort|shuffle|int|float)\(", text):
            return [text]
        raise InputError(
            f"{key}={excerpt(text)} cannot be read. Close every bracket, and quote any entry with "
            f"unusual signs or letters, as in \"{key}=['a=b','c']\"."
        ) from error
    if not override.is_sweep_override():
        return [override.value()]
    if not multirun:
        remedies = [f"write a list as '{key}=[{text}]'"] * (key in (*_LIST_KEYS, "k", "metrics"))
        remedies += ["add -m to run each value"] * (key not in _LIST_KEYS)
        raise InputError(f"{key}={text} has several values: {', or '.join(remedies)}.")
    if not override.is_discrete_sweep() or text.startswith("glob("):
        raise InputError(f"{key}={text} cannot be swept. List the values, or use range(start,stop).")
    values = [value for value, _ in zip(override.sweep_iterator(), range(_MAX_SWEEP + 1), strict=False)]
    return [override._convert_value(value) for value in values]


def place(settings: Settings, key: str, value: Any) -> None:
    """Set a dotted key. What is chosen for a config group is kept apart from the group's own keys."""
    *parents, last = [key, CHOICE] if key in GROUPS else key.split(".")
    for parent in parents:
        if not isinstance(settings.get(parent), dict):
            settings[parent] = {}
        settings = settings[parent]
    settings[last] = value


def parse_overrides(arguments: Sequence[str], multirun: bool = False) -> list[Settings]:
    keys, choices, runs = [], [], 1
    for argument in arguments:
        match = _OVERRIDE.fullmatch(argument) if isinstance(argument, str) else None
        if match is None or (match[3] is None and match[1] != "~"):
            raise InputError(f"{excerpt(argument)} is not of the form key=value.")
        keys.append(match[2])
        choices.append([None] if match[1] == "~" else _values(match[2], match[3], multirun))
        runs *= len(choices[-1])
    if not 0 < runs <= _MAX_SWEEP:
        raise InputError(f"A sweep must have from 1 to {_MAX_SWEEP:,} runs.")
    sweep: list[Settings] = []
    for values in product(*choices):
        sweep.append({})
        for key, value in zip(keys, values, strict=True):
            place(sweep[-1], key, value)
    return sweep


def merged(base: Settings, *layers: Settings) -> Settings:
    """Later layers win. Nested settings are merged, except for a group's choice."""
    result = dict(base)
    for layer in layers:
        for key, value in layer.items():
            both_nested = key != CHOICE and isinstance(value, dict) and isinstance(result.get(key), dict)
            result[key] = merged(result[key], value) if both_nested else value
    return result


def from_mapping(options: Settings) -> Settings:
    """Keyword arguments or a YAML file's keys, in the form that `parse_overrides` gives."""
    settings: Settings = {}
    for key, value in options.items():
        place(settings, str(key), value)
    return settings


def call_settings(overrides: Sequence[str], options: Settings) -> Settings:
    return merged(parse_overrides(overrides)[0], from_mapping(options))
