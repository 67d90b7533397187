"""A user's graph, as an edge list."""

import numpy as np

from bench.data.graph import Graph
from bench.data.provenance import Provenance
from bench.data.sources.source import DataSource
from bench.data.specs import FileFormat, RequiredSource, source_name
from bench.data.spelling import check_spelling
from bench.data.tabular.columns import Column, id_column
from bench.data.tabular.reading import read_table

_ROLES = {
    "source": id_column("source", "src", "from", "node1", "item1").needed(),
    "target": id_column("target", "dst", "to", "destination", "node2", "item2").needed(),
    "weight": Column(("weight", "weights"), ("count", "value"), numeric=True),
}


class Edges(DataSource, FileFormat):
    """`source`, `target` and `weight` name the columns, where their headings are not the usual ones."""

    path: RequiredSource
    source: str | None = None
    target: str | None = None
    weight: str | None = None

    def load_graph(self) -> tuple[Graph, Provenance]:
        wanted = {role: column.named(getattr(self, role), f"dataset.{role}") for role, column in _ROLES.items()}
        table = read_table(self.path, wanted, self, "dataset.")
        weights = table.numbers("weight") if "weight" in table else np.ones(len(table))
        table.refuse("weight", weights <= 0, "is not above 0. Correct it or remove the row")
        sources, targets = table.ids("source"), table.ids("target")
        check_spelling("node", {"the sources": sources.names, "the targets": targets.names}, self.ids, "dataset.ids")
        return Graph.from_links(sources, targets, weights), Provenance(source_name(self.path))
