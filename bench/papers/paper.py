"""A paper as plain values: its tables, what each ran, and what each printed."""

import re
from pathlib import PurePath
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, StrictInt

from bench.support.digest import digest
from bench.support.spec import Spec, as_list

TableRun = tuple[str, str]  # a data set, and an algorithm or measure
Texts = Annotated[tuple[str, ...], BeforeValidator(as_list)]
TIME_SUFFIX = "_seconds"


class Printed(Spec):
    """One cell, as the paper has it.

    Attributes:
        subject: the label of an algorithm, or a similarity measure.
        value: None for a dash.
        unit: that of the last printed digit.
        tolerance: how far a result may lie from the value and still be within noise.
        gpu_tolerance: the same for a fit on a GPU, where it differs.
        provisional: the tolerance was not measured on this data set.
        place: its file and line, for messages.
    """

    dataset: str
    subject: str
    metric: str
    value: float | None
    unit: float
    tolerance: float | None = None
    gpu_tolerance: float | None = None
    provisional: bool = False
    place: str = ""

    @property
    def run(self) -> TableRun:
        return self.dataset, self.subject

    @property
    def is_time(self) -> bool:
        return self.metric.endswith(TIME_SUFFIX)


class PaperTable(Spec):
    """One table: how it is run, and what was printed.

    Attributes:
        table: its number or name.
        similarity: it scores similarity measures on graphs, and not algorithms.
        layout: whether its subjects are the columns or the rows.
        errata: notes that are shown under it.
        computed_as: for a subject, the metric that was really computed for each printed label.
        not_comparable: for a data set, why it cannot give the paper's numbers.
        uses_timestamps: the subjects whose results depend on the data's timestamps.
        on_dataset: for a data set, the settings of its subjects that differ there.
        for_the_report: further metrics, which are computed but not judged.
        if_missing: what to tell the user when a file of data is not there.
        on_request: for a subject that is run only when `algorithms` names it, how long it takes, in words.
        digests: for a data set, the digest of the data that gave the printed values.
        study: the keys of `compare`, or of `similarity` for a table of that kind.
    """

    table: StrictInt | str
    title: str = ""
    similarity: bool = False
    layout: Literal["columns", "rows"] = "columns"
    errata: Texts = ()
    computed_as: dict[str, dict[str, str]] = {}
    not_comparable: dict[str, str] = {}
    uses_timestamps: Texts | None = None
    on_dataset: dict[str, dict[str, dict[str, Any]]] = {}
    for_the_report: Texts = ()
    if_missing: str = ""
    on_request: dict[str, str] = {}
    digests: dict[str, str] = {}
    study: dict[str, Any] = {}
    cells: tuple[Printed, ...] = ()

    @property
    def name(self) -> str:
        return str(self.table)

    @property
    def stem(self) -> str:
        """For its files and its anchor."""
        return f"table-{file_name(self.name)}"

    @property
    def heading(self) -> str:
        return f"Table {self.name}" + (f": {self.title}" if self.title else "")

    @property
    def runs(self) -> list[TableRun]:
        """Those that have a cell, in the printed order."""
        return list(dict.fromkeys(cell.run for cell in self.cells))

    def judged(self, run: TableRun) -> list[Printed]:
        """The cells of this run that get a verdict, which times do not."""
        return [cell for cell in self.cells if cell.run == run and not cell.is_time]

    def computed(self, cell: Printed) -> str:
        """The metric whose value the paper printed under this cell's label."""
        return self.computed_as.get(cell.subject, {}).get(cell.metric, cell.metric)


class Paper(Spec):
    """A paper file. `versions` are those of the libraries that gave its values, where it records them."""

    name: str
    title: str
    versions: dict[str, str] = {}
    tables: tuple[PaperTable, ...]
    file: str
    built_in: bool = False

    @property
    def command(self) -> str:
        """The one that runs it, from its file's folder."""
        file = PurePath(self.file)
        return f"recsys-bench reproduce paper={file.stem if self.built_in else file.name}"

    def plan_of(self, table: PaperTable) -> str:
        """Tells runs of this table from those of an earlier state of its file."""
        return "" if self.built_in else digest(table.study, table.on_dataset)[:16]


def file_name(text: str) -> str:
    """The text if it is safe as a file's name, or else a safe form that no other text shares."""
    safe = re.sub(r"[^\w.-]+", "-", text).strip(".-")[:80]
    return safe if safe == text else f"{safe}-{digest(text)[:6]}"
