"""Choose an algorithm's settings on a validation part, then refit and test once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import pandas as pd
from pydantic import Field

from bench.config.composer import Composer
from bench.config.overrides import Settings
from bench.config.settings import typed
from bench.data.datasets import DatasetSpec
from bench.errors import InputError, RunError
from bench.jobs.rehearsal import is_on_disk, rehearse
from bench.jobs.result import Result
from bench.jobs.run import RunResult
from bench.jobs.study import MAX_TRIALS, Entry, Tuning, check_pruning
from bench.jobs.sweeps import attempt, in_order
from bench.report.grid import as_markdown
from bench.report.study_tables import trials_grid
from bench.running.fit_jobs import Purpose, check_ids
from bench.running.resolving import resolve_algorithm
from bench.running.search_space import search_space
from bench.running.tuning import Tuned, settings_text
from bench.spec import Count


class TuneSettings(Tuning):
    dataset: DatasetSpec
    algorithm: dict[str, Any]
    trials: Annotated[Count, Field(le=MAX_TRIALS)]


@dataclass(frozen=True, repr=False)
class TuneResult(RunResult):
    """The test of the best settings, as a run's result, with the study that chose them."""

    _study: Tuned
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
        notes = [f"Best: {settings_text(self.best)}. It was trained anew, and tested once:"]
        return f"{as_markdown(trials_grid(self._study.trials, self._objective, notes))}\n{super().__str__()}"


def plan_tuning(config: Settings, composer: Composer) -> Callable[[], Result]:
    """Check everything, and return the job."""
    settings = typed(TuneSettings, config)
    algorithm = resolve_algorithm(settings.algorithm, composer.folders)
    judgement = settings.judgement(composer, settings.dataset.as_ratings().side_format)
    objective = settings.trial_judgement(judgement, composer)
    if not algorithm.broken and not search_space(algorithm):
        raise InputError(
            f"{algorithm.label} has nothing to tune: its search space is empty, or every setting in it was given. "
            "A class brings one as search_space = {'NAME': {'low': 1, 'high': 9}}."
        )
    check_pruning(settings, [algorithm])
    if settings.dry_run and not is_on_disk(settings.dataset):
        return lambda: rehearse(
            settings.destination, [settings.dataset], lambda _: [f"{settings.trials} trials of {algorithm.shown}"]
        )
    splits = settings.prepare(settings.dataset)
    check_ids(judgement, splits[0].split.test, splits[0].dataset.ids, "dataset.ids")
    entry = Entry(settings, algorithm, splits, [judgement.including(objective)], objective, settings.trials)

    def tune_and_test() -> Result:
        if algorithm.broken:
            raise RunError(f"{algorithm.label} could not be imported.\n{algorithm.broken}")
        if settings.dry_run:
            return rehearse(settings.destination, [settings.dataset], entry.rehearsed)
        with settings.runner() as runner:
            entry.tune(runner)
            (study,) = entry.tuned
            purpose = Purpose("run", {"study_run_id": study.run_id}, detail=f" ({settings_text(study.best)})")
            (outcome,) = in_order(runner, entry.jobs(purpose))
        if outcome.error:
            raise RunError(f"The best settings, {settings_text(study.best)}, failed when trained anew.")
        return TuneResult(outcome.records[0], outcome.artifacts[0], outcome.reused, study, objective.metrics[0].label)

    return tune_and_test


def tune_sweep(configs: Sequence[Settings], composer: Composer) -> list[Result]:
    return [attempt(job) for job in [plan_tuning(config, composer) for config in configs]]
