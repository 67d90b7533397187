"""Loading the built-in configs and a user's, with Hydra."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from bench.config.overrides import Config
from bench.support.errors import InputError
from bench.support.locations import CONF, config_names
from bench.support.messages import say


@dataclass(frozen=True)
class ConfigFiles:
    """The configs in `conf/` and in the user's folders. `${...}` in them is left unresolved."""

    user_folders: tuple[Path, ...]

    def names(self, group: str) -> list[str]:
        return [name for folder in (CONF, *self.user_folders) for name in config_names(group, folder)]

    def of_group(self, group: str, name: str) -> Config:
        """One choice of a group."""
        users_config = self._users_config(group, name)
        if users_config is not None:
            return users_config
        return dict(self._load(f"{group}/{name}").get(group, {}))

    def of_command(self, command: str, name_by_group: dict[str, str]) -> Config:
        """A command's config, with these choices in its groups."""
        replacements = {}
        for group, name in name_by_group.items():
            if name in config_names(group):  # Hydra would take the built-in even if the user has one of that name
                users_config = self._users_config(group, name)
                if users_config is not None:
                    replacements[group] = users_config
        choices = tuple(f"{group}={name}" for group, name in name_by_group.items())
        return self._load(command, choices) | replacements

    def _load(self, name: str, choices: tuple[str, ...] = ()) -> Config:
        if self.user_folders:  # their files may change between two calls from Python
            return _compose(name, choices, CONF, self.user_folders)
        return _compose_built_in(name, choices)

    def _users_config(self, group: str, name: str) -> Config | None:
        """The user's config of that name, if there is one. It wins over a built-in, which may have come after it."""
        home = next((folder for folder in self.user_folders if name in config_names(group, folder)), None)
        if home is None:
            return None
        if name in config_names(group):
            say(f"{home / group / name}.yaml is used in place of the built-in {name}.")
        other_folders = (CONF, *(folder for folder in self.user_folders if folder != home))
        return dict(_compose(None, (f"+{group}={name}",), home, other_folders).get(group, {}))


@cache
def default_choices(command: str) -> dict[str, str | None]:
    """The config groups that a command has, each with the name of its default."""
    defaults = yaml.safe_load((CONF / f"{command}.yaml").read_bytes())["defaults"]
    return {group: name for entry in defaults if isinstance(entry, dict) for group, name in entry.items()}


@cache
def _compose_built_in(name: str, choices: tuple[str, ...]) -> Config:
    """Hydra takes ten times as long as the assignments do, so the runs of a sweep share its result."""
    return _compose(name, choices, CONF, ())


def _compose(name: str | None, choices: tuple[str, ...], first_folder: Path, other_folders: tuple[Path, ...]) -> Config:
    overrides = list(choices)
    if other_folders:
        overrides.append(f"hydra.searchpath=[{','.join(map(_quoted_url, other_folders))}]")
    # The caller may be a Hydra application itself, and Hydra allows one at a time.
    callers_hydra = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with initialize_config_dir(str(first_folder), version_base="1.3"):
            config = compose(name, overrides)
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
        raise InputError(f"The config cannot be composed: {' '.join(str(error).split())[:300]}") from error
    finally:
        GlobalHydra.instance().hydra = callers_hydra
    return dict(OmegaConf.to_container(config))  # type: ignore[arg-type]


def _quoted_url(folder: Path) -> str:
    escaped = str(folder).replace("'", "\\'")
    return f"'file://{escaped}'"
