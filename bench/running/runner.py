"""Carrying out jobs: reuse what is stored, compute the rest, and record everything."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

from bench.digest import digest
from bench.documents import plain, to_json
from bench.errors import InputError, RunError, StoreError
from bench.fitting.machine import Meter
from bench.fitting.task import Computed, Watch
from bench.messages import say, warn
from bench.plugins import dependencies
from bench.plugins.dependencies import Usage
from bench.running.executors.base import Executor, Work
from bench.running.live import LiveCurves
from bench.tracking.address import redacted
from bench.tracking.outbox import Outbox
from bench.tracking.records import Description, Record
from bench.tracking.store import Store

_TAGS_OF_THE_FIT = ("version.", "hardware", "blind")


@dataclass(frozen=True)
class Evaluation:
    """One judgement of a fit, stored as a run of its own.

    `key` digests all that is known to decide its values. `places` are those of the user's own metrics in it.
    """

    description: Description
    key: str
    compute: Callable[[Any], Computed]
    places: AbstractSet[str] = frozenset()


@dataclass(frozen=True, eq=False)
class Job:
    """`negatives` digests the sampled candidates whose scores it needs. They are no part of the fit's key.

    Neither is `place`, which says where a plug-in lies.
    """

    work: Work
    description: Description
    evaluations: tuple[Evaluation, ...]
    force: bool = False
    negatives: str | None = None
    place: str = ""

    @cached_property
    def key(self) -> str:
        return self.work.task.key(self.work.data)

    def is_served_by(self, tags: Mapping[str, Any]) -> bool:
        is_deep_enough = tags["key"] == self.key and int(tags["depth"]) >= self.work.task.depth
        return is_deep_enough and self.negatives in (None, tags.get("negatives"))


@dataclass(frozen=True)
class Outcome:
    """`records` and `artifacts` follow the job's evaluations, and are empty after an error.

    `fit` is None if the store would not take it. `usages` are what its plug-in used.
    """

    job: Job
    fit: Record | None
    reused: bool
    records: tuple[Record, ...] = ()
    artifacts: tuple[dict[str, bytes], ...] = ()
    error: str | None = None
    kept: Any = None
    usages: tuple[Usage, ...] = ()


def by_fit(jobs: Sequence[Job]) -> dict[Job, list[Job]]:
    """The jobs that one fit can serve, under a job that asks for all that they do."""
    sampled = {job.key: job for job in jobs if job.negatives}
    groups: dict[tuple[str, str, str | None], list[Job]] = {}
    for job in jobs:
        groups.setdefault((job.key, job.place, job.negatives or sampled.get(job.key, job).negatives), []).append(job)
    leaders = {}
    for group in groups.values():
        first, depth = max(group, key=lambda job: bool(job.negatives)), max(job.work.task.depth for job in group)
        if depth > first.work.task.depth:
            first = replace(first, work=first.work._replace(task=replace(first.work.task, depth=depth)))  # type: ignore[type-var]
        leaders[first] = group
    return leaders


def usages_in(artifacts: Mapping[str, bytes]) -> list[Usage]:
    return dependencies.decode_usages(artifacts.get(dependencies.FILE_NAME, b"[]"))


def is_current(store: Store, record: Record, places: AbstractSet[str]) -> bool:
    """Whether all that users' code used for this run is still as it was. `places` are those of that code now."""
    if dependencies.FILE_NAME not in record.checksums:
        return True
    stored = store.artifacts(record, dependencies.FILE_NAME)
    return stored is not None and all(usage.holds_for(places) for usage in usages_in(stored))


def stored_fits(store: Store, leader: Job, group: list[Job]) -> list[Record]:
    """The fits that can serve this group, newest first."""
    if any(job.force for job in group):
        return []
    fits = (fit for fit in store.search(key=leader.key) if leader.is_served_by(fit.tags))
    return [fit for fit in fits if is_current(store, fit, {leader.place})]


class Runner:
    """`fits` and `usages` gather all that its results have rested on so far."""

    def __init__(self, store: Store, executor: Executor) -> None:
        self.store, self.executor = store, executor
        self.outage: Exception | None = None
        self.fits: dict[str, Record] = {}
        self.usages: list[Usage] = []

    def run(self, jobs: Sequence[Job], announce: Callable[[list[Job]], None] | None = None) -> Iterator[Outcome]:
        """Yield outcomes as they arise. `announce` first gets the jobs that need training."""
        groups = by_fit(jobs)
        stored = {leader: stored_fits(self.store, leader, group) for leader, group in groups.items()}
        refused = self.store.refused_fits()
        waiting = [
            leader
            for leader, fits in stored.items()
            if not (fits or leader.force) and any(map(leader.is_served_by, refused))
        ]
        if announce:
            announce([leader for leader, fits in stored.items() if not fits and leader not in waiting])
        for leader in waiting:
            yield from self._waiting(groups.pop(leader))
        for leader, fits in stored.items():
            if found := self.store.first_whole(fits):
                yield from self._evaluate(groups.pop(leader), *found, reused=True)
        yield from self._compute(groups)
        if self.outage:
            raise self.outage

    def _waiting(self, group: list[Job]) -> list[Outcome]:
        error = (
            f"It is trained, and waits until the store at {self.store.address} takes it. "
            "Try again later, or add force=true to train it anew."
        )
        return [Outcome(job, None, False, error=error) for job in group]

    def _store_answers(self) -> bool:
        try:
            self.store.experiments()
        except Exception:
            return False
        return True

    def _note_failure(self, error: Exception, name: str) -> None:
        """A remote store that still answers has refused only this run. Otherwise fits go on without it."""
        if not self.store.external_uri or isinstance(error, InputError):
            raise error
        if self._store_answers():
            warn(f"The store at {self.store.address} did not take {name}: {redacted(str(error))[:200]}")
        else:
            warn(f"The store at {self.store.address} fails. Fits are kept on disk, and the next command sends them.")
            self.outage = error

    def _compute(self, groups: dict[Job, list[Job]]) -> Iterator[Outcome]:
        store, leaders, live = self.store, list(groups), dict[int, tuple[Description, LiveCurves]]()
        outbox = Outbox(store.workspace.folder, store.address)

        def started(number: int) -> Watch:
            job, run_id = leaders[number], None
            say(f"Training {job.description.name}")
            versions = {f"version.{name}": version for name, version in job.work.task.libraries.items()}
            tags = {"kind": "fit", "key": job.key, "depth": job.work.task.depth, "negatives": job.negatives}
            description = replace(job.description, tags=job.description.tags | versions | tags)
            try:
                run_id = None if self.outage else store.start(description)
            except Exception as error:
                self._note_failure(error, description.name)
            live[number] = description, LiveCurves(store, run_id)
            return live[number][1].add

        def finish(description: Description, curves: LiveCurves, computed: Computed) -> Record | None:
            """The fit's run, unless a remote store lacks it. Then it waits in the outbox."""
            if store.external_uri and not computed.error:
                outbox.put(curves.run_id, store.workspace.process, description, computed)
            if self.outage or not curves.has_run:
                return None
            try:
                fit = store.finish(curves.run_id, replace(computed, curves=curves.rest_of(computed), kept=None))
            except Exception as error:
                self._note_failure(error, description.name)
                return None
            outbox.remove(curves.run_id)
            return fit

        try:
            for number, computed in self.executor.run([leader.work for leader in leaders], started):
                (description, curves), group = live.pop(number), groups[leaders[number]]
                curves.ended.set()
                computed.artifacts["config.json"] = to_json(description.params)
                fit = finish(description, curves, computed)
                if computed.error:
                    say(f"Failed: {description.name}\n{computed.error}")
                    yield from (Outcome(job, fit, False, error=computed.error) for job in group)
                elif fit:
                    outcomes = self._evaluate(group, fit, computed.artifacts, reused=False)
                    yield from (replace(outcome, kept=computed.kept) for outcome in outcomes)
                elif not self.outage:
                    yield from self._waiting(group)
        finally:
            for _, curves in live.values():
                curves.abandon()

    def _evaluate(self, jobs: list[Job], fit: Record, artifacts: dict[str, bytes], reused: bool) -> Iterator[Outcome]:
        outputs = cache(lambda: jobs[0].work.task.decode(artifacts, jobs[0].work.data))
        self.fits[fit.run_id] = fit
        for job in jobs:
            if self.outage:
                return
            try:
                evaluated = [self._one(job, evaluation, fit, outputs, reused) for evaluation in job.evaluations]
            except Exception as error:
                if isinstance(error, RunError) and not isinstance(error, StoreError):
                    say(f"Failed: the evaluation of {job.description.name}\n{error}")
                else:
                    self._note_failure(error, f"the evaluation of {job.description.name}")
                if not self.outage:
                    yield Outcome(job, fit, reused, error=redacted(str(error)))
                continue
            records, files = zip(*evaluated, strict=True)
            usages = tuple(usage for stored in (artifacts, *files) for usage in usages_in(stored))
            self.usages += usages
            yield Outcome(job, fit, reused, records, files, usages=usages)

    def _one(
        self, job: Job, evaluation: Evaluation, fit: Record, outputs: Callable[[], Any], reused: bool
    ) -> tuple[Record, dict[str, bytes]]:
        asked, store = evaluation.description, self.store
        tags, params = job.description.tags | asked.tags, job.description.params | asked.params
        key = digest(fit.run_id, evaluation.key, asked.experiment, asked.parent, plain(tags), plain(params))
        if reused:
            current = [record for record in store.search(key=key) if is_current(store, record, evaluation.places)]
            if found := store.first_whole(current):
                return store.touch(found[0]), found[1]
        note = f"Scores [its fit](#/experiments/{fit.experiment_id}/runs/{fit.run_id}?workflowType=machine_learning)."
        tags |= {name: value for name, value in fit.tags.items() if name.startswith(_TAGS_OF_THE_FIT)}
        tags |= {"kind": "evaluation", "key": key, "fit_run_id": fit.run_id, "mlflow.note.content": note}
        dataset = job.description.dataset and job.description.dataset | {"parts": {}}
        description = replace(asked, tags=tags, params=params, dataset=dataset)
        costs = {name: value for name, value in fit.values.items() if name.startswith(("time/", "memory/", "count/"))}
        return record_computation(store, description, lambda: evaluation.compute(outputs()), costs)


def record_computation(
    store: Store, description: Description, compute: Callable[[], Computed], costs: dict[str, float] | None = None
) -> tuple[Record, dict[str, bytes]]:
    """Store a computation as one run, with its time and config."""
    meter = Meter()
    try:
        with meter.phase("evaluate"):
            computed = compute()
    except RunError as error:
        store.finish(store.start(description), Computed(error=str(error)))
        raise
    computed.metrics |= meter.readings | (costs or {})
    computed.artifacts["config.json"] = to_json(description.params)
    return store.finish(store.start(description), computed), computed.artifacts
