"""Assignments on a composed config, through OmegaConf."""

import os
from collections.abc import Callable, Iterable
from typing import Any

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from bench.config.overrides import Assignment, Config, Deletion
from bench.support.errors import InputError, unknown


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _mapped(part, change) for key, part in value.items()}
    return [_mapped(part, change) for part in value] if isinstance(value, list | tuple) else change(value)


def _delete(config: DictConfig, key: str, deletion: Deletion) -> None:
    parent_key, _, last = key.rpartition(".")
    parent = OmegaConf.select(config, parent_key) if parent_key else config
    known = list(map(str, parent)) if isinstance(parent, DictConfig) else []
    if last not in known:
        raise unknown("key to delete:", last, known)
    if deletion.expected and parent[last] not in deletion.expected:
        raise InputError(f"~{key}={deletion.expected[0]} does not match its value, {parent[last]}.")
    del parent[last]


def assigned(base: Config, assignments: Iterable[Assignment]) -> Config:
    """Later ones win, and ${...} is resolved. Objects from Python, such as DataFrames, are kept out of its way."""
    objects: dict[str, Any] = {}

    def hide(value: Any) -> Any:
        value = value.item() if getattr(value, "shape", None) == () else value
        if type(value) in (str, int, float, bool, type(None)):
            return value
        objects[token := f"\0{len(objects)}"] = os.fspath(value) if isinstance(value, os.PathLike) else value
        return token

    key = "A value"
    try:
        config = OmegaConf.create(_mapped(base, hide))
        for key, value in assignments:
            if isinstance(value, Deletion):
                _delete(config, key, value)
            else:
                is_merged = isinstance(value, dict) and isinstance(OmegaConf.select(config, key), DictConfig)
                OmegaConf.update(config, key, _mapped(value, hide), merge=is_merged)
        key = "A value"
        plain = OmegaConf.to_container(config, resolve=True)
    except InputError:
        raise
    except (OmegaConfBaseException, ValueError, TypeError) as error:
        raise InputError(
            f"{key} cannot be resolved: {str(error).splitlines()[0]}. Write \\${{ for a plain ${{."
        ) from error
    return dict(_mapped(plain, lambda value: objects.get(value, value)))
