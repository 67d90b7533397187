"""One part of the report's page."""

from dataclasses import dataclass, field

from bench.report.drawing import Plot, PlotSet
from bench.report.grid import Grid
from bench.studies.comparison import Comparison
from bench.support.labels import short_label
from bench.tracking.records import StoredRun

# Every run is on the page. Only the newest sections of each kind are open, and fewer still have all their plots.
OPEN_SECTIONS = 8
SECTIONS_WITH_ALL_PLOTS = 2


@dataclass
class Section:
    """A heading with its sentences, tables and plots.

    Attributes:
        name: its anchor.
        plot_sets: further plots, which take many reads of the store.
        folded: further tables, each of which opens on a click.
        details: like those, but only for the page, and not exported.
        links: the address of each thing that belongs to it, such as its run in MLflow's UI, by the link's text.
        lead: the sentences under the heading. The first may also open the page.
        keywords: what the filter should find it by, beside its text and its evaluations.
        stem: of its exported files, if not its title.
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
    details: list[Grid] = field(default_factory=list)
    links: dict[str, str] = field(default_factory=dict)
    keywords: list[str] = field(default_factory=list)
    stem: str | None = None
    lead: list[str] = field(default_factory=list)
    is_open: bool = True
    comparison: Comparison | None = None
    evaluations: list[StoredRun] = field(default_factory=list)

    @property
    def words(self) -> str:
        """Its data sets and models, by which the page's filter finds it even where no table names them."""
        names = (run.tags.get(tag, "") for run in self.evaluations for tag in ("dataset", "algorithm"))
        return " ".join(dict.fromkeys(map(short_label, [*names, *self.keywords])))
