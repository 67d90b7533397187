"""One step of skip-gram with negative sampling, under Adam on the rows of the batch alone."""

import numpy as np
from numba import njit, prange

from bench.embedding.prefetch import prefetch_row

_CLAMP = 10.0  # a dot product beyond this counts as this, and has no gradient
_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8
_STRIPES = 16  # a batch's rows are divided into this many parallel tasks
_ROWS_AHEAD = 2  # how early a row is prefetched
VECTOR, MEAN, VARIANCE = range(3)


class SkipGram:
    """Centre and context tables. A node's vector lies beside its two Adam moments, as they are read together."""

    def __init__(self, nodes: int, dimensions: int, generator: np.random.Generator) -> None:
        self.centre, self.context = np.zeros((2, nodes, 3, dimensions), dtype=np.float32)
        self.centre[:, VECTOR] = (generator.random((nodes, dimensions), dtype=np.float32) - 0.5) / dimensions
        self.steps = 0
        self._group_of = np.full(nodes, -1, dtype=np.int32)

    def loss(self, centres: np.ndarray, targets: np.ndarray) -> float:
        """The mean loss of a batch of `sampling.examples`."""
        losses, _, _ = _forward(self.centre, self.context, centres, targets)
        return float(losses.mean())

    def step(self, centres: np.ndarray, targets: np.ndarray, learning_rate: float) -> float:
        """Update the tables, and return the loss from before."""
        self.steps += 1
        step_size = learning_rate * np.sqrt(1 - _BETA2**self.steps) / (1 - _BETA1**self.steps)
        losses, slopes, centre_gradients = _forward(self.centre, self.context, centres, targets)

        # Contexts first: their gradient needs the centres as they were, and the centres' is already known.
        chains = _group(targets.ravel(), self._group_of)
        centre_of_target = np.repeat(centres, targets.shape[1])
        _update(self.context, *chains, slopes.ravel(), centre_of_target, self.centre, step_size)

        chains = _group(centres, self._group_of)
        pairs = np.arange(len(centres), dtype=np.int32)
        _update(self.centre, *chains, np.ones(len(centres), dtype=np.float32), pairs, centre_gradients, step_size)
        return float(losses.mean())


@njit(cache=True, parallel=True, fastmath=True)
def _forward(
    centre: np.ndarray, context: np.ndarray, centres: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pair's loss, the mean loss's slope in each dot product, and its gradient for each pair's centre."""
    pairs = len(centres)
    dimensions = centre.shape[2]
    losses = np.empty(pairs)
    slopes = np.empty(targets.shape, dtype=np.float32)
    centre_gradients = np.empty((pairs, 1, dimensions), dtype=np.float32)
    address = np.int64(context.ctypes.data)
    stride = context.strides[0]
    for pair in prange(pairs):
        next_pair = min(int(np.int64(pair)) + 1, pairs - 1)
        for slot in range(targets.shape[1]):
            prefetch_row(address, stride, targets[next_pair, slot], stride // 3)  # the vector, not its moments
        centre_node = centres[pair]
        for slot in range(targets.shape[1]):
            target = targets[pair, slot]
            dot = np.float32(0)
            for d in range(dimensions):
                dot += centre[centre_node, VECTOR, d] * context[target, VECTOR, d]
            slopes[pair, slot] = dot  # kept here until its slope is known
        for d in range(dimensions):
            centre_gradients[pair, VECTOR, d] = 0
        product = 1.0
        losses[pair] = 0
        for slot in range(targets.shape[1]):
            sign = -1.0 if slot == 0 else 1.0  # the context, and then the negatives
            margin = sign * slopes[pair, slot]
            error_odds = np.exp(np.float32(min(max(margin, -_CLAMP), _CLAMP)))
            product *= 1.0 + error_odds
            if product > 1e200:  # one logarithm serves many slots
                losses[pair] += np.log(product)
                product = 1.0
            slope = np.float32(sign * error_odds / (1.0 + error_odds) / pairs if abs(margin) <= _CLAMP else 0.0)
            slopes[pair, slot] = slope
            target = targets[pair, slot]
            for d in range(dimensions):
                centre_gradients[pair, VECTOR, d] += slope * context[target, VECTOR, d]
        losses[pair] += np.log(product)
    return losses, slopes, centre_gradients


@njit(cache=True)
def _group(rows: np.ndarray, group_of: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct rows, and chains through their entries: each row's last entry, and each entry's previous.

    `group_of` is scratch space, which holds -1 for every node before and after.
    """
    distinct, last, previous = np.empty_like(rows), np.empty_like(rows), np.empty_like(rows)
    groups = 0
    for entry, row in enumerate(rows):
        if group_of[row] < 0:
            group_of[row] = groups
            distinct[groups] = row
            last[groups] = -1
            groups += 1
        previous[entry] = last[group_of[row]]
        last[group_of[row]] = entry
    for row in distinct[:groups]:
        group_of[row] = -1
    return distinct[:groups], last[:groups], previous


@njit(cache=True, parallel=True, fastmath=True, error_model="numpy")
def _update(
    table: np.ndarray,
    rows: np.ndarray,
    last: np.ndarray,
    previous: np.ndarray,
    weights: np.ndarray,
    sources: np.ndarray,
    vectors: np.ndarray,
    step_size: float,
) -> None:
    """Adam on `rows`. A row's gradient is the sum over its entries of weight x the source's vector."""
    dimensions = table.shape[2]
    rate = np.float32(step_size)
    address = np.int64(table.ctypes.data)
    stride = table.strides[0]
    for stripe in prange(_STRIPES):
        gradient = np.empty(dimensions, dtype=np.float32)
        for group in range(len(rows) * stripe // _STRIPES, len(rows) * (stripe + 1) // _STRIPES):
            prefetch_row(address, stride, rows[min(group + _ROWS_AHEAD, len(rows) - 1)], stride)
            for d in range(dimensions):
                gradient[d] = 0
            entry = last[group]
            while entry >= 0:
                weight = weights[entry]
                source = sources[entry]
                for d in range(dimensions):
                    gradient[d] += weight * vectors[source, VECTOR, d]
                entry = previous[entry]
            row = rows[group]
            for d in range(dimensions):
                mean, variance = table[row, MEAN, d], table[row, VARIANCE, d]
                mean += np.float32(1 - _BETA1) * (gradient[d] - mean)
                variance += np.float32(1 - _BETA2) * (gradient[d] * gradient[d] - variance)
                table[row, MEAN, d], table[row, VARIANCE, d] = mean, variance
                table[row, VECTOR, d] -= rate * mean / (np.sqrt(variance) + np.float32(_EPSILON))
