"""Carrying out jobs: reuse what is stored, compute the rest, and record everything."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

from bench.digest import digest
from bench.documents import plain, to_json
from bench.errors import InputError, RunError, StoreError
from bench.fitting.machine import Meter
from bench.fitting.task import Computed, Watch
from bench.messages import say, warn
from bench.running.executors.base import Executor, Work
from bench.running.judgement import warn_of_ties
from bench.running.live import LiveCurves
from bench.tracking.outbox import Outbox
from bench.tracking.records import Description, Record
from bench.tracking.store import Store


@dataclass(frozen=True)
class Evaluation:
    """One judgement of a fit, stored as a run of its own. `key` digests all that decides its values."""

    description: Description
    key: str
    compute: Callable[[Any], Computed]


@dataclass(frozen=True, eq=False)
class Job:
    """`negatives` digests the sampled candidates whose scores it needs. They are no part of the fit's key."""

    work: Work
    description: Description
    evaluations: tuple[Evaluation, ...]
    force: bool = False
    negatives: str | None = None

    @cached_property
    def key(self) -> str:
        return self.work.task.key(self.work.data)

    def is_served_by(self, tags: Mapping[str, Any]) -> bool:
        is_deep_enough = tags["key"] == self.key and int(tags["depth"]) >= self.work.task.depth
        return is_deep_enough and self.negatives in (None, tags.get("negatives"))


@dataclass(frozen=True)
class Outcome:
    """`records` and `artifacts` follow the job's evaluations, and are empty after an error."""

    job: Job
    fit: Record
    reused: bool
    records: tuple[Record, ...] = ()
    artifacts: tuple[dict[str, bytes], ...] = ()
    error: str | None = None
    kept: Any = None


def by_fit(jobs: Sequence[Job]) -> dict[Job, list[Job]]:
    """The jobs that one fit can serve, under a job that asks for all that they do."""
    sampled = {job.key: job for job in jobs if job.negatives}
    groups: dict[tuple[str, str | None], list[Job]] = {}
    for job in jobs:
        groups.setdefault((job.key, job.negatives or sampled.get(job.key, job).negatives), []).append(job)
    leaders = {}
    for group in groups.values():
        first, depth = max(group, key=lambda job: bool(job.negatives)), max(job.work.task.depth for job in group)
        if depth > first.work.task.depth:
            first = replace(first, work=first.work._replace(task=replace(first.work.task, depth=depth)))  # type: ignore[type-var]
        leaders[first] = group
    return leaders


def stored_fits(store: Store, leader: Job, group: list[Job]) -> list[Record]:
    if any(job.force for job in group):
        return []
    return [fit for fit in store.search(key=leader.key) if leader.is_served_by(fit.tags)]


class Runner:
    def __init__(self, store: Store, executor: Executor) -> None:
        self.store, self.executor = store, executor
        self.outage: Exception | None = None

    def run(self, jobs: Sequence[Job], announce: Callable[[list[Job]], None] | None = None) -> Iterator[Outcome]:
        """Yield outcomes as they arise. `announce` first gets the jobs that need training."""
        groups = by_fit(jobs)
        stored = {leader: stored_fits(self.store, leader, group) for leader, group in groups.items()}
        refused = self.store.refused_fits()
        for leader in (own for own, fits in stored.items() if not (fits or own.force)):
            if any(map(leader.is_served_by, refused)):
                raise StoreError(
                    f"{leader.description.name} is trained, and waits until the store at {self.store.address} takes "
                    "it. Try again later, or add force=true to train it anew."
                )
        if announce:
            announce([leader for leader, fits in stored.items() if not fits])
        for leader, fits in stored.items():
            if found := self.store.first_whole(fits):
                yield from self._evaluate(groups.pop(leader), *found, reused=True)
        yield from self._compute(groups)
        if self.outage:
            raise self.outage

    def _unless_down(self, action: Callable[[], Any]) -> Any:
        """Once a remote store has failed, fits go on without it and wait in the outbox."""
        try:
            return None if self.outage else action()
        except Exception as error:
            if not self.store.external_uri or isinstance(error, InputError):
                raise
            warn(f"The store at {self.store.address} fails. Fits are kept on disk, and the next command sends them.")
            self.outage = error
            return None

    def _compute(self, groups: dict[Job, list[Job]]) -> Iterator[Outcome]:
        store, leaders, live = self.store, list(groups), dict[int, tuple[Description, LiveCurves]]()
        outbox = Outbox(store.workspace.folder, store.address)

        def started(number: int) -> Watch:
            job = leaders[number]
            say(f"Training {job.description.name}")
            tags = job.description.tags | {f"version.{name}": own for name, own in job.work.task.libraries.items()}
            tags |= {"kind": "fit", "key": job.key, "depth": job.work.task.depth, "negatives": job.negatives}
            description = replace(job.description, tags=tags)
            live[number] = description, LiveCurves(store, self._unless_down(lambda: store.start(description)))
            return live[number][1].add

        def record(group: list[Job], curves: LiveCurves, computed: Computed) -> list[Outcome]:
            fit = store.finish(curves.run_id, replace(computed, curves=curves.rest_of(computed), kept=None))
            outbox.remove(curves.run_id)
            if computed.error:
                say(f"Failed: {fit.name}\n{computed.error}")
                return [Outcome(job, fit, False, error=computed.error) for job in group]
            return [replace(own, kept=computed.kept) for own in self._evaluate(group, fit, computed.artifacts, False)]

        try:
            for number, computed in self.executor.run([leader.work for leader in leaders], started):
                description, curves = live.pop(number)
                curves.ended.set()
                computed.artifacts["config.json"] = to_json(description.params)
                if store.external_uri and not computed.error:
                    outbox.put(curves.run_id, store.workspace.process, description, computed)
                yield from self._unless_down(partial(record, groups[leaders[number]], curves, computed)) or ()
        finally:
            for _, curves in live.values():
                curves.abandon()

    def _evaluate(self, jobs: list[Job], fit: Record, artifacts: dict[str, bytes], reused: bool) -> Iterator[Outcome]:
        outputs = cache(lambda: jobs[0].work.task.decode(artifacts, jobs[0].work.data))
        for job in jobs:
            try:
                records, files = zip(
                    *(self._one(job, own, fit, outputs, reused) for own in job.evaluations), strict=True
                )
            except StoreError:
                raise
            except RunError as error:
                say(f"Failed: the evaluation of {job.description.name}\n{error}")
                yield Outcome(job, fit, reused, error=str(error))
            else:
                if job.description.params.get("ties") == "id":
                    counts = records[0].section("count")
                    warn_of_ties(job.description.name, int(counts.get("tied_lists", 0)), int(counts.get("users", 0)))
                yield Outcome(job, fit, reused, records, files)

    def _one(
        self, job: Job, evaluation: Evaluation, fit: Record, outputs: Callable[[], Any], reused: bool
    ) -> tuple[Record, dict[str, bytes]]:
        own = evaluation.description
        tags, params = job.description.tags | own.tags, job.description.params | own.params
        key = digest(fit.run_id, evaluation.key, own.experiment, own.parent, plain(tags), plain(params))
        if reused and (found := self.store.find(key)):
            return self.store.touch(found[0]), found[1]
        of_fit = {name: value for name, value in fit.tags.items() if name.startswith("version.") or name == "hardware"}
        note = f"Scores [its fit](#/experiments/{fit.experiment_id}/runs/{fit.run_id}?workflowType=machine_learning)."
        tags |= of_fit | {"kind": "evaluation", "key": key, "fit_run_id": fit.run_id, "mlflow.note.content": note}
        description = replace(
            own, tags=tags, params=params, dataset=job.description.dataset and job.description.dataset | {"parts": {}}
        )
        costs = {name: value for name, value in fit.values.items() if name.startswith(("time/", "memory/", "count/"))}
        return record_computation(self.store, description, lambda: evaluation.compute(outputs()), costs)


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
