"""Asking the processor for memory before it is needed. Rows of a large table are visited at random."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

_CACHE_LINE = 64


@intrinsic
def _prefetch(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        word = ir.IntType(32)
        function_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], function_type)
        for_reading, keep_close, as_data = word(0), word(2), word(1)
        builder.call(function, [builder.inttoptr(arguments[0], cgutils.voidptr_t), for_reading, keep_close, as_data])

    return types.void(types.int64), generate


@njit(cache=True, inline="always")
def prefetch_row(address: int, stride: int, row: int, size: int) -> None:
    """The first `size` bytes of a row of the table at `address`. It is only a hint, and changes no result."""
    for offset in range(0, size, _CACHE_LINE):
        _prefetch(address + np.int64(row) * stride + offset)
