"""One small data set, in each layout that the field keeps them in."""

import json
from functools import partial
from pathlib import Path

import pandas as pd
import polars
import pyarrow as pa
import pytest
from scipy import sparse

import bench
from bench.data.tabular import binary, text
from tests.helpers import generated_ratings, load, rows_of

FRAME = generated_ratings().drop(columns="timestamp")


def lines(path, rows):
    Path(path).write_text("".join(f"{row}\n" for row in rows))
    return {"path": path}


def saved(path, write):
    write(path)
    return {"path": path}


def parts(pattern):
    Path("parts").mkdir()
    Path("parts/_SUCCESS").touch()
    for number in range(3):
        FRAME[number::3].to_parquet(f"parts/part-{number}.snappy.parquet")
    return {"path": pattern}


def workbook():
    with pd.ExcelWriter("table.xlsx") as book:
        pd.DataFrame({"note": ["about"]}).to_excel(book, sheet_name="Notes")
        FRAME.to_excel(book, sheet_name="RatingsSource", startrow=2, index=False)
    return {"path": "table.xlsx"}


def named(user, item, rating, separator=","):
    return saved("table.txt", partial(FRAME.set_axis([user, item, rating], axis=1).to_csv, sep=separator, index=False))


def event_log():
    views = FRAME.assign(item=FRAME["item"] + 1, rating=None, event="view")
    return {"path": pd.concat([views, FRAME.assign(event="transaction")]), "where": "event=transaction"}


MATRIX = sparse.csr_matrix((FRAME["rating"], (FRAME["user"], FRAME["item"])))
LAYOUTS = {
    "RecBole": lambda: named("user_id:token", "item_id:token", "rating:float", "\t"),
    "a line for each user": lambda: lines(
        "train.txt", (f"{user} {' '.join(map(str, items))}" for user, items in FRAME.groupby("user")["item"])
    ),
    "JSON Lines": lambda: saved("table.jsonl.gz", partial(FRAME.to_json, orient="records", lines=True)),
    "a JSON list": lambda: saved("table.jsonl", partial(FRAME.to_json, orient="records", indent=1)),
    **{
        f"JSON by {orient}": lambda orient=orient: saved("table.json", partial(FRAME.to_json, orient=orient))
        for orient in ("columns", "index", "split", "table")
    },
    "Feather from Polars": lambda: (
        saved(
            "table.feather",
            polars.from_pandas(event_log()["path"].astype({"user": "str", "rating": float}))
            .with_columns(polars.col("event").cast(polars.Categorical))
            .write_ipc,
        )
        | {"where": "event=transaction"}
    ),
    "Yelp": lambda: saved(
        "review.json",
        partial(FRAME.set_axis(["user_id", "business_id", "stars"], axis=1).to_json, orient="records", lines=True),
    ),
    "a folder of parts": lambda: parts("parts"),
    "a pattern of parts": lambda: parts("parts/*.parquet"),
    "Feather": lambda: saved("table.feather", FRAME.to_feather),
    "a workbook": workbook,
    "a named sheet": lambda: workbook() | {"sheet": "RatingsSource"},
    "npz": lambda: saved("table.npz", lambda path: sparse.save_npz(path, MATRIX)),
    "a sparse matrix": lambda: MATRIX,
    "Polars": lambda: polars.from_pandas(FRAME.astype({"user": str})),
    "Arrow": lambda: pa.table(FRAME),
    "Last.fm": lambda: named("userID", "artistID", "weight", "\t"),
    "Book-Crossing": lambda: named("User-ID", "ISBN", "Book-Rating", ";"),
    "an event log": event_log,
}


@pytest.mark.slow
@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_gives_the_clean_files_metrics(name, workspace):
    options = {"algorithm": "ease" if name == "a line for each user" else "sar", "split": "per_user", "metrics": "ndcg"}
    assert bench.run(dataset=LAYOUTS[name](), **options).metrics == bench.run(dataset=FRAME, **options).metrics


def test_the_columns_of_h_and_m():
    assert rows_of(load(pd.DataFrame({"t_dat": ["1970-01-02"], "customer_id": "c", "article_id": "066"}))) == [
        ("c", "066", 1, 86_400)
    ]


def test_the_items_beside_an_atomic_file_are_read():
    lines("table.inter", ["user_id:token\titem_id:token", "1\t7"])
    lines(
        "table.item",
        ["item_id:token\tmovie_title:token_seq\tyear:float\tclass:token_seq", "7\tToy Story\t1995\tComedy Family"],
    )
    assert load("table.inter").item_features.to_dict("records") == [
        {"title": "Toy Story", "genres": "Comedy|Family", "year": 1995}
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("table.pkl", b"(dp0", "a pickle, which can run any code"),
        ("table.csv", b"\x80\x04\x95", "a pickle"),
        ("table.db", b"SQLite format 3\0", "an SQLite database"),
        ("table.bin", bytes(range(256)), "a binary file of an unknown kind"),
        ("table.xlsx", b"user,item", "not a readable Excel file"),
        ("table.feather", b"ARROW1", "not a readable Feather file"),
        ("table.npz", b"PK", "not a readable SciPy sparse file"),
        ("table.jsonl", b"", "has no rows"),
        ("table.jsonl", b'{"user": 1, "item": 2}\n{"user": \n', "line 2"),
    ],
)
def test_other_files_are_called_what_they_are(name, content, cause):
    Path(name).write_bytes(content)
    with pytest.raises(bench.InputError, match=cause):
        load(name)


@pytest.mark.parametrize("name", ["JSON Lines", "Feather", "a workbook", "npz"])
def test_the_limit_on_unpacking_holds_for_each_packed_layout(name, monkeypatch):
    monkeypatch.setattr(text, "_ALWAYS_UNPACKED", 0)
    monkeypatch.setattr(text, "MAX_EXPANSION", 1)
    with pytest.raises(bench.InputError, match="unpacks to over"):
        load(LAYOUTS[name]()["path"])


@pytest.mark.parametrize("name", ["a folder of parts", "Feather", "npz", "a line for each user", "Yelp"])
def test_the_limits_on_rows_and_lines_hold(name, monkeypatch):
    monkeypatch.setattr(binary, "MAX_ROWS", 10)
    monkeypatch.setattr(text, "MAX_LINE", 10)
    with pytest.raises(bench.InputError, match="the limit"):
        load(LAYOUTS[name]()["path"])


@pytest.fixture
def one_event():
    return lines("events.csv", ["user,item,kind,event", "1,7,a,buy"])["path"]


def test_items_with_lists(one_event):
    pd.DataFrame({"item": [7], "genres": [["x", "y"]], "vector": [[0.5, 1]]}).to_parquet("items.parquet")
    assert load(one_event, items="items.parquet").item_features.loc[0].tolist() == ["", "x|y", [0.5, 1]]


def test_the_settings_for_text_do_not_reach_a_workbook_of_items(one_event):
    pd.DataFrame({"item": [7], "title": ["\u7f85, The"]}).to_excel("items.xlsx", index=False)
    data = load(one_event, items="items.xlsx", encoding="cp1252", quotes=False)
    assert data.item_features["title"][0] == "\u7f85, The"


def test_a_sheet_does_not_apply_to_text(one_event):
    with pytest.raises(bench.InputError, match="does not apply"):
        load(one_event, sheet="x")


def test_a_value_that_no_row_has_is_refused(one_event):
    with pytest.raises(bench.InputError, match="veiw"):
        load(one_event, where={"kind": "a", "event": ["buy", "veiw"]})


@pytest.mark.parametrize("items", [[7, "007"], [2**64 + 1, 2**64 + 2]])
def test_ids_in_json_lines_keep_their_spelling(items):
    lines("table.jsonl", [json.dumps({"user": 1, "item": item}) for item in items])
    assert [row[1] for row in rows_of(load("table.jsonl"))] == list(map(str, items))


def test_parts_of_other_types_are_not_cast():
    Path("parts").mkdir()
    for number, item in enumerate((7, "007")):
        pd.DataFrame({"user": [1], "item": [item]}).to_parquet(f"parts/{number}.parquet")
    with pytest.raises(bench.InputError, match=r"differ in a column's type.*item"):
        load("parts")


def test_items_on_a_sheet_beside_the_ratings_with_categories_as_yelp_has_them():
    with pd.ExcelWriter("table.xlsx") as book:
        FRAME.to_excel(book, sheet_name="RatingsSource", index=False)
        pd.DataFrame({"item": [0], "categories": ["Pizza, Bars"]}).to_excel(book, sheet_name="Items", index=False)
    assert load("table.xlsx", items="table.xlsx").item_features["genres"][0] == "Pizza|Bars"


def test_tiny_features_count_in_the_digest():
    digests = {load(FRAME, items=pd.DataFrame({"item": [0], "size": [size]})).digest for size in (1e-12, 2e-12)}
    assert len(digests) == 2


def test_an_item_may_lack_its_vector_in_an_export(cli):
    pd.DataFrame({"item": [0], "vector": [[0.5, 1]]}).to_parquet("items.parquet")
    for layout in ("recbole", "parquet"):
        cli("data", "dataset=ratings.csv", "dataset.items=items.parquet", "export=out", f"export_format={layout}")
    assert pd.read_parquet("out/items.parquet")["vector"].notna().sum() == 1
