"""LightGCN (He et al. 2020), with the sampling and loss of the paper's runs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse

from bench.algorithms.matrices import binary
from bench.algorithms.negatives import one_of_each
from bench.algorithms.neural import LinearMap, Neural, Scorer, SparseMatrix, dot_scorer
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
        self.layers, self.sizes, self.table = layers, list(rated.shape), table
        self.by_user, self.by_item = (SparseMatrix(side, str(table.device)) for side in (rated, rated.T.tocsr()))
        degrees = np.concatenate([rated.getnnz(axis=1), rated.getnnz(axis=0)])[:, None]
        self.inward, self.outward, self.shares = (
            table.new_tensor(scale) for scale in (degrees**-0.5, degrees**0.5 / (layers + 1), 1 / degrees)
        )
        self.total = torch.empty_like(table)

    def _add_layers(self, batch: torch.Tensor, rows: SparseMatrix, backward: bool) -> None:
        """Turn `total` from layer 0 into the sum of all layers.

        `rows` are the ratings of the `batch` of users. Going forward, only their last layer is read;
        going backward, only their first is not 0.
        """
        users, items = user_total, item_total = self.total.split(self.sizes)
        user_shares, item_shares = self.shares.split(self.sizes)
        for layer in range(1, self.layers + 1):
            sums = rows.transposed.times(users[batch]) if backward and layer == 1 else self.by_item.times(users)
            if not backward and layer == self.layers:
                user_total.index_add_(0, batch, rows.times(items).mul_(user_shares[batch]))
            else:
                users = self.by_user.times(items).mul_(user_shares)
                user_total += users
            items = sums.mul_(item_shares)
            item_total += items

    def __call__(self, nodes: torch.Tensor) -> tuple[torch.Tensor, ...]:
        batch = nodes[nodes < self.sizes[0]].unique()
        rows = SparseMatrix(self.by_user.matrix[batch.cpu().numpy()], self.by_user.device)

        def forward(table: torch.Tensor) -> torch.Tensor:
            torch.mul(table, self.inward, out=self.total)
            self._add_layers(batch, rows, backward=False)
            final = self.total.index_select(0, nodes).mul_(self.outward[nodes])
            return torch.cat([final, table.index_select(0, nodes)])

        def transpose(gradient: torch.Tensor) -> torch.Tensor:
            of_final, of_first = gradient.chunk(2)
            self.total.zero_().index_add_(0, nodes, of_final * self.inward[nodes])
            self._add_layers(batch, rows, backward=True)
            # A new view of the buffer, which autograd takes as the gradient without a copy.
            return self.total.mul_(self.outward).index_add_(0, nodes, of_first).detach()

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
