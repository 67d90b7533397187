"""LightGCN (He et al. 2020), with the sampling and loss of the paper's runs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse

from bench.algorithms.graph_layers import DeviceLayers, StripedLayers
from bench.algorithms.matrices import binary
from bench.algorithms.negatives import one_of_each
from bench.algorithms.neural import LinearMap, Neural, Scorer, dot_scorer
from bench.algorithms.protocol import Log, Validate
from bench.data.interactions import Interactions
from bench.spec import Count, CountOrZero, NonNegative

# From some nodes to their final embeddings, and to those of layer 0.
Embed = Callable[[torch.Tensor], tuple[torch.Tensor, ...]]


class _Propagation:
    """The mean of layers 0 to L under D^-1/2 A D^-1/2, over the users and then the items.

    Scaled by D^-1/2, a layer is the plain mean of the neighbours' last one, which needs no weights.
    The operator is symmetric, so the backward pass is the forward pass again.
    """

    def __init__(self, rated: sparse.csr_matrix, layers: int, table: torch.Tensor) -> None:
        self.layers, self.table, self.scaled = layers, table, torch.empty_like(table)
        adjacency = sparse.bmat([[None, rated], [rated.T, None]], format="csr")
        self.sum_layers = (StripedLayers if table.is_cpu else DeviceLayers)(adjacency, table)
        roots = adjacency.getnnz(axis=1)[:, None] ** 0.5
        self.inward, self.outward = table.new_tensor(1 / roots), table.new_tensor(roots / (layers + 1))

    def __call__(self, nodes: torch.Tensor) -> tuple[torch.Tensor, ...]:
        def forward(table: torch.Tensor) -> torch.Tensor:
            final = self.sum_layers(torch.mul(table, self.inward, out=self.scaled), self.layers, nodes)
            return torch.cat([final * self.outward[nodes], table.index_select(0, nodes)])

        def transpose(gradient: torch.Tensor) -> torch.Tensor:
            of_final, of_first = gradient.chunk(2)
            self.scaled.zero_().index_add_(0, nodes, of_final * self.inward[nodes])
            torch.mul(self.sum_layers(self.scaled, self.layers, None), self.outward, out=self.scaled)
            # A new view of the buffer, which autograd takes as the gradient without a copy.
            return self.scaled.index_add_(0, nodes, of_first).detach()

        return LinearMap.apply(forward, transpose, self.table).chunk(2)


@dataclass
class LightGCN(Neural):
    factors: Count
    layers: CountOrZero
    regularization: NonNegative

    def network(self, rated: sparse.csr_matrix, start: torch.Tensor) -> tuple[torch.Tensor, Embed]:
        """The table of layer 0, and the function that embeds nodes."""
        table = torch.nn.Parameter(start.to(self.device))
        return table, _Propagation(rated, self.layers, table)

    def prepare(self, train: Interactions) -> tuple[Callable[[], torch.Tensor], Embed]:
        """A function that takes one training step and returns its loss, and the one that embeds nodes."""
        torch.manual_seed(self.seed)
        generator = np.random.default_rng(self.seed)
        rated, (user_count, item_count) = binary(train, bool), train.shape
        start = torch.cat([torch.nn.init.xavier_uniform_(torch.empty(size, self.factors)) for size in train.shape])
        table, embed = self.network(rated, start)
        optimizer = torch.optim.Adam([table], lr=self.learning_rate, fused=True)

        def step() -> torch.Tensor:
            users = generator.choice(user_count, self.batch_size, replace=user_count < self.batch_size)
            draws = generator.random((2, self.batch_size))
            positives, negatives = one_of_each(rated.indptr, rated.indices, item_count, users, draws)
            nodes = np.concatenate([users, positives + user_count, negatives + user_count])
            final, first = embed(torch.from_numpy(nodes).to(self.device))
            user, positive, negative = final.chunk(3)
            loss = torch.nn.functional.softplus((user * (negative - positive)).sum(dim=1)).mean()
            loss = loss + self.regularization * first.square().sum() / (2 * self.batch_size)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            return loss.detach()

        return step, embed

    def fit(self, train: Interactions, log: Log, validate: Validate | None) -> None:
        step, embed = self.prepare(train)
        steps = len(train) // self.batch_size + 1

        def freeze() -> Scorer:
            final, _ = embed(torch.arange(sum(train.shape), device=self.device))
            return dot_scorer(*final.split(train.shape))

        self.train_epochs(lambda: float(sum(step() for _ in range(steps))) / steps, freeze, log, validate)
