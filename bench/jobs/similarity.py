"""The nine similarity measures as predictors of a graph's held-out edges."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from bench.config.composer import Composer
from bench.config.overrides import Settings
from bench.config.settings import Running, typed
from bench.data.datasets import DatasetSpec
from bench.embedding.training import EmbeddingSpec
from bench.jobs.rehearsal import is_on_disk, rehearse
from bench.jobs.result import Result
from bench.jobs.sweeps import Failed, details, in_order, one_of_sweep
from bench.metrics.settings import MEASURES
from bench.report.grid import Grid, as_markdown, figure
from bench.running.embedding_job import similarity_job
from bench.running.fit_jobs import Purpose
from bench.running.runner import Job
from bench.spec import Seed, Share, Spec
from bench.tracking.records import Record


class EdgeSplit(Spec):
    test_share: Share
    seed: Seed


class SimilaritySettings(Running):
    dataset: DatasetSpec
    split: EdgeSplit
    embedding: EmbeddingSpec
    convention: Literal["standard", "paper"]
    seed: Seed

    def job(self, loaded: Any, conventions: tuple[str, ...], purpose: Purpose) -> Job:
        return similarity_job(
            self.dataset,
            loaded,
            self.embedding,
            self.seed,
            dict(self.split),
            conventions,
            self.force,
            purpose,
        )


@dataclass(frozen=True, repr=False)
class SimilarityResult(Result):
    """`loss` is the finished model's, and `training_loss` the running one at the end of training."""

    auc: dict[str, float]
    loss: float
    training_loss: float
    run_id: str
    reused: bool
    _record: Record

    def _document(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return own | {"costs": self._record.section("time") | self._record.section("memory")}

    def __str__(self) -> str:
        is_paper = self._record.tags["convention"] == "paper"
        notes = [
            f"Loss {self.loss:.4f} for the finished model; {self.training_loss:.4f} at the end of training.",
            "As in the paper's tables: distances are not negated, and spearman is no AUC."
            if is_paper
            else "Higher is better.",
            f"MLflow run {self.run_id}" + (", from a stored fit." if self.reused else "."),
        ]
        order = sorted(self.auc) if is_paper else sorted(self.auc, key=lambda measure: -self.auc[measure])
        return as_markdown(
            Grid(
                self._record.name,
                ["measure", "auc"],
                [[name, figure(self.auc[name])] for name in order],
                notes,
            )
        )


def similarity_sweep(configs: Sequence[Settings], composer: Composer) -> list[Result]:
    sweep = [typed(SimilaritySettings, config) for config in configs]
    where = one_of_sweep(sweep)
    datasets = {repr(own.dataset): own.dataset for own in sweep}
    graphs = {
        key: dataset.load_graph() for key, dataset in datasets.items() if is_on_disk(dataset) or not where.dry_run
    }
    jobs = [
        own.job(graphs[repr(own.dataset)], (own.convention,), Purpose("similarity", detail=detail))
        for own, detail in zip(
            sweep, details(configs, ("dataset.name", "dataset.path", "seed", "convention")), strict=True
        )
        if repr(own.dataset) in graphs
    ]
    if where.dry_run:
        absent = [f"skip-gram on {own.dataset.title}" for own in sweep if repr(own.dataset) not in graphs]
        return [rehearse(where.destination, datasets.values(), lambda _: [*jobs, *absent])]
    with where.runner() as runner:
        outcomes = in_order(runner, jobs)
    return [
        Failed.of(each, {"auc": {}, "loss": None, "training_loss": None})
        if each.error
        else _result(each.records[0], each.reused)
        for each in outcomes
    ]


def _result(record: Record, reused: bool) -> SimilarityResult:
    values = record.metrics
    areas = {measure: values[f"auc_{measure}"] for measure in MEASURES}
    return SimilarityResult(areas, values["loss"], values["training_loss"], record.run_id, reused, record)
