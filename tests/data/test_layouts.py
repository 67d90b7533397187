"""One small data set, and one set of lists, in each layout that the field keeps them in."""

import json
from functools import partial
from pathlib import Path

import pandas as pd
import polars
import pyarrow as pa
import pytest
from scipy import sparse

import bench
from bench.data.tabular import formats, text
from tests.helpers import generated_ratings, load, pairs, rows_of, score

pytestmark = pytest.mark.usefixtures("workspace")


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
    with pd.ExcelWriter("own.xlsx") as book:
        pd.DataFrame({"note": ["about"]}).to_excel(book, sheet_name="Notes")
        FRAME.to_excel(book, sheet_name="RatingsSource", startrow=2, index=False)
    return {"path": "own.xlsx"}


def named(user, item, rating, separator=","):
    return saved("own.txt", partial(FRAME.set_axis([user, item, rating], axis=1).to_csv, sep=separator, index=False))


def event_log():
    views = FRAME.assign(item=FRAME["item"] + 1, rating=None, event="view")
    return {"path": pd.concat([views, FRAME.assign(event="transaction")]), "where": "event=transaction"}


MATRIX = sparse.csr_matrix((FRAME["rating"], (FRAME["user"], FRAME["item"])))
LAYOUTS = {
    "RecBole": lambda: named("user_id:token", "item_id:token", "rating:float", "\t"),
    "a line for each user": lambda: lines(
        "train.txt", (f"{user} {' '.join(map(str, own))}" for user, own in FRAME.groupby("user")["item"])
    ),
    "JSON Lines": lambda: saved("own.jsonl.gz", partial(FRAME.to_json, orient="records", lines=True)),
    "a JSON list": lambda: saved("own.jsonl", partial(FRAME.to_json, orient="records", indent=1)),
    **{
        f"JSON by {orient}": lambda orient=orient: saved("own.json", partial(FRAME.to_json, orient=orient))
        for orient in ("columns", "index", "split", "table")
    },
    "Feather from Polars": lambda: (
        saved(
            "own.feather",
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
    "Feather": lambda: saved("own.feather", FRAME.to_feather),
    "a workbook": workbook,
    "a named sheet": lambda: workbook() | {"sheet": "RatingsSource"},
    "npz": lambda: saved("own.npz", lambda path: sparse.save_npz(path, MATRIX)),
    "a sparse matrix": lambda: MATRIX,
    "Polars": lambda: polars.from_pandas(FRAME.astype({"user": str})),
    "Arrow": lambda: pa.table(FRAME),
    "Last.fm": lambda: named("userID", "artistID", "weight", "\t"),
    "Book-Crossing": lambda: named("User-ID", "ISBN", "Book-Rating", ";"),
    "an event log": event_log,
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_gives_the_clean_files_metrics(name):
    options = {"algorithm": "ease" if name == "a line for each user" else "sar", "split": "per_user", "metrics": "ndcg"}
    assert bench.run(dataset=LAYOUTS[name](), **options).metrics == bench.run(dataset=FRAME, **options).metrics


def test_the_date_of_h_and_m_and_the_items_beside_an_atomic_file():
    assert rows_of(load(pd.DataFrame({"t_dat": ["1970-01-02"], "customer_id": "c", "article_id": "066"}))) == [
        ("c", "066", 1, 86_400)
    ]
    lines("own.inter", ["user_id:token\titem_id:token", "1\t7"])
    lines(
        "own.item",
        ["item_id:token\tmovie_title:token_seq\tyear:float\tclass:token_seq", "7\tToy Story\t1995\tComedy Family"],
    )
    assert load("own.inter").item_features.to_dict("records") == [
        {"title": "Toy Story", "genres": "Comedy|Family", "year": 1995}
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("own.pkl", b"(dp0", "a pickle, which can run any code"),
        ("own.csv", b"\x80\x04\x95", "a pickle"),
        ("own.db", b"SQLite format 3\0", "an SQLite database"),
        ("own.bin", bytes(range(256)), "a binary file of an unknown kind"),
        ("own.xlsx", b"user,item", "not a readable Excel file"),
        ("own.feather", b"ARROW1", "not a readable Feather file"),
        ("own.npz", b"PK", "not a readable SciPy sparse file"),
        ("own.jsonl", b"", "has no rows"),
        ("own.jsonl", b'{"user": 1, "item": 2}\n{"user": \n', "line 2"),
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
    monkeypatch.setattr(formats, "MAX_ROWS", 10)
    monkeypatch.setattr(text, "MAX_LINE", 10)
    with pytest.raises(bench.InputError, match="the limit"):
        load(LAYOUTS[name]()["path"])


LISTS = {"u": ["B", "A", "C"], "v": ["C", "B"]}
BY_USER = pd.DataFrame({"user": list(LISTS), "items": list(LISTS.values())})
LIST_LAYOUTS = {
    "a list column": lambda: {"recommendations": BY_USER},
    "a list column in Parquet": lambda: {
        "recommendations": saved("own.parquet", BY_USER.rename(columns={"items": "item"}).to_parquet)["path"]
    },
    "a list as pandas writes it": lambda: {"recommendations": saved("own.csv", BY_USER.to_csv)["path"]},
    "Kaggle": lambda: {
        "recommendations": lines("own.csv", ["customer_id,prediction", "u,B A C", "v,C B", "w,"])["path"]
    },
    "ranx": lambda: {
        "recommendations": lines(
            "own.json", [json.dumps({"u": {"A": 2, "B": 3, "C": 1}, "v": {"C": 0.9, "B": 0.1}}, indent=1)]
        )["path"]
    },
    "a list column from Polars": lambda: {
        "recommendations": saved("own.feather", polars.from_pandas(BY_USER).write_ipc)["path"]
    },
    "JSON from pandas": lambda: {
        "recommendations": saved("own.json", pairs({"u": "B A C", "v": "C B"}, "rank").to_json)["path"]
    },
    "a table beside lines of items": lambda: {
        "recommendations": saved("own.csv", pairs({"u": "B A C", "v": "C B"}, "rank").to_csv)["path"],
        "layout": "sequences",
    },
    "a position that is no rank": lambda: {
        "recommendations": pairs({"u": "C A B", "v": "B C"}, "position").assign(score=[1, 2, 3, 1, 2]),
        "rank_column": "none",
    },
    "the order of the rows": lambda: {"recommendations": pairs({"u": "B A C", "v": "C B"}), "row_order": True},
}


@pytest.mark.parametrize("name", LIST_LAYOUTS)
def test_each_layout_of_lists(name):
    result = bench.evaluate(truth=pairs({"u": "A C", "v": "C"}), metrics=["mrr", "map"], **LIST_LAYOUTS[name]())
    assert result.metrics == pytest.approx({"mrr@10": 0.75, "map@10": (1 / 4 + 1 / 3 + 1) / 2})


def test_lists_as_text_keep_their_ids_and_scores_are_no_items():
    truth = pd.DataFrame({"user": ["u", "v"], "item": ["Toy Story", "8"]})
    texts = pd.DataFrame({"user": ["u", "v"], "items": ["['Heat', 'Toy Story']", "(3, 8)"]})
    assert score(truth, texts, metrics="mrr") == {"mrr@10": 0.5}
    assert score(truth, truth.assign(prediction=1, labels=0), metrics="mrr") == {"mrr@10": 1}
    with pytest.raises(bench.InputError, match="no column 'item'"):
        score(truth, truth.rename(columns={"item": "sku"}).assign(rank=1, prediction=8))
    Path("truth.json").write_text('{"u": ["A", "B", "C"]}')
    assert score("truth.json", {"u": "C B A"}, metrics="ndcg", convention="trec_eval") == {"ndcg@10": pytest.approx(1)}


def test_items_with_lists_and_in_a_workbook_and_keys_that_do_not_apply():
    lines("own.csv", ["user,item,kind,event", "1,7,a,buy"])
    pd.DataFrame({"item": [7], "genres": [["x", "y"]], "vector": [[0.5, 1]]}).to_parquet("items.parquet")
    assert load("own.csv", items="items.parquet").item_features.loc[0].tolist() == ["", "x|y", [0.5, 1]]
    pd.DataFrame({"item": [7], "title": ["\u7f85, The"]}).to_excel("items.xlsx", index=False)
    assert (
        load("own.csv", items="items.xlsx", encoding="cp1252", quotes=False).item_features["title"][0] == "\u7f85, The"
    )
    for settings, cause in (
        ({"sheet": "x"}, "does not apply"),
        ({"where": {"kind": "a", "event": ["buy", "veiw"]}}, "veiw"),
    ):
        with pytest.raises(bench.InputError, match=cause):
            load("own.csv", **settings)


def test_a_guessed_rank_is_said_and_json_with_unknown_columns_is_no_nested_list(capsys):
    score({"u": "A"}, pairs({"u": "A B"}, "position"), metrics="mrr")
    assert "'position' as the rank. To overrule that, give rank_column=COLUMN or none" in capsys.readouterr().err
    pd.DataFrame({"buyer": [1, 2], "sku": [3, 4]}).to_json("own.json")
    with pytest.raises(bench.InputError, match="no column 'user'"):
        score("own.json", "own.json")


def test_parts_of_other_types_are_not_cast():
    Path("parts").mkdir()
    for number, item in enumerate((7, "007")):
        pd.DataFrame({"user": [1], "item": [item]}).to_parquet(f"parts/{number}.parquet")
    with pytest.raises(bench.InputError, match=r"differ in a column's type.*item"):
        load("parts")


def test_items_on_a_sheet_beside_the_ratings_with_categories_as_yelp_has_them():
    with pd.ExcelWriter("own.xlsx") as book:
        FRAME.to_excel(book, sheet_name="RatingsSource", index=False)
        pd.DataFrame({"item": [0], "categories": ["Pizza, Bars"]}).to_excel(book, sheet_name="Items", index=False)
    assert load("own.xlsx", items="own.xlsx").item_features["genres"][0] == "Pizza|Bars"


def test_tiny_features_count_and_an_item_may_lack_its_vector(cli):
    digests = {load(FRAME, items=pd.DataFrame({"item": [0], "size": [size]})).digest for size in (1e-12, 2e-12)}
    assert len(digests) == 2
    pd.DataFrame({"item": [0], "vector": [[0.5, 1]]}).to_parquet("items.parquet")
    for layout in ("recbole", "parquet"):
        cli("data", "dataset=ratings.csv", "dataset.items=items.parquet", "export=out", f"export_format={layout}")
    assert pd.read_parquet("out/items.parquet")["vector"].notna().sum() == 1
