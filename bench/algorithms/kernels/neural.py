"""What the torch models share: the loop over epochs, with early stopping, and a fast sparse product."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy import sparse

from bench.algorithms.protocol import Log, Validate
from bench.spec import Count, Positive

Scorer = Callable[[Any], torch.Tensor]


@dataclass
class Neural:
    epochs: Count
    batch_size: Count
    learning_rate: Positive
    patience: Count | None
    seed: int
    device: str

    def train_epochs(
        self,
        one_epoch: Callable[[], float],
        freeze: Callable[[], Scorer],
        log: Log,
        validate: Validate | None,
    ) -> None:
        """`freeze` gives a scorer that later training does not change. With patience, the best one is kept."""
        freeze = torch.no_grad()(freeze)
        best, best_score, best_epoch = None, -np.inf, 0
        for epoch in range(1, self.epochs + 1):
            values = {"loss": one_epoch()}
            if self.patience and validate:
                self.scorer = freeze()
                values["validation"] = validate()
                if values["validation"] > best_score:
                    best, best_score, best_epoch = self.scorer, values["validation"], epoch
            log(epoch, **values)
            if self.patience and best and epoch - best_epoch >= self.patience:
                break
        self.scorer = best or freeze()

    def score(self, users: np.ndarray) -> torch.Tensor:
        with torch.no_grad():
            return self.scorer(torch.tensor(users, device=self.device))


def dot_scorer(user_vectors: torch.Tensor, item_vectors: torch.Tensor) -> Scorer:
    return lambda users: user_vectors[users] @ item_vectors.T


class SparseMatrix:
    """A constant 0/1 matrix. On a CPU, `embedding_bag` multiplies many times faster than torch.sparse."""

    def __init__(self, matrix: sparse.csr_matrix, device: str) -> None:
        self.matrix, self.device = matrix, device
        self.indices = torch.tensor(matrix.indices, dtype=torch.int32, device=device)
        self.offsets = torch.tensor(matrix.indptr[:-1], dtype=torch.int32, device=device)

    @cached_property
    def transposed(self) -> "SparseMatrix":
        return SparseMatrix(self.matrix.T.tocsr(), self.device)

    def times(self, dense: torch.Tensor) -> torch.Tensor:
        """The product, outside autograd."""
        return torch.nn.functional.embedding_bag(self.indices, dense.detach().contiguous(), self.offsets, mode="sum")

    def __matmul__(self, dense: torch.Tensor) -> torch.Tensor:
        return LinearMap.apply(self.times, lambda gradient: self.transposed.times(gradient), dense)


class LinearMap(torch.autograd.Function):
    """A linear function for autograd, with one result or several, given with its transpose."""

    @staticmethod
    def forward(context: Any, function: Any, transpose: Any, dense: torch.Tensor) -> Any:
        context.transpose = transpose
        return function(dense)

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[None, None, torch.Tensor]:
        return None, None, context.transpose(*gradients)
