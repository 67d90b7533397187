"""Where Hydra stops: from config groups and overrides to plain values."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from bench.config.overrides import CHOICE, GROUPS, Settings, merged
from bench.config.yaml_files import read_study
from bench.errors import InputError, excerpt, unknown
from bench.locations import CONF, config_names


def _compose(name: str, choices: tuple[str, ...], folders: tuple[Path, ...]) -> Settings:
    search_path = ",".join("'file://{}'".format(str(folder).replace("'", "\\'")) for folder in folders)
    # The caller may be a Hydra application itself, and Hydra allows one at a time.
    theirs = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with initialize_config_dir(str(CONF), version_base="1.3"):
            config = compose(name, [*choices, *([f"hydra.searchpath=[{search_path}]"] if folders else [])])
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
        raise InputError(f"The config cannot be composed: {' '.join(str(error).split())[:300]}") from error
    finally:
        GlobalHydra.instance().hydra = theirs
    return dict(OmegaConf.to_container(config))  # type: ignore[arg-type]


_compose_built_in = cache(_compose)


def _resolved(config: Settings) -> Settings:
    """Resolve ${...}. Objects from Python, such as DataFrames, are kept out of OmegaConf's way."""
    objects: dict[str, Any] = {}

    def swap(value: Any, replace: Any) -> Any:
        if isinstance(value, dict):
            return {key: swap(part, replace) for key, part in value.items()}
        return [swap(part, replace) for part in value] if isinstance(value, list | tuple) else replace(value)

    def hide(value: Any) -> Any:
        value = value.item() if getattr(value, "shape", None) == () else value
        if type(value) in (str, int, float, bool, type(None)):
            return value
        objects[token := f"\0{len(objects)}"] = os.fspath(value) if isinstance(value, os.PathLike) else value
        return token

    try:
        plain = OmegaConf.to_container(OmegaConf.create(swap(config, hide)), resolve=True)
    except OmegaConfBaseException as error:
        raise InputError(
            f"A value cannot be resolved: {str(error).splitlines()[0]}. Write \\${{ for a plain ${{."
        ) from error
    return dict(swap(plain, lambda value: objects.get(value, value)))


@dataclass(frozen=True)
class Composer:
    """`folders` are the user's own config folders. Plug-ins are looked for in them too."""

    folders: tuple[Path, ...] = ()

    @classmethod
    def over(cls, folders: Sequence[str | Path] | str | Path | None) -> "Composer":
        given = [folders] if isinstance(folders, str | Path) else folders or []
        resolved = tuple(Path(folder).expanduser().resolve() for folder in given)
        for folder in resolved:
            if not folder.is_dir():
                raise InputError(f"The config folder {folder} is not there.")
            for group in GROUPS:
                for name in set(config_names(group, folder)) & set(config_names(group)):
                    raise InputError(
                        f"{folder / group / name}.yaml has a built-in's name, so it would be ignored. Rename it."
                    )
        return cls(resolved)

    def for_study(self, study: str | None) -> "Composer":
        """Plug-ins are also looked for beside a study's file."""
        return self if study is None else Composer((*self.folders, Path(study).expanduser().resolve().parent))

    def names(self, group: str) -> list[str]:
        return [name for folder in (CONF, *self.folders) for name in config_names(group, folder)]

    def _load(self, name: str, choices: tuple[str, ...] = ()) -> Settings:
        return (_compose if self.folders else _compose_built_in)(name, choices, self.folders)

    def _choose(self, group: str, entry: Any) -> tuple[str, Settings]:
        """An entry as the name of a config file and the values to set on top of it."""
        if isinstance(entry, dict):
            values = {key: value for key, value in entry.items() if key != "name"}
            default = {"dataset": "file", "metrics": "tables"}.get(group)
            if entry.get("name", default) is None:
                raise InputError(f"An entry for {group} needs a name, as in {{name: {self.names(group)[0]}, ...}}.")
            name, implied = self._choose(group, entry.get("name", default))
            return name, implied | {
                "_label_" if (group, key) == ("algorithm", "label") else key: value for key, value in values.items()
            }
        entry = os.fspath(entry) if isinstance(entry, os.PathLike) else entry
        if isinstance(entry, str) and entry in self.names(group):
            return entry, {"_name_": entry} if group == "algorithm" else {}
        if group == "algorithm" and (isinstance(entry, type) or ":" in str(entry) or str(entry).endswith(".py")):
            return "_plugin", {"_target_": entry, "_name_": getattr(entry, "__name__", entry)}
        if group == "dataset" and (hasattr(entry, "iloc") or _looks_like_a_file(entry)):
            return "file", {"path": entry}
        if group == "metrics":
            return "_options", self._metrics(entry if isinstance(entry, list | tuple) else [entry])
        if group == "algorithm" and hasattr(entry, "fit"):
            raise InputError(f"Give the class {type(entry).__name__}, not an instance: each seed needs a new one.")
        raise unknown(group, entry if isinstance(entry, str) else excerpt(entry), self.names(group))

    def _metrics(self, entries: Sequence[Any]) -> Settings:
        from bench.metrics.registry import all_metrics

        config: Settings = {"names": [], "optional": []}
        for entry in entries:
            if isinstance(entry, str) and entry in self.names("metrics"):
                suite = self.group("metrics", entry)
                config = suite | {kind: [*config[kind], *suite.get(kind, [])] for kind in ("names", "optional")}
            elif callable(entry) or ":" in str(entry) or str(entry).lower().partition("@")[0] in all_metrics():
                config["names"].append(entry)
            else:
                raise unknown("metric or suite", entry, [*all_metrics(), *self.names("metrics")])
        return config

    def group(self, group: str, entry: Any) -> Settings:
        """One entry of a list of algorithms or data sets, composed."""
        name, values = self._choose(group, entry)
        return _resolved(merged(self._load(f"{group}/{name}").get(group, {}), _noting_given(group, values)))

    def experiment(self, name: str) -> Settings:
        return dict(self._load(f"experiment/{name}")["experiment"])

    def command(self, command: str, settings: Settings) -> Settings:
        if command == "compare" and isinstance(settings.get("study"), str | os.PathLike):
            settings = merged(read_study(settings["study"]), settings)
        settings, defaults = dict(settings), command_groups(command)
        if "dataset" in defaults and _reads_own_files(settings) and CHOICE not in settings.get("dataset", {}):
            settings["dataset"] = settings.get("dataset", {}) | {CHOICE: "edges" if command == "similarity" else "file"}
        choices = []
        for group, default in defaults.items():
            values = dict(settings.get(group, {}))
            entry = values.pop(CHOICE, None)
            if entry is None and default is None:
                continue
            name, implied = self._choose(group, default if entry is None else entry)
            choices.append(f"{group}={'edges' if (command, name) == ('similarity', 'file') else name}")
            settings[group] = _noting_given(group, merged(implied, values))
        for group in set(GROUPS) & set(settings) - set(defaults):
            if CHOICE in settings[group]:
                settings[group] = settings[group][CHOICE]
        return _resolved(merged(self._load(command, tuple(choices)), settings))


def _looks_like_a_file(entry: Any) -> bool:
    return isinstance(entry, str) and (os.path.isfile(entry) or os.sep in entry or bool(Path(entry).suffix))


def _reads_own_files(settings: Settings) -> bool:
    split = settings.get("split", {}).get(CHOICE)
    name = split.get("name") if isinstance(split, dict) else split
    return (isinstance(name, str) and name == "files") or "path" in settings.get("dataset", {})


def _noting_given(group: str, values: Settings) -> Settings:
    given = [key for key in values if not str(key).startswith("_")]
    return values | {"_given_": given} if group == "algorithm" and given else values


@cache
def command_groups(command: str) -> dict[str, str | None]:
    """The config groups that a command has, each with its default."""
    defaults = yaml.safe_load((CONF / f"{command}.yaml").read_bytes())["defaults"]
    return {group: name for entry in defaults if isinstance(entry, dict) for group, name in entry.items()}
