"""A study or a paper from one YAML file."""

import json
import os
import re
from pathlib import Path
from typing import Any

import yaml

from bench.config.overrides import Assignment, Settings
from bench.errors import InputError
from bench.messages import say

_MAX_BYTES, _MAX_VALUES = 1 << 20, 100_000
_NO_PATHS = ("label", "title", "published", "reference")
_PATH_KEYS = ("path", "train", "test", "validation", "history", "items", "catalog", "dataset", "datasets")


class _Loader(yaml.SafeLoader):
    """As in Hydra's configs, 1e-3 is a number, a date is text, and no key comes twice.

    OmegaConf.load would do that too, but it unfolds aliases before any limit can be applied.
    """

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        keys = [key.value for key, _ in node.value if isinstance(key.value, str)]
        if len(set(keys)) < len(keys):
            raise yaml.YAMLError(f"a key comes twice in the mapping on line {node.start_mark.line + 1}")
        return super().construct_mapping(node, deep)


class _Dumper(yaml.SafeDumper):
    """It quotes the text that the loader would take for a number."""


for _side in (_Loader, _Dumper):
    _side.add_implicit_resolver(
        "tag:yaml.org,2002:float", re.compile(r"[-+]?[0-9.]*[0-9][eE][-+]?[0-9]+$"), list("-+.0123456789")
    )
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda loader, node: node.value)


def as_yaml(settings: Settings) -> str:
    return yaml.dump(settings, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def authors_paths(folder: Path) -> Path:
    """The file that says where the data of a comparison lies on this machine. It stays outside that one's folder."""
    return folder.parent / ".paths" / f"{folder.name}.json"


def read_study(name: str | os.PathLike[str]) -> list[Assignment]:
    return [(str(key), value) for key, value in read_yaml(name).items()]


def _anchored(text: str, key: str, folder: Path, by_name: bool) -> str:
    """A file beside this one, if the text names one."""
    path = Path(text)
    if len(text) > 1_000 or "\0" in text or key in _NO_PATHS:
        return text
    if len(path.parts) > 1 and not path.is_absolute() and os.path.exists(folder / path):
        return str(folder / path)
    if not (key in _PATH_KEYS or path.suffix):
        return text
    is_elsewhere = by_name and not os.path.exists(folder / path) and not os.path.exists(path)
    beside = folder / (path.name if is_elsewhere else path)
    if not (os.path.isfile(beside) or (key == "path" and os.path.isdir(beside))):
        return text
    if is_elsewhere:
        say(f"{text} is not there, so {beside} is taken for it.")
    return str(beside)


def read_yaml(name: str | os.PathLike[str], by_name: bool = False) -> Settings:
    """Files are looked for beside this one first. With `by_name`, so is the last part of another machine's path."""
    path = Path(name).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"No such file: {name}")
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{name} is larger than such a file may be, {_MAX_BYTES:,} bytes.")
    values, known = 0, authors_paths(path.parent)
    here = json.loads(known.read_bytes()) if by_name and known.is_file() else {}

    def anchored(value: Any, key: str) -> Any:
        nonlocal values
        if (values := values + 1) > _MAX_VALUES:  # aliases can multiply a small file
            raise InputError(f"{name} holds more than {_MAX_VALUES:,} values, the limit.")
        if isinstance(value, dict):
            return {inner: anchored(part, str(inner).rpartition(".")[2]) for inner, part in value.items()}
        if isinstance(value, list):
            return [anchored(part, key) for part in value]
        if not isinstance(value, str):
            return value
        if value in here and key not in _NO_PATHS and not (path.parent / value).exists():
            return here[value]
        return _anchored(value, key, path.parent, by_name)

    try:
        study = anchored(yaml.load(path.read_bytes(), _Loader), "")
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{name} is not valid YAML: {' '.join(str(error).split())[:300]}") from error
    if not isinstance(study, dict):
        raise InputError(f"{name} should hold keys and values, such as algorithms: [ease, bpr].")
    return study
