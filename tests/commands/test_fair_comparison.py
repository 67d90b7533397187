"""All models of a comparison are trained on the same rows, and judged on the same users and rows."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bench
from bench.support.locations import config_names
from tests.helpers import MOST_RATED, generated_ratings, signed_model, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("workspace")]
SMALL = {"dataset": "ratings.csv", "metrics": "ndcg"}
# Under held_out_items no row is warm, and tests of new items hold the same rule.
CUT_SPLITS = [name for name in config_names("split") if name not in ("files", "published", "held_out_items")]
STOPPING = (
    MOST_RATED
    + """
import json

class Stops(MostRated):
    search_space = {"unused": [1, 2]}
    deterministic = True

    def __init__(self, unused=1):
        pass

    def fit(self, train, validate):
        \"\"\"Only its second epoch is any good: it lists the items of the user's own camp.\"\"\"
        rated = (train.matrix > 0).astype(float)
        good, scores = (rated @ rated.T @ rated).toarray(), []
        while len(scores) < 4:
            self.scores = good if len(scores) == 1 else -good
            scores.append(validate())
        self.scores = good if np.argmax(scores) == 1 else -good
        print(json.dumps([len(train), scores]), file=open("fits.log", "a"))

    def score(self, users):
        return self.scores[users]
"""
)


class Mean:
    deterministic = True

    def fit(self, train):
        self.mean, self.items = train.ratings.mean(), train.shape[1]

    def score(self, users):
        return np.zeros((len(users), self.items))

    def score_histories(self, histories):
        return np.zeros((histories.shape[0], self.items))

    def predict(self, users, items):
        return np.full(len(users), self.mean)


class MeanForAll(Mean):
    deterministic = predicts_unknown = True


def with_latecomers():
    """Generated ratings, and last of all some users and items that have a single row."""
    ratings = generated_ratings()
    late = {"user": [*range(900, 930), *range(1, 31)], "item": [*range(0, 90, 3), *range(900, 930)], "rating": 0.5}
    return pd.concat([ratings, pd.DataFrame(late | {"timestamp": ratings["timestamp"].max() + 1})])


@pytest.mark.parametrize("split", CUT_SPLITS)
def test_equal_models_tie_under_every_split(split):
    metrics = ["ndcg", "auc"] + ([] if split == "held_out_users" else ["rmse", "user_mae"])
    split = {"name": split, "days": 7} if split == "time_windows" else split
    result = bench.compare(dataset=with_latecomers(), split=split, algorithms=[Mean, MeanForAll], metrics=metrics)
    first, second = (row["counts"] for row in result.to_dict()["algorithms"])
    assert first == second and len(result.tests) == len(metrics) and (result.tests["difference"] == 0).all()


def test_svd_ties_with_surprises_on_every_test_row():
    theirs = {"name": "surprise:SVD", "n_factors": 150, "n_epochs": 15}
    data = with_latecomers()
    result = bench.compare(dataset=data, split="global_time", algorithms=["svd", theirs], metrics="rmse", seeds=1)
    counts = [row["counts"] for row in result.to_dict()["algorithms"]]
    assert abs(result.tests["difference"][0]) < 1e-9 and [row["rows_without_prediction"] for row in counts] == [0, 0]
    assert f"predicted rows {counts[0]['predicted_rows']}" in str(result)


def test_different_rows_cannot_be_asked_for():
    with pytest.raises(bench.InputError, match="different rows"):
        bench.compare(algorithms=[Mean, MeanForAll], warm_rows_only=False, **SMALL)


def test_a_model_stops_early_by_default_and_then_trains_on_every_training_row():
    write({"stops.py": STOPPING})
    result = bench.run(algorithm="stops.py:Stops", **SMALL)
    (fewer, first_scores), (rows, second_scores) = map(json.loads, Path("fits.log").read_text().splitlines())
    everyones = bench.run(algorithm="popularity", keep_model=True, **SMALL).model.counts.sum()
    assert fewer < rows == everyones and first_scores == second_scores and result.metrics["ndcg@10"] > 0.5


def test_the_tested_fit_stops_as_the_trials_did():
    write({"stops.py": STOPPING})
    result = bench.tune(algorithm="stops.py:Stops", trials=1, **SMALL)
    trial, first, refit = map(json.loads, Path("fits.log").read_text().splitlines())
    assert trial[0] == first[0] < refit[0] and np.argmax(refit[1]) == 1 and result.metrics["ndcg@10"] > 0.5


def test_a_model_that_seeds_itself_counts_as_one_fit():
    write({"model.py": signed_model("np.random.default_rng(0).random(len(self.counts))")})
    result = bench.compare(algorithms=["model.py:Signed", "popularity"], seeds=3, **SMALL)
    assert list(result.results["seeds"]) == [1, 1] and "noise between seeds" not in str(result)
    assert "Signed gave the same fit under all 3 seeds, so it counts as one fit" in str(result).partition("Means")[0]


NOISY_SUBCLASS = """
import numpy as np
from bench.algorithms.trivial import Popularity

class Noisy(Popularity):
    def __init__(self, seed):
        self.seed = seed

    def score(self, users):
        return np.tile(np.random.default_rng(self.seed).random(len(self.counts)), (len(users), 1))
"""


@pytest.mark.parametrize("split", ["per_item", "next_item"])
def test_a_subclass_inherits_neither_determinism_nor_a_way_round_its_score(split):
    write({"noisy.py": NOISY_SUBCLASS})
    first, second = (bench.run(algorithm="noisy.py:Noisy", seed=seed, split=split, **SMALL) for seed in (1, 2))
    assert not second.reused and first.metrics != second.metrics


def test_given_lists_count_for_cold_users_as_in_evaluate():
    write({"train.csv": "user,item\na,x\nb,y\nb,z\n", "test.csv": "user,item\na,y\ncold,x\nunlisted,x\n"})
    write({"lists.csv": "user,item,rank\na,y,1\ncold,x,1\n"})
    split = {"name": "files", "train": "train.csv", "test": "test.csv"}
    compared = bench.compare(split=split, algorithms=["lists.csv"], metrics="ndcg", fallback="none").results["mean"][0]
    evaluated = bench.evaluate(truth="test.csv", recommendations="lists.csv", metrics="ndcg").metrics["ndcg@10"]
    assert compared == pytest.approx(evaluated) == pytest.approx(2 / 3)
