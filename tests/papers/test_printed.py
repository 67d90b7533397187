"""Printed values, as a spreadsheet writes them."""

from pathlib import Path

import pytest

from bench.papers.printed import read_printed


@pytest.fixture
def cells():
    values = ["0,50", "44,5%", "1,2e-3", "-"]
    rows = [f"1;ratings.csv;popularity;NDCG@{k};{value}\n" for k, value in enumerate(values, 1)]
    Path("published.csv").write_text("Our values;;;;\nTable;Dataset;Subject;Metric;Published\n" + "".join(rows))
    return [cell for _, cell in read_printed("published.csv")]


def test_the_unit_is_that_of_the_last_digit(cells):
    assert [(cell.value, cell.unit) for cell in cells[:3]] == [(0.5, 0.01), (0.445, 0.001), (0.0012, 0.0001)]


def test_a_dash_has_no_value(cells):
    assert cells[3].value is None


def test_a_metric_may_be_in_capitals(cells):
    assert cells[0].metric == "ndcg@1"
