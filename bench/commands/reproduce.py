"""Regenerate a paper's tables, and judge each cell."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from bench.config.composer import Composer
from bench.config.overrides import Config
from bench.config.study_configs import model_table_settings, similarity_table_settings
from bench.execution.runner import open_runner
from bench.execution.settings import DeviceSettings
from bench.papers.cells import NOT_ASKED_FOR, JudgedTable, count_verdicts
from bench.papers.model_tables import ModelTablePlan
from bench.papers.order import printed_orders
from bench.papers.paper import Paper, PaperTable, TableRun, file_name
from bench.papers.reading import default_paper, read_paper
from bench.papers.reproducing import Reproduced, paper_study, run_tables
from bench.papers.similarity_tables import SimilarityTablePlan
from bench.papers.table_plans import TablePlan
from bench.report.command_results import DryRunResult
from bench.report.grid import Grid, as_markdown
from bench.report.paper_tables import paper_grid
from bench.report.result import Result
from bench.report.writing import tables_folder, write_report
from bench.studies.model_plan import check_device
from bench.studies.trials import settings_text
from bench.support.errors import InputError, unknown
from bench.support.messages import say
from bench.support.spec import Names


class ReproduceSettings(DeviceSettings):
    paper: str
    tables: Names | None
    datasets: Names | None
    algorithms: Names | None
    strict: bool
    split: dict[str, Any]

    def runs_of(self, table: PaperTable) -> list[TableRun]:
        """Those of the table's runs that pass every filter."""
        if self.tables and table.name not in self.tables:
            return []
        return [
            (dataset, subject)
            for dataset, subject in table.runs
            if (not self.datasets or dataset in self.datasets) and (not self.algorithms or subject in self.algorithms)
        ]


@dataclass(frozen=True)
class PaperSettings:
    """The command's settings, and the paper with the settings of each of its tables."""

    command: ReproduceSettings
    paper: Paper
    tables: list[TablePlan]


@dataclass(frozen=True, repr=False)
class Reproduction(Result):
    """A paper's cells with their verdicts."""

    _paper: Paper
    _reproduced: Reproduced
    _folder: Path
    _report: Path
    _strict: bool

    def _cells(self, printed: bool) -> list[dict[str, Any]]:
        cells = (cell for table in self._reproduced.tables for cell in table.cells.values())
        return [asdict(cell) for cell in cells if (cell.published is not None) == printed]

    @property
    def cells(self) -> pd.DataFrame:
        """One row for each printed cell that was asked for."""
        return pd.DataFrame(self._cells(printed=True))

    @property
    def verdicts(self) -> dict[str, int]:
        """How many cells have each verdict."""
        return count_verdicts(self._reproduced.tables)

    def _orders(self) -> list[dict[str, Any]]:
        return [asdict(order) for table in self._reproduced.tables for order in printed_orders(table.cells.values())]

    @property
    def orders(self) -> pd.DataFrame:
        """For each table, data set and metric, whether the printed order of the models holds."""
        return pd.DataFrame(self._orders())

    def _document(self) -> dict[str, Any]:
        return {
            "paper": self._paper.name,
            "cells": self._cells(printed=True),
            "unprinted": self._cells(printed=False),
            "verdicts": self.verdicts,
            "orders": self._orders(),
            "trained": self._reproduced.trained,
            "errors": self._reproduced.errors,
            "other_versions": sorted({text for table in self._reproduced.tables for text in table.other_versions}),
        }

    def _failure(self) -> str | None:
        differing, missing = self.verdicts["differs"], self.verdicts["not-run"]
        missing -= sum((cell["reason"] or "").startswith(NOT_ASKED_FOR) for cell in self._cells(printed=True))
        if self._strict and (differing or missing):
            return f"strict=true: {differing} cells differ, and {missing} were not run."
        return " ".join(self._reproduced.errors) or None

    def __str__(self) -> str:
        counts = ", ".join(f"{count} {verdict}" for verdict, count in self.verdicts.items())
        return (
            f"{sum(self.verdicts.values())} cells: {counts}. Models trained now: {self._reproduced.trained}.\n"
            f"Tables: {self._folder}\nReport: {self._report}\nRuns:   `make ui`, or `recsys-bench ui`\n"
        )


def _with_other_split(paper: Paper, split: dict[str, Any]) -> Paper:
    """With other keys of the split it is a paper of its own, beside the original."""
    if not split:
        return paper
    changes, in_words = {f"split.{key}": value for key, value in split.items()}, settings_text(split)
    return paper.but(
        name=file_name(f"{paper.name}-{re.sub(r'[=, ]+', '-', in_words)}"),
        title=f"{paper.title}, with the split's {in_words}",
        tables=tuple(table.but(study=table.study | changes) for table in paper.tables),
    )


def _check_filter(kind: str, asked: Sequence[str] | None, known: set[str]) -> None:
    for name in asked or ():
        if name not in known:
            raise unknown(kind, name, known)


def settings_of(config: Config, composer: Composer) -> PaperSettings:
    """Reads the paper's file. Someone's own file is checked whole, and a built-in one only where it is asked for."""
    settings = composer.settings(ReproduceSettings, config)
    paper = _with_other_split(read_paper(settings.paper, composer.folders), settings.split)
    runs = [run for table in paper.tables for run in table.runs]
    _check_filter("table", settings.tables, {table.name for table in paper.tables})
    _check_filter("data set of the paper", settings.datasets, {dataset for dataset, _ in runs})
    _check_filter("algorithm of the paper", settings.algorithms, {subject for _, subject in runs})
    of_the_command = {"force": settings.force, "device": settings.device, "executor": dict(settings.executor)}
    if settings.threads:
        of_the_command["threads"] = settings.threads
    composer, tables = composer.also_in(Path(paper.file).parent), list[TablePlan]()
    for table in paper.tables:
        asked = settings.runs_of(table)
        if paper.built_in and not asked:
            continue
        if table.similarity:
            graphs = similarity_table_settings(table, of_the_command, composer)
            tables.append(SimilarityTablePlan(paper, table, asked, graphs))
        else:
            tables.append(ModelTablePlan(paper, table, asked, model_table_settings(table, of_the_command, composer)))
    if not any(table.runs for table in tables):
        raise InputError("No cell lies in all of these tables, datasets and algorithms.")
    for plan in tables:
        plan.hold_back(named=settings.algorithms or ())
    return PaperSettings(settings, paper, tables)


def _print_table(table: JudgedTable) -> None:
    grid = paper_grid(table)
    print(as_markdown(grid if table.evaluations else Grid(grid.title, [], [], grid.notes)), flush=True)


def execute(settings: PaperSettings, prints_tables: bool = True) -> Result:
    """Run and judge the tables. With `prints_tables` and format=text, each is printed as it finishes."""
    command, paper = settings.command, settings.paper
    check_device(command)
    study = paper_study(paper, settings.tables, command.dry_run)
    long_runs = [sentence for table in settings.tables for sentence in table.long_runs]
    if command.dry_run:
        return replace(DryRunResult.of(study.dry_run(command.destination)), notes=long_runs)
    for sentence in long_runs:
        say(sentence)
    with open_runner(command) as runner:
        on_finished = _print_table if prints_tables and command.format == "text" else None
        reproduced = run_tables(runner, paper, settings.tables, study, on_finished)
        report = write_report(runner.store)
        folder = tables_folder(runner.store.workspace.folder, paper.name, paper.name == default_paper())
    return Reproduction(paper, reproduced, folder, report.path, command.strict)
