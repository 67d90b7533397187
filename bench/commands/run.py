"""Fit one algorithm on one split, and evaluate it."""

from collections.abc import Sequence

from bench.config.composer import Composer
from bench.config.overrides import Config
from bench.config.sweeps import name_details, shared_settings
from bench.data.sources.source import SourceSpec
from bench.evaluation.checks import check_ids
from bench.evaluation.settings import evaluator_for
from bench.execution.results import Fit
from bench.execution.runner import open_runner
from bench.plugins.model import Model
from bench.plugins.resolving import resolve_model
from bench.plugins.settings import ModelSpec
from bench.protocols.protocol import PreparedSplit, Protocol
from bench.report.command_results import DryRunResult, Failed, RunResult
from bench.report.result import Result
from bench.studies.filing import Filing
from bench.studies.kept_model import KeptModel
from bench.studies.model_plan import ModelPlan, check_device
from bench.studies.settings import FitSettings
from bench.studies.study import Study, is_on_disk
from bench.support.errors import InputError

_IN_A_RUNS_NAME = ("dataset.name", "dataset.path", "algorithm.name", "seed")


class RunSettings(FitSettings):
    dataset: SourceSpec
    algorithm: ModelSpec


def settings_of(config: Config, composer: Composer) -> RunSettings:
    return composer.settings(RunSettings, config)


def _plan(sweep: Sequence[RunSettings], keep_model: bool) -> tuple[Study[ModelPlan], dict[ModelPlan, Filing]]:
    """Every run is checked before any data is read, and each split is made once."""
    models = [resolve_model(settings.algorithm, settings.config_folders) for settings in sweep]
    evaluators = [
        evaluator_for(settings, settings.config_folders, settings.dataset.as_ratings().side_format)
        for settings in sweep
    ]
    for settings in sweep:
        check_device(settings)
    study = Study[ModelPlan](sources=[settings.dataset for settings in sweep])
    splits_by_protocol, filings = dict[str, list[PreparedSplit]](), {}
    details = name_details(sweep, _IN_A_RUNS_NAME)
    for settings, model, evaluator, detail in zip(sweep, models, evaluators, details, strict=True):
        source = settings.dataset
        if settings.dry_run and not is_on_disk(source):
            study.unplanned.append(f"{model.shown} on {source.title}")
            continue
        protocol = repr([source, *(getattr(settings, name) for name in Protocol.model_fields)])
        if protocol not in splits_by_protocol:
            splits_by_protocol[protocol] = settings.prepare(source)
        splits = splits_by_protocol[protocol]
        check_ids(evaluator, splits[0].split.test, source.as_ratings().ids, "dataset.ids")
        plan = ModelPlan(settings, model, splits, [evaluator], keep_model=keep_model)
        study.plans.append(plan)
        filings[plan] = Filing("run", detail=detail)
    return study, filings


def _result(fit: Fit, model: Model) -> Result:
    if fit.error:
        return Failed.of(fit, {"metrics": {}})
    return RunResult(fit.evaluation, fit.reused, model=KeptModel(fit.kept, model) if fit.kept else None)


def execute_sweep(sweep: Sequence[RunSettings], keep_model: bool = False) -> list[Result]:
    """A result for each run. With `keep_model` they train in this process, and hold the fitted object."""
    shared = shared_settings(sweep)
    if keep_model and shared.executor.name == "dask":
        raise InputError("keep_model needs the fit in this process, so it does not go with executor=dask.")
    study, filings = _plan(sweep, keep_model)
    if shared.dry_run:
        return [DryRunResult.of(study.dry_run(shared.destination, filings.__getitem__))]
    with open_runner(shared) as runner:
        results = study.results(runner, filings.__getitem__)
    return [_result(result.fits[0], plan.model) for plan, result in results.items()]
