"""The job of `similarity`: embed a graph once, then score held-out pairs with all nine measures."""

from typing import Any

import numpy as np

from bench.data.datasets import Dataset
from bench.data.graph import Graph
from bench.data.provenance import Provenance
from bench.digest import digest
from bench.embedding.pairs import hold_out
from bench.embedding.training import EmbeddingSpec
from bench.fitting.task import Computed
from bench.metrics.link_prediction import link_scores
from bench.plugins.tracing import own_code
from bench.running.embedding_task import EmbeddingTask
from bench.running.executors.base import Work
from bench.running.fit_jobs import Purpose
from bench.running.runner import Evaluation, Job
from bench.tracking.records import Description

_SECONDS_PER_NODE = 1e-3


def similarity_job(
    dataset: Dataset,
    loaded: tuple[Graph, Provenance],
    spec: EmbeddingSpec,
    seed: int,
    split: dict[str, Any],
    conventions: tuple[str, ...],
    force: bool,
    purpose: Purpose,
) -> Job:
    graph, provenance = loaded
    pairs = hold_out(graph, split["test_share"], split["seed"])
    name = f"skip-gram, seed {seed} on {dataset.title}{purpose.detail}"
    scores: dict[str, dict[str, float]] = {}  # both conventions come from one pass over the pairs

    def evaluation(convention: str) -> Evaluation:
        def compute(embedded: tuple[np.ndarray, dict[str, float]]) -> Computed:
            vectors, losses = embedded
            scores.update(scores or link_scores(vectors, pairs.left, pairs.right, pairs.is_edge))
            areas = {f"auc_{measure}": area for measure, area in scores[convention].items()}
            return Computed(losses | areas | {"count/pairs": len(pairs.left)})

        tags = (purpose.tags or {}) | {"convention": convention}
        description = Description(purpose.experiment, f"{name} ({convention})", tags, {"convention": convention})
        return Evaluation(
            description,
            digest(
                graph.digest, own_code("bench.embedding.pairs").digest, own_code("bench.metrics.link_prediction").digest
            ),
            compute,
        )

    params = {
        "dataset": dict(dataset),
        "split": split,
        "embedding": dict(spec),
        "seed": seed,
        "data_digest": graph.digest,
    }
    tags = {"dataset": dataset.title, "algorithm": "skip-gram", "seed": seed, "release": provenance.release}
    profile = {"nodes": len(graph.node_ids), "edges": len(graph)}
    source = {"name": dataset.title, "digest": graph.digest, "source": provenance.file, "profile": profile}
    description = Description("fits", name, tags, params, source)
    work = Work(EmbeddingTask(spec, seed), pairs.train, len(graph.node_ids) * _SECONDS_PER_NODE)
    return Job(work, description, tuple(map(evaluation, conventions)), force)
