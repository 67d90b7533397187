"""A study or a paper in a YAML file, whose paths count from that file."""

import json
import os
from itertools import count
from pathlib import Path
from typing import Any

from bench.data.file_keys import FILE_KEYS
from bench.support.errors import InputError
from bench.support.messages import say
from bench.support.yaml_files import load_yaml

_MAX_VALUES, _LONGEST_PATH = 100_000, 1_000
_NEVER_PATHS = ("label", "title", "published", "reference")
_MAY_NAME_DATA = FILE_KEYS | {"dataset", "datasets", "encoder"}


def authors_paths(folder: Path) -> Path:
    """The file that says where the data of a comparison lies on this machine. It stays outside that one's folder."""
    return folder.parent / ".paths" / f"{folder.name}.json"


def _beside(text: str, key: str, folder: Path, is_paper: bool) -> str:
    """The file in `folder` that the text names, or the text as it is."""
    if len(text) > _LONGEST_PATH or "\0" in text:
        return text
    path = Path(text)
    if len(path.parts) > 1 and not path.is_absolute() and os.path.exists(folder / path):
        return str(folder / path)
    if key not in _MAY_NAME_DATA and not path.suffix:
        return text
    is_of_another_machine = is_paper and not os.path.exists(folder / path) and not os.path.exists(path)
    candidate = folder / (path.name if is_of_another_machine else path)
    if not (os.path.isfile(candidate) or (key in ("path", "encoder") and os.path.isdir(candidate))):
        return text
    if is_of_another_machine:
        say(f"{text} is not there, so {candidate} is taken for it.")
    return str(candidate)


def read_study_file(name: str | os.PathLike[str], is_paper: bool = False) -> dict[str, Any]:
    """The file's keys and values, with each text that names a file beside it turned into that file's whole path.

    A paper may come from another machine, so for a path that is not there its last part is tried too.
    """
    folder, counter = Path(name).expanduser().resolve().parent, count(1)
    remembered = authors_paths(folder)
    on_this_machine = json.loads(remembered.read_bytes()) if is_paper and remembered.is_file() else {}

    def with_whole_paths(value: Any, key: str) -> Any:
        if next(counter) > _MAX_VALUES:  # aliases can multiply a small file
            raise InputError(f"{name} holds more than {_MAX_VALUES:,} values, the limit.")
        if isinstance(value, dict):
            return {inner: with_whole_paths(part, str(inner).rpartition(".")[2]) for inner, part in value.items()}
        if isinstance(value, list):
            return [with_whole_paths(part, key) for part in value]
        if not isinstance(value, str) or key in _NEVER_PATHS:
            return value
        if key == "output" and not is_paper:  # a file that is still to be written
            return str(folder / Path(value).expanduser())
        if value in on_this_machine and not (folder / value).exists():
            return on_this_machine[value]
        return _beside(value, key, folder, is_paper)

    try:
        values = with_whole_paths(load_yaml(name), "")
    except RecursionError as error:
        raise InputError(f"{name} is not valid YAML: it holds itself, or is nested too deeply.") from error
    if not isinstance(values, dict):
        raise InputError(f"{name} should hold keys and values, such as algorithms: [ease, bpr].")
    return {str(key): value for key, value in values.items()}
