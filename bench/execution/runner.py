"""Carrying out planned fits: reuse what is stored, compute the rest, and record everything."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any

from bench.execution.executors.base import Executor
from bench.execution.live_curves import LiveCurves
from bench.execution.planned import PlannedEvaluation, PlannedFit, merge_equal_fits
from bench.execution.recording import record_evaluation
from bench.execution.results import Evaluation, Fit
from bench.execution.reuse import is_current, stored_fits, usages_in
from bench.execution.settings import ExecutionSettings
from bench.fitting.task import RunContents, Watch
from bench.plugins.dependencies import Usage
from bench.support.digest import digest
from bench.support.documents import as_json_value, to_json
from bench.support.errors import RunError, StoreError
from bench.support.messages import say, warn
from bench.tracking.address import redacted
from bench.tracking.failures import is_failure_of_store
from bench.tracking.opening import open_store
from bench.tracking.outbox import Outbox
from bench.tracking.records import RunDescription, StoredRun
from bench.tracking.run_tags import DESCRIPTION
from bench.tracking.store import Store

# What an evaluation's run repeats of its fit's.
_TAGS_OF_THE_FIT = ("version.", "hardware", "blind")
_VALUES_OF_THE_FIT = ("time/", "memory/", "count/")


class Runner:
    """Joins a store and an executor.

    Attributes:
        used_fits: the runs of all the fits that its results have rested on so far, by id.
        usages: what users' code loaded and opened for those results.
    """

    def __init__(self, store: Store, executor: Executor) -> None:
        self.store, self.executor = store, executor
        self.used_fits: dict[str, StoredRun] = {}
        self.usages: list[Usage] = []
        self._outbox = Outbox(store.workspace.folder, store.address)
        self._outage: Exception | None = None

    def run(
        self, planned: Sequence[PlannedFit], announce: Callable[[list[PlannedFit]], None] | None = None
    ) -> Iterator[Fit]:
        """Yield a `Fit` for each planned one, as they finish. `announce` first gets those that need training."""
        served_by = merge_equal_fits(planned)
        stored = {fit: stored_fits(self.store, fit, served) for fit, served in served_by.items()}
        refused = self.store.refused_fits()
        in_outbox = [fit for fit in served_by if not (stored[fit] or fit.force) and any(map(fit.is_served_by, refused))]
        if announce:
            announce([fit for fit in served_by if not stored[fit] and fit not in in_outbox])
        for fit in in_outbox:
            yield from self._waiting_for_the_store(served_by.pop(fit))
        for fit, runs in stored.items():
            if found := self.store.first_whole(runs):
                yield from self._evaluate(served_by.pop(fit), *found, reused=True)
        yield from self._train(served_by)
        if self._outage:
            raise self._outage

    def _waiting_for_the_store(self, served: list[PlannedFit]) -> list[Fit]:
        error = (
            f"It is trained, and waits until the store at {self.store.address} takes it. "
            "Try again later, or add force=true to train it anew."
        )
        return [Fit(planned, None, error=error) for planned in served]

    def _note_failure(self, error: Exception, name: str) -> None:
        """A remote store that still answers has refused only this run. Otherwise fits go on without it."""
        if not (self.store.external_uri and (isinstance(error, StoreError) or is_failure_of_store(error))):
            raise error
        try:
            self.store.experiments()
        except Exception:
            warn(f"The store at {self.store.address} fails. Fits are kept on disk, and the next command sends them.")
            self._outage = error
        else:
            warn(f"The store at {self.store.address} did not take {name}: {redacted(str(error))[:200]}")

    def _start(self, fit: PlannedFit) -> tuple[RunDescription, LiveCurves]:
        say(f"Training {fit.description.name}")
        versions = {f"version.{name}": version for name, version in fit.work.task.libraries.items()}
        tags = {"kind": "fit", "key": fit.key, "depth": fit.work.task.depth, "negatives": fit.negatives}
        description, run_id = replace(fit.description, tags=fit.description.tags | versions | tags), None
        try:
            run_id = None if self._outage else self.store.start(description)
        except Exception as error:
            self._note_failure(error, description.name)
        return description, LiveCurves(self.store, run_id)

    def _finish(self, description: RunDescription, curves: LiveCurves, contents: RunContents) -> StoredRun | None:
        """The fit's run, unless a remote store lacks it. Then it waits in the outbox."""
        unsent_curves = curves.rest_of(contents)
        contents.artifacts["config.json"] = to_json(description.params)
        if self.store.external_uri and not contents.error:
            self._outbox.put(curves.run_id, self.store.workspace.process, description, contents)
        if self._outage or not curves.has_run:
            return None
        try:
            run = self.store.finish(curves.run_id, replace(contents, curves=unsent_curves, kept=None))
        except Exception as error:
            self._note_failure(error, description.name)
            return None
        self._outbox.remove(curves.run_id)
        return run

    def _train(self, served_by: dict[PlannedFit, list[PlannedFit]]) -> Iterator[Fit]:
        fits, running = list(served_by), dict[int, tuple[RunDescription, LiveCurves]]()

        def started(number: int) -> Watch:
            _, curves = running[number] = self._start(fits[number])
            return curves.add

        try:
            for number, contents in self.executor.run([fit.work for fit in fits], started):
                run, served = self._finish(*running.pop(number), contents), served_by[fits[number]]
                if contents.error:
                    say(f"Failed: {fits[number].description.name}\n{contents.error}")
                    yield from (Fit(planned, run, error=contents.error) for planned in served)
                elif run:
                    evaluated = self._evaluate(served, run, contents.artifacts, reused=False)
                    yield from (replace(fit, kept=contents.kept) for fit in evaluated)
                elif not self._outage:
                    yield from self._waiting_for_the_store(served)
        finally:
            for _, curves in running.values():
                curves.abandon()

    def _evaluate(
        self, served: list[PlannedFit], run: StoredRun, artifacts: dict[str, bytes], reused: bool
    ) -> Iterator[Fit]:
        """New and reused fits take this one path, from their stored files."""
        work = served[0].work
        outputs = cache(lambda: work.task.decode(artifacts, work.data))
        self.used_fits[run.run_id] = run
        self.usages += usages_in(artifacts)
        for planned in served:
            if self._outage:
                return
            name = f"the evaluation of {planned.description.name}"
            try:
                evaluations = [self._evaluation(planned, one, run, outputs, reused) for one in planned.evaluations]
            except Exception as error:
                if isinstance(error, RunError) and not isinstance(error, StoreError):
                    say(f"Failed: {name}\n{error}")
                else:
                    self._note_failure(error, name)
                if not self._outage:
                    yield Fit(planned, run, reused, error=redacted(str(error)))
            else:
                self.usages += [usage for evaluation in evaluations for usage in usages_in(evaluation.artifacts)]
                yield Fit(planned, run, reused, tuple(evaluations))

    def _evaluation(
        self, fit: PlannedFit, planned: PlannedEvaluation, fit_run: StoredRun, outputs: Callable[[], Any], reused: bool
    ) -> Evaluation:
        """A stored one that still holds, or else a new one."""
        asked, store = planned.description, self.store
        tags, params = fit.description.tags | asked.tags, fit.description.params | asked.params
        key = digest(fit_run.run_id, planned.key, asked.experiment, asked.parent, as_json_value([tags, params]))
        if reused:
            current = [run for run in store.search(key=key) if is_current(store, run, planned.places)]
            if found := store.first_whole(current):
                run, artifacts = found
                return Evaluation(store.touch(run), artifacts)
        tags |= {name: value for name, value in fit_run.tags.items() if name.startswith(_TAGS_OF_THE_FIT)}
        tags |= {"kind": "evaluation", "key": key, "fit_run_id": fit_run.run_id}
        tags[DESCRIPTION] = f"Scores [its fit]({fit_run.page})."
        dataset = fit.description.dataset and fit.description.dataset | {"parts": {}}
        description = replace(asked, tags=tags, params=params, dataset=dataset)
        costs = {name: value for name, value in fit_run.values.items() if name.startswith(_VALUES_OF_THE_FIT)}
        return record_evaluation(store, description, lambda: planned.compute(outputs()), costs)


@contextmanager
def open_runner(settings: ExecutionSettings) -> Iterator[Runner]:
    """A runner over the command's store and executor, both of which close with the block."""
    with (
        open_store(settings.destination) as store,
        settings.executor.open(settings.thread_count, store.workspace.scratch) as executor,
    ):
        yield Runner(store, executor)
