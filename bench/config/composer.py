"""Where Hydra stops: from config groups and overrides to plain values."""

import os
from collections.abc import Iterable, Sequence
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

from bench.config.assigning import assigned
from bench.config.overrides import Assignment, Config, Deletion
from bench.studies.study_files import read_study_file
from bench.support.errors import InputError, excerpt, unknown
from bench.support.locations import CONF, config_names
from bench.support.messages import say
from bench.support.validating import SomeSpec, typed


def _compose(name: str | None, choices: tuple[str, ...], folders: tuple[Path, ...], root: Path = CONF) -> Config:
    """Hydra looks in `root` first."""
    search_path = ",".join("'file://{}'".format(str(folder).replace("'", "\\'")) for folder in folders)
    # The caller may be a Hydra application itself, and Hydra allows one at a time.
    theirs = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with initialize_config_dir(str(root), version_base="1.3"):
            config = compose(name, [*choices, *([f"hydra.searchpath=[{search_path}]"] if folders else [])])
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
        raise InputError(f"The config cannot be composed: {' '.join(str(error).split())[:300]}") from error
    finally:
        GlobalHydra.instance().hydra = theirs
    return dict(OmegaConf.to_container(config))  # type: ignore[arg-type]


_compose_built_in = cache(_compose)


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
            for name in set(config_names("paper", folder)) & set(config_names("paper")):
                raise InputError(
                    f"{folder / 'paper' / name}.yaml has a built-in's name, so it would be ignored. Rename it."
                )
        return cls(resolved)

    def also_in(self, folder: Path) -> "Composer":
        """With one more folder, such as that of a study's file."""
        return Composer((*self.folders, folder))

    def settings(self, spec_class: type[SomeSpec], config: Config) -> SomeSpec:
        """A composed config as typed settings, which keep the folders for finding plug-ins."""
        if "config_folders" in config:
            raise InputError("config_folders is no key. Give --config-dir DIR, or config_dir= in Python.")
        return typed(spec_class, config | {"config_folders": self.folders})

    def names(self, group: str) -> list[str]:
        return [name for folder in (CONF, *self.folders) for name in config_names(group, folder)]

    def _load(self, name: str, choices: tuple[str, ...] = ()) -> Config:
        return (_compose if self.folders else _compose_built_in)(name, choices, self.folders)

    def _own(self, group: str, name: str) -> Config | None:
        """The user's own config of that name. It wins over a built-in, which may have come after it."""
        root = next((folder for folder in self.folders if name in config_names(group, folder)), None)
        if root is None:
            return None
        if name in config_names(group):
            say(f"{root / group / name}.yaml is used in place of the built-in {name}.")
        others = (CONF, *(folder for folder in self.folders if folder != root))
        return dict(_compose(None, (f"+{group}={name}",), others, root).get(group, {}))

    def _choose(self, group: str, entry: Any) -> tuple[str, Config]:
        """An entry as the name of a config file and the values to set on top of it."""
        if isinstance(entry, dict):
            values = {key: value for key, value in entry.items() if key != "name"}
            default = {"dataset": "file", "metrics": "tables"}.get(group)
            if group == "algorithm" and "name" not in entry:
                default = values.pop("recommendations", None)
            if entry.get("name", default) is None:
                raise InputError(f"An entry for {group} needs a name, as in {{name: {self.names(group)[0]}, ...}}.")
            name, implied = self._choose(group, entry.get("name", default))
            return name, implied | {
                "_label_" if (group, key) == ("algorithm", "label") else str(key).removeprefix("_setting_"): value
                for key, value in values.items()
            }
        entry = os.fspath(entry) if isinstance(entry, os.PathLike) else entry
        if isinstance(entry, str) and entry in self.names(group):
            return entry, {"_name_": entry} if group == "algorithm" else {}
        if group == "algorithm" and (isinstance(entry, type) or ":" in str(entry) or str(entry).endswith(".py")):
            return "_plugin", {"_target_": entry, "_name_": getattr(entry, "__name__", entry)}
        if group == "algorithm" and _looks_like_a_file(entry) and (Path(entry).suffix or os.sep in entry):
            if not os.path.exists(os.path.expanduser(entry)) and all(map(str.isidentifier, entry.split("."))):
                module, _, name = entry.rpartition(".")
                hint = f" For a class, write {module}:{name}." if not name.islower() else ""
                raise InputError(f"No such file: {entry}.{hint}")
            return "_lists", {"path": entry, "_name_": Path(entry).name}
        if group == "dataset" and (_is_a_table(entry) or _looks_like_a_file(entry)):
            return "file", {"path": entry}
        if group == "metrics":
            return "_options", self._metrics(entry if isinstance(entry, list | tuple) else [entry])
        if group == "algorithm" and hasattr(entry, "fit"):
            raise InputError(f"Give the class {type(entry).__name__}, not an instance: each seed needs a new one.")
        raise unknown(group, entry if isinstance(entry, str) else excerpt(entry), self.names(group))

    def _metrics(self, entries: Sequence[Any]) -> Config:
        from bench.metrics.registry import all_metrics

        config: Config = {"names": [], "optional": []}
        for entry in entries:
            if isinstance(entry, str) and entry in self.names("metrics"):
                suite = self.group("metrics", entry)
                config = suite | {kind: [*config[kind], *suite.get(kind, [])] for kind in ("names", "optional")}
            elif callable(entry) or ":" in str(entry) or str(entry).lower().partition("@")[0] in all_metrics():
                config["names"].append(entry)
            else:
                raise unknown("metric or suite", entry, [*all_metrics(), *self.names("metrics")])
        return config

    def group(self, group: str, entry: Any) -> Config:
        """One entry of a list of algorithms or data sets, composed."""
        name, values = self._choose(group, entry)
        own = self._own(group, name)
        config = assigned(self._load(f"{group}/{name}").get(group, {}) if own is None else own, values.items())
        return _noting_given(config, values) if group == "algorithm" else config

    def command(self, command: str, assignments: Iterable[Assignment] = ()) -> Config:
        """A study's keys come first. A group's last choice counts, and the last value of each key."""
        assignments = _with_study(list(assignments)) if command == "compare" else list(assignments)
        chosen, rest, chosen_at = _choices(command, assignments)
        names, implied, own, set_at = [], list[Assignment](), {}, dict[str, int]()
        for group, entry in chosen.items():
            name, values = self._choose(group, entry)
            names.append(f"{group}={'edges' if (command, name) == ('similarity', 'file') else name}")
            if name in config_names(group) and (found := self._own(group, name)) is not None:
                own[group] = found
            implied += [(f"{group}.{key}", value) for key, value in values.items()]
            set_at |= {f"{group}.{key}": chosen_at.get(group, 0) for key in _keys_set(entry, values)}
        rest = [(key, value) for place, (key, value) in enumerate(rest) if place >= set_at.get(key, 0)]
        config = assigned(self._load(command, tuple(names)) | own, [*implied, *rest])
        if "algorithm" in chosen:
            given = [key.split(".")[1] for key, _ in (*implied, *rest) if key.startswith("algorithm.")]
            config["algorithm"] = _noting_given(config["algorithm"], given)
        return config


def _with_study(assignments: list[Assignment]) -> list[Assignment]:
    study = dict(assignments).get("study")
    layers = [list(read_study_file(study).items()) if isinstance(study, str | os.PathLike) else [], assignments]
    for layer in layers:
        if _is_choice("dataset", dict(layer).get("dataset")) and dict(layer).get("datasets") is not None:
            raise InputError("Give dataset or datasets, not both. dataset.KEY=VALUE holds for each of datasets.")
    replaced = [("datasets", None)] if _is_choice("dataset", dict(assignments).get("dataset")) else []
    return [*layers[0], *replaced, *assignments]


def _is_choice(group: str, entry: Any) -> bool:
    """Otherwise it only sets keys of whatever is chosen."""
    return entry is not None and (
        not isinstance(entry, dict) or "name" in entry or (group == "dataset" and "path" in entry)
    )


def _keys_set(entry: Any, implied: Config) -> list[str]:
    """The keys that a choice spells out, and the path if it names a file."""
    spelled = [key for key in entry if key != "name"] if isinstance(entry, dict) else []
    return [*spelled, *implied.keys() & {"path"}]


def _choices(command: str, assignments: list[Assignment]) -> tuple[dict[str, Any], list[Assignment], dict[str, int]]:
    """Each group's entry, the assignments that choose none, and how many of those came before each entry."""
    defaults, chosen, rest = command_groups(command), {}, list[Assignment]()
    chosen_at: dict[str, int] = {}
    for key, value in assignments:
        if key not in defaults:
            rest.append((key, value))
        elif isinstance(value, Deletion):
            raise InputError(f"{key} cannot be deleted. Choose one with {key}=NAME.")
        elif _is_choice(key, value):
            chosen[key], chosen_at[key] = value, len(rest)
        else:
            rest += [(f"{key}.{inner}", part) for inner, part in (value or {}).items()]
    split = chosen.get("split")
    reads_own_files = (split.get("name") if isinstance(split, dict) else split) == "files" or "dataset.path" in dict(
        rest
    )
    if reads_own_files and "dataset" in defaults:
        chosen.setdefault("dataset", "file")
    return {group: name for group, name in defaults.items() if name} | chosen, rest, chosen_at


def _looks_like_a_file(entry: Any) -> bool:
    return isinstance(entry, str) and (os.path.exists(entry) or os.sep in entry or bool(Path(entry).suffix))


def _is_a_table(entry: Any) -> bool:
    return any(hasattr(entry, name) for name in ("iloc", "tocoo", "__arrow_c_stream__", "to_arrow"))


def _noting_given(algorithm: Config, keys: Iterable[str]) -> Config:
    given = [key for key in dict.fromkeys(keys) if not str(key).startswith("_")]
    return {"_given_": given} | algorithm if given else algorithm


@cache
def command_groups(command: str) -> dict[str, str | None]:
    """The config groups that a command has, each with its default."""
    defaults = yaml.safe_load((CONF / f"{command}.yaml").read_bytes())["defaults"]
    return {group: name for entry in defaults if isinstance(entry, dict) for group, name in entry.items()}
