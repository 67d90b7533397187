"""Reading and writing a user's YAML file, with the rules of Hydra's configs."""

import os
import re
from pathlib import Path
from typing import Any

import yaml

from bench.support.errors import InputError

_MAX_BYTES = 1 << 20
_EXPONENT = re.compile(r"[-+]?[0-9.]*[0-9][eE][-+]?[0-9]+$")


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


_Loader.add_implicit_resolver("tag:yaml.org,2002:float", _EXPONENT, list("-+.0123456789"))
_Dumper.add_implicit_resolver("tag:yaml.org,2002:float", _EXPONENT, list("-+.0123456789"))
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda loader, node: node.value)


def as_yaml(values: dict[str, Any]) -> str:
    """Text that `load_yaml` reads back as these values."""
    return yaml.dump(values, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def load_yaml(name: str | os.PathLike[str]) -> Any:
    """The file's values. Its aliases are shared and not copied, so a caller that walks them must set a limit."""
    path = Path(name).expanduser()
    if not path.is_file():
        raise InputError(f"No such file: {name}")
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{name} is larger than such a file may be, {_MAX_BYTES:,} bytes.")
    try:
        return yaml.load(path.read_bytes(), _Loader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{name} is not valid YAML: {' '.join(str(error).split())[:300]}") from error
