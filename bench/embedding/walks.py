"""Weighted random walks."""

import numpy as np
from numba import njit
from scipy import sparse

from bench.data.graph import Graph


def random_walks(graph: Graph, per_node: int, length: int, generator: np.random.Generator) -> np.ndarray:
    """`per_node` walks from every node that has an edge, in shuffled order: walks x length."""
    size = len(graph.node_ids)
    upper = sparse.csr_matrix((graph.weights, (graph.sources, graph.targets)), shape=(size, size))
    adjacency = (upper + sparse.triu(upper, k=1).T).tocsr()
    linked_nodes = np.flatnonzero(np.diff(adjacency.indptr))
    starts = generator.permutation(np.repeat(linked_nodes, per_node))
    return _walk(adjacency.indptr, adjacency.indices, adjacency.data, starts, length, generator.integers(2**31))


@njit(cache=True)
def _walk(
    indptr: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    length: int,
    seed: int,
) -> np.ndarray:
    np.random.seed(seed)
    cumulative = weights.copy()
    for node in range(len(indptr) - 1):
        for place in range(indptr[node] + 1, indptr[node + 1]):
            cumulative[place] += cumulative[place - 1]
    walks = np.empty((len(starts), length), dtype=np.int32)
    for walk, node in enumerate(starts):
        walks[walk, 0] = node
        for step in range(1, length):
            first, last = indptr[node], indptr[node + 1] - 1
            draw = np.random.random() * cumulative[last]
            node = neighbours[first + np.searchsorted(cumulative[first:last], draw, side="right")]
            walks[walk, step] = node
    return walks
