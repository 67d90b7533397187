"""A section for each file of final lists."""

from collections.abc import Iterator
from pathlib import PurePath

from bench.final_lists.making import KIND, FinalLists
from bench.report.lists_result import lists_sentences, lists_title
from bench.report.sections.reported_runs import ReportedRuns
from bench.report.sections.section import OPEN_SECTIONS, Section


def final_lists_sections(runs: ReportedRuns) -> Iterator[Section]:
    for position, document in enumerate(runs.documents(KIND)):
        lists = FinalLists.model_validate(document.content)
        shared = lists.model_copy(update={"output": PurePath(lists.output).name})  # a page is sent to others
        yield Section(
            name=f"lists-{document.run.run_id[:12]}",
            title=lists_title(lists),
            grids=[],
            links=runs.links_of(document.run),
            lead=lists_sentences(shared),
            is_open=position < OPEN_SECTIONS,
        )
