"""The stock BiVAE of cornac."""

from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import torch

from bench.algorithms.kernels.cornac_data import cornac_dataset
from bench.algorithms.kernels.memory_check import FEWER_FACTORS, require_memory
from bench.algorithms.protocol import Log
from bench.data.interactions import Interactions
from bench.support.spec import Count, NonNegative, Positive


@dataclass
class CornacBiVAE:
    """A cross-check for `bivae`, whose settings it shares. It runs on a CPU and does not stop early."""

    factors: Count
    hidden: Count
    kl_weight: NonNegative
    epochs: Count
    batch_size: Count
    learning_rate: Positive
    seed: int

    def fit(self, train: Interactions, log: Log) -> None:
        from cornac.models import BiVAECF

        # Each weight has a gradient and Adam's two moments, and a batch is dense in its input and its output.
        batch_cells = min(self.batch_size, min(train.shape)) * max(train.shape)
        needed = 16 * sum(train.shape) * self.hidden + 16 * batch_cells
        require_memory("bivae_cornac", train.shape, needed, FEWER_FACTORS)
        dataset, users, items = cornac_dataset(train)
        user_batches, epochs = dataset.user_iter, count(1)

        def logged_user_batches(*arguments: Any, **options: Any) -> Any:
            yield from user_batches(*arguments, **options)
            log(min(next(epochs), self.epochs))

        dataset.user_iter = logged_user_batches  # cornac has no callback; an epoch ends with the users
        model = BiVAECF(
            k=self.factors,
            encoder_structure=[self.hidden],
            act_fn="tanh",
            likelihood="pois",
            n_epochs=self.epochs,
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            beta_kl=self.kl_weight,
            seed=self.seed,
            use_gpu=False,
        ).fit(dataset)
        self.user_vectors, self.item_vectors = model.bivae.mu_theta[users], model.bivae.mu_beta[items]

    def score(self, users: np.ndarray) -> torch.Tensor:
        return torch.sigmoid(self.user_vectors[torch.tensor(users)] @ self.item_vectors.T)
