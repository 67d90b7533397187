"""SASRec (Kang and McAuley 2018), as Klenitskiy and Vasilev (2023) implement it.

The network, its starting weights and both losses follow their code, antklen/sasrec-bert4rec-recsys23, and not
Kang and McAuley's TensorFlow code. With cross-entropy over all items, it is the model that they call SASRec+.
"""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
import torch
from pydantic import Field

from bench.algorithms.kernels.adam import adam_steps
from bench.algorithms.kernels.matrices import binary
from bench.algorithms.kernels.negatives import one_of_each
from bench.algorithms.kernels.neural import Neural
from bench.algorithms.kernels.softmax import bytes_of_logits, log_partition
from bench.algorithms.kernels.transformer import Dropout, Packed, Transformer
from bench.algorithms.protocol import Log, Validate
from bench.data.interactions import Interactions
from bench.support.errors import RunError
from bench.support.spec import Count, NonNegative


@dataclass
class SASRec(Neural):
    """A causal transformer that predicts each next item of a user's sequence.

    Attributes:
        factors: the length of each item's vector, and the transformer's width.
        blocks: the number of attention blocks.
        heads: the attention heads in each block. It must divide `factors`.
        dropout: the share of values that is dropped in training.
        max_length: how many of a user's latest items it reads.
        loss: "ce" is cross-entropy over all items. "bce" is binary cross-entropy, with one negative a position.
    """

    factors: Count
    blocks: Count
    heads: Count
    dropout: Annotated[NonNegative, Field(lt=1)]
    max_length: Count
    loss: Literal["ce", "bce"]

    sequential = True

    def prepare(self, train: Interactions) -> tuple[Transformer, Callable[[], float]]:
        """The network, and a function that trains it for an epoch and returns the mean loss."""
        if self.factors % self.heads:
            raise RunError(f"sasrec's {self.factors} factors cannot be shared among {self.heads} heads.")
        torch.manual_seed(self.seed)
        generator, rated = np.random.default_rng(self.seed), binary(train, bool)
        sizes = (train.shape[1], self.max_length, self.factors, self.blocks, self.heads)
        network = Transformer(*sizes, Dropout(self.dropout, self.seed)).to(self.device)
        descend = adam_steps(network.parameters(), self.learning_rate)
        self.sequences = [sequence[-self.max_length - 1 :] for sequence in train.sequences]
        learners = np.flatnonzero(train.user_counts > 1)

        def logits(hidden: torch.Tensor, items: np.ndarray) -> torch.Tensor:
            return (hidden * network.items.index_select(0, torch.from_numpy(items).to(self.device))).sum(dim=1)

        def loss_of(users: np.ndarray) -> torch.Tensor:
            sequences = [self.sequences[user] for user in users]
            hidden = network(Packed.of([sequence[:-1] for sequence in sequences], self.device))
            right = logits(hidden, np.concatenate([sequence[1:] for sequence in sequences]))
            if self.loss == "ce":
                return (log_partition(hidden, network.items, torch.ones_like(right)) - right.sum()) / len(right)
            owners = np.repeat(users, [len(sequence) - 1 for sequence in sequences])
            draws = generator.random((2, len(owners)))
            _, lacked = one_of_each(rated.indptr, rated.indices, train.shape[1], owners, draws)
            return torch.nn.functional.softplus(torch.cat([-right, logits(hidden, lacked)])).mean()

        def one_epoch() -> float:
            order, losses = generator.permutation(learners), []
            for first in range(0, len(order), self.batch_size):
                loss = loss_of(order[first : first + self.batch_size])
                descend(loss)
                losses.append(loss.detach())
            return float(sum(losses)) / max(len(losses), 1)

        return network, one_epoch

    def fit(self, train: Interactions, log: Log, validate: Validate | None) -> None:
        items = train.shape[1]
        logits = bytes_of_logits(len(train), items) if self.loss == "ce" else 0
        self.require_memory("sasrec", train, weights=items * self.factors, working_bytes=logits)
        network, one_epoch = self.prepare(train)

        def freeze() -> Callable[[Any], torch.Tensor]:
            frozen = copy.deepcopy(network).eval()

            def scorer(sequences: list[np.ndarray]) -> torch.Tensor:
                recent = [sequence[-self.max_length :] for sequence in sequences]
                ends = np.cumsum([len(sequence) for sequence in recent]) - 1
                return frozen(Packed.of(recent, self.device))[ends] @ frozen.items.T

            return torch.no_grad()(scorer)

        self.train_epochs(one_epoch, freeze, log, validate)

    def score(self, users: np.ndarray) -> torch.Tensor:
        return self.scorer([self.sequences[user] for user in users])

    def score_histories(self, histories: Interactions) -> torch.Tensor:
        return self.scorer(histories.sequences)
