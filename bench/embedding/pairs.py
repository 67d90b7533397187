"""The pairs on which link prediction is scored."""

from typing import NamedTuple

import numpy as np

from bench.data.graph import Graph
from bench.support.errors import InputError

_MAX_ROUNDS = 200


class HeldOut(NamedTuple):
    """The training graph, over all nodes; and the held-out edges followed by as many non-edges."""

    train: Graph
    left: np.ndarray
    right: np.ndarray
    is_edge: np.ndarray


def _draw_non_edges(graph: Graph, nodes: np.ndarray, count: int, generator: np.random.Generator) -> np.ndarray:
    """2 x count: pairs of different `nodes` that the graph does not link."""
    node_count = np.int64(len(graph.node_ids))
    # Ascending, with an end mark so that every search lands on a key.
    edge_keys = np.append(graph.sources * node_count + graph.targets, node_count * node_count)
    non_edges = np.empty((2, 0), dtype=nodes.dtype)
    for _ in range(_MAX_ROUNDS):
        drawn = generator.choice(nodes, (2, count + 64))
        keys = drawn.min(axis=0) * node_count + drawn.max(axis=0)
        is_edge = edge_keys[np.searchsorted(edge_keys, keys)] == keys
        usable = (drawn[0] != drawn[1]) & ~is_edge
        non_edges = np.hstack([non_edges, drawn[:, usable]])[:, :count]
        if non_edges.shape[1] == count:
            return non_edges
    raise InputError("Nearly every pair of nodes is linked, so there are too few non-edges to score against.")


def hold_out(graph: Graph, share: float, seed: int) -> HeldOut:
    """Take a `share` of the edges out of the graph, and draw as many non-edges among their nodes."""
    generator = np.random.default_rng(seed)
    count = int(round(share * len(graph), 6))
    if count == 0:
        raise InputError(f"Holding out {share:g} of {len(graph)} edges leaves none to score. The graph is too small.")
    held, kept = np.split(generator.permutation(len(graph)), [count])
    kept.sort()
    nodes = np.unique(np.concatenate([graph.sources[held], graph.targets[held]]))
    non_edges = _draw_non_edges(graph, nodes, count, generator)
    return HeldOut(
        train=Graph(graph.sources[kept], graph.targets[kept], graph.weights[kept], graph.node_ids),
        left=np.concatenate([graph.sources[held], non_edges[0]]),
        right=np.concatenate([graph.targets[held], non_edges[1]]),
        is_edge=np.arange(2 * count) < count,
    )
