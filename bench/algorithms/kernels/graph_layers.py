"""The mean of a table's layers 0 to L under D^-1/2 A D^-1/2, at some nodes, and that map's transpose.

Scaled by D^-1/2, a layer is the plain mean of the neighbours' last one, which needs no weights.
The operator is symmetric, so the transpose runs the same layers again.
"""

import numpy as np
import torch
from scipy import sparse

from bench.algorithms.kernels.neural import SparseMatrix
from bench.algorithms.kernels.strip_kernel import BLOCK, WIDTH, gather, keep_neighbours, next_layer, spread


def _scales(adjacency: sparse.csr_matrix, layers: int, like: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Each node's factor before the layers, and after them."""
    roots = adjacency.getnnz(axis=1)[:, None] ** 0.5
    return like.new_tensor(1 / roots), like.new_tensor(roots / (layers + 1))


def _zero_strips(copies: int, count: int, factors: int) -> np.ndarray:
    """They start on a cache line, and come from NumPy, which asks for huge pages where torch does not."""
    size = copies * -(-factors // WIDTH) * count * WIDTH
    memory = np.zeros(size + WIDTH, np.float32)
    start = -(memory.ctypes.data // memory.itemsize) % WIDTH
    return memory[start : start + size].reshape(copies, -1, count, WIDTH)


def _in_blocks(adjacency: sparse.csr_matrix) -> tuple[np.ndarray, np.ndarray]:
    """Its `indptr` and `indices`, with each row padded to whole blocks by one node past the last."""
    count, padding = adjacency.shape[0], -adjacency.getnnz(axis=1) % BLOCK
    # Reading the indices takes a good part of the time, and half as much when they are short.
    indices = adjacency.indices.astype(np.uint16 if count < 1 << 16 else np.uint32)
    indptr = adjacency.indptr + np.append(0, padding.cumsum())
    return indptr.astype(np.uint64), np.insert(indices, np.repeat(adjacency.indptr[1:], padding), count)


class StripedLayers:
    """For a CPU. The result of `transposed` is overwritten by its next call."""

    def __init__(self, adjacency: sparse.csr_matrix, layers: int, table: torch.Tensor) -> None:
        count, self.factors = table.shape
        self.layers, self.everyone = layers, np.arange(count)
        self.indptr, self.indices = _in_blocks(adjacency)
        self.all_edges = self.indptr[1:], self.indices
        self.kept_edges = np.empty_like(self.indptr[1:]), np.empty_like(self.indices)
        self.inward, self.outward = (scale.numpy().ravel() for scale in _scales(adjacency, layers, table))
        self.shares = self.inward**2
        self.first, *self.spare = _zero_strips(3, count + 1, self.factors)
        self.width = len(self.first) * WIDTH
        self.gradient = table.new_empty(count, self.width)

    def _start(self, rows: torch.Tensor, nodes: np.ndarray) -> None:
        if self.factors < self.width:
            rows = torch.nn.functional.pad(rows, (0, self.width - self.factors))
        spread(rows.detach().contiguous().numpy(), nodes, self.inward, self.first)

    def _sum(self, first_edges: tuple[np.ndarray, np.ndarray], last_nodes: np.ndarray) -> np.ndarray:
        total = self.first
        for layer in range(1, self.layers + 1):
            edges = first_edges if layer == 1 else self.all_edges
            nodes = last_nodes if layer == self.layers else self.everyone
            last, total = total, self.spare[layer % 2]
            next_layer(self.indptr, *edges, self.shares, nodes, self.first, last, total)
        return total

    def _read(self, total: np.ndarray, nodes: np.ndarray, rows: torch.Tensor) -> torch.Tensor:
        gather(total, nodes, self.outward, rows.numpy())
        return rows[:, : self.factors].contiguous()

    def _among(self, nodes: torch.Tensor) -> np.ndarray:
        return np.bincount(nodes.numpy(), minlength=len(self.everyone) + 1) > 0

    def mean_at(self, table: torch.Tensor, nodes: torch.Tensor) -> torch.Tensor:
        self._start(table, self.everyone)
        total = self._sum(self.all_edges, np.flatnonzero(self._among(nodes)))
        return self._read(total, nodes.numpy(), table.new_empty(len(nodes), self.width))

    def transposed(self, rows: torch.Tensor, nodes: torch.Tensor) -> torch.Tensor:
        self._start(rows, nodes.numpy())
        # Every other node starts at zero, so the first layer need not read it.
        keep_neighbours(self.indptr, self.indices, self._among(nodes), *self.kept_edges)
        return self._read(self._sum(self.kept_edges, self.everyone), self.everyone, self.gradient)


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
