"""Compare algorithms over seeds and data sets, on the same splits."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

from bench.config.composer import Composer
from bench.config.overrides import Settings
from bench.config.settings import typed
from bench.digest import digest
from bench.documents import plain
from bench.errors import RunError, StoreError
from bench.jobs.conclusion import Comparison, Lineup, conclude, stored_comparison
from bench.jobs.handover import Handover
from bench.jobs.rehearsal import Planned, is_on_disk, rehearse
from bench.jobs.result import Result
from bench.jobs.study import Entry, StudySettings, budget_of, check_pruning
from bench.jobs.sweeps import attempt, details
from bench.messages import warn
from bench.plugins.tracing import own_code
from bench.running.contrasts import Entrant
from bench.running.fit_jobs import (
    Purpose,
    check_ids,
    is_blind,
)
from bench.running.judgement import Judgement
from bench.running.protocol import Prepared
from bench.running.resolving import resolve_algorithm
from bench.running.runner import Job, Runner
from bench.tracking.records import Description
from bench.tracking.store import Store
from bench.version import VERSION

ENOUGH_SEEDS = 5
_NO_PART_OF_A_RESULT = ("executor", "dry_run", "force")


class ComparisonPlan:
    """Checks everything when it is made, and trains nothing until it is called."""

    def __init__(self, config: Settings, composer: Composer, detail: str = "") -> None:
        self.settings = settings = typed(StudySettings, config)
        composer, self.detail = composer.for_study(settings.study), detail
        configs = settings.algorithm_configs(composer).values()
        self.algorithms = [resolve_algorithm(own, composer.folders) for own, _ in configs]
        budgets = [
            budget_of(algorithm, trials) for algorithm, (_, trials) in zip(self.algorithms, configs, strict=True)
        ]
        check_pruning(settings, compress(self.algorithms, budgets))
        self.datasets = settings.all_datasets(composer)
        judgement = settings.judgement(composer, self.datasets[0].as_ratings().side_format)
        objective = settings.trial_judgement(judgement, composer) if any(budgets) else None
        self.judgement = judgement.including(objective) if objective else judgement
        settings.resources()
        self.entries: dict[str, list[Entry]] = {}
        for dataset in (own for own in self.datasets if is_on_disk(own) or not settings.dry_run):
            splits = settings.prepare(dataset, settings.splits)
            check_ids(judgement, splits[0].split.test, splits[0].dataset.ids, "dataset.ids")
            self.entries[dataset.title] = [
                Entry(settings, algorithm, splits, [self.judgement], objective, trials, settings.seeds)
                for algorithm, trials in zip(self.algorithms, budgets, strict=True)
            ]
        if settings.seeds < ENOUGH_SEEDS and not all(algorithm.deterministic for algorithm in self.algorithms):
            one, few = "the noise of training is not counted at all", "a noisy model is called different too often"
            warn(f"With fewer than {ENOUGH_SEEDS} seeds, {one if settings.seeds == 1 else few}.")

    @property
    def _all(self) -> list[Entry]:
        return [entry for own in self.entries.values() for entry in own]

    @property
    def _key(self) -> str:
        """Of all that decides the comparison, so that asking for it again costs nothing."""
        asked = {name: own for name, own in self.settings.params.items() if name not in _NO_PART_OF_A_RESULT}
        fits = [[job.key, job.negatives] for entry in self._all for job in entry.jobs(Purpose(""))]
        searches = [[search.params, search.trials] for entry in self._all for search in entry.searches]
        code = own_code("bench.running.contrasts").digest, VERSION
        return digest(
            plain(asked), fits, plain(searches), self.judgement.key, code, [own.label for own in self.algorithms]
        )

    def _rehearsed(self, store: Store | None) -> Iterator[Planned]:
        for entry in self._all:
            yield from entry.rehearsed(store)
        absent = [dataset.title for dataset in self.datasets if dataset.title not in self.entries]
        yield from (f"{algorithm.shown} on {title}" for title in absent for algorithm in self.algorithms)

    def __call__(self) -> Result:
        if self.settings.dry_run:
            return rehearse(self.settings.destination, self.datasets, self._rehearsed)
        key = self._key
        with self.settings.runner() as runner:
            return (None if self.settings.force else stored_comparison(runner.store, key)) or self._run(runner, key)

    def _run(self, runner: Runner, key: str) -> Comparison:
        labels, titles = ", ".join(algorithm.shown for algorithm in self.algorithms), ", ".join(self.entries)
        tags = {"kind": "comparison", "dataset": titles, "key": key}
        parent = runner.store.start(
            Description("compare", f"{labels} on {titles}{self.detail}", tags, self.settings.params)
        )
        failures, jobs = dict[Entry, str](), dict[Entry, list[Job]]()
        for entry in self._all:
            try:
                entry.tune(runner)
                jobs[entry] = entry.jobs(Purpose("compare", parent=parent, detail=self.detail))
            except StoreError:
                raise
            except RunError as error:
                failures[entry] = str(error)
        outcomes = {outcome.job: outcome for outcome in runner.run([job for own in jobs.values() for job in own])}
        entrants = {entry: Entrant(entry.algorithm.label, _facts(entry), len(entry.splits)) for entry in self._all}
        for entry, own in jobs.items():
            # The seeds that survived would be a biased sample, so a model with a failure takes no part.
            if failed := [outcomes[job] for job in own if outcomes[job].error]:
                cause = str(failed[0].error).strip().splitlines()[-1]
                failures[entry] = f"{failed[0].job.description.name} failed: {cause}"
            for job in [] if failed else own:
                entrants[entry].add(outcomes[job].records[0], outcomes[job].artifacts[0])
        fields = [
            _lineup(title, self.judgement, own[0].splits, [entrants[entry] for entry in own])
            for title, own in self.entries.items()
        ]
        failed_rows = [
            {"algorithm": own.algorithm.label, "dataset": own.splits[0].title, "error": error}
            for own, error in failures.items()
        ]
        finished = {title: [entry for entry in own if entry not in failures] for title, own in self.entries.items()}
        versions = {
            name.removeprefix("version."): version
            for own in outcomes.values()
            for name, version in own.fit.tags.items()
            if name.startswith("version.")
        }
        handover = Handover(self.settings, finished, versions)
        return conclude(
            runner.store, parent, fields, self.judgement.metrics, self.settings, failed_rows, handover.files
        )


def _facts(entry: Entry) -> dict[str, Any]:
    first, pruned = entry.chosen[0], sum("pruned_at" in trial for own in entry.tuned for trial in own.trials)
    facts = {"name": first.name, "settings": first.settings, "budget": entry.trials, "pruned": pruned}
    facts |= {"study_run_id": entry.tuned[0].run_id if entry.tuned else None, "blind": is_blind(entry.splits[0], first)}
    return facts | ({"settings_by_split": [own.settings for own in entry.chosen]} if len(entry.tuned) > 1 else {})


def _lineup(title: str, judgement: Judgement, splits: list[Prepared], entrants: list[Entrant]) -> Lineup:
    first = splits[0]
    overlap = len(first.split.test) / len((first.split.refitted if first.refit else first.split).train)
    protocol = (
        first.in_words + judgement.in_words + (f"; the mean of {len(splits)} such splits" if len(splits) > 1 else "")
    )
    return Lineup(
        title, entrants, protocol, None if first.split.negatives is None else first.candidates.describe(), overlap
    )


def compare_sweep(configs: Sequence[Settings], composer: Composer) -> list[Result]:
    named = details(configs, ("dataset.name", "dataset.path"))
    return [
        attempt(plan)
        for plan in [ComparisonPlan(own, composer, detail) for own, detail in zip(configs, named, strict=True)]
    ]
