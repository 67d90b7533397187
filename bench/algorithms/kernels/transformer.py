"""SASRec's causal transformer, on sequences packed so that little work goes to padding."""

from typing import NamedTuple

import numpy as np
import torch
from numba import njit
from torch import nn

from bench.algorithms.kernels.neural import LinearMap

_SHORTEST_IN_GROUP = 0.75
_MASK_LEVELS = 1 << 16


class Packed(NamedTuple):
    """Sequences in groups of like length, each padded on the right to its group's, and laid end to end.

    `shapes` has each group's count and length. `real` are the places without padding, sequence by sequence.
    """

    items: torch.Tensor
    positions: torch.Tensor
    shapes: list[tuple[int, int]]
    real: torch.Tensor

    @classmethod
    def of(cls, sequences: list[np.ndarray], device: str) -> "Packed":
        lengths = np.array([len(sequence) for sequence in sequences])
        shapes: list[tuple[int, int]] = []
        starts, end = np.empty_like(lengths), 0
        for number in np.argsort(-lengths, kind="stable"):
            if not shapes or lengths[number] < _SHORTEST_IN_GROUP * shapes[-1][1]:
                shapes.append((0, int(lengths[number])))
            count, length = shapes[-1]
            shapes[-1] = (count + 1, length)
            starts[number] = end
            end += length
        real = np.concatenate([start + np.arange(length) for start, length in zip(starts, lengths, strict=True)])
        items = np.zeros(end, dtype=np.int64)
        items[real] = np.concatenate(sequences)
        positions = np.concatenate([np.tile(np.arange(length), count) for count, length in shapes])
        return cls(
            items=torch.from_numpy(items).to(device),
            positions=torch.from_numpy(positions).to(device),
            shapes=shapes,
            real=torch.from_numpy(real).to(device),
        )


@njit(cache=True, nogil=True)
def _drop(values: np.ndarray, kept: np.ndarray, draws: np.ndarray, lowest_kept: int, scale: float) -> None:
    for place in range(len(values)):
        kept[place] = values[place] * (scale if draws[place] >= lowest_kept else np.float32(0))


class Dropout(nn.Module):
    """On a CPU, masks cut from NumPy's raw bits cost a fraction of torch's."""

    def __init__(self, share: float, seed: int) -> None:
        super().__init__()
        self.share, self.bits = share, np.random.SFC64(seed)

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        if not (self.training and self.share and values.is_cpu):
            return nn.functional.dropout(values, self.share, self.training)
        draws = self.bits.random_raw(-(-values.numel() // 4)).view(np.uint16)
        lowest_kept = np.uint16(min(round(self.share * _MASK_LEVELS), _MASK_LEVELS - 1))
        scale = np.float32(1 / (1 - self.share))

        def dropped(tensor: torch.Tensor) -> torch.Tensor:
            kept = torch.empty(tensor.shape)
            _drop(tensor.detach().contiguous().view(-1).numpy(), kept.view(-1).numpy(), draws, lowest_kept, scale)
            return kept

        return LinearMap.apply(dropped, dropped, values)


class _Block(nn.Module):
    """As in Klenitskiy and Vasilev's code: queries and residuals are normalised, and keys and values are not."""

    def __init__(self, size: int, heads: int, dropout: Dropout) -> None:
        super().__init__()
        self.heads, self.dropout = heads, dropout
        self.before, self.between = nn.LayerNorm(size, eps=1e-8), nn.LayerNorm(size, eps=1e-8)
        self.query, self.key, self.value, self.out, self.first, self.second = (nn.Linear(size, size) for _ in range(6))
        for layer in (self.query, self.key, self.value):
            nn.init.xavier_uniform_(layer.weight, gain=0.5**0.5)  # that of the three as one matrix
        for layer in (self.out, self.first, self.second):
            nn.init.normal_(layer.weight, std=0.02)
        for layer in (self.query, self.key, self.value, self.out, self.first, self.second):
            nn.init.zeros_(layer.bias)

    def _attend(self, parts: tuple[torch.Tensor, ...], count: int, length: int) -> torch.Tensor:
        query, key, value = (part.view(count, length, self.heads, -1).transpose(1, 2).flatten(0, 1) for part in parts)
        future = query.new_full((length, length), -torch.inf).triu(1)
        weights = torch.baddbmm(future, query, key.transpose(1, 2), alpha=query.shape[2] ** -0.5).softmax(dim=2)
        mixed = self.dropout(weights) @ value
        return mixed.view(count, self.heads, length, -1).transpose(1, 2).reshape(count * length, -1)

    def forward(self, hidden: torch.Tensor, shapes: list[tuple[int, int]]) -> torch.Tensor:
        normal, sizes = self.before(hidden), [count * length for count, length in shapes]
        queries, keys, values = self.query(normal), self.key(hidden), self.value(hidden)
        groups = zip(queries.split(sizes), keys.split(sizes), values.split(sizes), strict=True)
        mixed = torch.cat([self._attend(parts, *shape) for parts, shape in zip(groups, shapes, strict=True)])
        hidden = self.between(normal + self.out(mixed))
        return hidden + self.dropout(self.second(self.dropout(self.first(hidden)).relu()))


class Transformer(nn.Module):
    def __init__(self, items: int, length: int, size: int, blocks: int, heads: int, dropout: Dropout) -> None:
        super().__init__()
        self.items, self.positions = (nn.Parameter(torch.randn(rows, size) * 0.02) for rows in (items, length))
        self.dropout, self.last = dropout, nn.LayerNorm(size, eps=1e-8)
        self.blocks = nn.ModuleList(_Block(size, heads, dropout) for _ in range(blocks))

    def forward(self, packed: Packed) -> torch.Tensor:
        """The state after each item, sequence by sequence."""
        items, positions = self.items.index_select(0, packed.items), self.positions.index_select(0, packed.positions)
        hidden = self.dropout(positions.add(items, alpha=self.items.shape[1] ** 0.5))
        for block in self.blocks:
            hidden = block(hidden, packed.shapes)
        return self.last(hidden.index_select(0, packed.real))
