"""An algorithm with its settings, as it travels to a fit."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.plugins.code import Code


@dataclass(frozen=True, eq=False)
class Algorithm:
    """`given` names the settings that the user chose, which tuning leaves alone.

    `adapter` is the function that wraps another library's class. `broken` holds the traceback of a plug-in that
    cannot be imported; its runs fail, and others go on.
    """

    name: str
    label: str
    code: Code
    settings: dict[str, Any]
    given: frozenset[str] = frozenset()
    search: dict[str, Any] = field(default_factory=dict)
    adapter: Code | None = None
    takes: tuple[str, ...] = ()
    deterministic: bool = False
    thread_independent: bool = False
    single_threaded: bool = False
    slow_to_rank: bool = False
    lists_only: bool = False
    sequential: bool = False
    predicts: bool = True
    scores_histories: bool = True
    validates: bool = False
    broken: str | None = None

    @property
    def shown(self) -> str:
        return short_label(self.label)

    @contextmanager
    def loaded(self) -> Iterator[Any]:
        """The class with `fit` and `score`."""
        with self.code.loaded() as model_class:
            if self.adapter is None:
                yield model_class
                return
            with self.adapter.loaded() as adapt:
                yield adapt(model_class)

    @property
    def libraries(self) -> dict[str, str]:
        return self.code.libraries | (self.adapter.libraries if self.adapter else {})

    @property
    def stops_early(self) -> bool:
        """Whether it would use a validation part. Ours do so only with patience."""
        return self.validates and bool(self.settings.get("patience", not self.code.built_in))

    def files(self) -> dict[str, Path]:
        """The settings whose text is also the name of a file or folder."""
        found = {}
        for name, value in [] if self.code.built_in and not self.lists_only else _texts(self.settings):
            try:
                path = Path(value).expanduser()
                if path.exists():
                    found[name] = path
            except (OSError, ValueError, RuntimeError):  # text that cannot be a path
                continue
        return found


def short_label(label: str) -> str:
    """A plug-in is shown by its class's name, not by its path."""
    where, _, name = label.rpartition(":")
    return name if where.endswith(".py") and name.isidentifier() else label


def _texts(value: Any, name: str = "") -> list[tuple[str, str]]:
    if isinstance(value, dict | list | tuple):
        parts = value.items() if isinstance(value, dict) else enumerate(value)
        return [found for key, part in parts for found in _texts(part, f"{name}.{key}")]
    # Signs alone, such as / or ., are separators and no folders.
    return [(name, str(value))] if isinstance(value, str | Path) and any(map(str.isalnum, str(value))) else []


def replace_texts(value: Any, replacements: Mapping[str, str], name: str = "") -> Any:
    """Settings with the texts that `Algorithm.files` named swapped for others."""
    if isinstance(value, dict):
        return {key: replace_texts(part, replacements, f"{name}.{key}") for key, part in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(replace_texts(part, replacements, f"{name}.{key}") for key, part in enumerate(value))
    return replacements.get(name, value)
