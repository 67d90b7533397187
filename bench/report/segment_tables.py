"""A comparison's segments as tables."""

from bench.report.comparison_view import DatasetView
from bench.report.grid import Grid, GridCell, figure, interval
from bench.studies.comparison import SegmentEstimate


def _cell(view: DatasetView, row: SegmentEstimate | None) -> GridCell:
    """The mean and its interval, with the letters of the models that it beats in this segment."""
    if row is None:
        return GridCell("-")
    beaten = [
        view.letters[test.a if test.b == row.algorithm else test.b]
        for test in view.rows.segment_tests
        if (test.by, test.value, test.metric, test.better) == (row.by, row.value, row.metric, row.algorithm)
    ]
    return GridCell(f"{figure(row.mean)} {interval(row.low, row.high)}".strip(), "".join(sorted(beaten)))


def _grid(view: DatasetView, by: str, metric: str) -> Grid:
    estimates = [row for row in view.rows.segments if (row.by, row.metric) == (by, metric)]
    labels = list(dict.fromkeys(row.algorithm for row in estimates))
    estimate_of = {(row.value, row.algorithm): row for row in estimates}
    rows: list[list[str | GridCell]] = [
        [value, f"{users:,}", *(_cell(view, estimate_of.get((value, label))) for label in labels)]
        for value, users in {row.value: row.users for row in estimates}.items()
    ]
    gaps = {gap.algorithm: gap.gap for gap in view.rows.gaps if (gap.by, gap.metric) == (by, metric)}
    if gaps:
        rows.append(["best less worst", "", *(figure(gaps.get(label)) for label in labels)])
    header = [by, "users", *(f"({view.letters[label]}) {view.names[label]}" for label in labels)]
    note = f"Letters name the models that a value beats at p < {view.rows.alpha:g}, corrected over the whole table."
    return Grid(f"{metric} by {by} on {view.where}", header, rows, [note])


def segment_grids(view: DatasetView) -> list[Grid]:
    """For each way of dividing the users or the items, a table of its first metric."""
    first_metrics: dict[str, str] = {}
    for row in view.rows.segments:
        first_metrics.setdefault(row.by, row.metric)
    return [_grid(view, by, metric) for by, metric in first_metrics.items()]
