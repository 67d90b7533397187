"""The report as one self-contained HTML page."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bench.papers.cells import JudgedTable, count_verdicts
from bench.papers.order import printed_orders
from bench.papers.paper import Paper
from bench.papers.stored import JudgedPaper
from bench.report.definitions import linked_definitions
from bench.report.figures import Figures
from bench.report.sections.papers import table_anchor
from bench.report.sections.provenance import provenance_section
from bench.report.sections.reported_runs import ReportedRuns
from bench.report.sections.section import Section

_MEANINGS = {
    "exact": "within one unit of the last printed digit",
    "within-noise": "within the cell's tolerance",
    "differs": "outside that tolerance",
    "not-comparable": "measured, but the input cannot give the paper's number",
    "not-run": "no run in this workspace",
}
_FINDINGS_OF_A_KIND = 2
_HERE = Path(__file__).parent


class _TableSummary(NamedTuple):
    name: str
    anchor: str
    verdicts: dict[str, int]
    order: str


class _PaperSummary(NamedTuple):
    """The counts of verdicts with which the page opens."""

    paper: Paper
    verdicts: dict[str, int]
    tables: list[_TableSummary]


def _order(table: JudgedTable) -> str:
    orders = printed_orders(table.cells.values())
    return f"holds in {sum(order.holds for order in orders)} of {len(orders)}" if orders else ""


def _summary(judged: JudgedPaper) -> _PaperSummary:
    tables = [
        _TableSummary(table.printed.name, table_anchor(judged, table), count_verdicts([table]), _order(table))
        for table in judged.tables
    ]
    return _PaperSummary(judged.paper, count_verdicts(judged.tables), tables)


def _latest_findings(sections: Sequence[Section]) -> list[Section]:
    """The newest sections of each kind that have something to say."""
    by_kind = defaultdict(list)
    for section in sections:
        if section.lead:
            by_kind[section.name.partition("-")[0]].append(section)
    return [section for of_a_kind in by_kind.values() for section in of_a_kind[:_FINDINGS_OF_A_KIND]]


def page_html(runs: ReportedRuns, sections: Sequence[Section], figures: Figures) -> str:
    """The whole page."""
    grids = [grid for section in sections for grid in (*section.grids, *section.folded, *section.details)]
    script = (_HERE / "page.js").read_text()
    templates = Environment(loader=FileSystemLoader(_HERE), autoescape=True, undefined=StrictUndefined)
    page = templates.get_template("page.html").render(
        findings=_latest_findings(sections),
        papers=[_summary(judged) for judged in runs.papers],
        meanings=_MEANINGS,
        sections=sections,
        provenance=provenance_section(sections),
        definitions=linked_definitions({cell.link for grid in grids for row in grid.cells for cell in row}),
        figures_of=figures.of,
        ui=runs.ui,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    figures.remove_unused()
    return page
