"""The bilateral variational autoencoder (Truong et al. 2021), with a Poisson likelihood.

It draws random numbers in the order that cornac does, so the two differ only by rounding.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse

from bench.algorithms.kernels.adam import adam_steps
from bench.algorithms.kernels.matrices import appearance_numbers
from bench.algorithms.kernels.neural import Neural, Scorer, SparseMatrix, dot_scorer
from bench.algorithms.protocol import Log, Validate
from bench.data.interactions import Interactions
from bench.support.spec import Count, NonNegative

_EPSILON = 1e-10
_CELLS_AT_ONCE = 1 << 20


class _Encoder(torch.nn.Module):
    def __init__(self, inputs: int, hidden: int, factors: int) -> None:
        super().__init__()
        first = torch.nn.Linear(inputs, hidden)
        self.weight = torch.nn.Parameter(first.weight.detach().T.contiguous())
        self.bias = first.bias
        self.mean = torch.nn.Linear(hidden, factors)
        self.deviation = torch.nn.Linear(hidden, factors)

    def forward(self, rows: SparseMatrix) -> tuple[torch.Tensor, torch.Tensor]:
        hidden = torch.tanh(rows @ self.weight + self.bias)
        return self.mean(hidden), torch.sigmoid(self.deviation(hidden))


def _poisson_gradient(
    samples: torch.Tensor, others: torch.Tensor, rows: SparseMatrix, cells: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """The summed negative log-likelihood, and its gradient for `samples`.

    `cells` are the flat positions of the ones. Rates are made a few rows at a time, to stay in the cache.
    """
    gradient, loss = torch.empty_like(samples), samples.new_zeros(())
    step = max(32, _CELLS_AT_ONCE // len(others))
    for first in range(0, len(samples), step):
        last = min(first + step, len(samples))
        ones = cells[rows.matrix.indptr[first] : rows.matrix.indptr[last]] - first * len(others)
        rates = (samples[first:last] @ others.T).sigmoid_()
        observed = rates.view(-1).index_select(0, ones)
        loss += rates.sum() - torch.log(observed + _EPSILON).sum()
        slopes = rates.addcmul_(rates, rates, value=-1)
        slopes.view(-1).scatter_(0, ones, observed * (1 - observed) * (1 - 1 / (observed + _EPSILON)))
        torch.mm(slopes, others, out=gradient[first:last])
    return loss, gradient


class _Side:
    """The users or the items: their encoder, their batches, and the table of their latest samples."""

    def __init__(self, model: "BiVAE", matrix: sparse.csr_matrix, table: torch.Tensor) -> None:
        self.kl_weight, self.table = model.kl_weight, table.to(model.device)
        self.encoder = _Encoder(matrix.shape[1], model.hidden, model.factors).to(model.device)
        self.descend = adam_steps(self.encoder.parameters(), model.learning_rate)
        self.batches = []
        for first in range(0, matrix.shape[0], model.batch_size):
            rows = matrix[first : first + model.batch_size]
            cells = torch.tensor(np.ravel_multi_index(rows.nonzero(), rows.shape), device=model.device)
            self.batches.append((slice(first, first + rows.shape[0]), SparseMatrix(rows, model.device), cells))

    def train_against(self, other: "_Side") -> float:
        """One pass over this side's batches. Returns the mean loss."""
        total = self.table.new_zeros(())
        for place, rows, cells in self.batches:
            mean, deviation = self.encoder(rows)
            samples = mean + torch.randn_like(mean) * deviation
            misfit, gradient = _poisson_gradient(samples.detach(), other.table, rows, cells)
            divergence = self.kl_weight * ((mean**2 + deviation**2 - 1) / 2 - deviation.log()).sum()
            self.descend((divergence + (samples * gradient).sum()) / len(samples))
            with torch.no_grad():
                total += misfit + divergence
                mean, deviation = self.encoder(rows)
                self.table[place] = mean + torch.randn_like(mean) * deviation
        return float(total) / len(self.table)

    def means(self) -> torch.Tensor:
        return torch.cat([self.encoder(rows)[0] for _, rows, _ in self.batches])


@dataclass
class BiVAE(Neural):
    """Users and items each have an encoder, and are trained in turn against the other side's latest samples.

    Attributes:
        factors: the length of each user's and item's vector.
        hidden: the width of each encoder's hidden layer.
        kl_weight: the weight of the KL divergence in the loss.
    """

    factors: Count
    hidden: Count
    kl_weight: NonNegative

    def fit(self, train: Interactions, log: Log, validate: Validate | None) -> None:
        self.require_memory("bivae", train, weights=sum(train.shape) * self.hidden)
        user_numbers, item_numbers = appearance_numbers(train.users), appearance_numbers(train.items)
        pairs = (user_numbers[train.users], item_numbers[train.items])
        matrix = sparse.csr_matrix((np.ones(len(train), np.float32), pairs), shape=train.shape)
        matrix.data[:] = 1  # a repeated pair counts once
        torch.manual_seed(self.seed)
        theta, beta = (torch.randn(size, self.factors) * 0.01 for size in train.shape)
        torch.nn.init.kaiming_uniform_(theta, a=math.sqrt(5))
        users = _Side(self, matrix, theta)
        items = _Side(self, matrix.T.tocsr(), beta)

        def freeze() -> Scorer:
            # The model's score is the sigmoid of this, which has the same order and fewer ties.
            return dot_scorer(users.means()[user_numbers], items.means()[item_numbers])

        def one_epoch() -> float:
            return items.train_against(users) + users.train_against(items)

        self.train_epochs(one_epoch, freeze, log, validate)
