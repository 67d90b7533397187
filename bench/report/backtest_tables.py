"""A backtest's windows as a table and a plot."""

from bench.report.comparison_view import DatasetView
from bench.report.drawing import Plot, category_plot
from bench.report.grid import Grid, GridCell, figure, interval
from bench.report.names import printed_name
from bench.studies.comparison import WindowEstimate


def _by_window(view: DatasetView) -> dict[tuple[str, str], list[WindowEstimate]]:
    """The estimates of the first metric, by their window's start and end."""
    by_window: dict[tuple[str, str], list[WindowEstimate]] = {}
    for row in view.rows.windows:
        if row.metric == view.metrics[0]:
            by_window.setdefault((row.start, row.end), []).append(row)
    return by_window


def window_grids(view: DatasetView) -> list[Grid]:
    """The first metric in each window, if the comparison is a backtest."""
    by_window, metric = _by_window(view), view.metrics[0]
    if not by_window:
        return []
    choose_best = max if view.rows.higher_is_better[metric] else min
    rows: list[list[str | GridCell]] = []
    for (start, end), estimates in by_window.items():
        best = choose_best(row.mean for row in estimates)
        cells = [
            GridCell(f"{figure(row.mean)} {interval(row.low, row.high)}".strip(), strong=row.mean == best)
            for row in estimates
        ]
        rows.append([start, end, f"{estimates[0].users:,}", *cells])
    names = [view.names[row.algorithm] for row in next(iter(by_window.values()))]
    note = "Each window was tested after training on the rows before it. It stops just before its second date."
    return [Grid(f"{metric} in each window on {view.where}", ["from", "until", "users", *names], rows, [note], 2)]


def window_plots(view: DatasetView) -> list[Plot]:
    """The first metric over time, if there are several windows."""
    by_window, name = _by_window(view), printed_name(view.metrics[0])
    if len(by_window) < 2:
        return []
    series: dict[str, list[tuple[float, float | None, float | None]]] = {}
    for estimates in by_window.values():
        for row in estimates:
            series.setdefault(view.names[row.algorithm], []).append((row.mean, row.low, row.high))
    title = f"{name} over time on {view.where}, with {1 - view.rows.alpha:.0%} intervals"
    return [category_plot("windows", title, [start for start, _ in by_window], series, "start of the window", name)]
