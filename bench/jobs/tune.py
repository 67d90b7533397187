"""Choose an algorithm's settings on a validation part, then refit and test once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any

import pandas as pd
from pydantic import Field

from bench.config.composer import Composer
from bench.config.overrides import Settings
from bench.config.settings import Judging, typed
from bench.errors import InputError, RunError
from bench.fitting.algorithm import resolve_algorithm
from bench.jobs.result import call
from bench.jobs.run import RunResult, RunSettings
from bench.jobs.sweeps import in_order
from bench.metrics.settings import Suite
from bench.metrics.suites import plan_metrics
from bench.report.comparison_tables import settings_text
from bench.report.grid import Grid, as_markdown, figure
from bench.running.fit_jobs import Prepared, Purpose, fit_job, fitted_to
from bench.running.judgement import Judgement
from bench.running.tuning import Study, search_space, trial_data, tune_algorithm
from bench.spec import Count

MAX_TRIALS = 100_000


class Tuning(Judging):
    objective: Any
    validation_users: Count | None

    def trial_judgement(self, judgement: Judgement, composer: Composer) -> Judgement:
        objective = plan_metrics(Suite(names=(self.objective,)), self.k[:1], self.convention, composer.folders)
        return replace(judgement, metrics=objective, brief=True)


class TuneSettings(RunSettings, Tuning):
    trials: Annotated[Count, Field(le=MAX_TRIALS)]


@dataclass(frozen=True, repr=False)
class TuneResult(RunResult):
    """The test of the best settings, as a run's result, with the study that chose them."""

    _study: Study
    _objective: str

    @property
    def best(self) -> dict[str, Any]:
        return self._study.best

    @property
    def trials(self) -> pd.DataFrame:
        """Each trial's number, validation value and settings."""
        return pd.DataFrame(
            [{"number": own["number"], "value": own["value"]} | own["settings"] for own in self._study.trials]
        )

    def _document(self) -> dict[str, Any]:
        study = self._study
        chosen = {"best": study.best, "validation": {self._objective: study.value}, "trials": study.trials}
        return super()._document() | chosen | {"study_run_id": study.run_id}

    def __str__(self) -> str:
        rows = [
            [str(own["number"]), settings_text(own["settings"]), figure(own["value"])] for own in self._study.trials
        ]
        notes = [f"Best: {settings_text(self.best)}. It was refitted, and tested once:"]
        trials = Grid("Trials, on the validation part", ["trial", "settings", self._objective], rows, notes, labels=2)
        return f"{as_markdown(trials)}\n{super().__str__()}"


def plan_tuning(config: Settings, composer: Composer) -> Callable[[], TuneResult]:
    """Check everything, and return the job."""
    settings = typed(TuneSettings, config)
    algorithm, judgement = (
        resolve_algorithm(settings.algorithm, composer.folders),
        settings.judgement(composer),
    )
    objective, resources = settings.trial_judgement(judgement, composer), settings.resources()
    if not algorithm.broken and not search_space(algorithm):
        raise InputError(
            f"{algorithm.label} has nothing to tune: its search space is empty, or every setting in it was given. "
            "A class brings one as search_space = {'NAME': {'low': 1, 'high': 9}}."
        )
    data = Prepared.load(settings.dataset, settings.split)
    inner = trial_data(data, settings.validation_users)
    fitted_to(judgement, data, algorithm)
    fitted_to(objective, inner, algorithm)

    def tune_and_test() -> TuneResult:
        if algorithm.broken:
            raise RunError(f"{algorithm.label} could not be imported.\n{algorithm.broken}")
        with settings.runner() as runner:
            study = tune_algorithm(runner, inner, algorithm, objective, settings.trials, settings.seed, resources)
            purpose = Purpose("run", {"study_run_id": study.run_id})
            job = fit_job(data, algorithm.with_settings(study.best), settings.seed, resources, [judgement], purpose)
            (outcome,) = in_order(runner, [job])
        if outcome.error:
            raise RunError(f"The best settings, {settings_text(study.best)}, failed when refitted.")
        return TuneResult(outcome.records[0], outcome.artifacts[0], outcome.reused, study, objective.metrics[0].label)

    return tune_and_test


def tune(*overrides: str, **options: Any) -> TuneResult:
    """Tune one algorithm: `tune(dataset=frame, algorithm="ials", trials=30).best`."""
    return call("tune", lambda config, composer: plan_tuning(config, composer)(), overrides, options)
