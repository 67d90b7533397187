"""The embedding of a graph as a task."""

from dataclasses import dataclass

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


@dataclass(frozen=True, eq=False)
class EmbeddingTask:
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
        meter, generator, curve = Meter(), np.random.default_rng(self.seed), []
        with limited_threads(threads, 1), progress_bar(self.title, unit=" batches") as bar:

            def log(batch: int, total: int, loss: float) -> None:
                bar.total = total
                bar.update(batch - bar.n)
                if batch % -(-total // _CURVE_POINTS) == 0:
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

    def decode(self, artifacts: dict[str, bytes], data: Graph) -> tuple[np.ndarray, dict[str, float]]:
        losses = {name: float(values[0]) for name, values in from_parquet(artifacts["losses.parquet"]).items()}
        return from_parquet(artifacts["vectors.parquet"])["vector"], losses
