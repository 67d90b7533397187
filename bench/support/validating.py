"""Turning plain values into typed settings, with one short message about the first fault."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from bench.support.errors import InputError, excerpt, unknown
from bench.support.spec import Spec

SomeSpec = TypeVar("SomeSpec", bound=Spec)


def typed(spec_class: type[SomeSpec], values: Mapping[str, Any]) -> SomeSpec:
    """The values as frozen settings of this class. Raises InputError if they do not fit it."""
    try:
        return spec_class.model_validate(values)
    except ValidationError as error:
        raise _explained(error.errors(), values) from None


def _explained(faults: list[Any], values: Any) -> InputError:
    fault, keys, value = faults[0], [], values
    for part in fault["loc"]:  # it also names the members of unions, which are no keys
        if isinstance(value, dict) and part in value:
            keys.append(str(part))
            value = value[part]
    key, cause = ".".join(keys), fault.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        return InputError(f"In {key}: {cause}" if key else str(cause))
    if fault["type"] == "missing":
        return InputError(f"{'.'.join([*keys, str(fault['loc'][-1])])} must be given.")
    if value is None:
        return InputError(f"{key} must be given.")
    if fault["type"] == "literal_error":
        return unknown(f"{key}:", fault["input"], re.findall(r"'(.+?)'", fault["ctx"]["expected"]))
    if fault["type"] == "string_pattern_mismatch":
        return unknown(f"{key}:", value, ("cpu", "cuda"))
    # Each member of a union has its own fault. One about a bound says the most.
    of_this_key = [other for other in faults if other["loc"][: len(keys)] == fault["loc"][: len(keys)]]
    fault = next((other for other in of_this_key if "than" in other["type"]), fault)
    problem = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return InputError(f"{key}={excerpt(value)} {problem[0].lower()}{problem[1:]}.")
