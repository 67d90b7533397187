"""What a tested user gets whom a model cannot serve."""

import pytest

import bench
from tests.helpers import generated_ratings, pairs

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("workspace")]

SPLIT = {"name": "files", "train": pairs({"u": "A B C", "v": "B C", "w": "C"}), "test": pairs({"w": "B", "cold": "B"})}


def run(algorithm="ease", **options):
    return bench.run(split=SPLIT, algorithm=algorithm, metrics=["mrr", "auc"], **options)


@pytest.mark.parametrize("algorithm", ["ease", "random", "als"])
def test_a_cold_user_gets_the_most_popular_items_from_every_model(algorithm):
    result = run(algorithm)
    assert result.recommendations.query("user == 'cold'")["item"].tolist() == ["C", "B", "A"]
    assert result.per_user.loc["cold", ["mrr@10", "auc"]].tolist() == [0.5, 0.5]
    assert result.counts["fallback_users"] == 1


def test_without_a_fallback_a_cold_user_counts_as_0_and_nothing_is_trained_again():
    run()
    result = run(fallback="none")
    assert result.reused
    assert result.per_user.loc["cold", "mrr@10"] == 0
    assert result.counts["users_without_list"] == 1


def test_cold_users_who_are_left_out_get_no_list():
    assert "cold" not in set(run(warm_only=True).recommendations["user"])


def test_the_fallback_ranks_sampled_candidates():
    result = run(candidates={"name": "file", "path": pairs({"w": "A", "cold": "A"})})
    assert result.recommendations.query("user == 'cold'")["item"].tolist() == ["B", "A"]


def test_the_fallback_lists_only_available_items():
    result = run(available=pairs({"any": "A B"}))
    assert result.recommendations.query("user == 'cold'")["item"].tolist() == ["B", "A"]


def test_the_random_fallback_differs_from_user_to_user():
    ratings = generated_ratings()
    split = {"name": "files", "train": ratings.query("user > 20")[1:], "test": ratings.query("user <= 21")}
    lists = bench.run(split=split, algorithm="ease", fallback="random", metrics="ndcg", ties="id").recommendations
    assert lists[lists["user"].astype(int) <= 20].query("rank == 1")["item"].nunique() > 10


def test_a_file_of_lists_gets_it_only_for_cold_users():
    pairs({"v": "A"}, "rank").to_csv("lists.csv", index=False)
    result = bench.run(split=SPLIT, algorithm="lists.csv", metrics="mrr")
    assert result.per_user["mrr@10"].dropna().to_dict() == {"cold": 0.5, "w": 0}
