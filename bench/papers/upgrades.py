"""A paper file that an earlier release wrote, brought up to today's keys."""

import re
from collections.abc import Mapping
from typing import Any

_RULES_WITH_FILTER_ON = ("global_time", "leave_last_out", "next_item", "files", "published")


def upgraded_table(table: dict[str, Any], versions: Mapping[str, str]) -> dict[str, Any]:
    """The table with the rules of the release in `versions` spelled out, where today's defaults are others."""
    release = re.match(r"(\d+)\.(\d+)", versions.get("recsys-bench", ""))
    if not release or (int(release[1]), int(release[2])) > (0, 2) or table.get("similarity"):
        return table
    split = table.get("split") or "per_item"
    if not isinstance(split, dict):
        split = {"name": split}
    if "shuffle_train" in split:  # newer code wrote it, from a checkout that was updated but not installed again
        return table
    rules_then = {"shuffle_train": False, "stored_by": "0.2"}
    if split.get("name") in _RULES_WITH_FILTER_ON:
        rules_then["filter_on"] = "all"
    return {"ties": "id", "fallback": "none"} | table | {"split": rules_then | split}
