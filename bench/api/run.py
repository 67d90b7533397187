"""Fit one algorithm on one split, and evaluate it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from bench.api.composition import Composer
from bench.api.overrides import Settings
from bench.api.result import Result, call, or_raise
from bench.api.settings import Judging, Running, Training, typed
from bench.data.specs import DatasetSpec, SplitSpec
from bench.errors import InputError
from bench.experiment.algorithm import resolve_algorithm
from bench.experiment.artifacts import from_parquet
from bench.experiment.comparison import counts_of
from bench.experiment.jobs import Prepared, Purpose, fit_job
from bench.experiment.runner import Job, Outcome, Runner
from bench.experiment.store import Record
from bench.report.grid import Grid, as_markdown, figure
from bench.spec import Seed


class RunSettings(Training, Judging):
    dataset: DatasetSpec
    split: SplitSpec
    algorithm: dict[str, Any]
    seed: Seed


@dataclass(frozen=True, repr=False)
class Evaluated(Result):
    """One evaluation. `metrics` maps labels like ndcg@10 to values."""

    _record: Record
    _artifacts: dict[str, bytes]

    @property
    def run_id(self) -> str:
        return self._record.run_id

    @property
    def metrics(self) -> dict[str, float]:
        order = self._record.params.get("metrics.names", "")
        return dict(sorted(self._record.metrics.items(), key=lambda metric: order.find(f'"{metric[0]}"')))

    @property
    def counts(self) -> dict[str, int]:
        return counts_of(self._record)

    @cached_property
    def per_user(self) -> pd.DataFrame:
        """Each user's values, indexed by user id. NaN marks a user who takes no part in a metric."""
        return pd.DataFrame(from_parquet(self._artifacts["per_user.parquet"])).set_index("user")

    def _document(self) -> dict[str, Any]:
        undefined = counts_of(self._record, "undefined")
        return {"metrics": self.metrics, "run_id": self.run_id, "counts": self.counts, "undefined": undefined}

    def _notes(self) -> list[str]:
        counts = ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in self.counts.items() if count)
        undefined = ", ".join(f"{name} {count:,}" for name, count in counts_of(self._record, "undefined").items())
        return [
            f"Counts: {counts}.",
            *([f"Undefined cases: {undefined}."] if undefined else []),
            f"MLflow run {self.run_id}.",
        ]

    def __str__(self) -> str:
        rows = [[label, figure(value, 6)] for label, value in self.metrics.items()]
        return as_markdown(Grid(self._record.name, ["metric", "value"], rows, self._notes()))


@dataclass(frozen=True, repr=False)
class RunResult(Evaluated):
    """`reused` says that a stored fit served, and nothing was trained."""

    reused: bool

    @cached_property
    def recommendations(self) -> pd.DataFrame:
        """The top-k lists: user, item, rank and score."""
        return pd.DataFrame(from_parquet(self._artifacts["lists.parquet"]))

    def _document(self) -> dict[str, Any]:
        tags, costs = self._record.tags, self._record.section("time") | self._record.section("memory")
        place = {"dataset": tags["dataset"], "algorithm": tags["algorithm"], "seed": int(tags["seed"])}
        return place | super()._document() | {"fit_run_id": tags["fit_run_id"], "reused": self.reused, "costs": costs}

    def _notes(self) -> list[str]:
        times = self._record.section("time")
        took = ", ".join(f"{phase} {times[f'{phase}_seconds']:.2f} s" for phase in ("train", "recommend", "evaluate"))
        return [f"{'A stored fit was reused' if self.reused else 'Trained now'}: {took}.", *super()._notes()]


@dataclass(frozen=True, repr=False)
class Failed(Result):
    _outcome: Outcome

    def _document(self) -> dict[str, Any]:
        return {
            "metrics": {},
            "run_id": self._outcome.fit.run_id,
            "reused": False,
            "error": self._outcome.error,
        }

    def _failure(self) -> str:
        return f"{self._outcome.job.description.name} failed: {str(self._outcome.error).splitlines()[-1]}"

    def __str__(self) -> str:
        return ""


def one_of_sweep(sweep: Sequence[Running]) -> Running:
    """The settings that decide where a sweep runs, which its runs must share."""
    for name in ("workspace", "executor", "format"):
        if len({getattr(settings, name) for settings in sweep}) > 1:
            raise InputError(f"A sweep has one {name}.")
    return sweep[0]


def in_order(runner: Runner, jobs: Sequence[Job]) -> list[Outcome]:
    outcomes = {outcome.job: outcome for outcome in runner.run(jobs)}
    return [outcomes[job] for job in jobs]


def run_sweep(configs: Sequence[Settings], composer: Composer) -> list[RunResult | Failed]:
    """Every run is checked, and its data read, before the first one trains."""
    from bench.api.run_plots import attach_run_plots

    sweep = [typed(RunSettings, config) for config in configs]
    where = one_of_sweep(sweep)
    plans = [
        (resolve_algorithm(own.algorithm, composer.folders), own.judgement(composer), own.resources()) for own in sweep
    ]
    prepared: dict[str, Prepared] = {}
    jobs = []
    for own, (algorithm, judgement, resources) in zip(sweep, plans, strict=True):
        if (key := repr((own.dataset, own.split))) not in prepared:
            prepared[key] = Prepared.load(own.dataset, own.split)
        jobs.append(fit_job(prepared[key], algorithm, own.seed, resources, [judgement], Purpose("run")))
    with where.runner() as runner:
        outcomes = in_order(runner, jobs)
        attach_run_plots(runner.store, [record for outcome in outcomes for record in outcome.records])
    return [
        Failed(each) if each.error else RunResult(each.records[0], each.artifacts[0], each.reused) for each in outcomes
    ]


def run(*overrides: str, **options: Any) -> RunResult:
    """Fit and evaluate one algorithm: `run(dataset=frame, algorithm="ease", k=10).metrics`.

    Like every job, it takes the command's overrides as strings, and its keys as keyword arguments.
    """
    result = or_raise(call("run", lambda config, composer: run_sweep([config], composer)[0], overrides, options))
    assert isinstance(result, RunResult)
    return result
