"""A paper as plain values: its tables, what each ran, and what each printed."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, StrictInt

from bench.support.digest import digest
from bench.support.spec import Spec, as_list

TableRun = tuple[str, str]  # a data set, and an algorithm or measure
Texts = Annotated[tuple[str, ...], BeforeValidator(as_list)]
TIME_SUFFIX = "_seconds"


class Printed(Spec):
    """One cell. A dash has no `value`. `unit` is that of the last printed digit."""

    dataset: str
    subject: str
    metric: str
    value: float | None
    unit: float
    tolerance: float | None = None
    gpu_tolerance: float | None = None
    provisional: bool = False
    place: str = ""


class PaperTable(Spec):
    """`study` has the keys of `compare`, or of `similarity` for a table of that kind."""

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
        return list(dict.fromkeys((cell.dataset, cell.subject) for cell in self.cells))

    def judged(self, run: TableRun) -> list[Printed]:
        return [own for own in self.cells if (own.dataset, own.subject) == run and not own.metric.endswith(TIME_SUFFIX)]

    def computed(self, cell: Printed) -> str:
        """The metric whose value the paper printed under this cell's label."""
        return self.computed_as.get(cell.subject, {}).get(cell.metric, cell.metric)


class Paper(Spec):
    name: str
    title: str
    versions: dict[str, str] = {}
    tables: tuple[PaperTable, ...]
    file: str
    built_in: bool = False

    def plan_of(self, table: PaperTable) -> str:
        """Tells runs of this table from those of an earlier state of its file."""
        return "" if self.built_in else digest(table.study, table.on_dataset)[:16]


def file_name(text: str) -> str:
    safe = re.sub(r"[^\w.-]+", "-", text).strip(".-")[:80]
    return safe if safe == text else f"{safe}-{digest(text)[:6]}"
