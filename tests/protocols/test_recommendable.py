"""`Split.recommendable` alone says which items may be recommended: all else follows a change of it."""

import numpy as np
import pytest

import bench
from bench.data.sources.ratings_file import RatingsFile
from bench.protocols.candidates.file import FromFile
from bench.protocols.candidates.popular import Popular
from bench.protocols.candidates.uniform import Uniform
from bench.protocols.split import Split
from tests.helpers import fit, generated_ratings, load, pairs, paper_split

EVERY_PAIR = pairs({str(user): " ".join(str(3 * item) for item in range(40)) for user in range(1, 61)})


@pytest.fixture
def split(monkeypatch):
    """Every item has a training row, but the rule now admits only those of an even index."""
    monkeypatch.setattr(Split, "recommendable", property(lambda split: np.arange(split.train.shape[1]) % 2 == 0))
    return paper_split(load(generated_ratings()))


def test_lists_follow_it(split):
    lists = fit("popularity", split)[0].lists
    assert set(lists[lists >= 0]) == set(range(0, 40, 2))


@pytest.mark.parametrize(
    "candidates",
    [Uniform(), Popular(name="popular"), FromFile(name="file", path=EVERY_PAIR)],
    ids=["uniform", "popular", "file"],
)
def test_sampled_candidates_follow_it(split, candidates):
    assert set(candidates.negatives(split, RatingsFile()).indices) == set(range(0, 40, 2))


def test_the_count_of_cold_items_follows_it(split):
    assert split.cold_counts()["cold_items"] == 20


def test_a_kept_models_history_follows_it(split, workspace):
    model = bench.run(dataset="ratings.csv", algorithm="popularity", metrics="ndcg", keep_model=True).model
    with pytest.raises(bench.InputError, match="No item of this history"):
        model.recommend(history=[split.train.item_ids[1]])
