"""Compare algorithms over seeds and data sets, on the same splits."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from bench.config.composer import Composer
from bench.config.overrides import Settings
from bench.config.settings import OneDataset, Testing, Training, typed
from bench.data.specs import SplitSpec
from bench.errors import RunError
from bench.fitting.algorithm import Algorithm, resolve_algorithm
from bench.jobs.conclusion import Comparison, conclude
from bench.jobs.result import call, or_raise
from bench.jobs.tune import MAX_TRIALS, Tuning
from bench.messages import warn
from bench.running.contrasts import Entrant
from bench.running.fit_jobs import Prepared, Purpose, fit_job, fitted_to
from bench.running.runner import Job, Runner
from bench.running.tuning import search_space, trial_data, tune_algorithm
from bench.spec import Count, CountOrZero, Seed, Spec, as_list
from bench.tracking.store import Description

ENOUGH_SEEDS = 5
Entries = Annotated[tuple[Any, ...], BeforeValidator(as_list), Field(min_length=1)]


class Budget(Spec):
    trials: Annotated[CountOrZero, Field(le=MAX_TRIALS)]


class CompareSettings(Training, Tuning, Testing, Budget):
    study: str | None
    dataset: dict[str, Any]
    datasets: Entries | None
    split: SplitSpec
    algorithms: Entries
    seed: Seed
    seeds: Annotated[Count, Field(le=1_000)]


@dataclass(frozen=True)
class _Entry:
    algorithm: Algorithm
    trials: int


def _entry(entry: Any, trials: int, composer: Composer) -> _Entry:
    """An entry may have a budget of its own. One with nothing to tune has none."""
    if isinstance(entry, dict) and "trials" in entry:
        entry = dict(entry)
        trials = typed(Budget, {"trials": entry.pop("trials")}).trials
    algorithm = resolve_algorithm(composer.group("algorithm", entry), composer.folders)
    return _Entry(algorithm, trials if trials and not algorithm.broken and search_space(algorithm) else 0)


def _datasets(settings: CompareSettings, composer: Composer) -> list[Any]:
    if settings.datasets is None:
        return [typed(OneDataset, {"dataset": settings.dataset}).dataset]
    # What was set for dataset, such as a filter, holds for each of the list unless its entry says otherwise.
    default = composer.group("dataset", settings.dataset["name"])
    shared = {key: value for key, value in settings.dataset.items() if default.get(key) != value}
    entries = [entry if isinstance(entry, dict) else {"name": entry} for entry in settings.datasets]
    return [typed(OneDataset, {"dataset": composer.group("dataset", shared | entry)}).dataset for entry in entries]


class Contest:
    """Checks everything when it is made, and trains nothing until it is called."""

    def __init__(self, config: Settings, composer: Composer) -> None:
        self.settings = settings = typed(CompareSettings, config)
        composer = composer.for_study(settings.study)
        self.entries = [_entry(entry, settings.trials, composer) for entry in settings.algorithms]
        settings.check_labels([entry.algorithm.label for entry in self.entries])
        self.judgement, self.resources = settings.judgement(composer), settings.resources()
        is_tuned = any(entry.trials for entry in self.entries)
        self.objective = settings.trial_judgement(self.judgement, composer) if is_tuned else self.judgement
        datasets = _datasets(settings, composer)
        settings.but(reference=None).check_labels([dataset.title for dataset in datasets])
        self.data = [Prepared.load(dataset, settings.split) for dataset in datasets]
        self.inner = {data: trial_data(data, settings.validation_users) for data in self.data if is_tuned}
        for data in self.data:
            for entry in self.entries:
                fitted_to(self.judgement, data, entry.algorithm)
                if entry.trials:
                    fitted_to(self.objective, self.inner[data], entry.algorithm)
        if settings.seeds < ENOUGH_SEEDS and not all(entry.algorithm.deterministic for entry in self.entries):
            cost = (
                "the noise of training is not counted at all"
                if settings.seeds == 1
                else "a noisy model is called different too often"
            )
            warn(f"With fewer than {ENOUGH_SEEDS} seeds, {cost}.")
        self.errors: list[str] = []

    def _tuned(self, runner: Runner, data: Prepared, entry: _Entry) -> tuple[Algorithm, str | None]:
        if not entry.trials:
            return entry.algorithm, None
        arguments = (entry.algorithm, self.objective, entry.trials, self.settings.seed, self.resources)
        study = tune_algorithm(runner, self.inner[data], *arguments)
        return entry.algorithm.with_settings(study.best), study.run_id

    def _jobs(self, runner: Runner, data: Prepared, entry: _Entry, parent: str) -> tuple[Entrant, list[Job]]:
        try:
            algorithm, study = self._tuned(runner, data, entry)
        except RunError as error:
            self.errors.append(str(error))
            return Entrant(entry.algorithm.label), []
        facts = {
            "name": algorithm.name,
            "settings": algorithm.settings,
            "budget": entry.trials,
            "study_run_id": study,
        }
        first, purpose = self.settings.seed, Purpose("compare", parent=parent)
        seeds = range(first, first + (1 if algorithm.deterministic else self.settings.seeds))
        return Entrant(algorithm.label, facts), [
            fit_job(data, algorithm, seed, self.resources, [self.judgement], purpose) for seed in seeds
        ]

    def __call__(self) -> Comparison:
        with self.settings.runner() as runner:
            return self._run(runner)

    def _run(self, runner: Runner) -> Comparison:
        labels, titles = (
            ", ".join(names) for names in ([e.algorithm.label for e in self.entries], [d.title for d in self.data])
        )
        tags = {"kind": "comparison", "dataset": titles}
        parent = runner.store.start(Description("compare", f"{labels} on {titles}", tags, self.settings.params))
        planned = {
            data.title: [self._jobs(runner, data, entry, parent) for entry in self.entries] for data in self.data
        }
        jobs = [job for own in planned.values() for _, entrant_jobs in own for job in entrant_jobs]
        outcomes = {outcome.job: outcome for outcome in runner.run(jobs)}
        for entrant, own_jobs in (pair for own in planned.values() for pair in own):
            failed = [f"{job.description.name} failed." for job in own_jobs if outcomes[job].error]
            self.errors += failed
            # The seeds that survived would be a biased sample, so a model with a failure takes no part.
            for job in [] if failed else own_jobs:
                entrant.add(outcomes[job].records[0], outcomes[job].artifacts[0])
        entrants = {title: [entrant for entrant, _ in own] for title, own in planned.items()}
        return conclude(runner.store, parent, entrants, self.judgement.metrics, self.settings, self.errors)


def compare(*overrides: str, **options: Any) -> Comparison:
    """Compare algorithms: `compare(dataset=frame, algorithms=["ease", MyModel], seeds=5).tests`."""
    return or_raise(call("compare", lambda config, composer: Contest(config, composer)(), overrides, options))
