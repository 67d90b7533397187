"""One layer of a graph on a CPU: each node gets its first vector plus the mean of its neighbours' last ones.

The time goes to reading neighbours' vectors at random. So the vectors are cut into strips, each one
cache line wide, and a thread works on one strip at a time, which is small enough to stay in its cache.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, prange, types
from numba.extending import intrinsic, models, register_model

WIDTH = 16
_PARTS = 8
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _RowType(types.Type):
    """A strip's row as one value, since numba keeps an array's running sum in memory and not in a register."""


_ROW = _RowType("strip_row")
register_model(_RowType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    start = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    node = context.cast(builder, arguments[1], signature.args[1], types.uintp)
    return builder.gep(builder.bitcast(start, _VECTOR.as_pointer()), [node])


@intrinsic
def _zero(typing_context: Any) -> Any:
    return _ROW(), lambda *_: _VECTOR([0.0] * WIDTH)


@intrinsic
def _load(typing_context: Any, strip: Any, node: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _ROW(strip, node), generate


@intrinsic
def _store(typing_context: Any, strip: Any, node: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(strip, node, row), generate


@intrinsic
def _add(typing_context: Any, row: Any, other: Any) -> Any:
    return _ROW(row, other), lambda context, builder, signature, arguments: builder.fadd(*arguments)


@intrinsic
def _divide(typing_context: Any, row: Any, divisor: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        divisors = _VECTOR(ir.Undefined)
        for lane in range(WIDTH):
            divisors = builder.insert_element(divisors, arguments[1], ir.IntType(32)(lane))
        return builder.fdiv(arguments[0], divisors)

    return _ROW(row, types.float32), generate


@intrinsic
def _four(typing_context: Any, indices: Any, place: Any) -> Any:
    """Four indices from one load, which leaves more of the processor's load ports to the vectors."""
    bits, four = indices.dtype.bitwidth, types.UniTuple(indices.dtype, 4)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = builder.gep(context.make_array(indices)(context, builder, arguments[0]).data, [arguments[1]])
        word = builder.load(builder.bitcast(start, ir.IntType(4 * bits).as_pointer()), align=bits // 8)
        parts = [builder.trunc(builder.lshr(word, word.type(lane * bits)), ir.IntType(bits)) for lane in range(4)]
        return context.make_tuple(builder, four, parts)

    return four(indices, types.uint64), generate


@njit(cache=True, inline="always")
def _sum(strip: np.ndarray, indices: np.ndarray, start: Any, end: Any) -> Any:
    """Four running sums, so that no addition waits for the one before. Unsigned places need no sign check."""
    one, four = np.uint64(1), np.uint64(4)
    a = b = c = d = _zero()
    place = start
    for _ in range((end - start) // four):
        i, j, k, m = _four(indices, place)
        a, b = _add(a, _load(strip, i)), _add(b, _load(strip, j))
        c, d = _add(c, _load(strip, k)), _add(d, _load(strip, m))
        place += four
    while place < end:
        a = _add(a, _load(strip, indices[place]))
        place += one
    return _add(_add(a, b), _add(c, d))


@njit(cache=True, parallel=True)
def next_layer(
    indptr: np.ndarray,
    ends: np.ndarray,
    indices: np.ndarray,
    nodes: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out` for `nodes`. The last three are float32, of shape (strips, all nodes, WIDTH).

    A node's neighbours from `ends` on count as zeros.
    """
    for job in prange(len(first) * _PARTS):
        strip, part = np.int64(job) // _PARTS, np.int64(job) % _PARTS
        own_first, own_last, own_out = first[strip], last[strip], out[strip]
        for place in range(part * len(nodes) // _PARTS, (part + 1) * len(nodes) // _PARTS):
            node = nodes[place]
            total = _sum(own_last, indices, indptr[node], ends[node])
            mean = _divide(total, np.float32(indptr[node + 1] - indptr[node]))
            _store(own_out, node, _add(_load(own_first, node), mean))


@njit(cache=True, parallel=True)
def keep_neighbours(
    indptr: np.ndarray, indices: np.ndarray, wanted: np.ndarray, ends: np.ndarray, kept: np.ndarray
) -> None:
    """Start each node's part of `kept` with its `wanted` neighbours, and note in `ends` where they stop."""
    for node in prange(len(ends)):
        end = indptr[node]
        for place in range(indptr[node], indptr[node + 1]):
            # Written either way, since a branch here would be mispredicted half the time.
            kept[end] = neighbour = indices[place]
            end += np.uint64(wanted[neighbour])
        ends[node] = end
