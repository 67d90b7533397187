"""Regenerate a paper's tables, and judge each cell."""

import re
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from bench.config.composer import Composer
from bench.config.overrides import Settings
from bench.config.paper_files import default_paper, read_paper
from bench.config.settings import Training, typed
from bench.data.sources.downloads import can_download, find
from bench.errors import InputError, unknown
from bench.jobs.paper_plan import Loader, SimilarityPlan, StudyPlan, TablePlan
from bench.jobs.rehearsal import rehearse
from bench.jobs.report import tables_folder, write_page
from bench.jobs.result import Result
from bench.messages import say
from bench.papers.cells import FAILED, JudgedTable, count_verdicts, judge_table
from bench.papers.paper import Paper, file_name
from bench.papers.stored import record_paper
from bench.report.grid import Grid, as_markdown
from bench.report.paper_tables import paper_grid
from bench.running.runner import Job, Outcome, Runner
from bench.running.tuning import settings_text
from bench.spec import Names
from bench.tracking.store import Store


class ReproduceSettings(Training):
    paper: str
    tables: Names | None
    datasets: Names | None
    algorithms: Names | None
    strict: bool
    split: dict[str, Any]


@dataclass(frozen=True, repr=False)
class Reproduction(Result):
    _paper: Paper
    _tables: list[JudgedTable]
    _folder: Path
    _report: Path
    _trained: int
    _errors: list[str]
    _strict: bool

    def _cells(self, printed: bool) -> list[dict[str, Any]]:
        cells = (cell for table in self._tables for cell in table.cells.values())
        return [asdict(cell) for cell in cells if (cell.published is not None) == printed]

    @property
    def cells(self) -> pd.DataFrame:
        """One row for each printed cell that was asked for."""
        return pd.DataFrame(self._cells(printed=True))

    @property
    def verdicts(self) -> dict[str, int]:
        return count_verdicts(self._tables)

    def _document(self) -> dict[str, Any]:
        cells = {"paper": self._paper.name, "cells": self._cells(printed=True), "unprinted": self._cells(printed=False)}
        versions = sorted({own for table in self._tables for own in table.other_versions})
        return cells | {
            "verdicts": self.verdicts,
            "trained": self._trained,
            "errors": self._errors,
            "other_versions": versions,
        }

    def _failure(self) -> str | None:
        differing, missing = self.verdicts["differs"], self.verdicts["not-run"]
        if self._strict and differing + missing:
            return f"strict=true: {differing} cells differ, and {missing} were not run."
        return " ".join(self._errors) or None

    def __str__(self) -> str:
        counts = ", ".join(f"{count} {verdict}" for verdict, count in self.verdicts.items())
        return (
            f"{sum(self.verdicts.values())} cells: {counts}. Models trained now: {self._trained}.\n"
            f"Tables: {self._folder}\nReport: {self._report}\nRuns:   `make ui`, or `recsys-bench ui`\n"
        )


def _varied(paper: Paper, split: dict[str, Any]) -> Paper:
    """With other keys of the split it is a paper of its own, beside the original."""
    if not split:
        return paper
    changes, words = {f"split.{key}": value for key, value in split.items()}, settings_text(split)
    tables = tuple(table.but(study=table.study | changes) for table in paper.tables)
    name = file_name(f"{paper.name}-{re.sub(r'[=, ]+', '-', words)}")
    return paper.but(name=name, title=f"{paper.title}, with the split's {words}", tables=tables)


def _plans(settings: ReproduceSettings, paper: Paper, composer: Composer) -> list[TablePlan]:
    """The tables that were asked for. A file of someone's own is checked whole all the same."""
    runs = [run for table in paper.tables for run in table.runs]
    for kind, asked, known in (
        ("table", settings.tables, {table.name for table in paper.tables}),
        ("data set of the paper", settings.datasets, {dataset for dataset, _ in runs}),
        ("algorithm of the paper", settings.algorithms, {subject for _, subject in runs}),
    ):
        for name in (name for name in asked or () if name not in known):
            raise unknown(kind, name, known)
    shared = {"force": settings.force, "device": settings.device, "executor": dict(settings.executor)}
    shared |= {"threads": settings.threads} if settings.threads else {}
    plans = []
    for table in paper.tables:
        wanted = (settings.tables, settings.datasets, settings.algorithms)
        own = [
            run
            for run in table.runs
            if all(name in (names or [name]) for name, names in zip((table.name, *run), wanted, strict=True))
        ]
        if own or not paper.built_in:
            plans.append((SimilarityPlan if table.similarity else StudyPlan)(paper, table, own, shared, composer))
    if not any(plan.runs for plan in plans):
        raise InputError("No cell lies in all of these tables, datasets and algorithms.")
    if files := sorted({path for plan in plans for path in plan.code_files()}):
        say(
            f"{Path(paper.file).name} {'would' if settings.dry_run else 'will'} import and run this code, "
            "with whatever it imports: "
            f"{', '.join(map(str, files))}"
        )
    for plan in plans:
        if settings.dry_run and plan.code_files():  # a dry run is how a reader sees that list without running it
            plan.skips_code = True
        else:
            plan.check(plan.runs if paper.built_in else plan.table.runs)
    return [plan for plan in plans if plan.runs]


def _announce_data(plans: list[TablePlan]) -> None:
    for dataset in {repr(own): own for plan in plans for own in plan.asked.values()}.values():
        for file in dataset.published():
            if found := find(file):
                say(f"{dataset.title}: will read {found}")
            elif can_download(file):
                say(f"{dataset.title}: will download {file.name} ({file.size_in_words})")
            else:
                say(f"{dataset.title}: {file.name} is not on disk, and will not be downloaded")


def _announce_fits(jobs: list[Job]) -> None:
    by_dataset: dict[str, Counter[str]] = defaultdict(Counter)
    for job in jobs:
        tags = job.description.tags | job.evaluations[0].description.tags
        by_dataset[tags["dataset"]][tags["subject"] or tags["algorithm"]] += 1
    for dataset, counts in by_dataset.items():
        say(
            f"{dataset}: will train "
            f"{', '.join(name if count == 1 else f'{name} ({count} fits)' for name, count in counts.items())}"
        )
    if not jobs:
        say("Every fit is stored, so nothing will be trained.")


def _finish_table(plan: TablePlan, outcomes: list[Outcome], show: bool) -> JudgedTable:
    for outcome in outcomes:
        if outcome.error:
            plan.missing |= dict.fromkeys(plan.jobs[outcome.job], f"{FAILED}: {outcome.error.splitlines()[-1]}")
    table = judge_table(
        plan.paper, plan.table, plan.runs, [own for outcome in outcomes for own in outcome.records], plan.missing
    )
    if show:
        grid = paper_grid(table)
        print(as_markdown(grid if table.records else Grid(grid.title, [], [], grid.notes)), flush=True)
    return table


def _run_tables(runner: Runner, plans: list[TablePlan], show: bool) -> tuple[list[JudgedTable], list[Outcome]]:
    """The cheapest table first."""
    pending = sorted(plans, key=lambda plan: plan.seconds)
    jobs = [job for plan in pending for job in sorted(plan.jobs, key=lambda job: job.work.seconds)]
    outcomes, tables = dict[Job, Outcome](), dict[TablePlan, JudgedTable]()
    for outcome in runner.run(jobs, _announce_fits):
        outcomes[outcome.job] = outcome
        for plan in (
            plan for plan in pending if plan not in tables and plan.jobs and outcomes.keys() >= plan.jobs.keys()
        ):
            tables[plan] = _finish_table(plan, [outcomes[job] for job in plan.jobs], show)
    return [tables.get(plan) or _finish_table(plan, [], show) for plan in plans], list(outcomes.values())


def reproduce_paper(config: Settings, composer: Composer, show: bool = True) -> Result:
    """With `show`, each table is printed as it finishes."""
    settings = typed(ReproduceSettings, config)
    paper = _varied(read_paper(settings.paper, composer), settings.split)
    settings.resources()
    plans, loader = _plans(settings, paper, composer.for_study(paper.file)), Loader()
    if not settings.dry_run:
        _announce_data(plans)
    for plan in plans:
        plan.load(loader, only_on_disk=settings.dry_run)
    if settings.dry_run:
        datasets = [own for plan in plans for own in plan.asked.values()]
        return rehearse(
            settings.destination, datasets, lambda store: [own for plan in plans for own in plan.rehearsed(store)]
        )

    def record(store: Store) -> None:
        asked = {(plan.table.name, *run) for plan in plans for run in plan.runs}
        record_paper(
            store, paper, asked, {plan.table.name: [(*run, why) for run, why in plan.missing.items()] for plan in plans}
        )

    with settings.runner() as runner:
        record(runner.store)
        for plan in plans:
            plan.make_jobs(runner)
        failed = [why for plan in plans for why in plan.missing.values() if why.startswith(FAILED)]
        tables, outcomes = _run_tables(runner, plans, show and settings.format == "text")
        errors = [*failed, *(f"{outcome.job.description.name} failed." for outcome in outcomes if outcome.error)]
        if not outcomes:
            errors = ["Nothing could be run.", *dict.fromkeys(why for plan in plans for why in plan.missing.values())]
        record(runner.store)
        trained = len({outcome.fit.run_id for outcome in outcomes if outcome.fit and not outcome.reused})
        report = write_page(runner.store)
        folder = tables_folder(runner.store.workspace.folder, paper.name, paper.name == default_paper())
    return Reproduction(paper, tables, folder, report.path, trained, errors, settings.strict)
