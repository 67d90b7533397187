"""A comparison's settings from one YAML file."""

from pathlib import Path
from typing import Any

import yaml
from omegaconf._utils import get_yaml_loader

from bench.config.overrides import Settings, from_mapping
from bench.errors import InputError

_MAX_BYTES, _MAX_VALUES = 1 << 20, 100_000
_PATH_KEYS = ("path", "train", "test", "validation", "catalog", "dataset", "datasets")


def read_study(name: str) -> Settings:
    """Data files are looked for beside the study first."""
    path = Path(name).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"No such file: {name}")
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{name} is larger than a study may be, {_MAX_BYTES:,} bytes.")
    values = 0

    def anchored(value: Any, key: str) -> Any:
        nonlocal values
        if (values := values + 1) > _MAX_VALUES:  # aliases can multiply a small file
            raise InputError(f"{name} holds more than {_MAX_VALUES:,} values, the limit.")
        if isinstance(value, dict):
            return {inner: anchored(part, str(inner).rpartition(".")[2]) for inner, part in value.items()}
        if isinstance(value, list):
            return [anchored(part, key) for part in value]
        is_beside = key in _PATH_KEYS and isinstance(value, str) and (path.parent / value).is_file()
        return str(path.parent / value) if is_beside else value

    try:
        # OmegaConf's safe loader reads 1e-3 as a number and leaves dates as text, as Hydra's configs do.
        study = anchored(yaml.load(path.read_bytes(), get_yaml_loader()), "")
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{name} is not valid YAML: {' '.join(str(error).split())[:300]}") from error
    if not isinstance(study, dict):
        raise InputError(f"{name} should hold keys and values, such as algorithms: [ease, bpr].")
    return from_mapping(study)
