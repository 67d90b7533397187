"""The result of one evaluation, of a fit or of given files."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from bench.fitting.artifacts import from_parquet
from bench.jobs.result import Result
from bench.report.grid import Grid, as_markdown, figure
from bench.running.contrasts import counts_of
from bench.tracking.records import Record

_ONLY_HELD_OUT = "The lists hold only held-out items, so any scores would put those at the top."


@dataclass(frozen=True, repr=False)
class Scores(Result):
    """One evaluation. `metrics` maps labels like ndcg@10 to values."""

    _record: Record
    _artifacts: dict[str, bytes]

    @property
    def run_id(self) -> str:
        return self._record.run_id

    @property
    def metrics(self) -> dict[str, float]:
        order = self._record.params.get("metrics.names", "")
        return dict(sorted(self._record.metrics.items(), key=lambda metric: order.find(f'"{metric[0]}"')))

    @property
    def full_ranking(self) -> dict[str, float]:
        """With sampled candidates, the same ranking metrics among all items. Otherwise it is empty."""
        found = self._record.section("full_ranking")
        return {label: found[label] for label in self.metrics if label in found}

    @property
    def counts(self) -> dict[str, int]:
        return counts_of(self._record)

    @cached_property
    def per_user(self) -> pd.DataFrame:
        """Each user's values, indexed by user id. NaN marks a user who takes no part in a metric."""
        return pd.DataFrame(from_parquet(self._artifacts["per_user.parquet"])).set_index("user")

    def _document(self) -> dict[str, Any]:
        undefined = counts_of(self._record, "undefined")
        document = {"metrics": self.metrics, "run_id": self.run_id, "counts": self.counts, "undefined": undefined}
        return document | ({"full_ranking": self.full_ranking} if self.full_ranking else {})

    def _notes(self) -> list[str]:
        counts = ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in self.counts.items() if count)
        undefined = ", ".join(f"{name} {count:,}" for name, count in counts_of(self._record, "undefined").items())
        return [
            f"Counts: {counts}.",
            *([f"Undefined cases: {undefined}."] if undefined else []),
            *([_ONLY_HELD_OUT] if self.counts.get("lists_of_held_out_items_only") else []),
            f"MLflow run {self.run_id}.",
        ]

    def __str__(self) -> str:
        columns = (
            {"sampled": self.metrics, "full ranking": self.full_ranking}
            if self.full_ranking
            else {"value": self.metrics}
        )
        rows = [[label, *(figure(values.get(label), 6) for values in columns.values())] for label in self.metrics]
        return as_markdown(Grid(self._record.name, ["metric", *columns], rows, self._notes()))
