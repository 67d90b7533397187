"""LightGCN (He et al. 2020), with the sampling and loss of the paper's runs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse

from bench.algorithms.matrices import binary
from bench.algorithms.negatives import one_of_each
from bench.algorithms.neural import Neural, Scorer, SparseMatrix, dot_scorer
from bench.algorithms.protocol import Log, Validate
from bench.data.interactions import Interactions
from bench.spec import Count, CountOrZero, NonNegative

Propagate = Callable[[], torch.Tensor]


def normalised_adjacency(rated: sparse.csr_matrix) -> sparse.csr_matrix:
    """D^-1/2 A D^-1/2 over the users, then the items."""
    adjacency = sparse.bmat([[None, rated], [rated.T, None]], format="csr")
    scale = sparse.diags((adjacency.getnnz(axis=1) + 1e-9) ** -0.5)
    return (scale @ adjacency @ scale).astype(np.float32).tocsr().sorted_indices()


@dataclass
class LightGCN(Neural):
    factors: Count
    layers: CountOrZero
    regularization: NonNegative

    def network(self, adjacency: sparse.csr_matrix, start: torch.Tensor) -> tuple[torch.Tensor, Propagate]:
        """The table of layer 0, and a function that gives every node's final embedding."""
        table = torch.nn.Parameter(start.to(self.device))
        operator = SparseMatrix(adjacency, self.device, symmetric=True)

        def propagate() -> torch.Tensor:
            layer = total = table
            for _ in range(self.layers):
                layer = operator @ layer
                total = total + layer
            return total / (self.layers + 1)

        return table, propagate

    def prepare(self, train: Interactions) -> tuple[Callable[[], torch.Tensor], Propagate]:
        """A function that takes one training step and returns its loss, and the propagation."""
        torch.manual_seed(self.seed)
        generator = np.random.default_rng(self.seed)
        rated, (user_count, item_count) = binary(train), train.shape
        start = torch.cat([torch.nn.init.xavier_uniform_(torch.empty(size, self.factors)) for size in train.shape])
        table, propagate = self.network(normalised_adjacency(rated), start)
        optimizer = torch.optim.Adam([table], lr=self.learning_rate, fused=True)

        def step() -> torch.Tensor:
            users = generator.choice(user_count, self.batch_size, replace=user_count < self.batch_size)
            draws = generator.random((2, self.batch_size))
            positives, negatives = one_of_each(rated.indptr, rated.indices, item_count, users, draws)
            nodes = np.concatenate([users, positives + user_count, negatives + user_count])
            batch = torch.from_numpy(nodes).to(self.device)
            user, positive, negative = propagate().index_select(0, batch).chunk(3)
            loss = torch.nn.functional.softplus((user * (negative - positive)).sum(dim=1)).mean()
            loss = loss + self.regularization * table.index_select(0, batch).square().sum() / (2 * self.batch_size)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            return loss.detach()

        return step, propagate

    def fit(self, train: Interactions, log: Log, validate: Validate | None) -> None:
        step, propagate = self.prepare(train)
        steps = len(train) // self.batch_size + 1

        def freeze() -> Scorer:
            return dot_scorer(*propagate().split(train.shape))

        self.train_epochs(lambda: float(sum(step() for _ in range(steps))) / steps, freeze, log, validate)
