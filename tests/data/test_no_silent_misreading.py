"""Files that could be misread give the right rows, or stop with the cause."""

import gzip
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bench
from tests.helpers import generated_ratings, load

pytestmark = pytest.mark.usefixtures("workspace")


def described(cli, content, *overrides, name="own.csv", status=0):
    Path(name).write_text(content)
    return cli("data", f"dataset={name}", "format=json", *overrides, status=status)


@pytest.mark.parametrize("column", ["user", "item"])
@pytest.mark.parametrize("spelling", ["{}.0", "{:04d}"])
def test_ids_that_would_meet_but_for_their_spelling(cli, column, spelling):
    ratings = generated_ratings()
    train, test = ratings[::2], ratings[1::2]
    train.to_csv("train.csv", index=False)
    test.assign(**{column: test[column].map(spelling.format)}).to_csv("test.csv", index=False)
    lists = test[::2].assign(rank=1)
    run = ("run", "split=files", "split.train=train.csv", "split.test=test.csv", "metrics=ndcg", "format=json")
    assert re.search(f"The {column} '[0-9.]+' of .* and '[0-9.]+' of .*dataset.ids=numbers", cli(*run, status=2).err)
    clean = bench.run(split={"name": "files", "train": train, "test": test}, metrics="ndcg").metrics
    assert cli(*run, "dataset.ids=numbers").json["metrics"] == clean
    with pytest.raises(bench.InputError, match="ids=numbers"):
        bench.evaluate(truth="test.csv", recommendations=lists)
    as_numbers = bench.evaluate(truth="test.csv", recommendations=lists, ids="numbers")
    assert as_numbers.metrics == bench.evaluate(truth=test, recommendations=lists).metrics
    if column == "item":
        assert cli(*run, "dataset.ids=text").json["metrics"] == {"ndcg@10": 0}


def test_the_spelling_of_ids_in_every_other_pair_of_files(cli):
    Path("items.csv").write_text("item,genre\n3.0,a\n6.0,b\n")
    Path("edges.csv").write_text("source,target\n1,2.0\n2,3.0\n")
    Path("assigned.csv").write_text("user,variant\n01,a\n02,b\n")
    for arguments in (
        "run dataset=ratings.csv catalog=items.csv",
        "data dataset=edges dataset.path=edges.csv",
        "abtest path=ratings.csv assignments=assigned.csv outcomes=[rating]",
    ):
        assert "two spellings" in cli(*arguments.split(), status=2).err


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


def test_guessed_columns_are_said_and_can_be_turned_off(cli):
    content = "user,item,weight,time\n1,a,70,morning\n1,b,80,noon\n"
    guessed = described(cli, content, "dataset.timestamp=none")
    assert guessed.json["mean_rating"] == 75 and "'weight' as the rating" in guessed.err
    assert described(cli, content, "dataset.rating=none", "dataset.timestamp=none").json["mean_rating"] is None
    text = described(cli, "user,item,value\n1,a,red\n1,b,blue\n")
    assert text.json["mean_rating"] is None and "'value' holds text" in text.err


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
    Path("own.csv").write_text("user;item;timestamp\n" + "".join(f"1;{item};{own}\n" for item, own in enumerate(dates)))
    try:
        found = str(pd.Timestamp(load("own.csv").timestamps.max(), unit="s"))
    except bench.InputError as error:
        found = str(error)
    assert outcome in found


def test_typed_times_are_checked_and_keep_their_order():
    def times(values):
        return load(pd.DataFrame({"user": 1, "item": range(len(values)), "timestamp": values})).timestamps

    assert times(pd.to_datetime([1_600_000_000, 1_600_000_001], unit="ns")) == pytest.approx(
        [1.6, 1.600000001], abs=1e-12
    )
    with pytest.raises(bench.InputError, match=r"row 1: .* no date"):
        times(pd.to_timedelta([1], unit="s"))
    with pytest.raises(bench.InputError, match=r"row 2: .* implausible"):
        times(np.array(["2024-01-31", "9999-12-31"], "datetime64[s]"))
