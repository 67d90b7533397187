"""The costly part of a cross-entropy over all items, without holding all the logits."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
import torch
from numba import njit
from threadpoolctl import ThreadpoolController

_ROWS_AT_ONCE = 256
_controller = cache(ThreadpoolController)


def log_partition(hidden: torch.Tensor, table: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """The weighted sum, over the rows of `hidden @ table.T`, of the log of the summed exponentials."""
    if hidden.is_cpu:
        return _InBlocks.apply(hidden, table, weights)
    return (hidden @ table.T).logsumexp(dim=1) @ weights


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc", "nnan", "ninf", "nsz"})
def _exponentiate(logits: np.ndarray, highest: np.ndarray) -> np.ndarray:
    """Turn each row into exp(row - highest), to float32's precision, and return the sums.

    It is 2^whole times a polynomial of the rest, since libm's exp would keep the loop from being vectorised.
    """
    sums, f = np.empty(len(logits), np.float32), np.float32
    for row in range(len(logits)):
        own, top, total = logits[row], highest[row], f(0)
        for place in range(len(own)):
            power = max((own[place] - top) * f(1.4426950408889634), f(-60))
            whole = np.floor(power + f(0.5))
            x = (power - whole) * f(0.6931471805599453)
            series = f(1) + x * (
                f(1) + x * (f(1 / 2) + x * (f(1 / 6) + x * (f(1 / 24) + x * (f(1 / 120) + x * f(1 / 720)))))
            )
            value = series * np.int32((np.int32(whole) + np.int32(127)) << np.int32(23)).view(np.float32)
            own[place] = value
            total += value
        sums[row] = total
    return sums


def _share(hidden: np.ndarray, table: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The sum and both gradients, from one block of logits at a time. NumPy's BLAS is fast on every maker's CPU."""
    total, of_hidden, of_table = 0.0, np.empty_like(hidden), np.zeros_like(table)
    buffer = np.empty((min(_ROWS_AT_ONCE, len(hidden)), len(table)), hidden.dtype)
    for first in range(0, len(hidden), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        logits = np.matmul(hidden[rows], table.T, out=buffer[: len(hidden[rows])])
        highest = logits.max(axis=1)
        sums = _exponentiate(logits, highest)
        total += float((np.log(sums) + highest) @ weights[rows])
        scales = (weights[rows] / sums)[:, None]
        of_hidden[rows] = logits @ table * scales
        of_table += logits.T @ (hidden[rows] * scales)
    return total, of_hidden, of_table


class _InBlocks(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, hidden: torch.Tensor, table: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        threads, items = torch.get_num_threads(), table.detach().contiguous().numpy()
        parts = (np.array_split(own.detach().contiguous().numpy(), threads) for own in (hidden, weights))
        with _controller().limit(limits=1, user_api="blas"), ThreadPoolExecutor(threads) as pool:
            totals, of_hidden, of_table = zip(
                *pool.map(lambda rows, own: _share(rows, items, own), *parts), strict=True
            )
        context.gradients = (
            torch.from_numpy(np.concatenate(of_hidden)),
            torch.from_numpy(sum(of_table[1:], of_table[0])),
        )
        return hidden.new_tensor(sum(totals))

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None]:
        of_hidden, of_table = context.gradients
        return of_hidden * gradient, of_table * gradient, None
