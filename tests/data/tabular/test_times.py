"""A column of dates is read under the one format that fits, or refused."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bench
from tests.helpers import load


def times(values):
    return load(pd.DataFrame({"user": 1, "item": range(len(values)), "timestamp": values})).timestamps.tolist()


@pytest.mark.parametrize("pattern", ["2024-03-01 {} UTC", "2024/03/01 {}", "2024-03-01 {}+00", "03/01/2024 {} UTC"])
def test_times_with_and_without_a_fraction(pattern):
    month_first = pattern.format("00:00:00").replace("01", "31")  # which settles the order
    seconds = times([pattern.format("23:30:00"), pattern.format("23:30:00.123456"), month_first])
    assert seconds[:2] == pytest.approx([1_709_335_800, 1_709_335_800.123456], abs=1e-6, rel=0)


@pytest.mark.parametrize("dates", [("24/01/31",), ("24/01/31", "24/03/31"), ("22.01.05", "23.06.05", "24.02.06")])
def test_dates_that_may_start_with_their_year_are_refused(dates):
    with pytest.raises(bench.InputError, match="is ambiguous"):
        times(dates)


_FORMATS = [
    *("%Y-%m-%d %H:%M:%S", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y %H:%M", "%m/%d/%y", "%d-%m-%y", "%y/%m/%d", "%Y/%m/%d"),
    *("%a %d/%m/%Y", "%H:%M %d/%m/%Y", "%H:%M %m/%d/%Y", "%m/%d/%Y %I:%M %p", "%d %B %Y", "%b %d, %Y", "%d-%b-%y"),
    *("%Y%m%d", "%Y%m%d%H%M", "%Y%m%d%H%M%S", "%Y%m%dT%H%M%S", "%a, %d %b %Y %H:%M:%S GMT", "%d/%m/%Y %H:%M:%S.%f"),
]


@pytest.mark.slow
@pytest.mark.parametrize("pattern", _FORMATS)
@given(seed=st.integers(0, 10**6), rows=st.sampled_from([1, 2, 3, 60]))
def test_dates_in_any_one_format_are_read_back_or_called_ambiguous(pattern, seed, rows):
    seconds = 1_600_000_000 + np.random.default_rng(seed).integers(0, 10**8, rows)
    texts = [datetime.fromtimestamp(second, UTC).strftime(pattern) for second in seconds.tolist()]
    expected = [datetime.strptime(spelling, pattern).replace(tzinfo=UTC).timestamp() for spelling in texts]
    frame = pd.DataFrame({"user": 1, "item": range(rows), "timestamp": texts})
    assert load(frame, date_format=pattern).timestamps.tolist() == expected
    try:
        assert load(frame).timestamps.tolist() == expected
    except bench.InputError as error:
        assert "ambiguous" in str(error) and (rows < 60 or pattern == "%y/%m/%d")


@pytest.mark.parametrize(
    ("dates", "outcome"),
    [
        (("31/01/2024 10:00", "01/02/2024"), "2024-02-01"),
        (("2024-01-31 13:05:07,250", "2024-02-01 13:05:07,250"), "2024-02-01"),
        (("24-Jan-31", "24-Feb-01"), "ambiguous"),
        (("24-Jan-31 10:00", "24-Feb-01 10:00"), "ambiguous"),
        (("24 January 31", "24 February 01"), "ambiguous"),
        (("31/Jan/24 10:00", "01/Feb/24 13:05"), "2024-02-01 13:05"),
        (("Wed 31 Jan 24 1:00 PM", "Thu 1 Feb 24 1:05 PM"), "2024-02-01 13:05"),
        (("31 Jan 24", "1 Sept 24"), "2024-09-01"),
        (("20240131", "20240201", "20240230"), "line 4"),
    ],
)
def test_more_spellings_of_dates(dates, outcome):
    Path("table.csv").write_text(
        "user;item;timestamp\n" + "".join(f"1;{item};{date}\n" for item, date in enumerate(dates))
    )
    try:
        described_as = str(pd.Timestamp(load("table.csv").timestamps.max(), unit="s"))
    except bench.InputError as error:
        described_as = str(error)
    assert outcome in described_as


def test_typed_times_keep_their_nanoseconds():
    typed = pd.to_datetime([1_600_000_000, 1_600_000_001], unit="ns")
    assert times(typed) == pytest.approx([1.6, 1.600000001], abs=1e-12)


def test_a_duration_is_no_date():
    with pytest.raises(bench.InputError, match=r"row 1: .* no date"):
        times(pd.to_timedelta([1], unit="s"))


def test_an_implausible_typed_time_is_refused():
    with pytest.raises(bench.InputError, match=r"row 2: .* implausible"):
        times(np.array(["2024-01-31", "9999-12-31"], "datetime64[s]"))
