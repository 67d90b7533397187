"""The job behind Tables 5 and 6: embed a graph once, then score held-out pairs with all nine measures."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bench.data.graph import Graph
from bench.data.provenance import Provenance
from bench.data.specs import DatasetBase
from bench.digest import digest, file_digest
from bench.embedding.pairs import hold_out
from bench.embedding.training import EmbeddingSpec, train_skip_gram
from bench.embedding.walks import random_walks
from bench.errors import RunError
from bench.fitting.artifacts import from_parquet, to_parquet
from bench.fitting.machine import Meter, limited_threads
from bench.fitting.task import Computed
from bench.messages import progress_bar
from bench.metrics.link_prediction import link_scores
from bench.plugins.code import own_code
from bench.running.fit_jobs import Purpose
from bench.running.runner import Evaluation, Job
from bench.tracking.store import Description

_CURVE_POINTS = 200
_SECONDS_PER_NODE = 1e-3
_CODE = ("bench.embedding.training", "bench.embedding.walks", "bench.fitting.artifacts")


@dataclass(frozen=True, eq=False)
class EmbeddingTask:
    spec: EmbeddingSpec
    seed: int
    title = "skip-gram"
    fixed_threads = None
    depth = 0

    @property
    def libraries(self) -> dict[str, str]:
        return own_code(_CODE[0]).libraries | own_code(_CODE[1]).libraries

    def key(self, data: Graph) -> str:
        code = [file_digest(Path(__file__)), *(own_code(module).digest for module in _CODE)]
        return digest(data.digest, dict(self.spec), self.seed, code)

    def seconds(self, data: Graph) -> float:
        return len(data.node_ids) * _SECONDS_PER_NODE

    def compute(self, data: Graph, threads: int) -> Computed:
        meter, generator, curve = Meter(), np.random.default_rng(self.seed), []
        with limited_threads(threads, 1), progress_bar(self.title, unit=" batches") as bar:

            def log(batch: int, total: int, loss: float) -> None:
                bar.total = total
                bar.update(batch - bar.n)
                if batch % -(-total // _CURVE_POINTS) == 0:
                    bar.set_postfix(loss=loss, refresh=False)
                    curve.append((batch, loss))

            try:
                with meter.phase("walk"):
                    walks = random_walks(data, self.spec.walks_per_node, self.spec.walk_length, generator)
                with meter.phase("train"):
                    embedding = train_skip_gram(walks, len(data.node_ids), self.spec, generator, log)
            except (RunError, MemoryError) as error:
                return Computed(error=str(error))
        artifacts = {
            "vectors.parquet": to_parquet({"node": data.node_ids, "vector": embedding.vectors}),
            "losses.parquet": to_parquet({"loss": [embedding.loss], "training_loss": [embedding.training_loss]}),
        }
        return Computed(meter.readings, {"batch/loss": curve}, artifacts)

    def decode(self, artifacts: dict[str, bytes], data: Graph) -> tuple[np.ndarray, dict[str, float]]:
        losses = {name: float(values[0]) for name, values in from_parquet(artifacts["losses.parquet"]).items()}
        return from_parquet(artifacts["vectors.parquet"])["vector"], losses


def similarity_job(
    dataset: DatasetBase,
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
    name = f"skip-gram, seed {seed} on {dataset.title}"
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
    return Job(EmbeddingTask(spec, seed), pairs.train, description, tuple(map(evaluation, conventions)), force)
