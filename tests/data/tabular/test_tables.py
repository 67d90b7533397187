"""Files as people save them give the clean file's rows, or a message that names the cause."""

import bz2
import gzip
import lzma
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bench.data.tabular import text
from bench.support.errors import InputError
from tests.helpers import load, rows_of

CLEAN = "user,item,rating,timestamp\n1,007,4.5,2024-01-31\n2,7,3,2024-02-01\n2,007,1,2024-03-02\n"
ROWS = [("1", "007", 4.5, 1706659200), ("2", "7", 3, 1706745600), ("2", "007", 1, 1709337600)]


def read(content, name="ratings.csv", **settings):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return rows_of(load(name, **settings))


def with_dates(*dates):
    content = CLEAN
    for old, new in zip(("2024-01-31", "2024-02-01", "2024-03-02"), dates, strict=True):
        content = content.replace(old, new)
    return content


SAME = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal comma": CLEAN.replace("4.5", '"4,5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "double colons": CLEAN.replace(",", "::"),
    "aligned with spaces": CLEAN.replace(",", "   "),
    "spaces after commas": CLEAN.replace(",", ", "),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final line feed": CLEAN.rstrip(),
    "spelled headers": CLEAN.replace("user,item,rating,timestamp", "User ID,movieId,STARS,Date"),
    "a title": "Ratings by user, 2024\n\n" + CLEAN,
    "a title in its own row of cells": "Export,,,\n,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n2,7", "\n\n,,,\n \n2,7") + ",,,\n\n",
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "a note over two lines": CLEAN.replace("\n", ',"a,\nb"\n').replace('"a,\nb"', "note", 1),
    "day first": with_dates("31/01/2024", "01/02/2024", "02/03/2024"),
    "month first": with_dates("1/31/24", "2/1/24", "3/2/24"),
    "dotted": with_dates("31.01.2024 00:00", "01.02.2024 00:00", "02.03.2024 00:00"),
    "month names": with_dates("31 Jan 2024", '"February 1, 2024"', "02-Mar-24"),
    "zones": with_dates("2024-01-31T01:00:00+01:00", "2024-02-01T00:00:00Z", "2024-03-01T19:00:00-05:00"),
    "compact dates": with_dates("20240131", "20240201", "20240302"),
    "seconds": with_dates(*(str(row[3]) for row in ROWS)),
    "milliseconds": with_dates(*(f"{row[3]}000" for row in ROWS)),
}


@pytest.mark.parametrize("name", SAME)
def test_a_variant_gives_the_clean_rows(name):
    assert read(SAME[name]) == ROWS


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma)])
def test_compressed_files(suffix, module):
    assert read(module.compress(CLEAN.encode()), "ratings.csv" + suffix) == ROWS


def test_a_zip_archive():
    with zipfile.ZipFile("ratings.zip", "w") as archive:
        archive.writestr("ratings.csv", CLEAN)
    assert rows_of(load("ratings.zip")) == ROWS


def test_a_zip_archive_of_two_files_is_refused():
    with zipfile.ZipFile("ratings.zip", "w") as archive:
        archive.writestr("first.csv", CLEAN)
        archive.writestr("second.csv", CLEAN)
    with pytest.raises(InputError, match="holds 2 files"):
        load("ratings.zip")


@pytest.fixture
def typed_frame():
    frame = pd.DataFrame(ROWS, columns=["user", "item", "rating", "timestamp"]).astype({"user": float})
    return frame.assign(timestamp=pd.to_datetime(frame["timestamp"], unit="s"))


def test_a_data_frame(typed_frame):
    assert rows_of(load(typed_frame)) == ROWS


def test_a_parquet_file(typed_frame):
    typed_frame.to_parquet("ratings.parquet")
    assert rows_of(load("ratings.parquet")) == ROWS


REFUSED = {
    "a short row": (CLEAN.replace("2,7,3,", "2,7,"), "line 3: 3 fields where 4"),
    "a long last row": (CLEAN + "3,7,1,2024-01-01,x\n", "line 5: 5 fields where 4"),
    "a torn row below a title": ("Title\n\n" + CLEAN + "3,7", "line 7: 2 fields"),
    "an open quote": ('user,item,note\n1,a,"x\n2,b,y\n3,c,z\n', "line 2: a quote is left open"),
    "a missing id": (CLEAN.replace("2,7,", "2,,"), "line 3: the value in 'item' is missing"),
    "a missing rating": (CLEAN.replace(",3,", ",,"), "line 3: the value in 'rating' is missing"),
    "a word for a rating": (CLEAN.replace(",3,", ",good,"), "line 3: 'good' in 'rating' is not a number"),
    "an infinite rating": (CLEAN.replace(",3,", ",inf,"), "line 3: 'inf' in 'rating' is infinite"),
    "an ambiguous date": (with_dates("01/01/2024", "01/02/2024", "02/03/2024"), "line 3: .* ambiguous.*date_format"),
    "an ambiguous number": ("user;item;rating\n1;a;1,234\n", "line 2: .*dataset.decimal=point"),
    "a spreadsheet's day numbers": (with_dates("45322", "45323", "45353"), "line 2: .* days or spreadsheet"),
    "a word for a date": (CLEAN.replace("2024-02-01", "now"), "line 3: 'now' in 'timestamp' is not a date"),
    "another encoding": ((CLEAN + "3,caf\xe9,1,2024-01-01\n").encode("cp1252"), "line 5: the encoding is not utf-8"),
    "a repeated header": ("user,item\n1,a\nuser,item\n2,b\n", "line 3: .* repeats the header"),
    "two candidates": ("user,movie,product\n1,a,b\n", "could each be the item column. Name it with dataset.item"),
    "a misspelt column": ("user,itme\n1,a\n", "Did you mean 'itme'"),
    "no header": ("1,2,3,4\n4,5,6,7\n", r"If the file has no header.*\[user,item,rating,timestamp\]"),
    "no rows": ("user,item\n", "has no rows"),
    "nothing": ("", "is empty"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_fault_is_named_with_its_line(name):
    content, message = REFUSED[name]
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(("decimal", "rating"), [("comma", 1.234), ("point", 1234)])
def test_the_decimal_mark_can_be_named(decimal, rating):
    assert read("user;item;rating\n1;a;1,234\n", decimal=decimal)[0][2] == rating


@pytest.mark.parametrize(("date", "date_format"), [("01/02/2024", "%d/%m/%Y"), ("45323", "spreadsheet")])
def test_the_format_of_dates_can_be_named(date, date_format):
    assert read(f"user,item,date\n1,a,{date}\n", date_format=date_format)[0][3] == ROWS[1][3]


def test_the_encoding_can_be_named():
    assert read("user,item\n1,caf\xe9\n".encode("cp1252"), encoding="cp1252")[0][1] == "caf\xe9"
    assert read(CLEAN.encode("utf-16"), encoding="utf-16") == ROWS


def test_a_header_can_be_given():
    assert read(CLEAN.partition("\n")[2], header=("user", "item", "rating", "timestamp")) == ROWS


def test_columns_can_be_named():
    assert read("who,what\n1,a\n", user="who", item="what") == [("1", "a", 1, 0)]


def test_booleans():
    rows = read("user,item,rating\n1,a,TRUE\n1,b,no\n1,c,Y\n1,d,0\n", outcome="none")
    assert [row[2] for row in rows] == [1, 0, 1, 0]


def item_ids(*names):
    return load(pd.DataFrame({"user": 1, "item": list(names)})).item_ids.tolist()


def test_ids_order_as_numbers_only_when_all_are_integers():
    assert item_ids("10", "9", "007", "7") == ["007", "7", "9", "10"]
    assert item_ids("10", "9", "NB") == ["10", "9", "NB"]
    assert item_ids(10, 9, 2**40) == ["9", "10", str(2**40)]


def test_two_ways_to_store_an_accent_are_one_id():
    assert item_ids("caf\xe9", "cafe\u0301") == ["caf\xe9"]


def test_the_limit_on_a_lines_length():
    with pytest.raises(InputError, match="line 2: longer than the limit"):
        read("user,item\n1," + "x" * (text.MAX_LINE + 2_000_000))


@pytest.mark.slow
def test_the_limit_on_the_unpacked_size():
    with pytest.raises(InputError, match="unpacks to over 300 times"):
        read(gzip.compress(b"user,item\n" + (b"1," + b"a" * 1000 + b"\n") * 90_000), "ratings.csv.gz")


def test_a_file_that_is_cut_short_is_refused():
    content = gzip.compress(("user,item\n" + "\n".join(f"{n},{n}" for n in np.arange(5_000))).encode())
    with pytest.raises(InputError, match="damaged or cut short"):
        read(content[:-500], "ratings.csv.gz")


def test_parquet_that_is_cut_short_is_refused():
    with pytest.raises(InputError, match="not a readable Parquet file"):
        read(b"PAR1", "ratings.parquet")
