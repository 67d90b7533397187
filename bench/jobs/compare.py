"""Compare algorithms over seeds and data sets, on the same splits."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

from bench.config.composer import Composer
from bench.config.overrides import Settings
from bench.config.settings import typed
from bench.digest import digest
from bench.documents import plain, to_json
from bench.errors import RunError, StoreError
from bench.jobs.conclusion import Comparison, Lineup, conclude, stored_comparison
from bench.jobs.handover import Handover
from bench.jobs.rehearsal import Planned, is_on_disk, rehearse
from bench.jobs.result import Result
from bench.jobs.study import Entry, StudySettings, budget_of, check_pruning
from bench.jobs.sweeps import attempt, details
from bench.messages import warn
from bench.plugins import dependencies
from bench.plugins.tracing import package_digest
from bench.running.contrasts import Entrant
from bench.running.fit_jobs import (
    Purpose,
    check_ids,
)
from bench.running.judgement import Judgement
from bench.running.protocol import Prepared
from bench.running.resolving import resolve_algorithm
from bench.running.runner import Job, Outcome, Runner
from bench.tracking.records import Description
from bench.tracking.store import Store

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
        judgement = judgement.including(objective) if objective else judgement
        self.judgement = settings.on_the_same_rows(judgement, self.algorithms)
        settings.resources()
        self.entries: dict[str, list[Entry]] = {}
        for dataset in (own for own in self.datasets if is_on_disk(own) or not settings.dry_run):
            splits = settings.prepare(dataset, settings.splits)
            check_ids(judgement, splits[0].split.test, splits[0].dataset.ids, "dataset.ids")
            self.entries[dataset.title] = [
                Entry(settings, algorithm, splits, [self.judgement], objective, trials, settings.seeds)
                for algorithm, trials in zip(self.algorithms, budgets, strict=True)
            ]
        if settings.seeds < ENOUGH_SEEDS and not all(
            algorithm.abilities.deterministic for algorithm in self.algorithms
        ):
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
        labels = [algorithm.label for algorithm in self.algorithms]
        return digest(plain(asked), fits, plain(searches), self.judgement.key, package_digest(), labels)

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
            places = {algorithm.code.place for algorithm in self.algorithms} | self.judgement.places
            stored = None if self.settings.force else stored_comparison(runner.store, key, places)
            return stored or self._run(runner, key)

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
        for entry, its_jobs in jobs.items():
            its_outcomes = [outcomes[job] for job in its_jobs]
            failed = [outcome for outcome in its_outcomes if outcome.error]
            if failed:  # the surviving seeds would be a biased sample
                cause = str(failed[0].error).strip().splitlines()[-1]
                failures[entry] = f"{failed[0].job.description.name} failed: {cause}"
            else:
                _add_distinct_fits(entrants[entry], entry, its_outcomes)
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
            for fit in runner.fits.values()
            for name, version in fit.tags.items()
            if name.startswith("version.")
        }
        handover = Handover(self.settings, finished, versions, runner.usages)
        evidence = {
            "fits.json": to_json({run_id: fit.tags["key"] for run_id, fit in runner.fits.items()}),
            dependencies.FILE_NAME: dependencies.encode_usages(runner.usages),
        }
        return conclude(
            runner.store, parent, fields, self.judgement.metrics, self.settings, failed_rows, handover, evidence
        )


def _add_distinct_fits(entrant: Entrant, entry: Entry, outcomes: list[Outcome]) -> None:
    """Seeds that gave the very same fits, as when a model seeds itself, count once: they say nothing of its noise."""
    outputs = [
        sorted(checksum for name, checksum in outcome.fit.checksums.items() if name.endswith(".parquet"))
        for outcome in outcomes
        if outcome.fit
    ]
    by_seed = [outputs[seed :: entry.seeds] for seed in range(entry.seeds)]  # the jobs go split by split
    distinct = [seed for seed in range(entry.seeds) if by_seed[seed] not in by_seed[:seed]]
    for number, outcome in enumerate(outcomes):
        if number % entry.seeds in distinct:
            entrant.add(outcome.records[0], outcome.artifacts[0])
    entrant.facts["blind"] = "blind" in outcomes[0].records[0].tags
    entrant.facts["seeds_tried"] = None if entry.algorithm.abilities.deterministic else entry.seeds


def _facts(entry: Entry) -> dict[str, Any]:
    first, pruned = entry.chosen[0], sum("pruned_at" in trial for own in entry.tuned for trial in own.trials)
    facts = {"name": first.name, "settings": first.settings, "budget": entry.trials, "pruned": pruned}
    facts |= {"study_run_id": entry.tuned[0].run_id if entry.tuned else None, "blind": False}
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
