"""Printed values, tolerances and verdicts."""

import csv
import math

import pytest

from bench.papers.cells import tolerance, verdict
from bench.papers.paper import Printed
from bench.papers.reading import read_paper
from bench.support.locations import PACKAGE, config_names


def printed(paper):
    tables = read_paper(paper).tables
    cells = {
        (table.name, *run, cell.metric): cell for table in tables for run in table.runs for cell in table.judged(run)
    }
    return {place: cell for place, cell in cells.items() if cell.value is not None}


@pytest.mark.parametrize("paper", config_names("paper"))
def test_the_printed_values(outside, paper):
    rows = [[paper, *row] for row in csv.reader((outside / "paper/published.csv").read_text().splitlines()[1:])]
    if paper != "jadon2023":
        files = [outside / "other-papers" / name for name in ("published.csv", "more-published.csv")]
        rows = csv.reader(line for file in files for line in file.read_text().splitlines())
    expected = {tuple(row[1:5]): float(row[5]) for row in rows if row[0] == paper}
    assert {place: cell.value for place, cell in printed(paper).items()} == expected


@pytest.mark.parametrize(
    ("paper", "count"), {"jadon2023": 205, "dacrema2021": 108, "klenitskiy2023": 8, "surprise": 40}.items()
)
def test_a_result_of_zero_fails_every_check(paper, count):
    assert [verdict(0, cell, tolerance(cell, [-9, 9])) for cell in printed(paper).values()] == ["differs"] * count


CELL = Printed(dataset="d", subject="s", metric="m", value=0.445, unit=1e-4)


@pytest.mark.parametrize(
    ("value", "expected"),
    [(0.4451, "exact"), (0.4449, "exact"), (0.44511, "within-noise"), (0.4551, "differs"), (math.nan, "differs")],
)
def test_verdicts(value, expected):
    assert verdict(value, CELL, 0.01) == expected


def test_without_a_tolerance_the_spread_decides():
    assert tolerance(CELL, [0.44, 0.45, 0.46]) == pytest.approx(3 * 0.01 * (4 / 3) ** 0.5)
    assert tolerance(CELL, [0.44]) == 1e-4


@pytest.fixture(scope="module")
def cells():
    return printed("jadon2023")


def test_a_seeded_cell_must_be_exact(cells):
    bivae = cells["9", "ml-100k", "bivae", "ndcg@10"]
    assert (tolerance(bivae, []), bivae.provisional) == (0.0001, False)


def test_a_gpu_has_a_tolerance_for_itself(cells):
    assert tolerance(cells["9", "ml-100k", "bivae", "ndcg@10"], [], "cuda") == pytest.approx(0.0022 * 4.2426, abs=1e-5)


def test_an_unseeded_cell_has_the_measured_tolerance(cells):
    assert cells["9", "ml-100k", "ncf", "ndcg@10"].tolerance == pytest.approx(0.015 * 4.2426, abs=1e-5)


def test_an_unmeasured_tolerance_is_provisional(cells):
    als = cells["10", "ml-1m", "als", "map@10"]
    assert (als.tolerance, als.provisional) == (0.0011, True)


def test_no_python_names_a_paper():
    source = " ".join(path.read_text().lower() for path in PACKAGE.rglob("*.py") if path.name != "paper_convention.py")
    assert [
        word for word in ("jadon", "2312.16015", "dacrema", "table 7", "tables 5", "tables 7") if word in source
    ] == []
