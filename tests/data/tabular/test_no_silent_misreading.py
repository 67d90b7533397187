"""Files that could be misread give the right rows, or stop with the cause."""

import gzip
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


def described(cli, content, *overrides, name="table.csv", status=0):
    Path(name).write_text(content)
    return cli("data", f"dataset={name}", "format=json", *overrides, status=status)


@pytest.mark.parametrize(
    "dates",
    [
        ("Wed 31/01/2024", "Thu 01/02/2024"),
        ("10:00 31/01/2024", "10:00 01/02/2024"),
        ("20240131120000", "20240201120000"),
        ("202401311200", "202402011200"),
    ],
)
def test_a_column_of_dates_has_one_format_which_is_said(cli, dates):
    finished = described(cli, "user,item,timestamp\n1,a,{}\n1,b,{}\n".format(*dates))
    assert (finished.json["first_date"], finished.json["last_date"]) == ("2024-01-31", "2024-02-01")
    assert "'timestamp' is read as %" in finished.err


@pytest.mark.parametrize(
    ("dates", "cause"),
    [
        (("Thu 01/02/2024", "Fri 01/03/2024"), "ambiguous"),
        (("17066592000", "17067456000"), "implausible"),
        (("2024-01-31", "9999-12-31"), "line 3: .* implausible"),
        (("1706659200000", "1706745600"), "line 3: .* implausible"),
    ],
)
def test_open_or_implausible_dates_stop(cli, dates, cause):
    assert re.search(cause, described(cli, "user,item,timestamp\n1,a,{}\n1,b,{}\n".format(*dates), status=2).err)


def test_stray_quotes_swallow_no_rows(cli):
    titles = ["Low", '"Heroes', "Lodger", "Tonight", 'Mix 12"', "Outside", "Reality"]
    content = "user\titem\trating\n" + "".join(f"{user}\t{title}\t5\n" for user, title in enumerate(titles))
    assert re.search("line 3: a quote joins 4 lines.*dataset.quotes=false", described(cli, content, status=2).err)
    assert described(cli, content, "dataset.quotes=false").json["rows"] == 7
    proper = pd.DataFrame({"user": 1, "item": [*titles, "two\nlines"], "rating": 5}).to_csv(sep="\t", index=False)
    assert described(cli, proper).json["rows"] == 8


WEIGHTS = "user,item,weight,time\n1,a,70,morning\n1,b,80,noon\n"


def test_a_guessed_column_is_said(cli):
    finished = described(cli, WEIGHTS, "dataset.timestamp=none")
    assert finished.json["mean_rating"] == 75 and "'weight' as the rating" in finished.err


def test_a_guessed_column_can_be_turned_off(cli):
    assert described(cli, WEIGHTS, "dataset.rating=none", "dataset.timestamp=none").json["mean_rating"] is None


def test_text_is_not_guessed_to_be_the_rating(cli):
    finished = described(cli, "user,item,value\n1,a,red\n1,b,blue\n")
    assert finished.json["mean_rating"] is None and "'value' holds text" in finished.err


def test_a_later_release_of_reviews_is_named(cli, monkeypatch):
    review = {"user_id": "AB", "asin": "B1", "parent_asin": "B1", "rating": 5.0, "timestamp": 1_600_000_000_000}
    Path("Electronics.jsonl").write_text(json.dumps(review) + "\n")
    monkeypatch.setenv("RECSYS_BENCH_DATA", ".")
    facts = cli("data", "dataset=amazon-electronics-reviews", "format=json").json
    assert facts["release"] == "2023" and "2023 release" in facts["difference"]


def test_a_file_past_the_unpacking_limit_is_refused_at_its_start(cli):
    # Its end is damaged, so a reader that went on would give another cause.
    rows = gzip.compress((b"1," + b"a" * 1000 + b"\n") * 20_000)
    Path("big.csv.gz").write_bytes(gzip.compress(b"user,item\n") + rows * 5 + np.random.default_rng(0).bytes(10**6))
    assert "unpacks to over 300 times" in cli("data", "dataset=big.csv.gz", status=2).err


def test_a_blank_line_between_stray_quotes(cli):
    assert "a quote joins" in described(cli, 'user\titem\n1\t"Heroes\n\n2\tLow\n3\tMix 12"\n', status=2).err
