"""Faults that users have reported against similar tools, each with its right value."""

from pathlib import Path

import pandas as pd
import pytest

import bench
from tests.helpers import pairs, score


def test_both_divisors_of_map_have_a_name():
    values = score({"u": "A B C D"}, {"u": "A x B"}, k=3, metrics=["map", "map_capped"])
    assert values == pytest.approx({"map@3": 0.416667, "map_capped@3": 0.555556}, abs=1e-6)


def test_the_ideal_dcg_counts_missed_items():
    assert score({"u": "A B"}, {"u": "A x y"}, k=3)["ndcg@3"] == pytest.approx(0.613147, abs=1e-6)


def test_graded_relevance():
    truth = pairs({"u": "a b c d e f g h"}).assign(rating=[3, 2, 3, 0, 1, 2, 3, 2])
    values = score(truth, {"u": "a b c d e f"}, k=6, metrics={"name": "graded_ndcg", "gain": "linear"})
    assert values["graded_ndcg@6"] == pytest.approx(0.785002, abs=1e-6)


def test_precision_is_divided_by_k():
    assert score({"u": "A"}, {"u": "A"}, k=10)["precision@10"] == 0.1


def test_users_without_a_list_count_and_are_reported(workspace):
    result = bench.evaluate(truth=pairs({"u": "A", "v": "B"}), recommendations=pairs({"u": "A"}, "rank"))
    assert (result.metrics["ndcg@10"], result.counts["users_without_list"], result.counts["short_lists"]) == (0.5, 1, 1)


def test_repeated_and_seen_items_are_reported(workspace, capsys):
    frames = {
        "truth": pairs({"u": "A B"}),
        "recommendations": pairs({"u": "A A S"}, "rank"),
        "train": pairs({"u": "S"}),
    }
    result = bench.evaluate(**frames)
    assert (result.metrics["recall@10"], result.counts["repeated_items"], result.counts["seen_items"]) == (0.5, 1, 1)
    assert "credited once" in capsys.readouterr().err


@pytest.mark.parametrize("seed", range(3))
def test_ties_by_id_take_ids_as_numbers(seed):
    lists = pd.DataFrame({"user": "u", "item": [10, 9, 100], "score": 1.0}).sample(frac=1, random_state=seed)
    assert score({"u": "10"}, lists, ties="id")["mrr@10"] == 1 / 2


def test_a_rank_wins_over_scores():
    lists = pd.DataFrame({"user": "u", "item": [10, 9, 100], "score": [2, 3, 1], "rank": [2, 3, 1]})
    assert score({"u": "100"}, lists)["mrr@10"] == 1


def test_leading_zeros_make_another_item():
    Path("truth.csv").write_text("user,item\n1,007\n")
    Path("lists.csv").write_text("user,item,rank\n1,7,1\n1,007,2\n")
    assert score("truth.csv", "lists.csv")["mrr@10"] == 0.5


def test_ids_of_different_kinds_are_an_error():
    with pytest.raises(bench.InputError, match=r"No user .*'0', '1'.*'ann', 'bob'"):
        score({"ann": "A", "bob": "B"}, {"0": "A", "1": "B"})


def test_a_score_of_minus_infinity_is_never_listed():
    assert score({"u": "A"}, pairs({"u": "A B"}).assign(score=[float("-inf"), 1]))["recall@10"] == 0
