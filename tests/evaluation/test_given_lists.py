"""How another tool's lists are ordered, and what is counted and said of their flaws."""

from pathlib import Path

import pandas as pd
import pytest

import bench
from tests.helpers import pairs, score


@pytest.mark.slow
def test_users_without_a_list_are_reported(workspace):
    result = bench.evaluate(truth=pairs({"u": "A", "v": "B"}), recommendations=pairs({"u": "A"}, "rank"))
    assert (result.counts["users_without_list"], result.counts["short_lists"]) == (1, 1)


@pytest.mark.slow
def test_a_repeated_item_is_credited_once(workspace, capsys):
    result = bench.evaluate(truth=pairs({"u": "A B"}), recommendations=pairs({"u": "A A S"}, "rank"))
    assert result.metrics["recall@10"] == 0.5
    assert result.counts["repeated_items"] == 1
    assert "credited once" in capsys.readouterr().err


@pytest.mark.slow
def test_a_listed_item_that_was_seen_is_reported(workspace):
    lists = pairs({"u": "A A S"}, "rank")
    result = bench.evaluate(truth=pairs({"u": "A B"}), recommendations=lists, train=pairs({"u": "S"}))
    assert result.metrics["recall@10"] == 0.5
    assert result.counts["seen_items"] == 1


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
