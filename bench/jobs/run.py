"""Fit one algorithm on one split, and evaluate it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from bench.config.composer import Composer
from bench.config.overrides import Settings
from bench.config.settings import Judging, Training, typed
from bench.data.specs import DatasetSpec, SplitSpec
from bench.fitting.algorithm import resolve_algorithm
from bench.fitting.artifacts import from_parquet
from bench.jobs.result import call, or_raise
from bench.jobs.scores import Evaluated
from bench.jobs.sweeps import Failed, in_order, one_of_sweep
from bench.report.plots import attach_run_plots
from bench.running.fit_jobs import Prepared, Purpose, fit_job
from bench.spec import Seed


class RunSettings(Training, Judging):
    dataset: DatasetSpec
    split: SplitSpec
    algorithm: dict[str, Any]
    seed: Seed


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


def run_sweep(configs: Sequence[Settings], composer: Composer) -> list[RunResult | Failed]:
    """Every run is checked, and its data read, before the first one trains."""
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
        Failed.of(each, {"metrics": {}}) if each.error else RunResult(each.records[0], each.artifacts[0], each.reused)
        for each in outcomes
    ]


def run(*overrides: str, **options: Any) -> RunResult:
    """Fit and evaluate one algorithm: `run(dataset=frame, algorithm="ease", k=10).metrics`.

    Like every job, it takes the command's overrides as strings, and its keys as keyword arguments.
    """
    result = or_raise(call("run", lambda config, composer: run_sweep([config], composer)[0], overrides, options))
    assert isinstance(result, RunResult)
    return result
