"""Assignments on a composed config, through OmegaConf."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from bench.config.overrides import Assignment, Config, Deletion
from bench.support.errors import InputError, unknown


def assigned(base: Config, assignments: Iterable[Assignment]) -> Config:
    """A copy of the config with the assignments applied in their order, and with ${...} resolved."""
    objects = _Placeholders()
    with _explaining_errors("A value"):
        config = OmegaConf.create(_map_leaves(objects.hide, base))
    for key, value in assignments:
        with _explaining_errors(key):
            if isinstance(value, Deletion):
                _delete(config, key, value)
            else:
                is_merged = isinstance(value, dict) and isinstance(OmegaConf.select(config, key), DictConfig)
                OmegaConf.update(config, key, _map_leaves(objects.hide, value), merge=is_merged)
    with _explaining_errors("A value"):
        resolved = OmegaConf.to_container(config, resolve=True)
    return dict(_map_leaves(objects.restore, resolved))


class _Placeholders:
    """OmegaConf would copy or refuse an object from Python, such as a DataFrame. A text stands in for each."""

    def __init__(self) -> None:
        self._objects: dict[str, Any] = {}

    def hide(self, value: Any) -> Any:
        if getattr(value, "shape", None) == ():  # one of NumPy's numbers
            value = value.item()
        if value is None or type(value) in (str, int, float, bool):
            return value
        placeholder = f"\0{len(self._objects)}"
        self._objects[placeholder] = os.fspath(value) if isinstance(value, os.PathLike) else value
        return placeholder

    def restore(self, value: Any) -> Any:
        return self._objects.get(value, value)


def _map_leaves(change: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _map_leaves(change, part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_map_leaves(change, part) for part in value]
    return change(value)


@contextmanager
def _explaining_errors(subject: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OmegaConfBaseException, ValueError, TypeError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{subject} cannot be resolved: {cause}. Write \\${{ for a plain ${{.") from error


def _delete(config: DictConfig, key: str, deletion: Deletion) -> None:
    parent_key, _, name = key.rpartition(".")
    parent = OmegaConf.select(config, parent_key) if parent_key else config
    known = list(map(str, parent)) if isinstance(parent, DictConfig) else []
    if name not in known:
        raise unknown("key to delete:", name, known)
    if deletion.expected and parent[name] not in deletion.expected:
        raise InputError(f"~{key}={deletion.expected[0]} does not match its value, {parent[name]}.")
    del parent[name]
