"""Graphs that come as edges: a user's edge list, or the adjacency arrays of Shchur et al."""

from pathlib import Path

import numpy as np
from scipy import sparse

from bench.data.graph import Graph
from bench.data.ids import Ids
from bench.data.specs import EdgesSpec
from bench.data.tabular.columns import Column, id_column
from bench.data.tabular.table import read_table
from bench.data.tabular.text import DAMAGE
from bench.errors import InputError

_ROLES = {
    "source": id_column("source", "src", "from", "node1", "item1").needed(),
    "target": id_column("target", "dst", "to", "destination", "node2", "item2").needed(),
    "weight": Column(("weight", "weights"), ("count", "value")),
}


def read_edges(spec: EdgesSpec) -> Graph:
    wanted = {role: column.named(getattr(spec, role), f"dataset.{role}") for role, column in _ROLES.items()}
    table = read_table(spec.path, wanted, spec, "dataset.")
    weights = table.numbers("weight") if "weight" in table else np.ones(len(table))
    table.refuse("weight", weights <= 0, "is not above 0. Correct it or remove the row")
    return Graph.from_links(table.ids("source"), table.ids("target"), weights)


def read_adjacency(path: Path) -> Graph:
    """Every linked pair is one edge of weight 1, whichever directions are stored."""
    try:
        with np.load(path) as arrays:  # refuses pickles
            parts = (arrays["adj_data"], arrays["adj_indices"], arrays["adj_indptr"])
            adjacency = sparse.csr_matrix(parts, shape=tuple(arrays["adj_shape"]))
        adjacency.check_format()
        edges = sparse.triu(adjacency + adjacency.T, k=1).tocoo()
    except (ValueError, KeyError, TypeError, *DAMAGE) as error:
        raise InputError(f"{path} is not a readable adjacency file: {error}. Get a fresh copy.") from error
    nodes = np.arange(adjacency.shape[0])
    return Graph.from_links(Ids(edges.row, nodes), Ids(edges.col, nodes), np.ones(edges.nnz))
