"""The report as one self-contained HTML page, and its tables and plots as files."""

import base64
import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bench.metrics.registry import all_metrics
from bench.papers.cells import count_verdicts
from bench.papers.stored import JudgedPaper
from bench.report.drawing import Plot, as_image
from bench.report.latex import LatexOptions, as_latex, comparison_table
from bench.report.sections import Gatherer, Section
from bench.support.atomic import write_whole
from bench.support.version import VERSION

_MEANINGS = {
    "exact": "within one unit of the last printed digit",
    "within-noise": "within the cell's tolerance",
    "differs": "outside that tolerance",
    "not-comparable": "measured, but the input cannot give the paper's number",
    "not-run": "no run in this workspace",
}
_HERE = Path(__file__).parent


class Page:
    def __init__(self, gatherer: Gatherer, papers: list[JudgedPaper]) -> None:
        self.papers = [(own, list(gatherer.paper(own))) for own in papers]
        self.sections = [section for _, sections in self.papers for section in sections]
        self.sections += [*gatherer.comparisons(), *gatherer.studies(), *gatherer.single_runs(), *gatherer.ab_tests()]
        self.provenance, self.ui = gatherer.provenance(), gatherer.ui

    def html(self, drawn: Path) -> str:
        """`drawn` keeps the page's images, so that only those that changed are drawn again."""
        used = set()

        def inline(plot: Plot) -> str:
            used.add(path := drawn / f"{VERSION}-{plot.digest[:32]}.svg")
            try:
                image = path.read_bytes()
            except OSError:
                write_whole(path, image := as_image(plot, "svg", titled=False))
            return "data:image/svg+xml;base64," + base64.b64encode(image).decode()

        grids = [grid for section in self.sections for grid in (*section.grids, *section.folded)]
        links = {entry.link for grid in grids for row in grid.entries for entry in row}
        script = (_HERE / "filter.js").read_text()
        templates = Environment(loader=FileSystemLoader(_HERE), autoescape=True, undefined=StrictUndefined)
        page = templates.get_template("page.html").render(
            papers=[
                {
                    "paper": own.paper,
                    "verdicts": count_verdicts(own.tables),
                    "tables": [
                        (table.printed, one, count_verdicts([table]))
                        for table, one in zip(own.tables, sections, strict=True)
                    ],
                }
                for own, sections in self.papers
            ],
            meanings=_MEANINGS,
            sections=self.sections,
            provenance=self.provenance,
            definitions=[metric for name, metric in all_metrics().items() if f"#metric-{name}" in links],
            inline=inline,
            ui=self.ui,
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
        for path in set(drawn.glob("[!.]*.svg")) - used:
            path.unlink(missing_ok=True)
        return page

    def exports(self, formats: Iterable[str], table: LatexOptions) -> Iterator[tuple[str, bytes]]:
        """File names and contents. `latex` gives the tables, and `svg` and `pdf` the plots."""
        for format in formats:
            for section in self.sections:
                yield from _latex(section, table) if format == "latex" else _images(section, format)


def _latex(section: Section, table: LatexOptions) -> Iterator[tuple[str, bytes]]:
    if section.grids:
        yield f"{section.name}.tex", "\n".join(map(as_latex, [*section.grids, *section.folded])).encode()
    known = {metric.lower() for metric in section.comparison.metrics} if section.comparison else set()
    if section.comparison and known and known >= {own.lower() for own in table.metrics or ()}:
        yield (
            f"{section.name}-table.tex",
            comparison_table(section.comparison, table, section.name.rpartition("-")[2]).encode(),
        )


def _images(section: Section, format: str) -> Iterator[tuple[str, bytes]]:
    for number, plot in enumerate(section.plots, 1):
        yield f"{section.name}-{number}-{plot.name}.{format}", as_image(plot, format)
