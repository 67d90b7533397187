"""The mean of a table's layers 0 to L under D^-1/2 A D^-1/2, at some nodes, and that map's transpose.

Scaled by D^-1/2, a layer is the plain mean of the neighbours' last one, which needs no weights.
The operator is symmetric, so the transpose runs the same layers again.
"""

from collections.abc import Iterator

import numpy as np
import torch
from scipy import sparse

from bench.algorithms.neural import SparseMatrix
from bench.algorithms.strip_kernel import WIDTH, keep_neighbours, next_layer


def _scales(adjacency: sparse.csr_matrix, layers: int, like: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Each node's factor before the layers, and after them."""
    roots = adjacency.getnnz(axis=1)[:, None] ** 0.5
    return like.new_tensor(1 / roots), like.new_tensor(roots / (layers + 1))


def _zero_strips(copies: int, count: int, factors: int) -> torch.Tensor:
    """They start on a cache line, and come from NumPy, which asks for huge pages where torch does not."""
    size = copies * -(-factors // WIDTH) * count * WIDTH
    memory = torch.from_numpy(np.zeros(size + WIDTH, np.float32))
    start = -(memory.data_ptr() // memory.itemsize) % WIDTH
    return memory[start : start + size].view(copies, -1, count, WIDTH)


def _side_by_side(strips: torch.Tensor, table: torch.Tensor) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    """Each strip, without its padding, and the same columns of the table."""
    for strip, columns in zip(strips, table.split(WIDTH, dim=1), strict=True):
        yield strip[:, : columns.shape[1]], columns


class StripedLayers:
    """For a CPU. The result of `transposed` is overwritten by its next call."""

    def __init__(self, adjacency: sparse.csr_matrix, layers: int, table: torch.Tensor) -> None:
        count, factors = table.shape
        self.layers, self.indptr, self.everyone = layers, adjacency.indptr.astype(np.uint64), np.arange(count)
        # Reading the indices takes a good part of the time, and half as much when they are short.
        self.indices = adjacency.indices.astype(np.uint16 if count <= 1 << 16 else np.uint32)
        self.all_edges = self.indptr[1:], self.indices
        self.kept_edges = np.empty_like(self.indptr[1:]), np.empty_like(self.indices)
        self.inward, self.outward = _scales(adjacency, layers, table)
        self.first, *self.spare = _zero_strips(3, count, factors)
        self.gradient = torch.empty_like(table)

    def _sum(self, first_edges: tuple[np.ndarray, np.ndarray], last_nodes: np.ndarray) -> torch.Tensor:
        total = self.first
        for layer in range(1, self.layers + 1):
            edges = first_edges if layer == 1 else self.all_edges
            nodes = last_nodes if layer == self.layers else self.everyone
            last, total = total, self.spare[layer % 2]
            next_layer(self.indptr, *edges, nodes, self.first.numpy(), last.numpy(), total.numpy())
        return total

    def _among(self, nodes: torch.Tensor) -> np.ndarray:
        return np.bincount(nodes.numpy(), minlength=len(self.everyone)) > 0

    def mean_at(self, table: torch.Tensor, nodes: torch.Tensor) -> torch.Tensor:
        for strip, columns in _side_by_side(self.first, table):
            torch.mul(columns, self.inward, out=strip)
        total = self._sum(self.all_edges, np.flatnonzero(self._among(nodes)))
        rows = torch.cat([strip.index_select(0, nodes) for strip, _ in _side_by_side(total, table)], dim=1)
        return rows.mul_(self.outward.index_select(0, nodes))

    def transposed(self, rows: torch.Tensor, nodes: torch.Tensor) -> torch.Tensor:
        for strip, columns in _side_by_side(self.first.zero_(), rows * self.inward.index_select(0, nodes)):
            strip.index_add_(0, nodes, columns)
        # Every other node starts at zero, so the first layer need not read it.
        keep_neighbours(self.indptr, self.indices, self._among(nodes), *self.kept_edges)
        for strip, columns in _side_by_side(self._sum(self.kept_edges, self.everyone), self.gradient):
            torch.mul(strip, self.outward, out=columns)
        return self.gradient


class DeviceLayers:
    """The same in torch alone, for a GPU."""

    def __init__(self, adjacency: sparse.csr_matrix, layers: int, table: torch.Tensor) -> None:
        self.layers, self.adjacency = layers, SparseMatrix(adjacency, str(table.device))
        self.inward, self.outward = _scales(adjacency, layers, table)

    def _mean(self, table: torch.Tensor) -> torch.Tensor:
        total = first = table * self.inward
        for _ in range(self.layers):
            total = torch.addcmul(first, self.inward.square(), self.adjacency.times(total))
        return total * self.outward

    def mean_at(self, table: torch.Tensor, nodes: torch.Tensor) -> torch.Tensor:
        return self._mean(table)[nodes]

    def transposed(self, rows: torch.Tensor, nodes: torch.Tensor) -> torch.Tensor:
        return self._mean(rows.new_zeros(len(self.inward), rows.shape[1]).index_add_(0, nodes, rows))
