"""Turning plain values into typed settings, with one short message about the first fault."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from bench.support.errors import InputError, excerpt, unknown
from bench.support.spec import Spec

SomeSpec = TypeVar("SomeSpec", bound=Spec)


def typed(spec_class: type[SomeSpec], values: Mapping[str, Any]) -> SomeSpec:
    """The values as frozen settings of this class. Raises InputError if they do not fit it."""
    try:
        return spec_class.model_validate(values)
    except ValidationError as error:
        raise _explained(error.errors(), values) from None


def _explained(faults: list[ErrorDetails], values: Mapping[str, Any]) -> InputError:
    fault = faults[0]
    keys, value = _follow(fault["loc"], values)
    key = ".".join(keys)
    cause = fault.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        return InputError(f"In {key}: {cause}" if key else str(cause))
    if fault["type"] == "missing":
        missing_key = ".".join([*keys, str(fault["loc"][-1])])
        return InputError(f"{missing_key} must be given.")
    if value is None:
        return InputError(f"{key} must be given.")
    if fault["type"] == "literal_error":
        return unknown(f"{key}:", fault["input"], re.findall(r"'(.+?)'", fault["ctx"]["expected"]))
    if fault["type"] == "string_pattern_mismatch":  # `device` is the only setting with a pattern
        return unknown(f"{key}:", value, ("cpu", "cuda"))
    problem = _most_telling(faults, len(keys))["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return InputError(f"{key}={excerpt(value)} {problem[0].lower()}{problem[1:]}.")


def _follow(location: tuple[int | str, ...], values: Mapping[str, Any]) -> tuple[list[str], Any]:
    """The keys that lead to a fault, and the value there. Members of unions in the location are no keys."""
    keys = []
    value: Any = values
    for part in location:
        if isinstance(value, dict) and part in value:
            keys.append(str(part))
            value = value[part]
    return keys, value


def _most_telling(faults: list[ErrorDetails], depth: int) -> ErrorDetails:
    """Among the faults of the first one's key. Each member of a union has one, and one about a bound says the most."""
    first = faults[0]
    for fault in faults:
        is_about_a_bound = "than" in fault["type"]
        if is_about_a_bound and fault["loc"][:depth] == first["loc"][:depth]:
            return fault
    return first
