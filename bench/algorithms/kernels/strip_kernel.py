"""The layers of a graph on a CPU: each node gets its first vector plus the mean of its neighbours' last ones.

The time goes to reading neighbours' vectors at random. So the vectors are cut into strips, each one
cache line wide, and a thread works on one strip at a time, which is small enough to stay in its cache.

Strips are float32, of shape (strips, nodes + 1, WIDTH). The last row stays zero, and pads each node's
neighbours to whole blocks, since a loop over a remainder would be mispredicted at every node.

Tiling the graph, wider strips and sharing sums of common neighbours are not worth their code: with every
read in the first-level cache, the kernel is only 1.1 to 1.4 times as fast.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, prange, types
from numba.extending import intrinsic, models, register_model

WIDTH = 16
BLOCK = 8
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
def _times(typing_context: Any, row: Any, factor: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        factors = _VECTOR(ir.Undefined)
        for lane in range(WIDTH):
            factors = builder.insert_element(factors, arguments[1], ir.IntType(32)(lane))
        return builder.fmul(arguments[0], factors)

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
def _add_four(sums: Any, strip: np.ndarray, indices: np.ndarray, place: Any) -> Any:
    (a, b, c, d), (i, j, k, m) = sums, _four(indices, place)
    return _add(a, _load(strip, i)), _add(b, _load(strip, j)), _add(c, _load(strip, k)), _add(d, _load(strip, m))


@njit(cache=True, inline="always")
def _sum(strip: np.ndarray, indices: np.ndarray, place: Any, end: Any) -> Any:
    """Four running sums, so that no addition waits for the one before. Unsigned places need no sign check."""
    sums = _zero(), _zero(), _zero(), _zero()
    while place < end:
        sums = _add_four(_add_four(sums, strip, indices, place), strip, indices, place + np.uint64(4))
        place += np.uint64(BLOCK)
    a, b, c, d = sums
    return _add(_add(a, b), _add(c, d))


@njit(cache=True, parallel=True)
def next_layer(
    indptr: np.ndarray,
    ends: np.ndarray,
    indices: np.ndarray,
    shares: np.ndarray,
    nodes: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out` for `nodes`. `shares` are 1 over the degrees. A node's neighbours from `ends` on count as zeros."""
    for job in prange(len(first) * _PARTS):
        strip, part = np.int64(job) // _PARTS, np.int64(job) % _PARTS
        strip_first, strip_last, strip_out = first[strip], last[strip], out[strip]
        for place in range(part * len(nodes) // _PARTS, (part + 1) * len(nodes) // _PARTS):
            node = np.uint64(nodes[place])
            mean = _times(_sum(strip_last, indices, indptr[node], ends[node]), shares[node])
            _store(strip_out, node, _add(_load(strip_first, node), mean))


@njit(cache=True, parallel=True)
def keep_neighbours(
    indptr: np.ndarray, indices: np.ndarray, wanted: np.ndarray, ends: np.ndarray, kept: np.ndarray
) -> None:
    """Start each node's part of `kept` with its `wanted` neighbours, padded, and note in `ends` where they stop."""
    for node in prange(len(ends)):
        end = indptr[node]
        for place in range(indptr[node], indptr[node + 1]):
            # Written either way, since a branch here would be mispredicted half the time.
            kept[end] = neighbour = indices[place]
            end += np.uint64(wanted[neighbour])
        while end % np.uint64(BLOCK):
            kept[end] = len(ends)
            end += np.uint64(1)
        ends[node] = end


@njit(cache=True, parallel=True)
def spread(rows: np.ndarray, nodes: np.ndarray, scales: np.ndarray, strips: np.ndarray) -> None:
    """Set each node to the scaled sum of its `rows`, which are contiguous and as wide as all the strips."""
    for job in prange(len(strips)):
        strip, vectors = np.int64(job), strips[job]
        for node in range(len(vectors)):
            _store(vectors, node, _zero())
        for place in range(len(nodes)):
            node = nodes[place]
            _store(
                vectors,
                node,
                _add(_load(vectors, node), _times(_load(rows, place * len(strips) + strip), scales[node])),
            )


@njit(cache=True, parallel=True)
def gather(strips: np.ndarray, nodes: np.ndarray, scales: np.ndarray, rows: np.ndarray) -> None:
    """The transpose of `spread`."""
    for job in prange(len(strips)):
        strip, vectors = np.int64(job), strips[job]
        for place in range(len(nodes)):
            node = nodes[place]
            _store(rows, place * len(strips) + strip, _times(_load(vectors, node), scales[node]))
