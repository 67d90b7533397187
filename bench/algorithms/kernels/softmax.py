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
_LOG2_E, _LN_2 = np.float32(1.4426950408889634), np.float32(0.6931471805599453)
_controller = cache(ThreadpoolController)

# The value of `log_partition`, and its gradients for `hidden` and for `table`.
_WithGradients = tuple[torch.Tensor, torch.Tensor, torch.Tensor]


def log_partition(
    hidden: torch.Tensor, table: torch.Tensor, weights: torch.Tensor, observed: sparse.csr_matrix | None = None
) -> torch.Tensor:
    """With logits = hidden @ table.T, the sum over rows of weight * logsumexp(row), less the `observed` logits.

    With `observed` that is a whole cross-entropy, and taking them off costs nothing while the logits are at hand.

    Args:
        hidden: rows x factors.
        table: the items' vectors, items x factors.
        weights: one for each row, and above 0 for a row with an observed cell.
        observed: rows x items.
    """
    return _InBlocks.apply(_on_a_cpu if hidden.is_cpu else _on_any_device, hidden, table, weights, observed)


def bytes_of_logits(rows: int, items: int) -> int:
    """The memory that one thread's block of logits takes on a CPU."""
    return 4 * min(rows, _ROWS_AT_ONCE) * items


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc", "nnan", "ninf", "nsz"})
def _exponentiate(logits: np.ndarray, highest: np.ndarray) -> np.ndarray:
    """Turn each row into exp(row - highest), to float32's precision, and return the sums.

    It takes exp(y) as 2^whole * exp(x), with a Taylor series for the small x. libm's exp would keep the loop from
    being vectorised.
    """
    sums, f32 = np.empty(len(logits), np.float32), np.float32
    for row in range(len(logits)):
        values, top, total = logits[row], highest[row], f32(0)
        for place in range(len(values)):
            power = max((values[place] - top) * _LOG2_E, f32(-60))  # lower ones would end as slow subnormal numbers
            whole = np.floor(power + f32(0.5))
            x = (power - whole) * _LN_2
            series = f32(1) + x * (
                f32(1) + x * (f32(1 / 2) + x * (f32(1 / 6) + x * (f32(1 / 24) + x * (f32(1 / 120) + x * f32(1 / 720)))))
            )
            # A float32's exponent starts at bit 23, and is stored with 127 added.
            value = series * np.int32((np.int32(whole) + np.int32(127)) << np.int32(23)).view(np.float32)
            values[place] = value
            total += value
        sums[row] = total
    return sums


def _loss_and_gradients(
    hidden: np.ndarray, table: np.ndarray, weights: np.ndarray, observed: sparse.csr_matrix | None
) -> tuple[float, np.ndarray, np.ndarray]:
    """The sum and both gradients, a block of logits at a time. NumPy's BLAS is fast on any CPU, unlike torch's."""
    total, hidden_gradient, table_gradient = 0.0, np.empty_like(hidden), np.empty_like(table)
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
        logits[cells] -= 1 / scales[cells[0], 0]  # which becomes -1 once it is scaled
        hidden_gradient[rows] = logits @ table * scales
        if first > 0:
            table_gradient += logits.T @ (hidden[rows] * scales)
        else:
            np.matmul(logits.T, hidden[rows] * scales, out=table_gradient)
    return total, hidden_gradient, table_gradient


def _on_a_cpu(
    hidden: torch.Tensor, table: torch.Tensor, weights: torch.Tensor, observed: sparse.csr_matrix | None
) -> _WithGradients:
    """Each thread takes a share of the rows."""
    threads = min(torch.get_num_threads(), len(hidden))
    vectors, items, row_weights = (tensor.detach().contiguous().numpy() for tensor in (hidden, table, weights))

    def of_one_thread(part: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        rows = slice(part[0], part[-1] + 1)
        return _loss_and_gradients(
            vectors[rows], items, row_weights[rows], None if observed is None else observed[rows]
        )

    with _controller().limit(limits=1, user_api="blas"), ThreadPoolExecutor(threads) as pool:
        parts = np.array_split(np.arange(len(hidden)), threads)
        totals, hidden_gradient, table_gradient = zip(*pool.map(of_one_thread, parts), strict=True)
    return (
        hidden.new_tensor(sum(totals)),
        torch.from_numpy(np.concatenate(hidden_gradient)),
        reduce(torch.Tensor.add_, map(torch.from_numpy, table_gradient)),
    )


def _on_any_device(
    hidden: torch.Tensor, table: torch.Tensor, weights: torch.Tensor, observed: sparse.csr_matrix | None
) -> _WithGradients:
    """The same in torch alone, for a GPU."""
    total, hidden_gradient, table_gradient = hidden.new_zeros(()), torch.empty_like(hidden), torch.zeros_like(table)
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
        hidden_gradient[rows] = slopes @ table
        table_gradient.addmm_(slopes.T, hidden[rows])
    return total, hidden_gradient, table_gradient


class _InBlocks(torch.autograd.Function):
    """The gradients are made with the value, while each block of logits is at hand, so autograd keeps no logits."""

    @staticmethod
    def forward(
        context: Any, compute: Any, hidden: torch.Tensor, table: torch.Tensor, weights: torch.Tensor, observed: Any
    ) -> torch.Tensor:
        total, hidden_gradient, table_gradient = compute(hidden, table, weights, observed)
        context.gradients = hidden_gradient, table_gradient
        return total

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[None, torch.Tensor, torch.Tensor, None, None]:
        hidden_gradient, table_gradient = vars(context).pop(
            "gradients"
        )  # scaled in place, so backward can run only once
        return None, hidden_gradient.mul_(gradient), table_gradient.mul_(gradient), None, None
