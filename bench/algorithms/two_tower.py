"""Two small networks that turn users and items into vectors, from their features and their ids."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from scipy import sparse
from torch import nn

from bench.algorithms.kernels.adam import adam_steps
from bench.algorithms.kernels.matrices import binary
from bench.algorithms.kernels.neural import Neural, Scorer, dot_scorer
from bench.algorithms.kernels.softmax import bytes_of_logits, log_partition
from bench.algorithms.protocol import Log, Validate
from bench.data.features.table import TextAs
from bench.data.interactions import Interactions
from bench.support.spec import Count, NonNegative


class Tower(nn.Module):
    """The sum of a vector for the id and of one for each feature, and then a residual layer.

    Only ids with a training row have a vector. They come first in `features`, and `known` counts them.
    """

    def __init__(self, features: sparse.csr_matrix, known: int, factors: int) -> None:
        super().__init__()
        self.features = features
        self.of_ids = nn.Parameter(torch.zeros(known, factors).normal_(std=0.01))
        self.of_features = nn.Parameter(torch.zeros(max(features.shape[1], 1), factors).normal_(std=0.01))
        self.layer = nn.Linear(factors, factors)

    def forward(self, rows: np.ndarray, id_dropout: float = 0.0) -> torch.Tensor:
        features, device = self.features[rows], self.of_ids.device
        indices, offsets, values = (
            torch.tensor(array, device=device) for array in (features.indices, features.indptr[:-1], features.data)
        )
        hidden = nn.functional.embedding_bag(indices, self.of_features, offsets, mode="sum", per_sample_weights=values)
        places = torch.tensor(rows, device=device)
        has_id = places < len(self.of_ids)
        if id_dropout:
            has_id &= torch.rand(len(rows), device=device) >= id_dropout
        hidden = hidden + nn.functional.embedding(places * has_id, self.of_ids) * has_id[:, None]
        return hidden + self.layer(torch.tanh(hidden))


@dataclass
class TwoTower(Neural):
    """A user scores an item by the product of their vectors. It learns from a softmax over the items with a row.

    Attributes:
        factors: the length of the vectors.
        id_dropout: the chance that an id is hidden in a step, which teaches a tower to serve new users or items.
            A side without features always sees its ids.
        text: whether text counts by "tfidf" or by the "encoder". None takes the encoder if the data set has one.
    """

    factors: Count
    id_dropout: Annotated[NonNegative, Field(le=1)]
    text: TextAs | None

    scores_new_items = True
    scores_new_users = True
    needs_features = ("items", "users")

    def fit(self, train: Interactions, log: Log, validate: Validate | None) -> None:
        user_features = train.user_table.vectors(train.user_ids, self.text)
        item_features = train.item_table.vectors(train.item_ids, self.text)
        known_users = int(np.count_nonzero(train.user_counts))
        known_items = int(np.count_nonzero(train.item_counts))
        weights = self.factors * (known_users + known_items + user_features.shape[1] + item_features.shape[1])
        self.require_memory("two_tower", train, weights, bytes_of_logits(self.batch_size, known_items))

        torch.manual_seed(self.seed)
        generator = np.random.default_rng(self.seed)
        users = Tower(user_features, known_users, self.factors).to(self.device)
        items = Tower(item_features, known_items, self.factors).to(self.device)
        user_dropout = self.id_dropout if user_features.nnz else 0.0
        item_dropout = self.id_dropout if item_features.nnz else 0.0
        descend = adam_steps([*users.parameters(), *items.parameters()], self.learning_rate)
        rated = binary(train, bool)[:, :known_items]

        def one_epoch() -> float:
            order, losses = generator.permutation(known_users), []
            for first in range(0, known_users, self.batch_size):
                batch = order[first : first + self.batch_size]
                rows = rated[batch]
                counts = torch.tensor(rows.getnnz(axis=1), dtype=torch.float32, device=self.device)
                item_vectors = items(np.arange(known_items), item_dropout)
                loss = log_partition(users(batch, user_dropout), item_vectors, counts, rows) / rows.nnz
                descend(loss)
                losses.append(loss.detach())
            return float(sum(losses)) / len(losses)

        def freeze() -> Scorer:
            return dot_scorer(users(np.arange(train.shape[0])), items(np.arange(train.shape[1])))

        self.train_epochs(one_epoch, freeze, log, validate)
