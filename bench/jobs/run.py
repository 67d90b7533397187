"""Fit one algorithm on one split, and evaluate it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from bench.config.composer import Composer
from bench.config.overrides import Settings
from bench.config.settings import Judging, Training, typed
from bench.data.datasets import DatasetSpec
from bench.errors import InputError
from bench.fitting.artifacts import from_parquet
from bench.jobs.kept_model import KeptModel
from bench.jobs.rehearsal import is_on_disk, rehearse
from bench.jobs.result import Result
from bench.jobs.scores import Scores
from bench.jobs.sweeps import Failed, details, in_order, one_of_sweep
from bench.running.fit_jobs import Purpose, check_ids, check_protocol, fit_job
from bench.running.protocol import Prepared, Protocol
from bench.running.resolving import resolve_algorithm
from bench.running.runner import Job
from bench.spec import Seed

_IN_A_NAME = ("dataset.name", "dataset.path", "algorithm._name_", "seed")


class RunSettings(Training, Judging, Protocol):
    dataset: DatasetSpec
    algorithm: dict[str, Any]
    seed: Seed


@dataclass(frozen=True, repr=False)
class RunResult(Scores):
    """`reused` says that a stored fit served, and nothing was trained. `model` is there with keep_model=True."""

    reused: bool
    model: KeptModel | None = field(default=None, kw_only=True)

    @cached_property
    def recommendations(self) -> pd.DataFrame:
        """The top-k lists: user, item, rank and score."""
        if "lists.parquet" not in self._artifacts:
            raise InputError("This run made no lists, as its model ranks slowly and no metric needed them.")
        return pd.DataFrame(from_parquet(self._artifacts["lists.parquet"]))

    def _document(self) -> dict[str, Any]:
        tags, costs = self._record.tags, self._record.section("time") | self._record.section("memory")
        place = {"dataset": tags["dataset"], "algorithm": tags["algorithm"], "seed": int(tags["seed"])}
        fit = {"fit_run_id": tags["fit_run_id"], "reused": self.reused, "costs": costs}
        return place | super()._document() | fit | {"protocol": tags["protocol"], "blind": "blind" in tags}

    def _notes(self) -> list[str]:
        times, tags = self._record.section("time"), self._record.tags
        phases = [phase for phase in ("train", "recommend", "evaluate") if f"{phase}_seconds" in times]
        took = ", ".join(f"{phase} {times[f'{phase}_seconds']:.2f} s" for phase in phases)
        return [
            f"{tags['protocol']}.",
            *(["The model is blind to the rows after its training rows."] if "blind" in tags else []),
            f"{'A stored fit was reused' if self.reused else 'Trained now'}: {took}.",
            *super()._notes(),
        ]


def run_sweep(configs: Sequence[Settings], composer: Composer, keep_model: bool = False) -> list[Result]:
    """Every run is checked, and its data read, before the first one trains."""
    sweep = [typed(RunSettings, config) for config in configs]
    where, prepared = one_of_sweep(sweep), dict[str, Prepared]()
    if keep_model and where.executor.name == "dask":
        raise InputError("keep_model needs the fit in this process, so it does not go with executor=dask.")
    algorithms = [resolve_algorithm(own.algorithm, composer.folders) for own in sweep]
    judgements = [own.judgement(composer, own.dataset.as_ratings().side_format) for own in sweep]
    resources = [replace(own.resources(), keep_model=keep_model) for own in sweep]

    def job(number: int, detail: str) -> Job:
        own, algorithm, judgement = sweep[number], algorithms[number], judgements[number]
        if (key := repr([own.dataset, *(getattr(own, name) for name in Protocol.model_fields)])) not in prepared:
            (prepared[key],) = own.prepare(own.dataset)
        check_protocol(data := prepared[key], algorithm)
        check_ids(judgement, data.split.test, data.dataset.ids, "dataset.ids")
        return fit_job(data, algorithm, own.seed, resources[number], [judgement], Purpose("run", detail=detail))

    jobs = [
        job(number, detail)
        if is_on_disk(own.dataset) or not own.dry_run
        else f"{algorithms[number].shown} on {own.dataset.title}"
        for number, (own, detail) in enumerate(zip(sweep, details(configs, _IN_A_NAME), strict=True))
    ]
    if where.dry_run:
        return [rehearse(where.destination, [own.dataset for own in sweep], lambda _: jobs)]
    with where.runner() as runner:
        outcomes = in_order(runner, [own for own in jobs if isinstance(own, Job)])
    return [
        Failed.of(own, {"metrics": {}})
        if own.error
        else RunResult(own.records[0], own.artifacts[0], own.reused, model=own.kept and KeptModel(own.kept, algorithm))
        for own, algorithm in zip(outcomes, algorithms, strict=True)
    ]
