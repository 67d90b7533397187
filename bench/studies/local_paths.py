"""Taking this machine's paths out of what is handed to someone else."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePath
from typing import Any

from bench.plugins.model import setting_texts
from bench.studies.comparison import Comparison


def without_paths(texts: Iterable[str]) -> dict[str, str]:
    """For each text that is a path of this machine, its shortest end that tells it from all the others."""
    distinct, shortened = list(dict.fromkeys(texts)), dict[str, str]()
    for text in distinct:
        if not (os.path.isabs(text) or text.startswith(("~", ".."))):
            continue
        ends = ["/".join(PurePath(text).parts[-count:]) for count in (1, 2)]
        others = [other for other in distinct if other != text]
        free = [end for end in ends if not any(f"/{other}".endswith(f"/{end}") for other in others)]
        shortened[text] = free[0] if free else f"{len(shortened) + 1}/{ends[0]}"
    return shortened


def shareable_labels(comparison: Comparison) -> dict[str, str]:
    """A label without a path, for each that has one."""
    labels = [model.algorithm for model in comparison.algorithms]
    return without_paths([*labels, *(failure.algorithm for failure in comparison.failed)])


def _replaced(value: Any, replacements: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {_replaced(key, replacements): _replaced(part, replacements) for key, part in value.items()}
    if isinstance(value, list):
        return [_replaced(part, replacements) for part in value]
    if isinstance(value, str):
        for old in sorted(replacements, key=len, reverse=True):
            value = value.replace(old, replacements[old])
    return value


def _usual_folders() -> dict[str, str]:
    return {os.path.join(folder, ""): "" for folder in (Path.cwd(), Path.home()) if folder != folder.parent}


def without_folders(message: str) -> str:
    """With its paths counted from the current or the home folder."""
    return str(_replaced(message, _usual_folders()))


def shareable(comparison: Comparison) -> Comparison:
    """The comparison with no path of this machine in a label, a setting or an error."""
    texts = setting_texts([model.settings for model in comparison.algorithms]).values()
    in_settings = without_paths(text for text in texts if os.path.isabs(text))
    replacements = _usual_folders() | in_settings | shareable_labels(comparison)
    return Comparison.model_validate(_replaced(comparison.to_dict(), replacements))
