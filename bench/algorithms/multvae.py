"""Mult-VAE (Liang et al. 2018): a variational autoencoder with a multinomial likelihood, on 0/1 data."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from scipy import sparse
from torch import nn

from bench.algorithms.kernels.adam import adam_steps
from bench.algorithms.kernels.matrices import binary
from bench.algorithms.kernels.neural import Neural, Scorer, SparseMatrix
from bench.algorithms.kernels.softmax import bytes_of_logits, log_partition
from bench.algorithms.protocol import Log, Validate
from bench.data.interactions import Interactions
from bench.support.spec import Count, CountOrZero, NonNegative


class Autoencoder(nn.Module):
    """Both outer layers have a row for each item. The last column of `outputs` is the bias."""

    def __init__(self, items: int, hidden: int, factors: int) -> None:
        super().__init__()
        self.inputs = nn.Parameter(nn.init.xavier_uniform_(torch.empty(items, hidden)))
        self.bias = nn.Parameter(torch.zeros(hidden))
        self.encoder, self.decoder = nn.Linear(hidden, 2 * factors), nn.Linear(factors, hidden)
        self.outputs = nn.Parameter(nn.functional.pad(nn.init.xavier_uniform_(torch.empty(items, hidden)), (0, 1)))
        for layer in (self.encoder, self.decoder):
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)

    def encode(self, rows: SparseMatrix, scales: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """The mean and the log of the variance."""
        return self.encoder(torch.tanh(rows @ self.inputs * scales[:, None] + self.bias)).chunk(2, dim=1)

    def decode(self, codes: torch.Tensor) -> torch.Tensor:
        return nn.functional.pad(torch.tanh(self.decoder(codes)), (0, 1), value=1.0)


@dataclass
class MultVAE(Neural):
    """Encodes a user's row as a short random vector, and decodes that into a softmax over all items.

    Attributes:
        factors: the length of that vector.
        hidden: the width of the encoder's and the decoder's hidden layer.
        dropout: the share of a user's items that the encoder does not see while it trains.
        normalize: scale each user's row to length 1.
        kl_weight: the final weight of the KL divergence in the loss.
        anneal_steps: the batches over which that weight rises from 0.
    """

    factors: Count
    hidden: Count
    dropout: Annotated[NonNegative, Field(lt=1)]
    normalize: bool
    kl_weight: NonNegative
    anneal_steps: CountOrZero

    def _counts_and_scales(self, rows: sparse.csr_matrix) -> tuple[torch.Tensor, torch.Tensor]:
        counts = torch.tensor(rows.getnnz(axis=1), dtype=torch.float32, device=self.device)
        return counts, counts.rsqrt() if self.normalize else torch.ones_like(counts)

    def loss_of(
        self, network: Autoencoder, rows: sparse.csr_matrix, kept: sparse.csr_matrix, kl: float
    ) -> torch.Tensor:
        """The mean over `rows`, of which the encoder sees the entries that dropout `kept`."""
        counts, scales = self._counts_and_scales(rows)
        mean, log_variance = network.encode(SparseMatrix(kept, self.device), scales / (1 - self.dropout))
        hidden = network.decode(mean + torch.randn_like(mean) * (log_variance / 2).exp())
        misfit = log_partition(hidden, network.outputs, counts, rows)
        return (misfit + kl * (mean**2 + log_variance.exp() - log_variance - 1).sum() / 2) / len(counts)

    def prepare(self, train: Interactions) -> tuple[Autoencoder, Callable[[], float]]:
        """The network, and a function that trains it for an epoch and returns the mean loss."""
        torch.manual_seed(self.seed)
        generator, steps = np.random.default_rng(self.seed), count(1)
        self.rated = binary(train, bool)
        network = Autoencoder(train.shape[1], self.hidden, self.factors).to(self.device)
        descend = adam_steps(network.parameters(), self.learning_rate)

        def one_epoch() -> float:
            order, losses = generator.permutation(train.shape[0]), []
            for first in range(0, len(order), self.batch_size):
                rows = kept = self.rated[order[first : first + self.batch_size]]
                if self.dropout:
                    kept = rows.copy()
                    kept.data = generator.random(rows.nnz) >= self.dropout
                    kept.eliminate_zeros()
                annealed = min(1, next(steps) / max(self.anneal_steps, 1))
                loss = self.loss_of(network, rows, kept, self.kl_weight * annealed)
                descend(loss)
                losses.append(loss.detach())
            return float(sum(losses)) / len(losses)

        return network, one_epoch

    def fit(self, train: Interactions, log: Log, validate: Validate | None) -> None:
        users, items = train.shape
        logits = bytes_of_logits(min(users, self.batch_size), items)
        self.require_memory("multvae", train, weights=2 * items * self.hidden, working_bytes=logits)
        network, one_epoch = self.prepare(train)

        def freeze() -> Scorer:
            frozen = copy.deepcopy(network)

            def scorer(rows: sparse.csr_matrix) -> torch.Tensor:
                mean, _ = frozen.encode(SparseMatrix(rows, self.device), self._counts_and_scales(rows)[1])
                return frozen.decode(mean) @ frozen.outputs.T

            return torch.no_grad()(scorer)

        self.train_epochs(one_epoch, freeze, log, validate)

    def score(self, users: np.ndarray) -> torch.Tensor:
        return self.scorer(self.rated[users])

    def score_histories(self, histories: Interactions) -> torch.Tensor:
        return self.scorer(binary(histories, bool))
