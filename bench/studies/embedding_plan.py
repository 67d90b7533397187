"""The plan of `similarity`: embed a graph once, then score held-out pairs with all nine measures."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal

import numpy as np

from bench.data.graph import Graph
from bench.data.provenance import Provenance
from bench.data.sources.source import SourceSpec
from bench.embedding.pairs import hold_out
from bench.embedding.training import EmbeddingSpec
from bench.execution.executors.base import Work
from bench.execution.planned import PlannedEvaluation, PlannedFit
from bench.execution.runner import Runner
from bench.execution.settings import ExecutionSettings
from bench.fitting.embedding_task import EmbeddingTask
from bench.fitting.task import RunContents
from bench.metrics.link_prediction import link_scores
from bench.studies.filing import Filing
from bench.support.digest import digest
from bench.support.source_digests import source_of
from bench.support.spec import Seed, Share, Spec
from bench.tracking.records import RunDescription
from bench.tracking.store import Store

_SECONDS_PER_NODE = 1e-3


class EdgeSplit(Spec):
    test_share: Share
    seed: Seed


class SimilaritySettings(ExecutionSettings):
    dataset: SourceSpec
    split: EdgeSplit
    embedding: EmbeddingSpec
    convention: Literal["standard", "paper"]
    seed: Seed


class EmbeddingPlan:
    """One fit, with an evaluation under each of `conventions`."""

    def __init__(
        self, settings: SimilaritySettings, graph: Graph, provenance: Provenance, conventions: Sequence[str]
    ) -> None:
        self.settings, self.provenance = settings, provenance
        self._graph, self._conventions = graph, conventions
        self._pairs = hold_out(graph, settings.split.test_share, settings.split.seed)
        self._areas: dict[str, dict[str, float]] = {}  # both conventions come from one pass over the pairs

    @property
    def seconds(self) -> float:
        return len(self._graph.node_ids) * _SECONDS_PER_NODE

    def tune(self, runner: Runner) -> None:
        """An embedding has nothing to tune."""

    def _evaluate(self, convention: str, embedded: tuple[np.ndarray, dict[str, float]]) -> RunContents:
        (vectors, losses), pairs = embedded, self._pairs
        self._areas = self._areas or link_scores(vectors, pairs.left, pairs.right, pairs.is_edge)
        areas = {f"auc_{measure}": area for measure, area in self._areas[convention].items()}
        return RunContents(losses | areas | {"count/pairs": len(pairs.left)})

    def _evaluation(self, convention: str, name: str, filing: Filing) -> PlannedEvaluation:
        chosen = {"convention": convention}
        code = [source_of(module).digest for module in ("bench.embedding.pairs", "bench.metrics.link_prediction")]
        return PlannedEvaluation(
            RunDescription(
                filing.experiment,
                f"{name} ({convention})",
                filing.tags | chosen,
                chosen,
                title=f"[{convention}] {name}",
            ),
            digest(self._graph.digest, code),
            partial(self._evaluate, convention),
        )

    def fits(self, filing: Filing) -> list[PlannedFit]:
        settings, graph, title = self.settings, self._graph, self.settings.dataset.title
        name = f"skip-gram, seed {settings.seed} on {title}{filing.detail}"
        tags = {"dataset": title, "algorithm": "skip-gram", "seed": settings.seed, "release": self.provenance.release}
        params = {key: settings.params[key] for key in ("dataset", "split", "embedding", "seed")}
        profile = {"nodes": len(graph.node_ids), "edges": len(graph)}
        dataset = {"name": title, "digest": graph.digest, "source": self.provenance.file, "profile": profile}
        fit = PlannedFit(
            Work(EmbeddingTask(settings.embedding, settings.seed), self._pairs.train, self.seconds),
            RunDescription("fits", name, tags, params | {"data_digest": graph.digest}, dataset),
            tuple(self._evaluation(convention, name, filing) for convention in self._conventions),
            settings.force,
        )
        return [fit]

    def foreseen(self, store: Store | None, filing: Filing) -> Iterator[PlannedFit]:
        yield from self.fits(filing)
