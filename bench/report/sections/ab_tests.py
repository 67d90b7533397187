"""A section for each A/B test."""

from collections.abc import Iterator

from bench.online.results import ABAnalysis
from bench.report.ab_plots import lift_plots
from bench.report.ab_tables import ab_grids, ab_opening, ab_title
from bench.report.sections.reported_runs import ReportedRuns
from bench.report.sections.section import OPEN_SECTIONS, Section


def ab_test_sections(runs: ReportedRuns) -> Iterator[Section]:
    for position, document in enumerate(runs.documents("abtest")):
        analysis = ABAnalysis.model_validate(document.content)
        distinction = document.name.removeprefix(document.run.name)
        is_open = position < OPEN_SECTIONS
        yield Section(
            name=f"abtest-{document.run.run_id[:12]}",
            title=ab_title(analysis) + distinction,
            grids=ab_grids(analysis),
            plots=lift_plots(analysis) if is_open else [],
            links=runs.links_of(document.run),
            lead=ab_opening(analysis),
            is_open=is_open,
        )
