"""Algorithms on data sets, over splits and seeds: what `compare`, `tune` and a paper's table share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from bench.config.composer import Composer
from bench.config.overrides import Settings
from bench.config.settings import Judging, OneDataset, Testing, Training, typed
from bench.data.datasets import Dataset
from bench.errors import InputError
from bench.jobs.rehearsal import Planned
from bench.metrics.settings import Suite
from bench.metrics.suites import plan_metrics
from bench.plugins.algorithm import Algorithm
from bench.running.fit_jobs import Purpose, check_protocol, fit_job, fitted_to
from bench.running.judgement import Judgement
from bench.running.protocol import Prepared, Protocol
from bench.running.resolving import with_settings
from bench.running.runner import Job, Runner
from bench.running.search_space import search_space
from bench.running.tuning import Search, Tuned, can_prune
from bench.spec import Count, CountOrZero, Seed, Spec, as_list
from bench.tracking.store import Store

MAX_TRIALS = 100_000
Entries = Annotated[tuple[Any, ...], BeforeValidator(as_list), Field(min_length=1)]


class Tuning(Training, Judging, Protocol):
    objective: Any
    validation_users: Count | None
    prune: bool
    seed: Seed

    def trial_judgement(self, judgement: Judgement, composer: Composer) -> Judgement:
        objective = plan_metrics(Suite(names=(self.objective,)), self.k[:1], self.convention, composer.folders)
        return replace(judgement, metrics=objective, brief=True)


class Budget(Spec):
    trials: Annotated[CountOrZero, Field(le=MAX_TRIALS)]


class StudySettings(Tuning, Testing, Budget):
    study: str | None
    dataset: dict[str, Any]
    datasets: Entries | None
    algorithms: Entries
    seeds: Annotated[Count, Field(le=1_000)]
    splits: Annotated[Count, Field(le=1_000)]
    copy_data: bool
    warm_rows_only: bool | None

    def on_the_same_rows(self, judgement: Judgement, algorithms: Iterable[Algorithm]) -> Judgement:
        """If only some models predict for cold users and items, those rows count for none."""
        abilities = {model.label: model.abilities for model in algorithms if not model.broken}
        cold_too = {label: able.predicts_unknown for label, able in abilities.items() if able.predicts}
        is_uneven = len(set(cold_too.values())) > 1
        if is_uneven and self.warm_rows_only is False:
            unable = next(label for label, is_able in cold_too.items() if not is_able)
            raise InputError(
                f"{unable} predicts nothing for a user or item without a training row, and other models do. "
                "With warm_rows_only=false they would be judged on different rows."
            )
        return replace(judgement, warm_rows_only=is_uneven or bool(self.warm_rows_only))

    def all_datasets(self, composer: Composer) -> list[Dataset]:
        """What was set for dataset, such as a filter, holds for each of datasets unless its entry says otherwise."""
        configs = [self.dataset]
        if self.datasets is not None:
            default = composer.group("dataset", self.dataset["name"])
            shared = {key: value for key, value in self.dataset.items() if default.get(key) != value}
            entries = [entry if isinstance(entry, dict) else {"name": entry} for entry in self.datasets]
            configs = [composer.group("dataset", shared | entry) for entry in entries]
        datasets = [typed(OneDataset, {"dataset": config}).dataset for config in configs]
        self.but(reference=None).check_labels([dataset.title for dataset in datasets])
        return datasets

    def algorithm_configs(self, composer: Composer) -> dict[str, tuple[Settings, int]]:
        """By label, with each one's budget of trials. Nothing is imported yet."""
        found = []
        for entry in self.algorithms:
            entry, budget = dict(entry) if isinstance(entry, dict) else {"name": entry}, {"trials": self.trials}
            budget = {"trials": entry.pop("trials")} if "trials" in entry else budget
            config = composer.group("algorithm", entry)
            found.append((str(config.get("_label_") or config["_name_"]), (config, typed(Budget, budget).trials)))
        self.check_labels([label for label, _ in found])
        return dict(found)


@dataclass(eq=False)
class Entry:
    """One algorithm on the splits of one data set. It is checked when it is made, and trains nothing until asked."""

    settings: Tuning
    algorithm: Algorithm
    splits: list[Prepared]
    judgements: list[Judgement]
    objective: Judgement | None = None
    trials: int = 0
    seeds: int = 1
    tuned: list[Tuned] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.seeds = 1 if self.algorithm.abilities.deterministic else self.seeds
        self.resources, self.searches = self.settings.resources(), list[Search]()
        if self.algorithm.abilities.lists_only and len(self.splits) > 1:
            raise InputError(f"{self.algorithm.label} holds the lists of one split, so it does not go with splits.")
        check_protocol(self.splits[0], self.algorithm)
        for data in self.splits:
            for judgement in self.judgements:
                fitted_to(judgement, data, self.algorithm)
            if self.trials and self.objective:
                inner = data.for_trials(self.settings.validation_users)
                fitted_to(self.objective, inner, self.algorithm)
                budget = (
                    self.trials,
                    self.settings.seed,
                    self.resources,
                    self.settings.prune and can_prune(self.algorithm),
                )
                self.searches.append(Search(inner, self.algorithm, self.objective, *budget))

    @property
    def chosen(self) -> list[Algorithm]:
        """For each split. Each is tuned on its own training rows, which are other splits' test rows."""
        return [with_settings(self.algorithm, own.best) for own in self.tuned] or [self.algorithm] * len(self.splits)

    def tune(self, runner: Runner) -> None:
        self.tuned = [search.run(runner) for search in self.searches]

    def jobs(self, purpose: Purpose) -> list[Job]:
        """Split by split, and within each, seed by seed."""
        jobs: list[Job] = []
        for number, (data, algorithm) in enumerate(zip(self.splits, self.chosen, strict=True)):
            for seed in range(self.settings.seed, self.settings.seed + self.seeds):
                tags = (
                    {"draw": f"{len(jobs) + 1}/{len(self.splits) * self.seeds}"}
                    if purpose.experiment == "reproduce"
                    else {}
                )
                detail = purpose.detail + (f", split {number + 1}" if len(self.splits) > 1 else "")
                own = replace(purpose, tags=(purpose.tags or {}) | tags, detail=detail)
                jobs.append(fit_job(data, algorithm, seed, self.resources, self.judgements, own))
        return jobs

    def rehearsed(self, store: Store | None) -> Iterator[Planned]:
        found = [search.stored(store) if store else None for search in self.searches]
        left = sum(self.trials - len(own.trials if own else ()) for own in found)
        if left:
            yield f"{left} trials of {self.algorithm.shown} on {self.splits[0].title}, and then its best settings"
        else:
            self.tuned = [own for own in found if own]
            yield from self.jobs(Purpose(""))


def budget_of(algorithm: Algorithm, trials: int) -> int:
    """One with nothing to tune has none."""
    return trials if trials and not algorithm.broken and search_space(algorithm) else 0


def check_pruning(settings: Tuning, tuned: Iterable[Algorithm]) -> None:
    if settings.prune and not any(map(can_prune, tuned)):
        raise InputError("prune=true needs trials, and an algorithm with a setting called epochs.")
