"""Hydra's override syntax, read into assignments. A sweep gives several lists of them."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException

from bench.data.file_keys import FILE_KEYS
from bench.support.errors import InputError, excerpt

# A config as plain values, before it is typed.
Config = dict[str, Any]
# A dotted key, and its value or a `Deletion`.
Assignment = tuple[str, Any]


@dataclass(frozen=True)
class Deletion:
    """The value of ~key. With ~key=value, the key must hold that value."""

    expected: tuple[Any, ...] = ()


_OVERRIDE = re.compile(r"(?P<prefix>\+{0,2}|~)(?P<key>[A-Za-z_][\w.-]*)(?:=(?P<text>.*))?", re.DOTALL)
_HYDRA_FUNCTION = re.compile(r"(range|choice|sort|shuffle|int|float)\(")
_NAME_KEYS = {
    "workspace",
    "experiment_prefix",
    "study",
    "paper",
    "address",
    "reference",
    "label",
    "id",
    "category",
    "encoder",
    "output",
    "settings_from",
    "row",
    "log",
    "policy",
    "model",
}
_COLUMN_KEYS = {
    "user",
    "item",
    "rating",
    "timestamp",
    "source",
    "target",
    "weight",
    "variant",
    "event",
    "reward",
    "position",
}
_CONTENT_KEYS = {"sheet", "control", "where"}
_DATE_KEYS = {"date", "change_date", "end", "date_format", "before", "after"}
# Values of these keys are paths and names, so 007, true and a,b.csv stay as they were typed.
_TEXT_KEYS = (FILE_KEYS - {"validation"}) | _NAME_KEYS | _COLUMN_KEYS | _CONTENT_KEYS | _DATE_KEYS
_LIST_KEYS = (
    "algorithms",
    "datasets",
    "tables",
    "outcomes",
    "export",
    "header",
    "by",
    "relevant_events",
    "features",
    "estimators",
    "dataset.header",
    "dataset.user_columns",
    "dataset.item_columns",
)
_LIST_OR_SWEEP_KEYS = ("k", "metrics")
_MAX_LENGTH = 20_000
_MAX_BRACKETS = 200
_MAX_SWEEP = 10_000


def parse_overrides(arguments: Sequence[str], multirun: bool = False) -> list[list[Assignment]]:
    """The assignments of each run. There is one run, unless `multirun` allows key=a,b.

    +key and ++key set a key like any other: one that the command lacks is an error in any spelling.
    """
    alternatives = [_alternatives(argument, multirun) for argument in arguments]
    if not 0 < math.prod(map(len, alternatives)) <= _MAX_SWEEP:
        raise InputError(f"A sweep must have from 1 to {_MAX_SWEEP:,} runs.")
    return [list(assignments) for assignments in product(*alternatives)]


def _alternatives(argument: str, multirun: bool) -> list[Assignment]:
    """An assignment for each value that the argument sweeps over."""
    match = _OVERRIDE.fullmatch(argument) if isinstance(argument, str) else None
    if match is None or (match["text"] is None and match["prefix"] != "~"):
        raise InputError(f"{excerpt(argument)} is not of the form key=value.")
    key = match["key"]
    values = [] if match["text"] is None else _values(key, match["text"], multirun)
    if match["prefix"] == "~":
        return [(key, Deletion(tuple(values)))]
    return [(key, value) for value in values]


def _values(key: str, text: str, multirun: bool) -> list[Any]:
    is_structured = text.startswith(("[", "{", "'", '"'))
    if _takes_text(key) and not is_structured and text != "null":
        return list(text.split(",")) if multirun else [text]
    if len(text) > _MAX_LENGTH or text.count("[") + text.count("{") > _MAX_BRACKETS:
        raise InputError(
            f"The value of {key} is past the limit of {_MAX_LENGTH:,} characters or {_MAX_BRACKETS} brackets."
        )
    try:
        override = OverridesParser.create().parse_override(f"key={text}")
    except (HydraException, RecursionError) as error:
        if not is_structured and not _HYDRA_FUNCTION.match(text):
            return [text]  # plain text with signs that Hydra's grammar lacks, as in a path
        raise InputError(
            f"{key}={excerpt(text)} cannot be read. Close every bracket, and quote any entry with "
            f"unusual signs or letters, as in \"{key}=['a=b','c']\"."
        ) from error
    if not override.is_sweep_override():
        return [override.value()]
    if not multirun:
        raise _several_values(key, text)
    return _swept_values(key, text, override)


def _takes_text(key: str) -> bool:
    if key.startswith("algorithm."):  # a model's settings may have any name
        return False
    if key in ("split.users", "split.items"):  # shares, and not files
        return False
    return key.rpartition(".")[2] in _TEXT_KEYS or key.startswith(("columns.", "dataset.where."))


def _several_values(key: str, text: str) -> InputError:
    remedies = []
    if key in _LIST_KEYS or key in _LIST_OR_SWEEP_KEYS:
        remedies.append(f"write a list as '{key}=[{text}]'")
    if key not in _LIST_KEYS:
        remedies.append("add -m to run each value")
    return InputError(f"{key}={text} has several values: {', or '.join(remedies)}.")


def _swept_values(key: str, text: str, override: Override) -> list[Any]:
    """At most one more than a sweep may have, so that a huge range is refused without being listed."""
    if not override.is_discrete_sweep() or text.startswith("glob("):
        raise InputError(f"{key}={text} cannot be swept. List the values, or use range(start,stop).")
    return [override._convert_value(value) for value in islice(override.sweep_iterator(), _MAX_SWEEP + 1)]
