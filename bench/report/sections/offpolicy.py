"""A section for each off-policy analysis."""

from collections.abc import Iterator

from bench.online.offpolicy.results import OffPolicyAnalysis
from bench.report.offpolicy_tables import offpolicy_grids, offpolicy_opening, offpolicy_plots, offpolicy_title
from bench.report.sections.reported_runs import ReportedRuns
from bench.report.sections.section import OPEN_SECTIONS, Section


def offpolicy_sections(runs: ReportedRuns) -> Iterator[Section]:
    for position, document in enumerate(runs.documents("offpolicy")):
        analysis = OffPolicyAnalysis.model_validate(document.content)
        is_open = position < OPEN_SECTIONS
        yield Section(
            name=f"offpolicy-{document.run.run_id[:12]}",
            title=offpolicy_title(analysis) + document.name.removeprefix(document.run.name),
            grids=offpolicy_grids(analysis),
            plots=offpolicy_plots(analysis) if is_open else [],
            links=runs.links_of(document.run),
            lead=offpolicy_opening(analysis),
            is_open=is_open,
        )
