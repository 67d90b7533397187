"""Neural collaborative filtering (NeuMF; He et al. 2017)."""

import copy
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import numpy as np
import torch
from pydantic import Field

from bench.algorithms.kernels.adam import adam_steps
from bench.algorithms.kernels.matrices import binary
from bench.algorithms.kernels.negatives import distinct_negatives
from bench.algorithms.kernels.neural import Neural, Scorer
from bench.algorithms.protocol import Log, Validate
from bench.data.interactions import Interactions
from bench.support.spec import Count


class _NeuMF(torch.nn.Module):
    def __init__(self, shape: tuple[int, int], factors: int, layers: tuple[int, ...]) -> None:
        super().__init__()
        self.factors, half = factors, layers[0] // 2
        # One table a side: its first columns feed the product, and the others the dense layers.
        self.users = torch.nn.Parameter(torch.empty(shape[0], factors + half))
        self.items = torch.nn.Parameter(torch.empty(shape[1], factors + layers[0] - half))
        self.dense = torch.nn.ModuleList(torch.nn.Linear(*sizes) for sizes in pairwise(layers))
        self.output = torch.nn.Linear(factors + layers[-1], 1, bias=False)
        for table in (self.users, self.items):
            torch.nn.init.trunc_normal_(table, std=0.01, a=-0.02, b=0.02)
        for layer in (*self.dense, self.output):
            torch.nn.init.xavier_uniform_(layer.weight)
        for layer in self.dense:
            torch.nn.init.zeros_(layer.bias)

    def forward(self, users: torch.Tensor, items: torch.Tensor) -> torch.Tensor:
        user, item = self.users.index_select(0, users), self.items.index_select(0, items)
        hidden = torch.cat([user[:, self.factors :], item[:, self.factors :]], dim=1)
        for layer in self.dense:
            hidden = layer(hidden).relu()
        return self.output(torch.cat([user[:, : self.factors] * item[:, : self.factors], hidden], dim=1))[:, 0]

    def against_all_items(self, users: torch.Tensor) -> torch.Tensor:
        """`forward` for every item. The first layer is split, so that each side passes through it once."""
        user, factors, first = self.users[users], self.factors, self.dense[0]
        user_weight, item_weight = first.weight.tensor_split([user.shape[1] - factors], dim=1)
        from_user = user[:, factors:] @ user_weight.T + first.bias
        hidden = (from_user[:, :, None] + item_weight @ self.items[:, factors:].T).relu_()
        for layer in self.dense[1:]:
            hidden = (layer.weight @ hidden).add_(layer.bias[:, None]).relu_()
        product_weight, hidden_weight = self.output.weight.tensor_split([factors], dim=1)
        products = (user[:, :factors] * product_weight) @ self.items[:, :factors].T
        return products + torch.bmm(hidden_weight.expand(len(users), 1, -1), hidden)[:, 0]


@dataclass
class NCF(Neural):
    """Scores a pair by a product of vectors and by dense layers together. Ratings are ignored.

    Attributes:
        factors: the length of the vectors that are multiplied.
        layers: the widths of the dense layers. The first is their input, half from the user and half from the item.
        negatives: how many items that the user lacks are drawn for each training row, anew in each epoch.
    """

    factors: Count
    layers: Annotated[tuple[Annotated[Count, Field(ge=2)], ...], Field(min_length=2)]
    negatives: Count

    def fit(self, train: Interactions, log: Log, validate: Validate | None) -> None:
        self.require_memory("ncf", train, weights=sum(train.shape) * (self.factors + self.layers[0] // 2))
        torch.manual_seed(self.seed)
        generator = np.random.default_rng(self.seed)
        network = _NeuMF(train.shape, self.factors, self.layers).to(self.device)
        descend = adam_steps(network.parameters(), self.learning_rate)
        rated, item_count = binary(train, bool), train.shape[1]
        counts = np.minimum(self.negatives * train.user_counts, item_count - rated.getnnz(axis=1))
        users = np.concatenate([train.users, np.repeat(np.arange(train.shape[0]), counts)])
        labels = (np.arange(len(users)) < len(train)).astype(np.float32)
        size = min(self.batch_size, len(users))

        def one_epoch() -> float:
            lacked = distinct_negatives(rated.indptr, rated.indices, item_count, counts, generator.integers(2**31))
            items = np.concatenate([train.items, lacked])
            batches = generator.permutation(len(users))[: len(users) // size * size].reshape(-1, size)
            columns = (torch.from_numpy(column[batches]).to(self.device) for column in (users, items, labels))
            total = torch.zeros((), device=self.device)
            for user, item, label in zip(*columns, strict=True):
                loss = torch.nn.functional.binary_cross_entropy_with_logits(network(user, item), label)
                descend(loss)
                total += loss.detach()
            return float(total) / len(batches)

        def freeze() -> Scorer:
            return copy.deepcopy(network).against_all_items

        self.train_epochs(one_epoch, freeze, log, validate)
