"""Regenerate the paper's tables, and judge each cell."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from bench.atomic import write_whole
from bench.config.composer import Composer
from bench.config.overrides import Settings
from bench.config.settings import typed
from bench.jobs.report import write_page
from bench.jobs.reproduce_plan import Planner, ReproduceSettings, TablePlan, requested_tables
from bench.jobs.result import Result, call, or_raise
from bench.messages import say
from bench.papers.cells import JudgedTable, count_verdicts, judge_table
from bench.papers.published import printed_tables
from bench.report.grid import Grid, as_csv, as_markdown, records_as_csv
from bench.report.paper_tables import paper_grid
from bench.running.runner import Job, Outcome, Runner


@dataclass(frozen=True, repr=False)
class Reproduction(Result):
    _tables: list[JudgedTable]
    _folder: Path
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
        cells = {"cells": self._cells(printed=True), "unprinted": self._cells(printed=False)}
        return cells | {"verdicts": self.verdicts, "trained": self._trained, "errors": self._errors}

    def _failure(self) -> str | None:
        differing, missing = self.verdicts["differs"], self.verdicts["not-run"]
        if self._strict and differing + missing:
            return f"strict=true: {differing} cells differ, and {missing} were not run."
        return " ".join(self._errors) or None

    def __str__(self) -> str:
        counts = ", ".join(f"{count} {verdict}" for verdict, count in self.verdicts.items())
        return (
            f"{sum(self.verdicts.values())} cells: {counts}. Models trained now: {self._trained}.\n"
            f"Tables: {self._folder / 'tables'}\nReport: {self._folder / 'report.html'}\n"
            "Runs:   `make ui`, or `recsys-bench ui`\n"
        )


def _announce(jobs: list[Job]) -> None:
    by_dataset = defaultdict(list)
    for job in jobs:
        by_dataset[job.description.tags["dataset"]].append(job.description.tags["algorithm"])
    for dataset, algorithms in by_dataset.items():
        say(f"{dataset}: will train {', '.join(algorithms)}")
    if not jobs:
        say("Every fit is stored, so nothing will be trained.")


def _finish_table(plan: TablePlan, outcomes: list[Outcome], folder: Path, show: bool) -> JudgedTable:
    for outcome in outcomes:
        if outcome.error:
            plan.missing |= dict.fromkeys(plan.jobs[outcome.job], f"the run failed: {outcome.error.splitlines()[-1]}")
    records = [record for outcome in outcomes for record in outcome.records]
    table = judge_table(printed_tables()[plan.number], plan.runs, records, plan.missing)
    grid = paper_grid(table)
    write_whole(folder / f"table-{plan.number}.md", as_markdown(grid))
    write_whole(folder / f"table-{plan.number}.csv", as_csv(grid))
    if show:
        print(as_markdown(grid if table.records else Grid(grid.title, [], [], grid.notes)), flush=True)
    return table


def _run_tables(runner: Runner, plans: list[TablePlan], show: bool) -> tuple[list[JudgedTable], list[Outcome]]:
    folder, pending = runner.store.workspace.folder / "tables", sorted(plans, key=lambda plan: plan.seconds)
    jobs = [job for plan in pending for job in sorted(plan.jobs, key=lambda job: job.task.seconds(job.data))]
    outcomes: dict[Job, Outcome] = {}
    tables = []
    for outcome in runner.run(jobs, _announce):
        outcomes[outcome.job] = outcome
        for plan in [plan for plan in pending if plan.jobs and outcomes.keys() >= plan.jobs.keys()]:
            tables.append(_finish_table(plan, [outcomes[job] for job in plan.jobs], folder, show))
            pending.remove(plan)
    tables += [_finish_table(plan, [], folder, show) for plan in pending]
    return sorted(tables, key=lambda table: table.printed.number), list(outcomes.values())


def reproduce_tables(config: Settings, composer: Composer, show: bool = False) -> Reproduction:
    """With `show`, each table is printed as it finishes."""
    settings = typed(ReproduceSettings, config)
    plans = requested_tables(settings)
    Planner(settings, composer).plan(plans)
    errors = []
    if not any(plan.jobs for plan in plans):
        reasons = dict.fromkeys(reason for plan in plans for reason in plan.missing.values())
        errors = ["Nothing could be run.", *reasons]
    with settings.runner() as runner:
        tables, outcomes = _run_tables(runner, plans, show and settings.format == "text")
        errors += [f"{outcome.job.description.name} failed." for outcome in outcomes if outcome.error]
        trained = len({outcome.fit.run_id for outcome in outcomes if not outcome.reused})
        result = Reproduction(tables, runner.store.workspace.folder, trained, errors, settings.strict)
        write_whole(result._folder / "tables" / "cells.csv", records_as_csv(result.to_dict()["cells"]))
        write_page(runner.store)
    return result


def reproduce(*overrides: str, **options: Any) -> Reproduction:
    """Regenerate and judge the paper's tables: `reproduce(tables=[9], algorithms=["sar"]).cells`."""
    result = call("reproduce", reproduce_tables, overrides, options)
    return or_raise(result) if result._strict else result
