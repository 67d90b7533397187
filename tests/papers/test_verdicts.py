import csv

import pytest
from bench.papers.published import printed_tables
from bench.papers.tolerances import tolerance

from bench.papers.cells import verdict

CELLS = {
    (table.number, *run, metric): values[metric]
    for table in printed_tables().values()
    for run, values in table.values.items()
    for metric in table.metrics
    if values[metric] is not None
}


def test_the_printed_values(outside):
    with (outside / "paper/published.csv").open() as file:
        assert {(int(row[0]), *row[1:4]): float(row[4]) for row in list(csv.reader(file))[1:]} == CELLS


def test_a_result_of_zero_fails_every_check():
    assert len(CELLS) == 205
    assert {verdict(0, printed, tolerance(*cell, printed).value) for cell, printed in CELLS.items()} == {"differs"}


@pytest.mark.parametrize(
    ("value", "expected"), [(0.4451, "exact"), (0.4449, "exact"), (0.44511, "within-noise"), (0.4551, "differs")]
)
def test_verdicts(value, expected):
    assert verdict(value, 0.445, 0.01) == expected


def test_seeded_cells_must_be_exact_and_unmeasured_tolerances_are_provisional():
    assert tolerance(9, "ml-100k", "bivae", "ndcg@10", 0.4753) == (0.0001, False)
    assert tolerance(9, "ml-100k", "ncf", "ndcg@10", 0.3687) == (pytest.approx(0.015 * 4.2426, abs=1e-5), False)
    assert tolerance(10, "ml-1m", "als", "map@10", 0.0022) == (0.0011, True)
    assert tolerance(5, "amazon-electronics", "hamming", "auc", 0.274) == (0.12, True)
