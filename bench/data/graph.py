"""An undirected, weighted graph of products."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from bench.data.ids import Ids, index_together, used_only
from bench.support.digest import digest


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Each edge once, with `sources <= targets`, as indices into `node_ids`."""

    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    node_ids: np.ndarray

    @classmethod
    def from_links(cls, sources: Ids, targets: Ids, weights: np.ndarray) -> "Graph":
        """An edge weighs the sum of its links, in both directions."""
        ends, node_ids = index_together(sources, targets)
        all_ends, used = used_only(np.concatenate(ends), node_ids)
        left, right = np.split(all_ends, 2)
        pairs = (np.minimum(left, right), np.maximum(left, right))
        edges = sparse.csr_matrix((weights, pairs), shape=(len(used), len(used))).tocoo()
        # Rounded, so that the order in which links were added leaves no trace.
        summed = edges.data.astype(np.float32).astype(np.float64)
        return cls(edges.row.astype(np.int32), edges.col.astype(np.int32), summed, node_ids[used])

    def __len__(self) -> int:
        return len(self.sources)

    @property
    def identity(self) -> str:
        """A digest of all that a task reads, as a `Split` has one."""
        return self.digest

    @cached_property
    def digest(self) -> str:
        return digest(self.sources, self.targets, self.weights, self.node_ids)
