"""The costly part of a cross-entropy over all items, without holding all the logits."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache, reduce
from typing import Any

import numpy as np
import torch
from numba import njit
from scipy import sparse
from threadpoolctl import ThreadpoolController

_ROWS_AT_ONCE = 256
_LOGITS_AT_ONCE_ON_A_GPU = 1 << 26  # 256 MB
_controller = cache(ThreadpoolController)

# The value of `log_partition`, and its gradients for `hidden` and for `table`.
_WithGradients = tuple[torch.Tensor, torch.Tensor, torch.Tensor]


def log_partition(
    hidden: torch.Tensor, table: torch.Tensor, weights: torch.Tensor, observed: sparse.csr_matrix | None = None
) -> torch.Tensor:
    """The weighted sum, over the rows of `hidden @ table.T`, of the log of the summed exponentials.

    The logits of the `observed` cells are taken off it, which costs nothing while they are at hand.
    """
    return _InBlocks.apply(_on_a_cpu if hidden.is_cpu else _on_any_device, hidden, table, weights, observed)


def bytes_of_logits(rows: int, items: int) -> int:
    """The memory that one thread's block of logits takes on a CPU."""
    return 4 * min(rows, _ROWS_AT_ONCE) * items


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc", "nnan", "ninf", "nsz"})
def _exponentiate(logits: np.ndarray, highest: np.ndarray) -> np.ndarray:
    """Turn each row into exp(row - highest), to float32's precision, and return the sums.

    It is 2^whole times a polynomial of the rest, since libm's exp would keep the loop from being vectorised.
    """
    sums, f = np.empty(len(logits), np.float32), np.float32
    for row in range(len(logits)):
        values, top, total = logits[row], highest[row], f(0)
        for place in range(len(values)):
            power = max((values[place] - top) * f(1.4426950408889634), f(-60))
            whole = np.floor(power + f(0.5))
            x = (power - whole) * f(0.6931471805599453)
            series = f(1) + x * (
                f(1) + x * (f(1 / 2) + x * (f(1 / 6) + x * (f(1 / 24) + x * (f(1 / 120) + x * f(1 / 720)))))
            )
            value = series * np.int32((np.int32(whole) + np.int32(127)) << np.int32(23)).view(np.float32)
            values[place] = value
            total += value
        sums[row] = total
    return sums


def _share(
    hidden: np.ndarray, table: np.ndarray, weights: np.ndarray, observed: sparse.csr_matrix | None
) -> tuple[float, np.ndarray, np.ndarray]:
    """The sum and both gradients, from one block of logits at a time. NumPy's BLAS is fast on every maker's CPU."""
    total, of_hidden, of_table = 0.0, np.empty_like(hidden), np.empty_like(table)
    buffer = np.empty((min(_ROWS_AT_ONCE, len(hidden)), len(table)), hidden.dtype)
    for first in range(0, len(hidden), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        logits = np.matmul(hidden[rows], table.T, out=buffer[: len(hidden[rows])])
        cells = (np.empty(0, int),) * 2 if observed is None else observed[rows].nonzero()
        total -= float(logits[cells].sum())
        highest = logits.max(axis=1)
        sums = _exponentiate(logits, highest)
        total += float((np.log(sums) + highest) @ weights[rows])
        scales = (weights[rows] / sums)[:, None]
        logits[cells] -= 1 / scales[cells[0], 0]
        of_hidden[rows] = logits @ table * scales
        if first:
            of_table += logits.T @ (hidden[rows] * scales)
        else:
            np.matmul(logits.T, hidden[rows] * scales, out=of_table)
    return total, of_hidden, of_table


def _on_a_cpu(
    hidden: torch.Tensor, table: torch.Tensor, weights: torch.Tensor, observed: sparse.csr_matrix | None
) -> _WithGradients:
    """Each thread takes a share of the rows."""
    threads = min(torch.get_num_threads(), len(hidden))
    vectors, items, row_weights = (tensor.detach().contiguous().numpy() for tensor in (hidden, table, weights))

    def share(part: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        rows = slice(part[0], part[-1] + 1)
        return _share(vectors[rows], items, row_weights[rows], None if observed is None else observed[rows])

    with _controller().limit(limits=1, user_api="blas"), ThreadPoolExecutor(threads) as pool:
        parts = np.array_split(np.arange(len(hidden)), threads)
        totals, of_hidden, of_table = zip(*pool.map(share, parts), strict=True)
    return (
        hidden.new_tensor(sum(totals)),
        torch.from_numpy(np.concatenate(of_hidden)),
        reduce(torch.Tensor.add_, map(torch.from_numpy, of_table)),
    )


def _on_any_device(
    hidden: torch.Tensor, table: torch.Tensor, weights: torch.Tensor, observed: sparse.csr_matrix | None
) -> _WithGradients:
    """The same in torch alone, for a GPU."""
    total, of_hidden, of_table = hidden.new_zeros(()), torch.empty_like(hidden), torch.zeros_like(table)
    rows_at_once = max(1, _LOGITS_AT_ONCE_ON_A_GPU // len(table))
    for first in range(0, len(hidden), rows_at_once):
        rows = slice(first, first + rows_at_once)
        logits = hidden[rows] @ table.T
        log_sums = logits.logsumexp(dim=1)
        total += log_sums @ weights[rows]
        if observed is not None:
            cells = tuple(torch.from_numpy(axis).to(hidden.device, torch.int64) for axis in observed[rows].nonzero())
            total -= logits[cells].sum()
        # The gradient for the logits is each row's weighted softmax, less 1 in the observed cells.
        slopes = logits.sub_(log_sums[:, None]).exp_().mul_(weights[rows, None])
        if observed is not None:
            slopes[cells] -= 1
        of_hidden[rows] = slopes @ table
        of_table.addmm_(slopes.T, hidden[rows])
    return total, of_hidden, of_table


class _InBlocks(torch.autograd.Function):
    """The gradients are made with the value, while each block of logits is at hand, so autograd keeps no logits."""

    @staticmethod
    def forward(
        context: Any, compute: Any, hidden: torch.Tensor, table: torch.Tensor, weights: torch.Tensor, observed: Any
    ) -> torch.Tensor:
        total, of_hidden, of_table = compute(hidden, table, weights, observed)
        context.gradients = of_hidden, of_table
        return total

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[None, torch.Tensor, torch.Tensor, None, None]:
        of_hidden, of_table = vars(context).pop("gradients")  # scaled in place, so they serve once
        return None, of_hidden.mul_(gradient), of_table.mul_(gradient), None, None
