"""What the torch models share: the loop over epochs, with early stopping, and a fast sparse product."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy import sparse

from bench.algorithms.kernels.memory_check import FEWER_FACTORS, require_memory
from bench.algorithms.protocol import Log, Validate
from bench.data.interactions import Interactions
from bench.support.spec import Count, Positive

Scorer = Callable[[Any], torch.Tensor]
_COPIES_OF_A_WEIGHT = 5  # itself, its gradient, Adam's two moments, and the scorer's copy


@dataclass
class Neural:
    """The settings and the training loop of every torch model.

    Attributes:
        epochs: the most passes over the training data.
        batch_size: the examples in each step.
        learning_rate: Adam's step size.
        patience: stop after this many epochs without a better validation score, and keep the best epoch. None trains
            for all the epochs.
    """

    epochs: Count
    batch_size: Count
    learning_rate: Positive
    patience: Count | None
    seed: int
    device: str

    stops_early_with = "patience"

    def require_memory(self, name: str, train: Interactions, weights: int, working_bytes: int = 0) -> None:
        """Refuse a network of this many `weights`, unless it and `working_bytes` fit in memory."""
        needed = 4 * weights  # all that this machine holds for a GPU, whose lack of memory torch itself reports
        if self.device == "cpu":
            needed = needed * _COPIES_OF_A_WEIGHT + working_bytes
        require_memory(name, train.shape, needed, FEWER_FACTORS)

    def train_epochs(
        self,
        one_epoch: Callable[[], float],
        freeze: Callable[[], Scorer],
        log: Log,
        validate: Validate | None,
    ) -> None:
        """Train, and leave the scorer of the best or the last epoch in `self.scorer`.

        Args:
            one_epoch: trains for an epoch, and returns its loss.
            freeze: gives a scorer that later training does not change.
        """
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
    """Scores users by the products of their vectors with those of all items."""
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
