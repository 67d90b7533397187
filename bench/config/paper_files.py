"""From a paper's name or YAML file to a `Paper`."""

from pathlib import Path
from typing import Any

import yaml

from bench.config.composer import Composer
from bench.config.paper_upgrades import upgraded_table
from bench.config.settings import typed
from bench.config.yaml_files import read_yaml
from bench.errors import InputError, unknown
from bench.locations import CONF, config_names
from bench.papers.paper import Paper, Printed, Table, file_name
from bench.papers.printed import read_printed
from bench.spec import Spec

# Where results go and how fits run is for the reader to say, never for the file.
_OF_THE_COMMAND = (
    *("workspace", "experiment_prefix", "format", "executor", "force", "dry_run", "device", "study", "copy_data"),
)


class _PaperFile(Spec):
    title: str
    published: str
    versions: dict[str, str] = {}
    tables: list[dict[str, Any]]


def default_paper() -> str:
    return str(yaml.safe_load((CONF / "reproduce.yaml").read_bytes())["paper"])


def _table(keys: dict[str, Any], file: str) -> Table:
    described = {
        key: value for key, value in keys.items() if key in Table.model_fields and key not in ("study", "cells")
    }
    study = {str(key): value for key, value in keys.items() if key not in described}
    for key in (key for key in study if key.partition(".")[0] in _OF_THE_COMMAND):
        raise InputError(f"{file}: {key} is a key of the command, so a table cannot set it.")
    return typed(Table, described | {"study": study})


def read_paper(name: str, composer: Composer) -> Paper:
    files = {
        paper: folder / "paper" / f"{paper}.yaml"
        for folder in (CONF, *composer.folders)
        for paper in config_names("paper", folder)
    }
    path = files.get(name) or Path(name).expanduser().resolve()
    if name not in files and not (path.suffix or path.exists()):
        raise unknown("paper", name, files)
    path = path / "paper.yaml" if path.is_dir() else path
    keys = read_yaml(path, by_name=True)
    try:
        read = typed(_PaperFile, keys)
        tables = [_table(upgraded_table(table, read.versions), path.name) for table in read.tables]
    except InputError as error:
        raise InputError(f"In {path.name}: {error}") from None
    cells: dict[str, list[Printed]] = {table.name: [] for table in tables}
    if len(cells) < len(tables):
        raise InputError(f"{path.name} has two tables of one name.")
    for table, cell in read_printed(str(path.parent / read.published)):
        if table not in cells:
            raise InputError(f"{cell.place}: {unknown('table', table, cells)}")
        cells[table].append(cell)
    for table in (table for table, printed in cells.items() if not printed):
        raise InputError(f"{read.published} has no row for table {table}.")
    stem = file_name(path.parent.name if path.stem == "paper" else path.stem)
    return Paper(
        name=name if name in files else f"{stem}-file" if stem in files else stem,
        title=read.title,
        versions=read.versions,
        tables=tuple(table.but(cells=tuple(cells[table.name])) for table in tables),
        file=str(path),
        built_in=path.parent == CONF / "paper",
    )
