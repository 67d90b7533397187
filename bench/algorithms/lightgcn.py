"""LightGCN (He et al. 2020), with the sampling and loss of the paper's runs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse

from bench.algorithms.kernels.adam import adam_steps
from bench.algorithms.kernels.graph_layers import DeviceLayers, StripedLayers
from bench.algorithms.kernels.matrices import binary
from bench.algorithms.kernels.negatives import one_of_each
from bench.algorithms.kernels.neural import LinearMap, Neural, Scorer, dot_scorer
from bench.algorithms.protocol import Log, Validate
from bench.data.interactions import Interactions
from bench.support.spec import Count, CountOrZero, NonNegative

# From some nodes to their final embeddings, and to those of layer 0.
Embed = Callable[[torch.Tensor], tuple[torch.Tensor, ...]]


def _embedding(rated: sparse.csr_matrix, layers: int, table: torch.Tensor) -> Embed:
    """The nodes are the users and then the items."""
    adjacency = sparse.bmat([[None, rated], [rated.T, None]], format="csr")
    graph = (StripedLayers if table.is_cpu else DeviceLayers)(adjacency, layers, table)

    def embed(nodes: torch.Tensor) -> tuple[torch.Tensor, ...]:
        def forward(table: torch.Tensor) -> tuple[torch.Tensor, ...]:
            return graph.mean_at(table, nodes), table.index_select(0, nodes)

        def transpose(of_final: torch.Tensor, of_first: torch.Tensor) -> torch.Tensor:
            return graph.transposed(of_final, nodes).index_add_(0, nodes, of_first)

        return LinearMap.apply(forward, transpose, table)

    return embed


@dataclass
class LightGCN(Neural):
    """Averages vectors over the graph of users and items, and trains them with BPR's loss.

    Attributes:
        factors: the length of each user's and item's vector.
        layers: how many steps through the graph are averaged. With 0 it is a plain factorisation.
        regularization: the L2 penalty on the vectors of layer 0.
        repeat_users: a batch draws its users with replacement, as He et al.'s code does.
    """

    factors: Count
    layers: CountOrZero
    regularization: NonNegative
    repeat_users: bool

    def network(self, rated: sparse.csr_matrix, start: torch.Tensor) -> tuple[torch.Tensor, Embed]:
        """The table of layer 0, and the function that embeds nodes."""
        table = torch.nn.Parameter(start.to(self.device))
        return table, _embedding(rated, self.layers, table)

    def prepare(self, train: Interactions) -> tuple[Callable[[], torch.Tensor], Embed]:
        """A function that takes one training step and returns its loss, and the one that embeds nodes."""
        torch.manual_seed(self.seed)
        generator = np.random.default_rng(self.seed)
        rated, (user_count, item_count) = binary(train, bool), train.shape
        start = torch.cat([torch.nn.init.xavier_uniform_(torch.empty(size, self.factors)) for size in train.shape])
        table, embed = self.network(rated, start)
        descend = adam_steps([table], self.learning_rate)

        def step() -> torch.Tensor:
            users = generator.choice(
                user_count, self.batch_size, replace=self.repeat_users or user_count < self.batch_size
            )
            draws = generator.random((2, self.batch_size))
            positives, negatives = one_of_each(rated.indptr, rated.indices, item_count, users, draws)
            nodes = np.concatenate([users, positives + user_count, negatives + user_count])
            final, first = embed(torch.from_numpy(nodes).to(self.device))
            user, positive, negative = final.chunk(3)
            loss = torch.nn.functional.softplus((user * (negative - positive)).sum(dim=1)).mean()
            loss = loss + self.regularization * first.square().sum() / (2 * self.batch_size)
            descend(loss)
            return loss.detach()

        return step, embed

    def fit(self, train: Interactions, log: Log, validate: Validate | None) -> None:
        weights = sum(train.shape) * self.factors
        self.require_memory("lightgcn", train, weights, working_bytes=12 * weights)  # three layers are held at once
        step, embed = self.prepare(train)
        steps = len(train) // self.batch_size + 1

        def freeze() -> Scorer:
            final, _ = embed(torch.arange(sum(train.shape), device=self.device))
            return dot_scorer(*final.split(train.shape))

        def one_epoch() -> float:
            return float(sum(step() for _ in range(steps))) / steps

        self.train_epochs(one_epoch, freeze, log, validate)
