"""The sum of a graph's layers, where each layer is the mean of the neighbours' last one."""

import numpy as np
import torch
from scipy import sparse

from bench.algorithms.neural import SparseMatrix
from bench.algorithms.strip_kernel import WIDTH, next_layer


def _strips(copies: int, count: int, factors: int) -> torch.Tensor:
    """Zeros that start on a cache line. They come from NumPy, which asks for huge pages where torch does not."""
    size = copies * -(-factors // WIDTH) * count * WIDTH
    memory = torch.from_numpy(np.zeros(size + WIDTH, np.float32))
    start = -(memory.data_ptr() // memory.itemsize) % WIDTH
    return memory[start : start + size].view(copies, -1, count, WIDTH)


class StripedLayers:
    """For a CPU. A result may be overwritten by the next call."""

    def __init__(self, adjacency: sparse.csr_matrix, table: torch.Tensor) -> None:
        count, factors = table.shape
        self.indptr, self.nodes = adjacency.indptr.astype(np.uint64), np.arange(count)
        # Reading the indices takes a good part of the time, and half as much when they are short.
        self.indices = adjacency.indices.astype(np.uint16 if count <= 1 << 16 else np.uint32)
        self.first, *self.spare = _strips(3, count, factors)

    def __call__(self, table: torch.Tensor, layers: int, wanted: torch.Tensor | None) -> torch.Tensor:
        """The sum of layers 0 (the table) to `layers`, for the `wanted` nodes or all."""
        for strip, columns in zip(self.first, table.split(WIDTH, dim=1), strict=True):
            strip[:, : columns.shape[1]] = columns
        total = self.first
        for layer in range(1, layers + 1):
            nodes = np.unique(wanted.numpy()) if layer == layers and wanted is not None else self.nodes
            last, total = total, self.spare[layer % 2]
            next_layer(self.indptr, self.indices, nodes, self.first.numpy(), last.numpy(), total.numpy())
        strips = total if wanted is None else total.index_select(1, wanted)
        return strips.transpose(0, 1).flatten(1)[:, : table.shape[1]]


class DeviceLayers:
    """The same in torch alone, for a GPU."""

    def __init__(self, adjacency: sparse.csr_matrix, table: torch.Tensor) -> None:
        self.adjacency = SparseMatrix(adjacency, str(table.device))
        self.shares = table.new_tensor(1 / adjacency.getnnz(axis=1)[:, None])

    def __call__(self, table: torch.Tensor, layers: int, wanted: torch.Tensor | None) -> torch.Tensor:
        total = table
        for _ in range(layers):
            total = torch.addcmul(table, self.shares, self.adjacency.times(total))
        return total if wanted is None else total[wanted]
