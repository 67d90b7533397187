"""A row of no is never a hit, and never a row to train on."""

import numpy as np
import pandas as pd
import pytest

import bench
from bench.data.sources.ratings_file import RatingsFile
from tests.helpers import generated_ratings, load, pairs, rows_of, score

SHOWN = pairs({"u": "A B", "v": "B C"})
SPELLINGS = [
    ("label", 1, 0),
    ("is_click", "1.0", "0.0"),
    ("Clicked", True, False),
    ("purchased", "Yes", "No"),
    ("click", 1, -1),
    ("label", "positive", "negative"),
    ("clicks", 3, 0),
    ("y", "t", "f"),
    ("rating", 1, 0),
    ("rating", 1, -1),
    ("rating", "TRUE", "FALSE"),
]


def items_of(data):
    return [f"{user}{item}" for user, item, *_ in rows_of(data)]


@pytest.mark.parametrize(("name", "yes", "no"), SPELLINGS)
def test_a_no_is_left_out_of_a_data_set(name, yes, no, capsys):
    SHOWN.assign(**{name: [yes, no, no, yes]}).to_csv("log.csv", index=False)
    assert items_of(load("log.csv")) == ["uA", "vC"]
    assert "2 of 4 rows have a no" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize(("name", "yes", "no"), SPELLINGS)
def test_a_no_in_the_truth_is_no_hit(name, yes, no):
    truth = SHOWN.assign(**{name: [yes, no, no, yes]})
    assert score(truth, {"u": "B A", "v": "B A"}, metrics="mrr") == {"mrr@10": 0.25}


def test_a_no_is_no_hit_beside_ratings():
    truth = SHOWN.assign(rating=[5, None, None, 1], clicked=[1, 0, 0, 1])
    assert score(truth, {"u": "B A", "v": "B C"}, metrics="mrr", relevance_threshold=4) == {"mrr@10": 0.5}


def test_a_no_in_train_makes_no_item_popular():
    train = pairs({"w": "A B", "x": "A B"}).assign(is_click=[1, 1, 0, 1])
    assert score({"u": "A"}, {"u": "A"}, train=train, metrics="average_popularity") == {"average_popularity@10": 1}


def test_a_rating_of_no_in_train_makes_no_item_popular():
    train = pairs({"w": "A B", "x": "A B"}).assign(rating=[1, 1, 0, 1])
    assert score({"u": "A"}, {"u": "A"}, train=train, metrics="average_popularity") == {"average_popularity@10": 1}


def test_predictions_are_judged_on_the_rows_of_no_too():
    truth = SHOWN.assign(click=[1, 0, 0, 1])
    assert score(truth, predictions=SHOWN.assign(score=[1, 1, 0, 1]), metrics="mae") == {"mae": 0.25}


def test_predictions_of_either_a_rating_or_an_outcome_are_refused():
    truth, predictions = SHOWN.assign(rating=[5, 1, 2, 4], label=[1, 0, 0, 1]), SHOWN.assign(score=3)
    with pytest.raises(bench.InputError, match="could be of 'rating' or of 'label'"):
        score(truth, predictions=predictions)
    assert score(truth, predictions=predictions, metrics="mae", outcome="none") == {"mae": 1.5}


@pytest.mark.slow
def test_the_result_counts_the_rows_of_no(workspace):
    result = bench.evaluate(truth=SHOWN.assign(label=[1, 0, 0, 1]), recommendations=pairs({"u": "A C"}, "rank"))
    assert result.counts["test_rows_of_no"] == 2


@pytest.mark.slow
def test_given_parts_score_as_if_they_had_only_their_rows_of_yes(workspace):
    log = generated_ratings().drop(columns=["rating", "timestamp"])
    log["label"] = np.random.default_rng(0).integers(0, 2, len(log))

    def run(rows):
        parts = {name: rows[rows.index % 3 == part] for part, name in enumerate(("train", "history", "test"))}
        return bench.run(split={"name": "files", **parts}, algorithm="itemknn", metrics=["ndcg", "recall"]).metrics

    assert run(log) == run(log[log["label"] == 1].drop(columns="label"))


@pytest.mark.slow
def test_the_rows_of_no_can_be_the_candidates(workspace):
    train, test = pairs({"u": "Z", "v": "A B C", "w": "B C", "x": "C"}), pairs({"u": "A B"}).assign(label=[1, 0])
    split, candidates = {"name": "files", "train": train, "test": test}, {"name": "file", "path": test}
    assert bench.run(split=split, candidates=candidates, algorithm="popularity", metrics="mrr").metrics == {
        "mrr@10": 0.5
    }


def test_a_rating_of_zero_on_a_scale_is_an_interaction():
    assert len(load(SHOWN.assign(rating=[0, 1, 5, 0]))) == 4


def test_the_parts_of_a_data_set_share_one_scale():
    parts = RatingsFile(name="file", reader="ratings_file").read_files(
        [SHOWN.assign(rating=[0, 1, 5, 3]), SHOWN.assign(rating=[0, 1, 1, 0])]
    )
    assert [len(part) for part in parts] == [4, 4]


def test_the_ones_that_are_left_are_no_ratings_to_predict():
    assert not load(SHOWN.assign(rating=[0, 1, 1, 0])).has_ratings


@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        ({"outcome": "none"}, "uA uB vB vC"),
        ({"outcome": "purchased"}, "uA"),
        ({"rating": "click"}, "uA vB"),
        ({"rating": "click", "min_rating": 1}, "uA vB"),
        ({"where": "click=0"}, "uB vC"),
    ],
)
def test_the_user_chooses_the_outcome(settings, kept):
    assert items_of(load(SHOWN.assign(click=[1, 0, 1, 0], purchased=[1, 0, 0, 0]), **settings)) == kept.split()


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"click": [1, 0, 1, 0], "purchased": [1, 0, 0, 0]}, "'click' and 'purchased' could each say"),
        ({"gekauft": [1, 0, 1, 0]}, "'gekauft' holds yes or no.*dataset.outcome=gekauft"),
        ({"label": [1, 0, None, 0]}, "row 3: the value in 'label' is missing"),
        ({"label": ["ja", "nein", "ja", "ja"]}, "'ja' in 'label' is neither a yes nor a no"),
        ({"label": 0}, "every row has a no"),
    ],
)
def test_an_unclear_outcome_is_refused(columns, cause):
    with pytest.raises(bench.InputError, match=cause):
        load(SHOWN.assign(**columns))


@pytest.mark.parametrize(
    "columns",
    [
        {"female": [1, 1, 1, 0, 0, 0]},
        {"rating": 4, "verified_purchase": [True, False] * 3},
        {"label": ["EMI", "Sony", "Decca"] * 2},
        {"interaction": ["view", "click"] * 3},
    ],
)
def test_other_columns_leave_no_row_out(columns):
    assert len(load(pd.DataFrame({"user": list("uuuvvv"), "item": list("ABCDEF"), **columns}))) == 6
