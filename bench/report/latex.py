"""Tables as LaTeX, in which users' text stays text."""

import re
from dataclasses import replace
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from bench.errors import unknown
from bench.report.comparison_tables import BLIND_NOTE, Standings
from bench.report.grid import Entry, Grid, figure, one_line
from bench.report.names import printed_name
from bench.spec import CountOrZero, Names, Spec

_LATEX_SIGNS = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {"[": "{[}", "]": "{]}", "*": "{*}"}
_LATEX_SIGNS |= {
    sign: f"\\text{name}{{}}"
    for sign, name in {
        "\\": "backslash",
        "~": "asciitilde",
        "^": "asciicircum",
        "<": "less",
        ">": "greater",
        "|": "bar",
    }.items()
}


def _latex_text(text: str) -> str:
    return one_line(text).translate(str.maketrans(_LATEX_SIGNS))


def _latex_entry(entry: Entry) -> str:
    text = f"\\textbf{{{_latex_text(entry.text)}}}" if entry.strong else _latex_text(entry.text)
    return f"{text}\\textsuperscript{{{entry.marks}}}" if entry.marks else text


def as_latex(grid: Grid) -> str:
    header, *rows = (" & ".join(map(_latex_entry, row)) + r" \\" for row in grid.entries)
    columns = "l" * grid.labels + "r" * (len(grid.header) - grid.labels)
    notes = " ".join(map(_latex_text, grid.notes))
    lines = [
        "% Needs \\usepackage{booktabs,adjustbox}",
        "\\begin{table}\\centering",
        f"\\caption{{{_latex_text(grid.title)}}}",
        f"\\adjustbox{{max width=\\linewidth}}{{\\begin{{tabular}}{{{columns}}}",
        *("\\toprule", header, "\\midrule", *rows, "\\bottomrule"),
        "\\end{tabular}}",
        f"\\par\\smallskip{{\\footnotesize\\raggedright {notes}\\par}}",
        "\\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _label(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9:._-]+", text):
        raise ValueError("should have only letters, digits and the signs :._-")
    return text


class StudyTable(Spec):
    metrics: Names | None = None
    digits: Annotated[CountOrZero, Field(le=12)] = 4
    label: Annotated[str, AfterValidator(_label)] | None = None


def study_table(comparison: dict[str, Any], options: StudyTable, run_id: str) -> str:
    """One table for a whole comparison, with its data sets side by side."""
    known = list(dict.fromkeys(row["metric"] for row in comparison["results"]))
    metrics = [own.lower() if own.lower() in known else own for own in options.metrics or known[:2]]
    for metric in (metric for metric in metrics if metric not in known):
        raise unknown("metric of this comparison:", metric, known)
    standings = [Standings(comparison, own) for own in dict.fromkeys(row["dataset"] for row in comparison["results"])]
    first, width = standings[0], len(metrics)

    def cell(own: Standings, label: str, metric: str) -> Entry:
        if (row := own.result(label, metric)) is None:
            return Entry("-")
        full = "" if row.get("full_ranking") is None else f" ({figure(row['full_ranking'], options.digits)})"
        return replace(own.entry(label, metric), text=figure(row["mean"], options.digits) + full)

    rows = [
        [
            Entry(f"({letter}) {first.marked_name(label)}"),
            *(cell(own, label, metric) for own in standings for metric in metrics),
        ]
        for label, letter in first.letters.items()
    ]
    protocols = {own.protocol: None for own in standings}
    said = [*protocols] if len(protocols) == 1 else [f"{own.dataset}: {own.protocol}" for own in standings]
    seeds = max(own.get("seeds", 1) for own in comparison["algorithms"])
    caption = [*(f"{own}." for own in said if own), f"Means over up to {seeds} seeds." * (seeds > 1), first.marks_note]
    caption += [BLIND_NOTE] * any(own.get("blind") for own in first.entrants)
    if any(row.get("full_ranking") is not None and row["metric"] in metrics for row in comparison["results"]):
        caption.append("In brackets: the same fits among all items.")
        caption += [f"{own.dataset}: {note}" for own in standings for note in own.reversals(metrics)]
    spans = [f"\\multicolumn{{{width}}}{{c}}{{{_latex_text(own.dataset)}}}" for own in standings]
    lines = [
        "% Needs \\usepackage{booktabs}",
        "\\begin{table}\\centering",
        f"\\caption{{{_latex_text(' '.join(filter(None, caption)))}}}",
        f"\\label{{{options.label or f'tab:comparison-{run_id[:8]}'}}}",
        f"\\begin{{tabular}}{{l{'l' * width * len(standings)}}}",
        "\\toprule",
        " & ".join(["", *spans]) + r" \\",
        " ".join(f"\\cmidrule(lr){{{2 + width * own}-{1 + width * (own + 1)}}}" for own in range(len(standings))),
        " & ".join(["Model", *[_latex_text(printed_name(metric)) for metric in metrics] * len(standings)]) + r" \\",
        "\\midrule",
        *(" & ".join(map(_latex_entry, row)) + r" \\" for row in rows),
        *("\\bottomrule", "\\end{tabular}", "\\end{table}"),
    ]
    return "\n".join(lines) + "\n"
