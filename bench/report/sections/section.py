"""One part of the report's page."""

from dataclasses import dataclass, field

from bench.report.drawing import Plot, PlotSet
from bench.report.grid import Grid
from bench.studies.comparison import Comparison
from bench.tracking.records import StoredRun

# Every run is on the page. Only the newest sections of each kind are open, and fewer still have all their plots.
OPEN_SECTIONS = 8
SECTIONS_WITH_ALL_PLOTS = 2


@dataclass
class Section:
    """A heading with its sentences, tables and plots.

    Attributes:
        name: its anchor, and the stem of its exported files.
        plot_sets: further plots, which take many reads of the store.
        folded: further tables, each of which opens on a click.
        link: to its run in MLflow's UI.
        lead: the sentences under the heading.
        is_open: without it, all its tables are behind one click.
        comparison: the one that it shows, which is also exported as one table for a paper.
        evaluations: those whose data, versions and hardware the page lists at its end.
    """

    name: str
    title: str
    grids: list[Grid]
    plots: list[Plot] = field(default_factory=list)
    plot_sets: list[PlotSet] = field(default_factory=list)
    folded: list[Grid] = field(default_factory=list)
    link: str | None = None
    lead: list[str] = field(default_factory=list)
    is_open: bool = True
    comparison: Comparison | None = None
    evaluations: list[StoredRun] = field(default_factory=list)
