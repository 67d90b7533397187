"""From a paper's name or YAML file to a `Paper`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench.papers.paper import Paper, PaperTable, Printed, file_name
from bench.papers.printed import read_printed
from bench.papers.upgrades import upgraded_table
from bench.studies.study_files import read_study_file
from bench.support.errors import InputError, unknown
from bench.support.locations import CONF, config_names
from bench.support.spec import Spec
from bench.support.validating import typed
from bench.support.yaml_files import load_yaml

# Where results go and how fits run is for the reader to say, never for the file. Only `compare` has segments,
# a gate and final lists.
_KEYS_OF_THE_COMMAND = (
    "by",
    "require",
    "margin",
    "recommend",
    "workspace",
    "experiment_prefix",
    "format",
    "executor",
    "force",
    "dry_run",
    "device",
    "study",
    "copy_data",
)


class _PaperFile(Spec):
    title: str
    published: str
    versions: dict[str, str] = {}
    tables: list[dict[str, Any]]


def default_paper() -> str:
    """The name of the paper that `reproduce` checks unless it is given another."""
    return str(load_yaml(CONF / "reproduce.yaml")["paper"])


def _table(keys: dict[str, Any], file: str) -> PaperTable:
    """The keys that do not describe the table are those of its study."""
    describing = PaperTable.model_fields.keys() - {"study", "cells"}
    study = {str(key): value for key, value in keys.items() if key not in describing}
    for key in study:
        if key.partition(".")[0] in _KEYS_OF_THE_COMMAND:
            raise InputError(f"{file}: {key} is a key of the command, so a table cannot set it.")
    return typed(PaperTable, {key: value for key, value in keys.items() if key in describing} | {"study": study})


def _cells_by_table(tables: Sequence[PaperTable], paper: Path, published: str) -> dict[str, list[Printed]]:
    cells: dict[str, list[Printed]] = {table.name: [] for table in tables}
    if len(cells) < len(tables):
        raise InputError(f"{paper.name} has two tables of one name.")
    own_metrics = re.findall(r":(\w+)", str([table.study.get("metrics") for table in tables]))
    for table, cell in read_printed(str(paper.parent / published), own_metrics):
        if table not in cells:
            raise InputError(f"{cell.place}: {unknown('table', table, cells)}")
        cells[table].append(cell)
    for table, printed in cells.items():
        if not printed:
            raise InputError(f"{published} has no row for table {table}.")
    return cells


def read_paper(name: str, config_folders: Sequence[Path] = ()) -> Paper:
    """A built-in paper or one of `config_folders` by its name, or else the file or folder at that path."""
    named = {
        paper: folder / "paper" / f"{paper}.yaml"
        for folder in (CONF, *config_folders)
        for paper in config_names("paper", folder)
    }
    path = named.get(name) or Path(name).expanduser().resolve()
    if name not in named and not (path.suffix or path.exists()):
        raise unknown("paper", name, named)
    if path.is_dir():
        path /= "paper.yaml"
    keys = read_study_file(path, is_paper=True)
    try:
        file = typed(_PaperFile, keys)
        tables = [_table(upgraded_table(table, file.versions), path.name) for table in file.tables]
    except InputError as error:
        raise InputError(f"In {path.name}: {error}") from None
    cells = _cells_by_table(tables, path, file.published)
    if name not in named:
        name = file_name(path.parent.name if path.stem == "paper" else path.stem)
        if name in named:  # so that its tables do not overwrite those of that paper
            name += "-file"
    return Paper(
        name=name,
        title=file.title,
        versions=file.versions,
        tables=tuple(table.but(cells=tuple(cells[table.name])) for table in tables),
        file=str(path),
        built_in=path.parent == CONF / "paper",
    )
