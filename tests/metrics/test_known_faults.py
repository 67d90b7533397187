"""Faults that users have reported against similar tools, each with its right value."""

import pytest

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


def test_a_user_without_a_list_counts_as_zero():
    assert score({"u": "A", "v": "B"}, {"u": "A"})["ndcg@10"] == 0.5
