"""Nested values as JSON, as flat text, and in the names of runs."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

_LONGEST_VALUE_IN_A_NAME = 60


def as_json_value(value: Any) -> Any:
    """`value` as JSON can hold it: NaN and infinity become null, and an object becomes its name in <>."""
    if isinstance(value, Mapping):
        return {str(key): as_json_value(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [as_json_value(part) for part in value]
    if getattr(value, "shape", None) == ():  # NumPy's numbers, without importing it
        return as_json_value(value.item())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if hasattr(value, "__fspath__"):
        return str(value)
    return f"<{getattr(value, '__name__', type(value).__name__)}>"


def to_json(value: Any) -> bytes:
    return json.dumps(as_json_value(value), indent=1).encode()


def flattened(values: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """Nested values under dotted names, as text. Nulls are left out."""
    flat: dict[str, str] = {}
    for name, value in values.items():
        if isinstance(value, Mapping):
            flat |= flattened(value, f"{prefix}{name}.")
        elif value is not None:
            flat[f"{prefix}{name}"] = value if isinstance(value, str) else json.dumps(value)
    return flat


def name_suffixes(names: Sequence[str], settings: Sequence[Mapping[str, str]]) -> list[str]:
    """What to add to each name, such as " (factors=8)": the settings in which it differs from others of that name.

    Args:
        settings: those that belong to each name, flattened.
    """
    namesakes: dict[str, list[Mapping[str, str]]] = {}
    for name, values in zip(names, settings, strict=True):
        namesakes.setdefault(name, []).append(values)
    differing = {name: _differing_keys(group) for name, group in namesakes.items()}
    return [_in_brackets(values, differing[name]) for name, values in zip(names, settings, strict=True)]


def _differing_keys(group: list[Mapping[str, str]]) -> list[str]:
    keys = dict.fromkeys(key for values in group for key in values)
    return [key for key in keys if len({values.get(key) for values in group}) > 1]


def _in_brackets(values: Mapping[str, str], keys: list[str]) -> str:
    parts = []
    for key in keys:
        is_internal = "._" in key
        belongs_to_another_choice = "." in key and key not in values
        if not is_internal and not belongs_to_another_choice:
            value = values.get(key, "null")[:_LONGEST_VALUE_IN_A_NAME]
            parts.append(f"{key.removeprefix('algorithm.')}={value}")
    return f" ({', '.join(parts)})" if parts else ""
