"""Tables as LaTeX, in which users' text stays text."""

import re
from dataclasses import replace
from typing import Annotated

from pydantic import AfterValidator, Field

from bench.report.comparison_view import BLIND_NOTE, DatasetView, dataset_views
from bench.report.grid import Grid, GridCell, figure, one_line
from bench.report.names import printed_name
from bench.studies.comparison import Comparison
from bench.support.errors import unknown
from bench.support.spec import CountOrZero, Names, Spec

_LATEX_SIGNS = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def _latex_text(text: str) -> str:
    return one_line(text).translate(str.maketrans(_LATEX_SIGNS))


def _latex_cell(cell: GridCell) -> str:
    text = f"\\textbf{{{_latex_text(cell.text)}}}" if cell.strong else _latex_text(cell.text)
    return f"{text}\\textsuperscript{{{cell.marks}}}" if cell.marks else text


def as_latex(grid: Grid) -> str:
    """A floating table that shrinks to the width of the text."""
    header, *rows = (" & ".join(map(_latex_cell, row)) + r" \\" for row in grid.cells)
    columns = "l" * grid.labels + "r" * (len(grid.header) - grid.labels)
    notes = " ".join(map(_latex_text, grid.notes))
    lines = [
        "% Needs \\usepackage{booktabs,adjustbox}",
        "\\begin{table}\\centering",
        f"\\caption{{{_latex_text(grid.title)}}}",
        f"\\adjustbox{{max width=\\linewidth}}{{\\begin{{tabular}}{{{columns}}}",
        "\\toprule",
        header,
        "\\midrule",
        *rows,
        "\\bottomrule",
        "\\end{tabular}}",
        f"\\par\\smallskip{{\\footnotesize\\raggedright {notes}\\par}}",
        "\\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _label(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9:._-]+", text):
        raise ValueError("should have only letters, digits and the signs :._-")
    return text


class LatexOptions(Spec):
    """How a comparison's table is set. By default it has the first two metrics, and a label from its run's id."""

    metrics: Names | None = None
    digits: Annotated[CountOrZero, Field(le=12)] = 4
    label: Annotated[str, AfterValidator(_label)] | None = None


def _caption(comparison: Comparison, views: list[DatasetView], metrics: list[str]) -> str:
    if len({view.protocol for view in views}) == 1:
        protocols = [views[0].protocol]
    else:
        protocols = [f"{view.dataset}: {view.protocol}" for view in views]
    sentences = [f"{protocol}." for protocol in protocols if protocol]
    seeds = max(model.seeds for model in comparison.algorithms)
    if seeds > 1:
        sentences.append(f"Means over up to {seeds} seeds.")
    sentences.append(views[0].marks_note)
    if any(model.blind for model in views[0].rows.algorithms):
        sentences.append(BLIND_NOTE)
    if any(estimate.full_ranking is not None and estimate.metric in metrics for estimate in comparison.results):
        sentences.append("In brackets: the same fits among all items.")
        sentences += [f"{view.dataset}: {note}" for view in views for note in view.reversals(metrics)]
    return " ".join(sentences)


def _mean(view: DatasetView, label: str, metric: str, digits: int) -> GridCell:
    estimate = view.estimate(label, metric)
    if estimate is None:
        return GridCell("-")
    text = figure(estimate.mean, digits)
    if estimate.full_ranking is not None:
        text += f" ({figure(estimate.full_ranking, digits)})"
    return replace(view.cell(label, metric), text=text)


def comparison_table(comparison: Comparison, options: LatexOptions, run_id: str) -> str:
    """One table for a whole comparison, with its data sets side by side."""
    known = comparison.metrics
    metrics = [name.lower() if name.lower() in known else name for name in options.metrics or known[:2]]
    for metric in metrics:
        if metric not in known:
            raise unknown("metric of this comparison:", metric, known)
    views = dataset_views(comparison)
    width = len(metrics)
    rows = [
        [
            GridCell(f"({letter}) {views[0].marked_name(label)}"),
            *(_mean(view, label, metric, options.digits) for view in views for metric in metrics),
        ]
        for label, letter in views[0].letters.items()
    ]
    spans = [f"\\multicolumn{{{width}}}{{c}}{{{_latex_text(view.dataset)}}}" for view in views]
    rules = [f"\\cmidrule(lr){{{2 + width * number}-{1 + width * (number + 1)}}}" for number in range(len(views))]
    headings = [_latex_text(printed_name(metric)) for _ in views for metric in metrics]
    lines = [
        "% Needs \\usepackage{booktabs}",
        "\\begin{table}\\centering",
        f"\\caption{{{_latex_text(_caption(comparison, views, metrics))}}}",
        f"\\label{{{options.label or f'tab:comparison-{run_id[:8]}'}}}",
        f"\\begin{{tabular}}{{l{'l' * len(headings)}}}",
        "\\toprule",
        " & ".join(["", *spans]) + r" \\",
        " ".join(rules),
        " & ".join(["Model", *headings]) + r" \\",
        "\\midrule",
        *(" & ".join(map(_latex_cell, row)) + r" \\" for row in rows),
        "\\bottomrule",
        "\\end{tabular}",
        "\\end{table}",
    ]
    return "\n".join(lines) + "\n"
