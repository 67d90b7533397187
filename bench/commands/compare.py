"""Compare algorithms over seeds and data sets, on the same splits."""

from collections.abc import Sequence
from dataclasses import replace

from bench.config.study_configs import study_settings
from bench.config.sweeps import name_details
from bench.execution.runner import Runner, open_runner
from bench.final_lists.in_comparisons import chosen_model, refuse_lists_that_saw_the_test, settings_of_lists
from bench.final_lists.making import ListSettings, make_lists, plan_lists
from bench.plugins.model import Model
from bench.report.command_results import ComparisonResult, DryRunResult, Failed
from bench.report.comparison_files import save_comparison
from bench.report.lists_result import RecommendResult
from bench.report.result import Result
from bench.report.writing import write_report
from bench.studies.filing import Filing
from bench.studies.model_comparison import compare_results, plan_comparison
from bench.studies.model_plan import ModelPlan
from bench.studies.paper_export import export_paper
from bench.studies.run_titles import title_of
from bench.studies.settings import StudySettings
from bench.studies.stored_comparisons import comparison_folder, comparison_key, grounds_of, stored_comparison
from bench.studies.study import Study
from bench.support.errors import RunError, StoreError
from bench.support.labels import short_label
from bench.support.messages import say
from bench.tracking.records import RunDescription
from bench.tracking.store import Store

settings_of = study_settings


def _compare(
    runner: Runner, settings: StudySettings, study: Study[ModelPlan], key: str, detail: str
) -> ComparisonResult:
    entries = [
        f"{model.entry} by {' and '.join(model.varied)}" if model.varied else short_label(model.label)
        for model in settings.algorithms
    ]
    models = ", ".join(dict.fromkeys(entries))
    datasets = ", ".join(source.title for source in settings.datasets)
    tags = {"kind": "comparison", "dataset": datasets, "key": key}
    name, budget = f"{models} on {datasets}{detail}", {"trials": settings.trials} if settings.trials else {}
    title = title_of(name, study.plans[0].splits[0], None, **budget)
    run_id = runner.store.start(RunDescription("compare", name, tags, settings.params, title=title))
    results = study.results(runner, lambda plan: Filing("compare", parent=run_id, detail=detail))
    comparison = compare_results(settings, results)
    paper = export_paper(settings, study.plans, comparison, runner)
    return save_comparison(runner.store, run_id, comparison, paper, grounds_of(runner))


def _stored_or_new(runner: Runner, settings: StudySettings, study: Study[ModelPlan], detail: str) -> ComparisonResult:
    key = comparison_key(settings, study)
    stored = None if settings.force else stored_comparison(runner.store, key, study)
    if stored is None:
        return _compare(runner, settings, study, key, detail)
    say("The same comparison is stored, so nothing is computed. force=true makes it anew.")
    if not (runner.store.workspace.folder / "report.html").exists():
        write_report(runner.store)
    run_id, comparison = stored
    return ComparisonResult(run_id, comparison_folder(runner.store, run_id), comparison)


def _final_lists(lists: ListSettings, model: Model, store: Store) -> Result:
    try:
        made = RecommendResult(*make_lists(plan_lists(lists, model), store))
    except StoreError:
        raise
    except RunError as error:
        return Failed(str(error))
    write_report(store)
    return made


def _carry_out(settings: StudySettings, study: Study[ModelPlan], lists: ListSettings | None, detail: str) -> Result:
    if settings.dry_run:
        return DryRunResult.of(study.dry_run(settings.destination))
    with open_runner(settings) as runner:
        refuse_lists_that_saw_the_test(study.plans, runner.store)
        result = _stored_or_new(runner, settings, study, detail)
        if lists is None:
            return result
        if not result._comparison.passes:
            say(f"{lists.output} is not written, as the comparison did not pass.")
            return result
        model = chosen_model(settings, study.plans, result._comparison)
        return replace(result, lists=_final_lists(lists, model, runner.store))


def execute_sweep(sweep: Sequence[StudySettings]) -> list[Result]:
    """A comparison for each of the settings. A model that fails is left out of its comparison."""
    studies = [plan_comparison(settings) for settings in sweep]
    lists = [settings_of_lists(settings, study.plans) for settings, study in zip(sweep, studies, strict=True)]
    details = name_details(sweep, ("dataset.name", "dataset.path"))
    return [_carry_out(*planned) for planned in zip(sweep, studies, lists, details, strict=True)]
