"""The result of `recommend`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.final_lists.making import FinalLists
from bench.report.grid import Grid, as_markdown
from bench.report.result import Result
from bench.studies.trials import settings_text
from bench.support.labels import short_label


def lists_title(lists: FinalLists) -> str:
    return f"Final lists of {short_label(lists.algorithm)} on {lists.dataset}"


def lists_sentences(lists: FinalLists) -> list[str]:
    """What was trained on what, and who got which list."""
    counts = lists.counts
    until = f", up to {lists.last_row}" if lists.last_row else ""
    sentences = [
        f"{counts['rows']:,} rows, for {counts['users']:,} users and k={lists.k}, are in {lists.output}.",
        f"Trained on all {lists.training_rows:,} rows{until}: {lists.data}. Nothing was tested.",
    ]
    if lists.settings:
        sentences.append(f"Settings: {settings_text(lists.settings)}.")
    remarks = {
        "fallback_users": "users cannot be served by the model, and got the fallback's list",
        "short_lists": f"users have fewer than {lists.k} items left to recommend",
        "users_without_list": "users got no list",
    }
    return sentences + [f"{counts[name]:,} {remark}." for name, remark in remarks.items() if counts[name]]


@dataclass(frozen=True, repr=False)
class RecommendResult(Result):
    """`run_id` is the run in MLflow that records how the lists were made."""

    run_id: str
    _lists: FinalLists

    @property
    def path(self) -> Path:
        """The file of lists, with the columns user, item, rank and score."""
        return Path(self._lists.output)

    @property
    def counts(self) -> dict[str, int]:
        """Of users, rows, users who got the fallback's list, and short or missing lists."""
        return self._lists.counts

    def _document(self) -> dict[str, Any]:
        return self._lists.model_dump() | {"run_id": self.run_id}

    def __str__(self) -> str:
        notes = [*lists_sentences(self._lists), f"MLflow run {self.run_id}."]
        return as_markdown(Grid(lists_title(self._lists), [], [], notes))
