"""Choose an algorithm's settings on a validation part, then train it anew and test it once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import pandas as pd
from pydantic import Field

from bench.config.composer import Composer
from bench.config.overrides import Config
from bench.data.sources.source import SourceSpec
from bench.evaluation.checks import check_ids
from bench.evaluation.settings import evaluator_for
from bench.execution.runner import open_runner
from bench.plugins.resolving import resolve_model
from bench.plugins.settings import MAX_TRIALS, ModelSpec
from bench.report.command_results import DryRunResult, Failed, RunResult
from bench.report.grid import GridCell, as_markdown
from bench.report.result import Result
from bench.report.tuning_tables import trials_grid
from bench.studies.filing import Filing
from bench.studies.model_plan import ModelPlan, check_device
from bench.studies.settings import TuningSettings
from bench.studies.study import Study, is_on_disk
from bench.studies.trials import TuningResult, settings_text
from bench.studies.tuning import can_be_tuned, check_pruning, objective_for, tunings_for
from bench.support.errors import InputError
from bench.support.spec import Count


class TuneSettings(TuningSettings):
    dataset: SourceSpec
    algorithm: ModelSpec
    trials: Annotated[Count, Field(le=MAX_TRIALS)]


@dataclass(frozen=True, repr=False)
class TuneResult(RunResult):
    """The test of the best settings, as a run's result, with the tuning that chose them."""

    _tuning: TuningResult
    _objective: str

    @property
    def best(self) -> dict[str, Any]:
        """The chosen value of each tuned setting."""
        return self._tuning.best

    @property
    def trials(self) -> pd.DataFrame:
        """Each trial's number, validation value and settings."""
        trials = self._tuning.trials
        return pd.DataFrame([{"number": trial.number, "value": trial.value} | trial.settings for trial in trials])

    def _document(self) -> dict[str, Any]:
        return super()._document() | {
            "best": self.best,
            "validation": {self._objective: self._tuning.value},
            "trials": [trial.to_dict() for trial in self._tuning.trials],
            "study_run_id": self._tuning.run_id,
        }

    def __str__(self) -> str:
        notes = [f"Best: {settings_text(self.best)}. It was trained anew, and tested once:"]
        grid = trials_grid(self._tuning.trials, GridCell(self._objective), self._tuning.best_trial, notes, links={})
        return f"{as_markdown(grid)}\n{super().__str__()}"


def settings_of(config: Config, composer: Composer) -> TuneSettings:
    return composer.settings(TuneSettings, config)


def _plan(settings: TuneSettings) -> Study[ModelPlan]:
    source, model = settings.dataset, resolve_model(settings.algorithm, settings.config_folders)
    evaluator = evaluator_for(settings, settings.config_folders, source.as_ratings().side_format)
    objective = objective_for(settings, evaluator)
    if not (model.broken or can_be_tuned(model)):
        raise InputError(
            f"{model.label} has nothing to tune: its search space is empty, or every setting in it was given. "
            "A class brings one as search_space = {'NAME': {'low': 1, 'high': 9}}."
        )
    check_pruning(settings, [model])
    check_device(settings)
    if settings.dry_run and not is_on_disk(source):
        return Study(sources=[source], unplanned=[f"{settings.trials} trials of {model.shown}"])
    splits = settings.prepare(source)
    check_ids(evaluator, splits[0].split.test, source.as_ratings().ids, "dataset.ids")
    tunings = tunings_for(settings, model, splits, objective, settings.trials)
    return Study([ModelPlan(settings, model, splits, [evaluator.including(objective)], tunings=tunings)], [source])


def _filing(plan: ModelPlan) -> Filing:
    (tuning,) = plan.tuning_results
    return Filing("run", detail=f" ({settings_text(tuning.best)})")


def _tune_and_test(settings: TuneSettings, study: Study[ModelPlan]) -> Result:
    for plan in study.plans:
        if plan.model.broken:
            return Failed(f"{plan.model.label} could not be imported.\n{plan.model.broken}")
    if settings.dry_run:
        return DryRunResult.of(study.dry_run(settings.destination))
    with open_runner(settings) as runner:
        ((plan, result),) = study.results(runner, _filing).items()
    if result.tuning_error:
        return Failed(result.tuning_error)
    (tuning,), (fit,) = plan.tuning_results, result.fits
    if fit.error:
        return Failed(f"The best settings, {settings_text(tuning.best)}, failed when trained anew.")
    return TuneResult(fit.evaluation, fit.reused, tuning, plan.tunings[0].objective.metrics[0].label)


def execute_sweep(sweep: Sequence[TuneSettings]) -> list[Result]:
    """A tuned and tested model for each of the settings. One that fails stops no other."""
    studies = [_plan(settings) for settings in sweep]
    return [_tune_and_test(settings, study) for settings, study in zip(sweep, studies, strict=True)]
