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
    """`marks` are set as a superscript. `kind`, `link` and `hint` serve the HTML page."""

    text: str
    marks: str = ""
    strong: bool = False
    kind: str = ""
    link: str | None = None
    hint: str | None = None


@dataclass
class Grid:
    """The first `labels` columns name the rows, and the others hold figures."""

    title: str
    header: Sequence[str | GridCell]
    rows: Sequence[Sequence[str | GridCell]]
    notes: list[str] = field(default_factory=list)
    labels: int = 1

    @property
    def entries(self) -> list[list[GridCell]]:
        return [
            [GridCell(part) if isinstance(part, str) else part for part in row] for row in (self.header, *self.rows)
        ]


def figure(value: float | None, places: int = 4) -> str:
    return "-" if value is None or math.isnan(value) else f"{value:.{places}f}"


def interval(low: float | None, high: float | None, places: int = 4) -> str:
    """Nothing where none was estimated."""
    return "" if low is None or high is None else f"[{figure(low, places)}, {figure(high, places)}]"


def p_value(value: float | None) -> str:
    return "-" if value is None or math.isnan(value) else "< 0.0001" if value < 1e-4 else f"{value:.3g}"


def one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f]+", " ", text)


def _markdown_text(text: str) -> str:
    """Escape only what could start markup, so that the text reads well in a terminal too."""
    return re.sub(r"[\\|*$]|<(?=[\w/!?])|&(?=#?\w+;)|\](?=[(\[:])|(?<!\w)_", r"\\\g<0>", one_line(text))


def as_markdown(*grids: Grid) -> str:
    parts = []
    for grid in grids:
        header, *rows = (
            [_markdown_text(entry.text) + (f" ^{entry.marks}" if entry.marks else "") for entry in row]
            for row in grid.entries
        )
        notes = "\n".join(f"- {_markdown_text(note)}" for note in grid.notes)
        table = tabulate(rows, header, "github", disable_numparse=True) if rows else ""
        parts += [f"## {_markdown_text(grid.title)}", table, notes]
    return "\n\n".join(filter(None, parts)) + "\n"


def _spreadsheet_text(value: Any) -> Any:
    """A leading quote keeps a spreadsheet from taking text for a formula."""
    is_formula = isinstance(value, str) and re.match(r"\s*[=+@-]|[\t\r]", value) and not re.fullmatch(r"-[\d.]*", value)
    return f"'{value}" if is_formula else value


def rows_as_csv(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([map(_spreadsheet_text, row) for row in rows])
    return text.getvalue()


def records_as_csv(records: Sequence[Mapping[str, Any]]) -> str:
    return rows_as_csv([list(records[0]), *(record.values() for record in records)] if records else [])


def as_csv(grid: Grid) -> str:
    return rows_as_csv([entry.text for entry in row] for row in grid.entries)
