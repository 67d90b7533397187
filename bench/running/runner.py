"""Carrying out jobs: reuse what is stored, compute the rest, and record everything."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from bench.digest import digest
from bench.errors import RunError
from bench.fitting.artifacts import plain, to_json
from bench.fitting.machine import Meter
from bench.fitting.task import Computed, Task
from bench.messages import say
from bench.running.executors import Executor
from bench.tracking.store import Description, Record, Store


@dataclass(frozen=True)
class Evaluation:
    """One judgement of a fit, stored as a run of its own. `key` digests all that decides its values."""

    description: Description
    key: str
    compute: Callable[[Any], Computed]


@dataclass(frozen=True, eq=False)
class Job:
    task: Task
    data: Any
    description: Description
    evaluations: tuple[Evaluation, ...]
    force: bool = False


@dataclass(frozen=True)
class Outcome:
    """`records` and `artifacts` follow the job's evaluations, and are empty after an error."""

    job: Job
    fit: Record
    reused: bool
    records: tuple[Record, ...] = ()
    artifacts: tuple[dict[str, bytes], ...] = ()
    error: str | None = None


class Runner:
    def __init__(self, store: Store, executor: Executor) -> None:
        self.store, self.executor = store, executor

    def run(self, jobs: Sequence[Job], announce: Callable[[list[Job]], None] | None = None) -> Iterator[Outcome]:
        """Yield outcomes as they arise. `announce` first gets the jobs that need training."""
        by_key: dict[str, list[Job]] = {}
        for job in jobs:
            by_key.setdefault(job.task.key(job.data), []).append(job)
        deepest = {key: max(group, key=lambda job: job.task.depth) for key, group in by_key.items()}
        stored = [key for key, group in by_key.items() if self._may_reuse(key, group, deepest[key])]
        if announce:
            announce([job for key, job in deepest.items() if key not in stored])
        for key in stored:
            if found := self.store.find(key, deepest[key].task.depth):
                yield from self._evaluate(by_key.pop(key), *found, reused=True)

        keys, run_ids = list(by_key), {}

        def started(number: int) -> None:
            job = deepest[keys[number]]
            say(f"Training {job.description.name}")
            versions = {f"version.{name}": version for name, version in job.task.libraries.items()}
            tags = job.description.tags | versions | {"kind": "fit", "key": keys[number], "depth": job.task.depth}
            run_ids[number] = self.store.start(replace(job.description, tags=tags))

        for number, computed in self.executor.run([(deepest[key].task, deepest[key].data) for key in keys], started):
            group = by_key[keys[number]]
            computed.artifacts["config.json"] = to_json(deepest[keys[number]].description.params)
            fit = self.store.finish(run_ids[number], computed)
            if computed.error:
                say(f"Failed: {fit.name}\n{computed.error}")
                yield from (Outcome(job, fit, False, error=computed.error) for job in group)
            else:
                yield from self._evaluate(group, fit, computed.artifacts, reused=False)

    def _may_reuse(self, key: str, group: list[Job], deepest: Job) -> bool:
        if any(job.force for job in group):
            return False
        return any(int(record.tags["depth"]) >= deepest.task.depth for record in self.store.search(key=key))

    def _evaluate(self, jobs: list[Job], fit: Record, artifacts: dict[str, bytes], reused: bool) -> Iterator[Outcome]:
        outputs = cache(lambda: jobs[0].task.decode(artifacts, jobs[0].data))
        for job in jobs:
            try:
                records, files = zip(*(self._one(job, each, fit, outputs) for each in job.evaluations), strict=True)
            except RunError as error:
                say(f"Failed: the evaluation of {job.description.name}\n{error}")
                yield Outcome(job, fit, reused, error=str(error))
            else:
                yield Outcome(job, fit, reused, records, files)

    def _one(
        self, job: Job, evaluation: Evaluation, fit: Record, outputs: Callable[[], Any]
    ) -> tuple[Record, dict[str, bytes]]:
        own = evaluation.description
        tags, params = job.description.tags | own.tags, job.description.params | own.params
        key = digest(fit.run_id, evaluation.key, own.experiment, own.parent, plain(tags), plain(params))
        if found := self.store.find(key):
            self.store.touch(found[0])
            return found
        of_fit = {name: value for name, value in fit.tags.items() if name.startswith("version.") or name == "hardware"}
        tags |= of_fit | {"kind": "evaluation", "key": key, "fit_run_id": fit.run_id}
        description = replace(own, tags=tags, params=params, dataset=job.description.dataset)
        costs = {name: value for name, value in fit.values.items() if name.startswith(("time/", "memory/"))}
        return record_computation(self.store, description, lambda: evaluation.compute(outputs()), costs)


def record_computation(
    store: Store,
    description: Description,
    compute: Callable[[], Computed],
    costs: dict[str, float] | None = None,
) -> tuple[Record, dict[str, bytes]]:
    """Store a computation as one run, with its time and config."""
    run_id, meter = store.start(description), Meter()
    try:
        with meter.phase("evaluate"):
            computed = compute()
    except RunError as error:
        store.finish(run_id, Computed(error=str(error)))
        raise
    computed.metrics |= meter.readings | (costs or {})
    computed.artifacts["config.json"] = to_json(description.params)
    return store.finish(run_id, computed), computed.artifacts
