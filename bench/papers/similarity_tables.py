"""A table of similarity measures. One embedding of each graph serves all the measures."""

from collections.abc import Callable, Sequence
from typing import Any

from bench.data.sources.source import DataSource
from bench.metrics.settings import MEASURES
from bench.papers.paper import Paper, PaperTable, TableRun
from bench.papers.table_plans import TablePlan
from bench.studies.embedding_plan import EmbeddingPlan, SimilaritySettings
from bench.studies.filing import Filing
from bench.support.errors import InputError, unknown

_METRICS = ("auc", "loss", "training_loss")


class SimilarityTablePlan(TablePlan):
    """`settings` has those of each of the table's graphs."""

    def __init__(
        self, paper: Paper, table: PaperTable, runs: list[TableRun], settings: Sequence[SimilaritySettings]
    ) -> None:
        self._settings = {of_a_graph.dataset.title: of_a_graph for of_a_graph in settings}
        super().__init__(paper, table, runs, (of_a_graph.dataset for of_a_graph in settings), MEASURES)
        for cell in table.cells:
            if cell.metric not in _METRICS:
                raise InputError(f"{cell.place}: {unknown('metric', cell.metric, _METRICS)}")

    def _plan(self, source: DataSource, runs: Sequence[TableRun], load: Callable[[], Any]) -> None:
        settings, (graph, provenance) = self._settings[source.title], load()
        conventions = list(dict.fromkeys([settings.convention, "standard"]))
        self.runs_by_plan[EmbeddingPlan(settings, graph, provenance, conventions)] = list(runs)

    def filing(self, plan: EmbeddingPlan) -> Filing:
        return self._filing(plan.settings.dataset.title, None, plan.provenance)
