"""Hydra's override syntax, read into assignments. A sweep gives several lists of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from bench.data.file_keys import FILE_KEYS
from bench.support.errors import InputError, excerpt

Config = dict[str, Any]
Assignment = tuple[str, Any]


@dataclass(frozen=True)
class Deletion:
    """The value of ~key. With ~key=value, the key must hold that value."""

    expected: tuple[Any, ...] = ()


_OVERRIDE = re.compile(r"(\+{0,2}|~)([A-Za-z_][\w.-]*)(?:=(.*))?", re.DOTALL)
# Values of these keys are paths and names, so 007, true and a,b.csv stay as they were typed.
_TEXT_KEYS = (FILE_KEYS - {"validation"}) | {
    *("workspace", "experiment_prefix", "study", "paper", "address", "reference", "label", "id", "category", "sheet"),
    *("user", "item", "rating", "timestamp", "source", "target", "weight", "variant", "control", "where"),
    *("date", "change_date", "end", "date_format", "before", "after"),
}
_LIST_KEYS = ("algorithms", "datasets", "tables", "outcomes", "export", "header", "dataset.header")
_MAX_LENGTH, _MAX_BRACKETS, _MAX_SWEEP = 20_000, 200, 10_000


def _values(key: str, text: str, multirun: bool) -> list[Any]:
    is_structured = text[:1] in ("[", "{", "'", '"')
    is_text = key.rpartition(".")[2] in _TEXT_KEYS and not key.startswith("algorithm.")
    if (is_text or key.startswith(("columns.", "dataset.where."))) and not is_structured and text != "null":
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


def parse_overrides(arguments: Sequence[str], multirun: bool = False) -> list[list[Assignment]]:
    """+key and ++key set a key like any other: one that the command lacks is an error in any spelling."""
    keys, choices, runs = [], [], 1
    for argument in arguments:
        match = _OVERRIDE.fullmatch(argument) if isinstance(argument, str) else None
        if match is None or (match[3] is None and match[1] != "~"):
            raise InputError(f"{excerpt(argument)} is not of the form key=value.")
        values = [] if match[3] is None else _values(match[2], match[3], multirun)
        keys.append(match[2])
        choices.append([Deletion(tuple(values))] if match[1] == "~" else values)
        runs *= len(choices[-1])
    if not 0 < runs <= _MAX_SWEEP:
        raise InputError(f"A sweep must have from 1 to {_MAX_SWEEP:,} runs.")
    return [list(zip(keys, values, strict=True)) for values in product(*choices)]
