"""A table that is laid out once and written in several formats. In each, text stays text."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tabulate import tabulate


@dataclass(frozen=True)
class GridCell:
    """Text in a table, with how it is set.

    Attributes:
        marks: letters that follow as a superscript.
        strong: it is bold.
        kind: its CSS classes on the HTML page.
        link: where it leads on that page.
        hint: what that page shows when the pointer rests on it.
        anchor: the name by which links on that page lead to it.
    """

    text: str
    marks: str = ""
    strong: bool = False
    kind: str = ""
    link: str | None = None
    hint: str | None = None
    anchor: str | None = None


@dataclass
class Grid:
    """The first `labels` columns hold text, and the others figures.

    On the page, the first `names` of those stay in view while the others scroll. By default the first two do.
    """

    title: str
    header: Sequence[str | GridCell]
    rows: Sequence[Sequence[str | GridCell]]
    notes: list[str] = field(default_factory=list)
    labels: int = 1
    names: int = 2

    @property
    def cells(self) -> list[list[GridCell]]:
        """The header, and then the rows."""
        return [
            [GridCell(cell) if isinstance(cell, str) else cell for cell in row] for row in (self.header, *self.rows)
        ]


def figure(value: float | None, places: int = 4) -> str:
    """A number with this many decimal places, or a dash for none."""
    return "-" if value is None or math.isnan(value) else f"{value:.{places}f}"


def interval(low: float | None, high: float | None, places: int = 4) -> str:
    """Nothing where none was estimated."""
    return "" if low is None or high is None else f"[{figure(low, places)}, {figure(high, places)}]"


def p_value(value: float | None) -> str:
    if value is None or math.isnan(value):
        return "-"
    return "< 0.0001" if value < 1e-4 else f"{value:.3g}"


def p_is(value: float | None, relation: str = "=") -> str:
    """For a sentence: p = 0.03, or p < 0.0001."""
    text = p_value(value)
    return f"p {text}" if text.startswith("<") else f"p {relation} {text}"


def one_line(text: str) -> str:
    """The text with a space for line breaks and other control characters."""
    return re.sub(r"[\x00-\x1f\x7f]+", " ", text)


def _markdown_text(text: str) -> str:
    """Escape only what could start markup, so that the text reads well in a terminal too."""
    return re.sub(r"[\\|*$]|<(?=[\w/!?])|&(?=#?\w+;)|\](?=[(\[:])|(?<!\w)_", r"\\\g<0>", one_line(text))


def _markdown_cell(cell: GridCell) -> str:
    text = _markdown_text(cell.text)
    return (f"**{text}**" if cell.strong else text) + (f" ^{cell.marks}" if cell.marks else "")


def as_markdown(*grids: Grid) -> str:
    """Each grid with its title and its notes. This is also what commands print."""
    parts = []
    for grid in grids:
        header, *rows = ([_markdown_cell(cell) for cell in row] for row in grid.cells)
        notes = "\n".join(f"- {_markdown_text(note)}" for note in grid.notes)
        table = tabulate(rows, header, "github", disable_numparse=True) if rows else ""
        parts += [f"## {_markdown_text(grid.title)}", table, notes]
    return "\n\n".join(filter(None, parts)) + "\n"


def _spreadsheet_text(value: Any) -> Any:
    """A leading quote keeps a spreadsheet from taking text for a formula."""
    if not isinstance(value, str) or re.fullmatch(r"-|[-+][\d.]+", value):  # a dash or a signed number is harmless
        return value
    return f"'{value}" if re.match(r"\s*[=+@-]|[\t\r]", value) else value


def rows_as_csv(rows: Iterable[Iterable[Any]]) -> str:
    """CSV in which no text is taken for a formula."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([map(_spreadsheet_text, row) for row in rows])
    return text.getvalue()


def records_as_csv(records: Sequence[Mapping[str, Any]]) -> str:
    """The first record's keys are the header."""
    if not records:
        return ""
    return rows_as_csv([list(records[0]), *(record.values() for record in records)])


def as_csv(grid: Grid) -> str:
    return rows_as_csv([cell.text for cell in row] for row in grid.cells)
