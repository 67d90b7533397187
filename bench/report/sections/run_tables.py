"""The tables that lead from a mean to the runs behind it, and to some of their lists."""

import json
from collections.abc import Callable, Mapping, Sequence

from bench.report.grid import Grid, GridCell, figure
from bench.report.sections.reported_runs import ReportedRuns
from bench.tracking.records import StoredRun

_SAMPLE_USERS = 3
_SAMPLE_MODELS = 7
_SAMPLE_FILE = "sample_lists.json"


class RunLinks:
    """Where one section's values lead: to their run, or for a mean to the rows of its runs in `grid`."""

    def __init__(self, runs: ReportedRuns, section_name: str) -> None:
        self._runs, self._section_name = runs, section_name
        self._listed: dict[str, Sequence[StoredRun]] = {}

    def link(self, evaluations: Sequence[StoredRun]) -> str:
        if len(evaluations) == 1:
            return self._runs.link(evaluations[0])
        anchor = f"{self._section_name}-runs-{evaluations[0].run_id[:12]}"
        self._listed[anchor] = evaluations
        return f"#{anchor}"

    def grids(self, labels: Sequence[str], heading: Callable[[str], GridCell]) -> list[Grid]:
        """A table of the runs of all the means that were linked, if there were any."""
        rows: list[list[str | GridCell]] = []
        for anchor, evaluations in self._listed.items():
            for number, run in enumerate(evaluations, 1):
                name = f"{run.name} ({number} of {len(evaluations)})"
                first = GridCell(name, link=self._runs.link(run), anchor=anchor if number == 1 else None)
                rows.append([first, *(figure(run.values.get(label)) for label in labels)])
        return [Grid("The runs behind the means", ["run", *map(heading, labels)], rows)] if rows else []


def _sample_rows(runs: ReportedRuns, evaluation: StoredRun) -> dict[tuple[str, int], GridCell]:
    """Each listed item, by its user and rank."""
    stored = runs.store.artifacts(evaluation, _SAMPLE_FILE) if _SAMPLE_FILE in evaluation.checksums else None
    if not stored:
        return {}
    table = json.loads(stored[_SAMPLE_FILE])
    rows = [dict(zip(table["columns"], values, strict=True)) for values in table["data"]]
    return {
        (str(row["user"]), row["rank"]): GridCell(str(row.get("title") or row["item"]), strong=row["hit"] == "yes")
        for row in rows
    }


def sample_grids(runs: ReportedRuns, evaluations: Mapping[str, StoredRun], dataset: str) -> list[Grid]:
    """A few users' lists, with a column for each of the first models that made any."""
    items_by_model = {name: _sample_rows(runs, run) for name, run in list(evaluations.items())[:_SAMPLE_MODELS]}
    items_by_model = {name: items for name, items in items_by_model.items() if items}
    places = list(dict.fromkeys(place for items in items_by_model.values() for place in items))
    rows: list[list[str | GridCell]] = []
    for user in list(dict.fromkeys(user for user, _ in places))[:_SAMPLE_USERS]:
        for rank in sorted(rank for its_user, rank in places if its_user == user):
            items = [of_the_model.get((user, rank), "") for of_the_model in items_by_model.values()]
            rows.append([user if rank == 1 else "", str(rank), *items])
    note = f"Bold is a hit. The first users are shown, not the best served. Each run's {_SAMPLE_FILE} has more."
    header = ["user", "rank", *items_by_model]
    return [Grid(f"Sample recommendations on {dataset}", header, rows, [note], len(header), names=2)] if rows else []
