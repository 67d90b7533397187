"""Parts of Amazon's co-purchase graph, as the adjacency arrays of Shchur et al."""

import numpy as np
from scipy import sparse

from bench.data.graph import Graph
from bench.data.ids import Ids
from bench.data.provenance import Provenance
from bench.data.sources.publishers import SUBGRAPHS, Published
from bench.data.sources.source import DataSource
from bench.data.tabular.text import DAMAGE
from bench.support.errors import InputError, unknown


class AmazonSubgraph(DataSource):
    def published(self) -> list[Published]:
        if self.name not in SUBGRAPHS:
            raise unknown("data set", self.name, SUBGRAPHS)
        return [SUBGRAPHS[self.name]]

    def load_graph(self) -> tuple[Graph, Provenance]:
        """Every linked pair is one edge of weight 1, whichever directions are stored."""
        path = self.locate()
        try:
            with np.load(path) as arrays:  # refuses pickles
                parts = (arrays["adj_data"], arrays["adj_indices"], arrays["adj_indptr"])
                adjacency = sparse.csr_matrix(parts, shape=tuple(arrays["adj_shape"]))
            adjacency.check_format()
            edges = sparse.triu(adjacency + adjacency.T, k=1).tocoo()
        except (ValueError, KeyError, TypeError, *DAMAGE) as error:
            raise InputError(f"{path} is not a readable adjacency file: {error}. Get a fresh copy.") from error
        nodes = np.arange(adjacency.shape[0])
        graph = Graph.from_links(Ids(edges.row, nodes), Ids(edges.col, nodes), np.ones(edges.nnz))
        return graph, Provenance(str(path))
