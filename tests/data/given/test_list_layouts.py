"""One set of lists, in each layout that the field keeps them in."""

import json
from pathlib import Path

import pandas as pd
import polars
import pytest

import bench
from tests.helpers import pairs, score


def lines(path, rows):
    Path(path).write_text("".join(f"{row}\n" for row in rows))
    return path


def saved(path, write):
    write(path)
    return path


LISTS = {"u": ["B", "A", "C"], "v": ["C", "B"]}


BY_USER = pd.DataFrame({"user": list(LISTS), "items": list(LISTS.values())})


LIST_LAYOUTS = {
    "a list column": lambda: {"recommendations": BY_USER},
    "a list column in Parquet": lambda: {
        "recommendations": saved("lists.parquet", BY_USER.rename(columns={"items": "item"}).to_parquet)
    },
    "a list as pandas writes it": lambda: {"recommendations": saved("lists.csv", BY_USER.to_csv)},
    "Kaggle": lambda: {"recommendations": lines("lists.csv", ["customer_id,prediction", "u,B A C", "v,C B", "w,"])},
    "ranx": lambda: {
        "recommendations": lines(
            "lists.json", [json.dumps({"u": {"A": 2, "B": 3, "C": 1}, "v": {"C": 0.9, "B": 0.1}}, indent=1)]
        )
    },
    "a list column from Polars": lambda: {
        "recommendations": saved("lists.feather", polars.from_pandas(BY_USER).write_ipc)
    },
    "JSON from pandas": lambda: {
        "recommendations": saved("lists.json", pairs({"u": "B A C", "v": "C B"}, "rank").to_json)
    },
    "a table beside lines of items": lambda: {
        "recommendations": saved("lists.csv", pairs({"u": "B A C", "v": "C B"}, "rank").to_csv),
        "layout": "sequences",
    },
    "a position that is no rank": lambda: {
        "recommendations": pairs({"u": "C A B", "v": "B C"}, "position").assign(score=[1, 2, 3, 1, 2]),
        "rank_column": "none",
    },
    "the order of the rows": lambda: {"recommendations": pairs({"u": "B A C", "v": "C B"}), "row_order": True},
}


@pytest.mark.slow
@pytest.mark.parametrize("name", LIST_LAYOUTS)
def test_each_layout_of_lists(name, workspace):
    result = bench.evaluate(truth=pairs({"u": "A C", "v": "C"}), metrics=["mrr", "map"], **LIST_LAYOUTS[name]())
    assert result.metrics == pytest.approx({"mrr@10": 0.75, "map@10": (1 / 4 + 1 / 3 + 1) / 2})


TITLES = pd.DataFrame({"user": ["u", "v"], "item": ["Toy Story", "8"]})


def test_lists_as_text_keep_their_ids():
    texts = pd.DataFrame({"user": ["u", "v"], "items": ["['Heat', 'Toy Story']", "(3, 8)"]})
    assert score(TITLES, texts, metrics="mrr") == {"mrr@10": 0.5}


def test_an_item_column_wins_over_the_names_of_list_columns():
    assert score(TITLES, TITLES.assign(prediction=1, labels=0), metrics="mrr") == {"mrr@10": 1}


def test_scores_are_no_items():
    with pytest.raises(bench.InputError, match="no column 'item'"):
        score(TITLES, TITLES.rename(columns={"item": "sku"}).assign(rank=1, prediction=8))


def test_the_items_of_a_truth_in_json_are_equally_relevant():
    Path("truth.json").write_text('{"u": ["A", "B", "C"]}')
    assert score("truth.json", {"u": "C B A"}, metrics="ndcg", convention="trec_eval") == {"ndcg@10": pytest.approx(1)}


def test_a_guessed_rank_is_said(capsys):
    score({"u": "A"}, pairs({"u": "A B"}, "position"), metrics="mrr")
    assert "'position' as the rank. To overrule that, give rank_column=COLUMN or none" in capsys.readouterr().err


def test_json_with_unknown_columns_is_no_nested_list():
    pd.DataFrame({"buyer": [1, 2], "sku": [3, 4]}).to_json("lists.json")
    with pytest.raises(bench.InputError, match="no column 'user'"):
        score("lists.json", "lists.json")
