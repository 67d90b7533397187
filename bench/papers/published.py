"""The paper's tables as printed."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml

Run = tuple[str, str]  # a data set, and an algorithm or measure
SIMILARITY_TABLES = (5, 6)


@dataclass(frozen=True)
class PrintedTable:
    """`values` has, for each run, its metrics and its times. None is a dash."""

    number: int
    title: str
    metrics: tuple[str, ...]
    times: tuple[str, ...]
    values: dict[Run, dict[str, float | None]]


@cache
def printed_tables() -> dict[int, PrintedTable]:
    tables = {}
    for number, table in yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes()).items():
        metrics, times = tuple(table["metrics"]), tuple(table.get("times", ()))
        values = {
            (dataset, subject): dict(zip(metrics + times, row, strict=True))
            for dataset, rows in table["rows"].items()
            for subject, row in rows.items()
        }
        tables[number] = PrintedTable(number, table["title"], metrics, times, values)
    return tables
