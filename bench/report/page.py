"""The report as one self-contained HTML page, and its tables and plots as files."""

import base64
import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bench.metrics.registry import all_metrics
from bench.papers.cells import count_verdicts
from bench.papers.paper import Paper
from bench.papers.stored import JudgedPaper
from bench.report.drawing import as_image
from bench.report.figures import Figures
from bench.report.kinds import all_sections
from bench.report.latex import LatexOptions, as_latex, comparison_table
from bench.report.sections.papers import table_anchor
from bench.report.sections.provenance import provenance_section
from bench.report.sections.reported_runs import ReportedRuns
from bench.report.sections.section import Section
from bench.studies.comparison import Comparison

_MEANINGS = {
    "exact": "within one unit of the last printed digit",
    "within-noise": "within the cell's tolerance",
    "differs": "outside that tolerance",
    "not-comparable": "measured, but the input cannot give the paper's number",
    "not-run": "no run in this workspace",
}
_HERE = Path(__file__).parent


class _TableSummary(NamedTuple):
    name: str
    anchor: str
    verdicts: dict[str, int]


class _PaperSummary(NamedTuple):
    """The counts of verdicts with which the page opens."""

    paper: Paper
    verdicts: dict[str, int]
    tables: list[_TableSummary]


def _summary(judged: JudgedPaper) -> _PaperSummary:
    tables = [
        _TableSummary(table.printed.name, table_anchor(judged, table), count_verdicts([table]))
        for table in judged.tables
    ]
    return _PaperSummary(judged.paper, count_verdicts(judged.tables), tables)


class Page:
    """The sections of every kind of run, to be written as HTML or exported."""

    def __init__(self, runs: ReportedRuns) -> None:
        self._runs = runs
        self.sections = all_sections(runs)

    def html(self, figures: Figures) -> str:
        """The whole page."""
        grids = [grid for section in self.sections for grid in (*section.grids, *section.folded)]
        links = {cell.link for grid in grids for row in grid.cells for cell in row}
        script = (_HERE / "filter.js").read_text()
        templates = Environment(loader=FileSystemLoader(_HERE), autoescape=True, undefined=StrictUndefined)
        page = templates.get_template("page.html").render(
            papers=[_summary(judged) for judged in self._runs.papers],
            meanings=_MEANINGS,
            sections=self.sections,
            provenance=provenance_section(self.sections),
            definitions=[metric for name, metric in all_metrics().items() if f"#metric-{name}" in links],
            figures_of=figures.of,
            ui=self._runs.ui,
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
        figures.remove_unused()
        return page

    def exports(self, formats: Iterable[str], options: LatexOptions) -> dict[str, bytes]:
        """Files by their names. The format `latex` gives the tables, and `svg` and `pdf` the plots."""
        files: dict[str, bytes] = {}
        for format in formats:
            for section in self.sections:
                files.update(_latex_files(section, options) if format == "latex" else _image_files(section, format))
        return files


def _has_metrics(comparison: Comparison, options: LatexOptions) -> bool:
    known = {label.lower() for label in comparison.metrics}
    return bool(known) and known >= {label.lower() for label in options.metrics or ()}


def _latex_files(section: Section, options: LatexOptions) -> Iterator[tuple[str, bytes]]:
    if section.grids:
        yield f"{section.name}.tex", "\n".join(map(as_latex, [*section.grids, *section.folded])).encode()
    if section.comparison and _has_metrics(section.comparison, options):
        run_id = section.name.rpartition("-")[2]
        yield f"{section.name}-table.tex", comparison_table(section.comparison, options, run_id).encode()


def _image_files(section: Section, format: str) -> Iterator[tuple[str, bytes]]:
    of_sets = [plot for plot_set in section.plot_sets for plot in plot_set.make()]
    for number, plot in enumerate([*section.plots, *of_sets], 1):
        yield f"{section.name}-{number}-{plot.name}.{format}", as_image(plot, format)
