"""The report as one self-contained HTML page, and its tables and plots as files."""

import base64
from collections.abc import Iterable, Iterator
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bench.metrics.registry import all_metrics
from bench.papers.cells import count_verdicts
from bench.report.grid import as_latex
from bench.report.plots import Plot, as_image
from bench.report.sections import Gatherer, Section
from bench.tracking.store import Store

_MEANINGS = {
    "exact": "within 0.0001 of the printed value",
    "within-noise": "within the cell's stated tolerance",
    "differs": "outside that tolerance",
    "not-comparable": "measured, but the input cannot give the paper's number",
    "not-run": "no run in this workspace",
}


def _inline(plot: Plot) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(as_image(plot, "svg")).decode()


class Page:
    def __init__(self, store: Store) -> None:
        gatherer = Gatherer(store)
        self.tables, self.sections = gatherer.paper()
        self.sections += [*gatherer.comparisons(), *gatherer.single_runs(), *gatherer.ab_tests()]
        self.provenance = gatherer.provenance()

    def html(self) -> str:
        grids = [grid for section in self.sections for grid in (*section.grids, *section.folded)]
        links = {entry.link for grid in grids for row in grid.entries for entry in row}
        templates = Environment(
            loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
        )
        return templates.get_template("page.html").render(
            verdicts=count_verdicts(self.tables) if self.tables else {},
            by_table={table.printed.number: count_verdicts([table]) for table in self.tables},
            meanings=_MEANINGS,
            sections=self.sections,
            provenance=self.provenance,
            definitions=[metric for name, metric in all_metrics().items() if f"#metric-{name}" in links],
            inline=_inline,
        )

    def exports(self, formats: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """File names and contents. `latex` gives the tables, and `svg` and `pdf` the plots."""
        for format in formats:
            for section in self.sections:
                yield from _latex(section) if format == "latex" else _images(section, format)


def _latex(section: Section) -> Iterator[tuple[str, bytes]]:
    if section.grids:
        yield f"{section.name}.tex", "\n".join(map(as_latex, [*section.grids, *section.folded])).encode()


def _images(section: Section, format: str) -> Iterator[tuple[str, bytes]]:
    for number, plot in enumerate(section.plots, 1):
        yield f"{section.name}-{number}-{plot.name}.{format}", as_image(plot, format)
