"""Where Hydra stops: from config groups and overrides to plain values, and from those to typed settings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.config.assigning import assigned
from bench.config.config_files import ConfigFiles
from bench.config.overrides import Assignment, Config
from bench.config.precedence import request_of
from bench.config.shorthands import choice_of
from bench.support.errors import InputError
from bench.support.locations import config_names
from bench.support.validating import SomeSpec, typed


@dataclass(frozen=True)
class Composer:
    """Composes a command's config with `command`, and types it with `settings`.

    Attributes:
        folders: the user's config folders. Plug-ins are looked for in them too.
    """

    folders: tuple[Path, ...] = ()

    @classmethod
    def over(cls, folders: Sequence[str | Path] | str | Path | None) -> "Composer":
        """With the folders that `--config-dir` names. Raises InputError if one cannot be used."""
        if isinstance(folders, str | Path):
            folders = [folders]
        resolved = tuple(Path(folder).expanduser().resolve() for folder in folders or ())
        for folder in resolved:
            _check_folder(folder)
        return cls(resolved)

    def also_in(self, folder: Path) -> "Composer":
        """With one more folder, such as that of a study's file."""
        return Composer((*self.folders, folder))

    @property
    def _files(self) -> ConfigFiles:
        return ConfigFiles(self.folders)

    def names(self, group: str) -> list[str]:
        """The choices of a config group, the built-in ones first."""
        return self._files.names(group)

    def command(self, command: str, assignments: Iterable[Assignment] = ()) -> Config:
        """A command's whole config, as plain values. `precedence.py` says which assignment wins."""
        request = request_of(command, list(assignments), self._files)
        defaults = self._files.of_command(command, request.name_by_group)
        config = assigned(defaults, request.assignments)
        for key, default in defaults.items():
            if default is None:  # the command can do without it, so ~key only takes away its value
                config.setdefault(key, None)
        if "algorithm" in request.name_by_group:
            given = [key.split(".")[1] for key, _ in request.assignments if key.startswith("algorithm.")]
            config["algorithm"] = _noting_given(config["algorithm"], given)
        return config

    def group(self, group: str, entry: Any) -> Config:
        """One choice of a group, such as an entry of a list of algorithms. `shorthands.py` says what it may be."""
        choice = choice_of(group, entry, self._files)
        config = assigned(self._files.of_group(group, choice.name), choice.values.items())
        return _noting_given(config, choice.values) if group == "algorithm" else config

    def settings(self, spec_class: type[SomeSpec], config: Config) -> SomeSpec:
        """A composed config as typed settings, which keep the folders for finding plug-ins."""
        if "config_folders" in config:
            raise InputError("config_folders is no key. Give --config-dir DIR, or config_dir= in Python.")
        return typed(spec_class, config | {"config_folders": self.folders})


def _check_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise InputError(f"The config folder {folder} is not there.")
    for name in config_names("paper", folder):
        if name in config_names("paper"):
            raise InputError(
                f"{folder / 'paper' / name}.yaml has a built-in's name, so it would be ignored. Rename it."
            )


def _noting_given(algorithm: Config, keys: Iterable[str]) -> Config:
    """The config with `_given_`, the settings that the user chose, which tuning leaves alone."""
    given = [key for key in dict.fromkeys(keys) if not key.startswith("_")]
    if not given:
        return algorithm
    return {"_given_": given} | algorithm
