"""The embedding of a graph as a task."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bench.data.graph import Graph
from bench.embedding.training import EmbeddingSpec, train_skip_gram
from bench.embedding.walks import random_walks
from bench.fitting.artifacts import from_parquet, to_parquet
from bench.fitting.machine import Meter, limited_threads
from bench.fitting.task import RunContents, Watch
from bench.support.digest import digest
from bench.support.errors import RunError
from bench.support.messages import progress_bar
from bench.support.source_digests import source_of

_CURVE_POINTS = 200


class StoredEmbedding(NamedTuple):
    """A vector for each node, and the `loss` and `training_loss`."""

    vectors: np.ndarray
    losses: dict[str, float]


@dataclass(frozen=True, eq=False)
class EmbeddingTask:
    """Random walks and skip-gram with one seed. It is a `Task`."""

    spec: EmbeddingSpec
    seed: int
    title = "skip-gram"
    fixed_threads = None
    depth = 0
    plugin = None
    used_device = "cpu"

    @property
    def libraries(self) -> dict[str, str]:
        return source_of(__name__).libraries

    def key(self, data: Graph) -> str:
        return digest(data.digest, dict(self.spec), self.seed, source_of(__name__).digest)

    def compute(self, data: Graph, threads: int, watch: Watch | None = None) -> RunContents:
        meter = Meter()
        generator = np.random.default_rng(self.seed)
        curve = []
        with limited_threads(threads, 1), progress_bar(self.title, unit=" batches") as bar:

            def log(batch: int, total: int, loss: float) -> None:
                bar.total = total
                bar.update(batch - bar.n)
                if batch % math.ceil(total / _CURVE_POINTS) == 0:
                    bar.set_postfix(loss=loss, refresh=False)
                    curve.append((batch, loss))
                    if watch:
                        watch(batch, {"batch/loss": loss})

            try:
                with meter.phase("walk"):
                    walks = random_walks(data, self.spec.walks_per_node, self.spec.walk_length, generator)
                with meter.phase("train"):
                    embedding = train_skip_gram(walks, len(data.node_ids), self.spec, generator, log)
            except (RunError, MemoryError) as error:
                return RunContents(error=str(error))
        artifacts = {
            "vectors.parquet": to_parquet({"node": data.node_ids, "vector": embedding.vectors}),
            "losses.parquet": to_parquet({"loss": [embedding.loss], "training_loss": [embedding.training_loss]}),
        }
        return RunContents(meter.readings, {"batch/loss": curve}, artifacts)

    def decode(self, artifacts: dict[str, bytes], data: Graph) -> StoredEmbedding:
        losses = {name: float(values[0]) for name, values in from_parquet(artifacts["losses.parquet"]).items()}
        return StoredEmbedding(from_parquet(artifacts["vectors.parquet"])["vector"], losses)
