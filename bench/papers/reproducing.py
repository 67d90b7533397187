"""Running a paper's tables as one study, and judging each as it finishes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.data.sources.downloads import can_download, find
from bench.execution.planned import PlannedFit
from bench.execution.results import Fit
from bench.execution.runner import Runner
from bench.papers.cells import FAILED, JudgedTable, judge_table
from bench.papers.paper import Paper
from bench.papers.stored import record_paper
from bench.papers.table_plans import Loaders, TablePlan
from bench.studies.study import Plan, PlanResult, Study
from bench.support.messages import say
from bench.tracking.store import Store


@dataclass(frozen=True)
class Reproduced:
    """`trained` counts the fits that were not stored. `errors` say what failed."""

    tables: list[JudgedTable]
    trained: int
    errors: list[str]


def _check_code(paper: Paper, tables: Sequence[TablePlan], dry_run: bool) -> None:
    """Say which plug-ins the paper brings, and then import them. A dry run lets a reader see that list first."""
    files_by_table = {table: table.code_files() for table in tables}
    if files := sorted({str(file) for its_files in files_by_table.values() for file in its_files}):
        say(
            f"{Path(paper.file).name} {'would' if dry_run else 'will'} import and run this code, "
            f"with whatever it imports: {', '.join(files)}"
        )
    for table, its_files in files_by_table.items():
        if dry_run and its_files:
            table.skips_code = True
        else:
            table.check(table.runs if paper.built_in else table.table.runs)


def _announce_data(tables: Sequence[TablePlan]) -> None:
    for source in {repr(source): source for table in tables for source in table.asked_sources}.values():
        for file in source.published():
            if path := find(file):
                say(f"{source.title}: will read {path}")
            elif can_download(file):
                say(f"{source.title}: will download {file.name} ({file.size_in_words})")
            else:
                say(f"{source.title}: {file.name} is not on disk, and will not be downloaded")


def _announce_fits(fits: list[PlannedFit]) -> None:
    if not fits:
        say("Every fit is stored, so nothing will be trained.")
    counts_by_dataset: dict[str, Counter[str]] = defaultdict(Counter)
    for fit in fits:
        tags = fit.description.tags | fit.evaluations[0].description.tags
        counts_by_dataset[tags["dataset"]][tags["subject"] or tags["algorithm"]] += 1
    for dataset, counts in counts_by_dataset.items():
        subjects = (name if count == 1 else f"{name} ({count} fits)" for name, count in counts.items())
        say(f"{dataset}: will train {', '.join(subjects)}")


def paper_study(paper: Paper, tables: Sequence[TablePlan], dry_run: bool) -> Study[Plan]:
    """Check the tables' code and read their data. The cheapest table comes first, and in it the cheapest model."""
    _check_code(paper, tables, dry_run)
    if not dry_run:
        _announce_data(tables)
    loaders, study = Loaders(), Study[Plan](sources=[source for table in tables for source in table.asked_sources])
    for table in tables:
        table.load(loaders, only_on_disk=dry_run)
        study.unplanned += table.unplanned()
    for table in sorted(tables, key=lambda table: table.seconds):
        study.plans += sorted(table.runs_by_plan, key=lambda plan: plan.seconds)
    return study


def _record(store: Store, paper: Paper, tables: Sequence[TablePlan]) -> None:
    asked = {(table.table.name, *run) for table in tables for run in table.runs}
    missing = {table.table.name: [(*run, reason) for run, reason in table.missing.items()] for table in tables}
    record_paper(store, paper, asked, missing)


def _errors(tables: Sequence[TablePlan], results: dict[Plan, PlanResult]) -> list[str]:
    if not any(result.fits for result in results.values()):
        reasons = dict.fromkeys(reason for table in tables for reason in table.missing.values())
        return ["Nothing could be run.", *reasons]
    errors = [f"{FAILED}: {result.tuning_error}" for result in results.values() if result.tuning_error]
    failed = [fit for result in results.values() for fit in result.fits if fit.error]
    return errors + [f"{fit.planned.description.name} failed." for fit in failed]


def run_tables(
    runner: Runner,
    paper: Paper,
    tables: Sequence[TablePlan],
    study: Study[Plan],
    on_finished: Callable[[JudgedTable], None] | None = None,
) -> Reproduced:
    """Run the study that `paper_study` made of these tables. `on_finished` gets each table as soon as it is judged."""
    asked = [table for table in tables if table.runs]
    table_of = {plan: table for table in asked for plan in table.runs_by_plan}
    results, judged = dict[Plan, PlanResult](), dict[TablePlan, JudgedTable]()

    def judge(table: TablePlan) -> None:
        fits: list[Fit] = [fit for plan in table.runs_by_plan for fit in results[plan].fits]
        runs = [evaluation.run for fit in fits for evaluation in fit.evaluations]
        judged[table] = judge_table(paper, table.table, table.runs, runs, table.missing)
        if on_finished:
            on_finished(judged[table])

    _record(runner.store, paper, asked)
    for plan, result in study.run(runner, lambda plan: table_of[plan].filing(plan), _announce_fits):
        results[plan], table = result, table_of[plan]
        if error := result.tuning_error or next((fit.error for fit in result.fits if fit.error), None):
            table.missing |= dict.fromkeys(table.runs_by_plan[plan], f"{FAILED}: {error.splitlines()[-1]}")
        if all(plan in results for plan in table.runs_by_plan):
            judge(table)
    for table in asked:
        if table not in judged:  # none of its data is there
            judge(table)
    _record(runner.store, paper, asked)
    new_runs = {fit.run.run_id for result in results.values() for fit in result.fits if fit.run and not fit.reused}
    return Reproduced([judged[table] for table in asked], len(new_runs), _errors(asked, results))
