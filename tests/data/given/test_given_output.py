"""Another tool's lists, predictions and truth give the value worked out by hand, or are refused with the cause."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bench
from tests.helpers import load, pairs, score

RATED = pairs({"u": "A B", "v": "A B"}).assign(rating=[5, 1, 4, 2])


def saved(name, content):
    Path(name).write_text(content)
    return name


@pytest.mark.parametrize("name", ["pred_rating", "rating_pred", "Predicted Score", "y_hat", "est"])
def test_the_prediction_wins_over_the_true_rating(name):
    assert score(RATED, predictions=RATED.assign(**{name: 3}), metrics="mae") == {"mae": 1.5}


@pytest.mark.parametrize(("truth", "other"), [("rating", "svd"), ("score", "pred_score"), ("score", "output")])
def test_a_column_that_may_be_the_truth_is_no_prediction(truth, other):
    predictions = RATED.rename(columns={"rating": truth}).assign(**{other: 3})
    with pytest.raises(bench.InputError, match=f"'{truth}' could be the true rating, and '{other}'"):
        score(RATED, predictions=predictions)
    assert score(RATED, predictions=predictions, score_column=other, metrics="mae") == {"mae": 1.5}


def test_a_lone_rating_is_the_prediction():
    assert score(RATED, predictions=RATED.assign(rating=3, timestamp=7), metrics="mae") == {"mae": 1.5}


def test_lists_are_not_ordered_by_the_true_rating():
    with pytest.raises(bench.InputError, match="could be the true rating"):
        score({"u": "A"}, RATED.assign(svd=[1, 2, 3, 4]))


@pytest.mark.parametrize("cell", ["12 9", "12|9", "12;9", '"12,9"', "12 5"])
def test_a_cell_of_the_truth_that_could_be_a_list_is_refused(cell):
    with pytest.raises(bench.InputError, match=r"line 2: .* could be several items. Add item_lists=true"):
        score(saved("truth.csv", f"user,item\n1,{cell}\n2,7\n"), {"1": "12 9", "2": "7"})


def test_words_in_a_cell_are_refused_where_the_lists_have_them_apart():
    with pytest.raises(bench.InputError, match="could be several items"):
        score(pd.DataFrame({"user": ["u"], "item": ["A Z"]}), {"u": "A B"})


@pytest.mark.parametrize(("cell", "options"), [("12 9", {"item_lists": True}), ("[12, 9]", {}), ([12, 9], {})])
def test_a_list_in_a_cell_of_the_truth_is_unfolded(cell, options):
    truth = pd.DataFrame({"user": [1], "item": [cell]})
    assert score(truth, {"1": "12 3 9"}, metrics="recall", **options) == {"recall@10": 1}


def test_lists_in_the_truth_go_with_lists_in_rows():
    truth, lists = pd.DataFrame({"user": [1], "item": ["12 9"]}), pairs({"1": "3 9"})
    assert score(truth, lists, item_lists=True, row_order=True, metrics="mrr") == {"mrr@10": 0.5}


def test_a_list_in_a_cell_of_a_data_set_is_refused_until_the_user_says():
    frame = pd.DataFrame({"user": [1, 2], "item": ["12 9", "7"]})
    with pytest.raises(bench.InputError, match=r"dataset.item_lists=true"):
        load(frame)
    assert (len(load(frame, item_lists=True)), len(load(frame, item_lists=False))) == (3, 2)


def test_titles_with_spaces_stay_whole():
    truth = pd.DataFrame({"user": [1, 2], "item": ["Toy Story", "Alien 3"]})
    lists = pd.DataFrame({"user": [1, 2], "item": ["Toy Story", "Alien"], "rank": 1})
    assert score(truth, lists, metrics="recall") == {"recall@10": 0.5}


@pytest.mark.parametrize(
    "cell",
    ["[np.int64(7), np.int64(12)]", "[b'7', b'12']", "[np.str_('7') np.str_('12')]", "tensor([ 7, 12])", "7|12"],
)
def test_lists_as_python_prints_them(cell):
    assert score({"1": "12"}, pd.DataFrame({"user": [1], "items": [cell]}), metrics="mrr") == {"mrr@10": 0.5}


def test_single_ids_as_python_prints_them():
    assert score({"1": "A"}, {"np.int64(1)": "b'B' b'A'"}, metrics="mrr") == {"mrr@10": 0.5}


@pytest.mark.parametrize(
    "cell",
    ["[(12, 0.9), (7, 0.8)]", "[[12, 3], [7, 2]]", "{12: 0.9, 7: 0.8}", "12:0.9 7:0.8", "[12 7 ... 3]", "{12, 7}"],
)
def test_a_list_of_more_than_ids_in_order_is_refused(cell):
    with pytest.raises(bench.InputError, match=r"row 1: .* (not a whole list of plain ids|has no order)"):
        score({"1": "12"}, pd.DataFrame({"user": [1], "items": [cell]}))


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"user": [1, 1], "item": ["('A', 0.3)", "('B', 0.1)"], "rank": [1, 2]}, "is a pair or a list"),
        ({"user": [1], "item": ["B A"], "score": [1]}, "could be several items"),
        ({"user": [1], "item": [["B", "A"]], "score": [[0.1, 0.9]]}, "may order the list"),
        ({"user": [1], "recommendations": [[{"item": "A", "rating": 0.3}]]}, "not a whole list of plain ids"),
        ({"user": [1], "items": ["A-1 B-0"]}, "not a whole list of plain ids"),
    ],
)
def test_other_cells_that_hold_more_than_an_id_are_refused(columns, cause):
    with pytest.raises(bench.InputError, match=cause):
        score({"1": "A"}, pd.DataFrame(columns))


def test_items_of_another_kind_than_the_truths_are_refused():
    with pytest.raises(bench.InputError, match="inner indices"):
        score({"u": "B0001"}, {"u": "0 1 2"})


def test_fractions_are_no_ranks():
    lists = saved("lists.csv", "u,A,0.9\nu,B,0.1\n")
    with pytest.raises(bench.InputError, match=r"choosing from \[user,item,rank,score\]"):
        score({"u": "A"}, lists)
    with pytest.raises(bench.InputError, match=r"line 1: '0.9' in 'rank' is a fraction"):
        score({"u": "A"}, lists, header=["user", "item", "rank"])


def test_the_mean_ranks_of_ties_are_ranks():
    assert score({"u": "C"}, pairs({"u": "A B C"}).assign(rank=[2.5, 2.5, 1]), metrics="mrr") == {"mrr@10": 1}


def test_a_file_with_its_own_header_keeps_it():
    truth, lists = saved("truth.csv", "item,user\nA,u\n"), saved("lists.csv", "u,A,0.9\nu,B,0.1\n")
    assert score(truth, lists, header=["user", "item", "score"], metrics="mrr") == {"mrr@10": 1}


@pytest.mark.parametrize("filler", ["-1", "-1.0", "-999", "0", "[PAD]"])
def test_padding_is_no_item(filler):
    train = pairs({"v": "1 2", "w": "1 2", "x": "1 3"})
    values = score({"u": "2"}, {"u": f"2 {filler} {filler}"}, train=train, metrics="novelty")
    assert values == {"novelty@10": pytest.approx(1 - 2 / 3)}


def test_a_negative_id_of_the_data_is_an_item():
    assert score({"u": "-1"}, {"u": "2 -1"}, metrics="mrr") == {"mrr@10": 0.5}


def test_the_result_says_when_any_scores_would_give_it(workspace):
    result = bench.evaluate(truth=RATED, recommendations=RATED.assign(est=[1, 2, 3, 4]), k=2, metrics="precision")
    assert result.metrics == {"precision@2": 1}
    assert "any scores would give" in str(result) and "any scores would give" in result.to_dict()["remarks"][0]


@pytest.mark.slow
def test_only_the_file_of_held_out_items_gets_the_remark(workspace):
    files = {"held": pairs({"u": "A B"}, "rank"), "full": pairs({"u": "A C"}, "rank")}
    (remark,) = bench.evaluate(truth=RATED, recommendations=files, metrics="precision").remarks
    assert remark.startswith("held: The lists hold only")


@pytest.mark.slow
def test_files_of_predictions_are_judged_on_the_same_rows(workspace):
    whole = RATED[["user", "item"]].assign(score=[4, 5, 4, 2])
    result = bench.evaluate(truth=RATED, predictions={"whole": whole, "part": whole.drop(index=1)}, metrics="mae")
    assert result.comparison.results["mean"].tolist() == pytest.approx([1 / 3, 1 / 3])
    assert result.counts["predicted_rows"] == 3 and "3 of 4 test rows" in str(result)


def test_one_file_that_lacks_rows_says_so_in_the_result(workspace):
    assert "3 of 4 test rows" in bench.evaluate(truth=RATED, predictions=RATED[:3]).to_dict()["remarks"][0]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, pytest.approx(0.1, abs=0.04)),
        ({"convention": "lenskit", "ties": "seed"}, pytest.approx(0.1, abs=0.04)),
        ({"ties": "id"}, 1),
        ({"convention": "lenskit"}, 1),
        ({"convention": "trec_eval"}, 0),
        ({"convention": "trec_eval", "ties": "id"}, 1),
    ],
)
def test_equal_scores_are_at_chance_unless_a_rule_orders_them(options, expected):
    truth = pd.DataFrame({"user": range(1_000), "item": 0})
    lists = pd.DataFrame({"user": np.arange(10_000) // 10, "item": np.arange(10_000) % 10, "score": 1})
    assert score(truth, lists, k=1, metrics="precision", **options)["precision@1"] == expected


@pytest.mark.parametrize(("options", "mean"), [({}, 3), ({"rating": "none"}, 1)])
def test_a_users_metric_gets_the_training_ratings(options, mean):
    def training_mean(recommended, relevant, train):
        return train.frame["rating"].mean()

    values = score({"u": "C"}, {"u": "C"}, train=RATED, metrics=[training_mean], **options)
    assert list(values.values()) == [mean]
