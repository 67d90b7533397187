"""The kinds of run. A run names its kind in the tag `kind`.

To add one, write its sections in a file of `sections/`, and add it to `KINDS`. The report then shows it, and
`recsys-bench runs` filters and deletes it.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from bench.report.sections.ab_tests import ab_test_sections
from bench.report.sections.comparisons import comparison_sections
from bench.report.sections.evaluations import evaluation_sections
from bench.report.sections.failures import failure_sections
from bench.report.sections.final_lists import final_lists_sections
from bench.report.sections.offpolicy import offpolicy_sections
from bench.report.sections.papers import paper_sections
from bench.report.sections.reported_runs import ReportedRuns
from bench.report.sections.section import Section
from bench.report.sections.tunings import tuning_sections
from bench.studies.stored_comparisons import comparison_folder
from bench.tracking.store import Store


@dataclass(frozen=True)
class RunKind:
    """What the report and `recsys-bench runs` need to know of a kind.

    Attributes:
        sections: makes its sections of the page. Without it, the page does not show such runs.
        place: on the page, lower places come first.
        folder: from a run's id, its folder in the workspace, which is deleted with it.
    """

    sections: Callable[[ReportedRuns], Iterable[Section]] | None = None
    place: int = 0
    folder: Callable[[Store, str], Path] | None = None


KINDS = {
    "fit": RunKind(failure_sections, place=8),
    "evaluation": RunKind(evaluation_sections, place=4),
    "comparison": RunKind(comparison_sections, place=2, folder=comparison_folder),
    "study": RunKind(tuning_sections, place=3),
    "abtest": RunKind(ab_test_sections, place=5),
    "offpolicy": RunKind(offpolicy_sections, place=6),
    "lists": RunKind(final_lists_sections, place=7),
    "reproduction": RunKind(paper_sections, place=1),
}


def all_sections(runs: ReportedRuns) -> list[Section]:
    """Those of every kind, in the page's order."""
    sections: list[Section] = []
    for kind in sorted(KINDS.values(), key=lambda kind: kind.place):
        if kind.sections:
            sections += kind.sections(runs)
    return sections
