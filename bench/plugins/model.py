"""An algorithm with its settings, as it travels to a fit."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.plugins.code import Code
from bench.plugins.importing import load
from bench.plugins.inspecting import Abilities, Constructor
from bench.support.labels import short_label


@dataclass(frozen=True, eq=False)
class Model:
    """A model's class with its settings.

    Attributes:
        name: of its config, or the reference to its class.
        label: what tables call it.
        given: the settings that the user chose, which tuning leaves alone.
        search: the range of each setting that tuning may change.
        adapter: the function that wraps another library's class.
        broken: the traceback of a plug-in that cannot be imported. Its runs fail, and others go on.
    """

    name: str
    label: str
    code: Code
    settings: dict[str, Any]
    given: frozenset[str] = frozenset()
    search: dict[str, Any] = field(default_factory=dict)
    adapter: Code | None = None
    constructor: Constructor = field(default_factory=Constructor)
    abilities: Abilities = field(default_factory=Abilities)
    broken: str | None = None

    @property
    def shown(self) -> str:
        return short_label(self.label)

    def load_class(self) -> Any:
        """The class with `fit` and `score`."""
        model_class = load(self.code)
        return load(self.adapter)(model_class) if self.adapter else model_class

    @property
    def libraries(self) -> dict[str, str]:
        return self.code.libraries | (self.adapter.libraries if self.adapter else {})

    @property
    def stops_early(self) -> bool:
        """Whether it needs a validation part."""
        switch = self.abilities.stops_early_with
        return self.abilities.validates and (switch is None or bool(self.settings.get(switch)))

    @property
    def may_read_features(self) -> bool:
        """A built-in says so, and of a user's code we cannot tell."""
        return not self.code.built_in or bool(self.abilities.needs_features)

    @property
    def needs_propensities(self) -> bool:
        return bool(self.settings.get(self.abilities.needs_propensities_with or ""))

    @property
    def may_read_propensities(self) -> bool:
        return not self.code.built_in or self.needs_propensities

    def open_to(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Those of the settings that its class takes, and that the user has not chosen for it."""
        takes_any, known = self.constructor.takes_any_setting, self.constructor.settings
        return {
            name: value for name, value in settings.items() if name not in self.given and (takes_any or name in known)
        }

    def files(self) -> dict[str, Path]:
        """The settings whose text is also the name of a file or folder, each with its whole path."""
        if self.code.built_in and not self.abilities.lists_only:
            return {}
        found = {}
        for name, text in setting_texts(self.settings).items():
            try:
                path = self.code.working_folder / Path(text).expanduser()
                if path.exists():
                    found[name] = path
            except (OSError, ValueError, RuntimeError):  # text that cannot be a path
                continue
        return found


def setting_texts(value: Any, name: str = "") -> dict[str, str]:
    """Every text among nested settings, under a dotted name."""
    if isinstance(value, dict | list | tuple):
        parts = value.items() if isinstance(value, dict) else enumerate(value)
        return {inner: text for key, part in parts for inner, text in setting_texts(part, f"{name}.{key}").items()}
    # Signs alone, such as / or ., are separators and no folders.
    is_text = isinstance(value, str | Path) and any(map(str.isalnum, str(value)))
    return {name: str(value)} if is_text else {}


def replace_texts(value: Any, replacements: Mapping[str, str], name: str = "") -> Any:
    """Settings with the texts that `setting_texts` named swapped for others."""
    if isinstance(value, dict):
        return {key: replace_texts(part, replacements, f"{name}.{key}") for key, part in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(replace_texts(part, replacements, f"{name}.{key}") for key, part in enumerate(value))
    return replacements.get(name, value)
