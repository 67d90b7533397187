"""Skip-gram over random walks, for one epoch."""

import math
from collections.abc import Callable, Iterator
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from bench.embedding.sampling import Sampler, examples
from bench.embedding.step import VECTOR, SkipGram
from bench.support.errors import RunError
from bench.support.spec import Count, Positive, Spec

_MEMORY = 0.9  # the weight of the past in a running mean
# Batches before these weigh less than 1e-9 in the running mean.
_BATCHES_THAT_COUNT = 200


class EmbeddingSpec(Spec):
    """How to walk and to train.

    Attributes:
        window: how many steps a context may lie from its centre.
        negatives: the nodes drawn against each context.
        subsampling: nodes with a share of the visits well above this are thinned out as contexts.
        batch_size: in walks.
    """

    walks_per_node: Count
    walk_length: Annotated[Count, Field(ge=2)]
    dimensions: Annotated[Count, Field(ge=2)]
    window: Count
    negatives: Count
    subsampling: Positive
    batch_size: Count
    learning_rate: Positive


class Embedding(NamedTuple):
    """`loss` is the finished model's running loss, and `training_loss` the one at the end of training."""

    vectors: np.ndarray
    loss: float
    training_loss: float


def _running(mean: float | None, loss: float) -> float:
    return loss if mean is None else _MEMORY * mean + (1 - _MEMORY) * loss


def train_skip_gram(
    walks: np.ndarray,
    nodes: int,
    spec: EmbeddingSpec,
    generator: np.random.Generator,
    log: Callable[[int, int, float], None],
) -> Embedding:
    """Learn a vector for each of the `nodes`. `log` gets the batch's number, the batch count and the running loss."""
    sampler = Sampler.of(walks, nodes, spec.subsampling)
    model = SkipGram(nodes, spec.dimensions, generator)
    batch_count = math.ceil(len(walks) / spec.batch_size)

    def batches(order: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        for number, start in enumerate(range(0, len(order), spec.batch_size)):
            batch = walks[order[start : start + spec.batch_size]]
            centres, targets = examples(batch, sampler, spec.window, spec.negatives, generator.integers(2**31))
            if len(centres):
                yield number, centres, targets

    training_loss = None
    for number, centres, targets in batches(np.arange(len(walks))):
        rate = spec.learning_rate * (1 + np.cos(np.pi * number / batch_count)) / 2
        training_loss = _running(training_loss, model.step(centres, targets, rate))
        log(number + 1, batch_count, training_loss)

    loss = None
    sampled_walks = generator.permutation(len(walks))[: _BATCHES_THAT_COUNT * spec.batch_size]
    for _, centres, targets in batches(sampled_walks):
        loss = _running(loss, model.loss(centres, targets))
    if loss is None or training_loss is None:
        raise RunError("The walks gave no pair to learn from. The graph is too small, or has only loops.")
    return Embedding(model.centre[:, VECTOR].copy(), loss, training_loss)
