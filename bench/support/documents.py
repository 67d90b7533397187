"""Values as JSON can hold them."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any


def as_json_value(value: Any) -> Any:
    """`value` as JSON can hold it: NaN and infinity become null."""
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
    return str(value) if hasattr(value, "__fspath__") else f"<{getattr(value, '__name__', type(value).__name__)}>"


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


def distinctions(names: Sequence[str], settings: Sequence[Mapping[str, str]]) -> list[str]:
    """What to add to each name: the settings in which it differs from others of that name."""
    groups: dict[str, list[Mapping[str, str]]] = {}
    for name, own in zip(names, settings, strict=True):
        groups.setdefault(name, []).append(own)
    differing = {
        name: [
            key
            for key in dict.fromkeys(key for own in group for key in own)
            if len({own.get(key) for own in group}) > 1
        ]
        for name, group in groups.items()
    }
    texts = (
        ", ".join(
            f"{key.removeprefix('algorithm.')}={own.get(key, 'null')[:60]}"
            for key in differing[name]
            if "._" not in key and (key in own or "." not in key)
        )
        for name, own in zip(names, settings, strict=True)
    )
    return [f" ({text})" if text else "" for text in texts]
