"""The fits that a command asks for. `run`, `tune`, `compare`, `similarity` and a paper's tables are all studies."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from bench.data.sources.downloads import can_download, find
from bench.data.sources.source import DataSource
from bench.execution.planned import PlannedFit, merge_equal_fits
from bench.execution.results import Fit
from bench.execution.reuse import stored_fits
from bench.execution.runner import Runner
from bench.studies.filing import Filing
from bench.support.errors import RunError, StoreError
from bench.tracking.opening import Destination, holds_runs, open_store
from bench.tracking.store import Store


class Plan(Protocol):
    """One model on one data set: a `ModelPlan` or an `EmbeddingPlan`."""

    @property
    def seconds(self) -> float: ...

    def tune(self, runner: Runner) -> None: ...

    def fits(self, filing: Filing) -> list[PlannedFit]: ...

    def foreseen(self, store: Store | None, filing: Filing) -> Iterator[PlannedFit | str]: ...


SomePlan = TypeVar("SomePlan", bound=Plan)


@dataclass(frozen=True)
class PlanResult:
    """A plan's fits, in the order in which it asked for them. There are none if its tuning failed."""

    fits: list[Fit]
    tuning_error: str | None = None

    @property
    def failure(self) -> str | None:
        """The first thing that went wrong, if anything did."""
        return self.tuning_error or next((fit.failure for fit in self.fits if fit.failure), None)


@dataclass(frozen=True, repr=False)
class DryRun:
    """What a study would do. `missing` are the files that are not on disk and may not be downloaded."""

    download: list[str]
    missing: list[str]
    reuse: list[str]
    train: list[str]


def is_on_disk(source: DataSource) -> bool:
    return all(map(find, source.published()))


@dataclass
class Study(Generic[SomePlan]):
    """Making one checks everything and reads the data, so that bad input costs no training.

    Attributes:
        sources: the data sets that it uses.
        unplanned: for a dry run, the fits on data that is not on disk yet, in words.
    """

    plans: list[SomePlan] = field(default_factory=list)
    sources: Sequence[DataSource] = ()
    unplanned: list[str] = field(default_factory=list)

    def run(
        self,
        runner: Runner,
        filing_of: Callable[[SomePlan], Filing],
        announce: Callable[[list[PlannedFit]], None] | None = None,
    ) -> Iterator[tuple[SomePlan, PlanResult]]:
        """Tune and train, and yield each plan with its result as soon as that is whole. One that fails stops no other.

        Args:
            filing_of: says where a plan's evaluations go. It is asked after tuning.
            announce: gets the fits that need training, before the first starts.
        """
        planned_by_plan: dict[SomePlan, list[PlannedFit]] = {}
        for plan in self.plans:
            try:
                plan.tune(runner)
            except StoreError:
                raise
            except RunError as error:
                yield plan, PlanResult([], str(error))
            else:
                planned_by_plan[plan] = plan.fits(filing_of(plan))
        plan_of = {planned: plan for plan, its_fits in planned_by_plan.items() for planned in its_fits}
        finished: dict[PlannedFit, Fit] = {}
        for fit in runner.run(list(plan_of), announce):
            finished[fit.planned], plan = fit, plan_of[fit.planned]
            if all(planned in finished for planned in planned_by_plan[plan]):
                yield plan, PlanResult([finished[planned] for planned in planned_by_plan[plan]])

    def results(self, runner: Runner, filing_of: Callable[[SomePlan], Filing]) -> dict[SomePlan, PlanResult]:
        """Each plan's result, in the order of the plans."""
        results = dict(self.run(runner, filing_of))
        return {plan: results[plan] for plan in self.plans}

    def dry_run(self, destination: Destination, filing_of: Callable[[SomePlan], Filing] | None = None) -> DryRun:
        """What `run` would download, reuse and train. Nothing is fetched or written."""
        absent = dict.fromkeys(file for source in self.sources for file in source.published() if not find(file))
        with open_store(destination, only_reads=True) if holds_runs(destination) else nullcontext() as store:
            foreseen = [
                fit for plan in self.plans for fit in plan.foreseen(store, filing_of(plan) if filing_of else Filing(""))
            ]
            served_by = merge_equal_fits([fit for fit in foreseen if isinstance(fit, PlannedFit)])
            stored = [fit for fit, served in served_by.items() if store and stored_fits(store, fit, served)]
        to_train = [fit.description.name for fit in served_by if fit not in stored]
        return DryRun(
            download=[f"{file.name} ({file.size_in_words})" for file in absent if can_download(file)],
            missing=[file.name for file in absent if not can_download(file)],
            reuse=[fit.description.name for fit in stored],
            train=[*to_train, *(fit for fit in foreseen if isinstance(fit, str)), *self.unplanned],
        )
