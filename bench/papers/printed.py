"""A paper's printed values, from a table with one row for each cell."""

import math
import re
from collections.abc import Collection, Iterator
from decimal import Decimal
from pathlib import Path

import numpy as np

from bench.data.tabular.columns import Column
from bench.data.tabular.reading import read_table
from bench.data.tabular.table import Table
from bench.metrics.registry import usual_label
from bench.papers.paper import Printed

_NAMES = ("table", "dataset", "subject", "metric")
_OPTIONAL = ("tolerance", "gpu_tolerance", "provisional")
_COLUMNS = {name: Column((name,), required=name not in _OPTIONAL) for name in (*_NAMES, "published", *_OPTIONAL)}
_DASHES = ("-", "\u2013")
_SPREADSHEET_GUARD = re.compile(r"^'(?=\s*[=+@-])")


def _unit(spelling: str, value: float) -> float:
    """That of the last digit, wherever the decimal mark, an exponent or a per cent sign put it."""
    digits = re.sub(r"\D", "", spelling.lower().partition("e")[0])
    if value and digits.strip("0"):
        return float(Decimal(10) ** round(math.log10(abs(value) / int(digits))))
    return float(Decimal(10) ** -max(len(digits) - 1, 0))


def _numbers(table: Table, role: str) -> list[float | None]:
    values = table.numbers(role, blanks=True) if role in table else np.full(len(table), np.nan)
    if role != "published":
        table.refuse(role, values < 0, "is below 0. Correct it")
    return [None if math.isnan(value) else value for value in values.tolist()]


def _names(table: Table, role: str) -> list[str]:
    """Each row's, without the quote that keeps a spreadsheet from taking it for a formula."""
    labels = table.labels(role)
    return [_SPREADSHEET_GUARD.sub("", str(labels.names[code])) for code in labels.codes]


def read_printed(path: str, own_metrics: Collection[str] = ()) -> Iterator[tuple[str, Printed]]:
    """Each cell, with its table's name. `own_metrics` are the names of the paper's own functions."""
    table = read_table(path, _COLUMNS)
    spellings = ["" if text in _DASHES else text for text in table.text("published").to_pylist()]
    table = table.with_column("published", spellings)
    names = {role: _names(table, role) for role in _NAMES}
    names["metric"] = [name if name.partition("@")[0] in own_metrics else usual_label(name) for name in names["metric"]]
    numbers = {role: _numbers(table, role) for role in ("published", *_OPTIONAL)}
    places = table.locations()
    seen = set()
    for row, spelling in enumerate(spellings):
        key = tuple(names[role][row] for role in _NAMES)
        table_name, dataset, subject, metric = key
        if key in seen:
            raise table.fault("metric", row, f"comes twice for {subject} on {dataset}. Keep one row")
        seen.add(key)
        value = numbers["published"][row]
        cell = Printed(
            dataset=dataset,
            subject=subject,
            metric=metric,
            value=value,
            unit=_unit(spelling, value or 0),
            tolerance=numbers["tolerance"][row],
            gpu_tolerance=numbers["gpu_tolerance"][row],
            provisional=bool(numbers["provisional"][row]),
            place=f"{Path(path).name}, {places[row]}",
        )
        yield table_name, cell
