"""A table as one JSON object, in the ways that pandas saves it. Nested lists look alike, and must not be mistaken."""

from typing import Any, TypeGuard

import pandas as pd

from bench.data.tabular.columns import Column
from bench.support.errors import InputError


def is_nested(whole: Any) -> TypeGuard[dict[str, Any]]:
    return isinstance(whole, dict) and bool(whole) and all(isinstance(part, dict | list) for part in whole.values())


def saved_by_pandas(name: str, whole: dict[str, Any], known: Column) -> pd.DataFrame | None:
    """The table in a nested object, or None if it is none. `known` is a column that the table would have."""
    first, *others = whole.values()
    has_row_numbers = isinstance(first, dict) and list(first) == list(map(str, range(len(first))))
    has_names_for_keys = not any(map(str.isdigit, "".join(whole)))
    try:
        if "data" in whole and whole.keys() & {"columns", "schema"}:
            return pd.DataFrame(whole["data"], columns=whole.get("columns"), dtype=object)
        if known.places(list(whole)) or (
            has_row_numbers and has_names_for_keys and others and all(list(other) == list(first) for other in others)
        ):
            return pd.DataFrame(whole, dtype=object)
        if isinstance(first, dict) and known.places(list(first)):
            return pd.DataFrame([first, *others], dtype=object)
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{name} is not a readable JSON table: {error}") from error
    return None
