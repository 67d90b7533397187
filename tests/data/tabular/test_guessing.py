"""The reader guesses only what cannot be anything else."""

import csv
import gzip
import json
import uuid
import warnings
from pathlib import Path

import pandas as pd
import polars
import pyarrow as pa
import pytest
from pyarrow import parquet

import bench
from bench.data.feature_files import read_features
from bench.data.sources.amazon_reviews import AmazonReviews, read_reviews
from bench.data.sources.ratings_file import RatingsFile
from bench.data.specs import FileFormat
from tests.helpers import load, rows_of

ROWS = [("1", "a", 1, 0), ("2", "b", 1, 0)]
TABLE = pa.table({"user": [1, 2], "item": ["a", "b"]})


def read(content, **settings):
    Path("ratings.txt").write_text(content)
    return rows_of(load("ratings.txt", **settings))


@pytest.mark.parametrize("word", ["NA", "NULL", "None", "nan", "\\N", "<NA>", "#N/A"])
def test_a_word_for_no_value_is_no_id(word):
    content = f"user,item\n1,a\n{word},b\n"
    with pytest.raises(bench.InputError, match=r"line 3: .* stands for a missing value.*dataset.ids=text"):
        read(content)
    assert read(content, ids="text")[1][0] == word


def test_a_word_for_no_value_is_no_variant(workspace):
    with pytest.raises(bench.InputError, match="'NA' in 'variant' stands for a missing value"):
        bench.abtest(path=pd.DataFrame({"user": range(4), "variant": ["a", "b", "NA", "a"], "click": 1}))


OTHER_LAYOUTS = {
    "MIND": "1\tU1\t11/11/2019 9:05:58 AM\tN1 N2\tN3-1 N4-0\n2\tU2\t11/12/2019 6:11:30 PM\t\tN5-0 N6-1\n"
    "3\tU3\t11/14/2019 7:01:48 AM\tN1 N2 N7 N8\tN9-0 N3-1 N4-0\n",
    "count of its items": "2 7 8\n3 7 8 9\n2 5 6\n1 4\n",
    "second number": "7 2 7 8\n8 3 7 8 9\n9 1 4\n",
    "Netflix": "1:\n148,3,2005-09-06\n822,5,2005-05-13\n2:\n885,4,2005-10-19\n",
}


@pytest.mark.parametrize("cause", OTHER_LAYOUTS)
def test_layouts_that_look_like_sequences_are_named(cause):
    with pytest.raises(bench.InputError, match=cause) as refusal:
        read(OTHER_LAYOUTS[cause])
    assert "layout=" not in str(refusal.value)


@pytest.mark.parametrize("cause", ["MIND", "count of its items", "Netflix"])
def test_they_are_refused_even_if_declared_sequences(cause):
    with pytest.raises(bench.InputError, match=cause):
        read(OTHER_LAYOUTS[cause], layout="sequences")


@pytest.mark.parametrize(
    "content",
    ["1 7:5 8:3\n2 7:1\n3 7:2 8:2 9:4\n", "1\tToy Story\t5\n2\tHeat\t4\n3\tThe Big Sleep\t3\n", "1,7,5\n1,8,3\n"],
)
def test_other_lines_are_neither_read_nor_advised_as_sequences(content):
    with pytest.raises(bench.InputError, match="no column 'user'") as refusal:
        read(content)
    assert "layout=" not in str(refusal.value)


def test_a_tab_on_every_line_wins_over_a_comma():
    assert read("u1\tLee, Ang\nu2\tWoo, John\n", header=["user", "item"])[0][:2] == ("u1", "Lee, Ang")


def test_two_separators_that_fit_are_refused_until_one_is_named():
    content, header = "u1;Lee, Ang\nu2;Woo, John\n", ["user", "item"]
    with pytest.raises(bench.InputError, match=r"dataset.separator=comma or dataset.separator=semicolon"):
        read(content, header=header)
    assert read(content, header=header, separator="semicolon")[0][:2] == ("u1", "Lee, Ang")


def test_any_sign_can_be_named_as_the_separator():
    assert read("user~item\n1~a\n2~b\n", separator="~") == ROWS


def test_an_unknown_header_does_not_become_a_user():
    with pytest.raises(bench.InputError, match="looks like a header"):
        read("buyer,sku\n1,7\n2,8\n", header=["user", "item"])


@pytest.mark.parametrize("text", ["4 5", "4'5", "4$5", "4%5", "1 23", "4_5"])
def test_two_numbers_are_not_one(text):
    with pytest.raises(bench.InputError, match="is not a number"):
        read(f"user;item;rating\n1;a;{text}\n")


@pytest.mark.parametrize(("text", "value"), [("1 234,5", 1234.5), ("$4.5", 4.5), ("4 €", 4), ("45%", 0.45)])
def test_thousands_and_units_are_read(text, value):
    assert read(f"user;item;rating\n1;a;{text}\n")[0][2] == value


@pytest.mark.parametrize("spelling", [("True", "False"), ("yes", "no"), (True, False)])
def test_features_of_yes_and_no_are_booleans(spelling):
    items = pd.DataFrame({"item": ["a", "b"], "in_stock": spelling})
    in_stock = load(TABLE, items=items).item_features["in_stock"]
    assert pd.api.types.is_bool_dtype(in_stock) and in_stock.tolist() == [True, False]


def test_a_file_of_items_adds_to_the_features_that_the_data_has():
    films = pd.DataFrame({"item": ["a", "b"], "title": ["Heat", "Up"], "genres": ["x", "y"]})
    prices = pd.DataFrame({"item": ["b", "c"], "price": [2, 3], "genres": "z"})
    dataset = RatingsFile(path=TABLE, items=films).load().with_items(read_features(prices, "item", FileFormat(), None))
    assert dataset.interactions.item_features.fillna(0).to_dict("list") == {
        "title": ["Heat", "Up"],
        "genres": ["x", "z"],
        "price": [0, 2],
    }


@pytest.mark.parametrize("name", ["hash", "user"])
def test_a_polars_frame_with_128_bit_integers(name):
    frame = polars.from_arrow(TABLE).with_columns(polars.Series(name, [1, 2], polars.Int128))
    assert rows_of(load(frame)) == ROWS


@pytest.mark.parametrize("kind", [pa.uuid(), pa.binary(16), pa.binary()])
def test_uuids_in_parquet(kind):
    users = [uuid.uuid5(uuid.NAMESPACE_OID, name) for name in "ab"]
    parquet.write_table(TABLE.set_column(0, "user", pa.array([user.bytes for user in users], kind)), "ratings.parquet")
    assert [row[0] for row in rows_of(load("ratings.parquet"))] == list(map(str, users))


@pytest.mark.parametrize("name", ["ratings.arrow", "ratings.arrows"])
def test_a_file_of_an_arrow_stream(name):
    with pa.ipc.new_stream(name, TABLE.schema) as stream:
        stream.write_table(TABLE)
    assert rows_of(load(name)) == ROWS


def test_an_arrow_stream_in_memory_is_read_once(workspace):
    lists = pa.table({"user": [1, 2], "items": [["a"], ["c"]]})
    result = bench.evaluate(truth=TABLE.to_reader(), recommendations=lists.to_reader(), metrics="recall")
    assert result.metrics == {"recall@10": 0.5}


@pytest.mark.parametrize("name", ["ratings.parquet.gzip", "ratings.parquet.gz", "part-00000"])
def test_parquet_under_any_name(name):
    parquet.write_table(TABLE, name, compression="gzip")
    assert rows_of(load(name)) == ROWS


def test_a_review_from_the_year_one_is_refused():
    review = {"reviewerID": "A1", "asin": "B1", "overall": 5, "unixReviewTime": -62_135_596_800}
    Path("reviews.json").write_text(json.dumps(review))
    with pytest.raises(bench.InputError, match=r"line 1: .* implausible"):
        read_reviews(Path("reviews.json"))


def test_the_ratings_of_2023_are_found_by_category(monkeypatch):
    Path("Video_Games.csv.gz").write_bytes(
        gzip.compress(b"user_id,parent_asin,rating,timestamp\nA,B,5,1600000000000\n")
    )
    monkeypatch.setenv("RECSYS_BENCH_DATA", ".")
    dataset = AmazonReviews(name="amazon-reviews", reader="amazon_reviews", category="video games").read()
    data, provenance = dataset.interactions, dataset.provenance
    assert (rows_of(data), provenance.release) == ([("A", "B", 5, 1_600_000_000)], "2023")


def test_reading_leaves_the_callers_limit_on_fields():
    limit = csv.field_size_limit()
    with pytest.raises(bench.InputError, match="line 3: 2 fields"):
        read(f"user,item,note\n1,a,{'x' * (limit + 1)}\n2,b\n")
    assert csv.field_size_limit() == limit


def test_a_refused_record_leaves_the_callers_filters_of_warnings():
    filters = list(warnings.filters)
    Path("reviews.json").write_text("{'asin': 'B1'}\n")
    with pytest.raises(bench.InputError) as refusal:  # which keeps the reader's frame alive
        read_reviews(Path("reviews.json"))
    assert "is not a review" in str(refusal.value) and warnings.filters == filters
