"""Metrics that are weighted by propensity, tuning by folds, and Coat."""

import numpy as np
import pandas as pd
import pytest

import bench
from perf.generate import shop_events
from tests.helpers import generated_ratings, pairs, score

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("workspace")]

TRUTH = pairs({"u": "A B", "v": "B"}).assign(rating=[5, 3, 1])
OF_ITEMS = pd.DataFrame({"item": list("AB"), "propensity": [0.5, 0.25]})


class Three:
    deterministic = True

    def fit(self, train):
        self.train = train

    def score(self, users):
        return np.zeros((len(users), self.train.shape[1]))

    def predict(self, users, items):
        return np.full(len(users), 3.0)


def biased_log():
    """All ratings, those that were logged, and the chances: a high rating is logged far more often."""
    generator = np.random.default_rng(0)
    every = pd.DataFrame(np.indices((300, 100)).reshape(2, -1).T, columns=["user", "item"])
    every["rating"] = generator.choice([1, 3, 5], len(every), p=[0.1, 0.7, 0.2])
    every["propensity"] = np.where(every["rating"] == 5, 0.9, 0.15)
    logged = every[generator.random(len(every)) < every["propensity"]]
    return every, logged.drop(columns="propensity")


def test_a_hand_calculation():
    values = score(TRUTH, {"u": "B C", "v": "A"}, predictions=TRUTH.assign(rating=3), propensities=OF_ITEMS)
    assert (values["ips_mae"], values["snips_mae"]) == pytest.approx((12 / 4, 12 / 10))
    assert (values["ips_dcg@10"], values["snips_recall@10"]) == pytest.approx((4 / 2, 4 / 6 / 2))


def test_weights_undo_the_bias_of_a_log_in_each_part():
    every, logged = biased_log()
    result = bench.run(dataset=logged, algorithm=Three, propensities=every, split="random", keep_model=True)
    truth = (every["rating"] - 3).abs().mean()
    assert result.metrics["mae"] > 2 * truth
    assert (result.metrics["ips_mae"], result.metrics["snips_mae"]) == pytest.approx((truth, truth), rel=0.08)
    assert (1 / result.model.train.propensities).sum() == pytest.approx(len(every), rel=0.05)


@pytest.mark.parametrize("keys", [{}, {"relevant_events": "purchase"}, {"available": "some.csv"}])
def test_a_quarter_of_the_rows_weighs_four_times_however_many_are_judged(keys):
    log = shop_events(6_000, 200, 80)
    certain = log[["item"]].drop_duplicates().assign(propensity=1)
    certain[["item"]][::4].to_csv("some.csv", index=False)
    metrics = bench.run(dataset=log, split="random", propensities=certain, **keys).metrics
    assert metrics["ips_recall@10"] / metrics["recall@10"] == pytest.approx(4, rel=0.01)


def test_rows_that_are_not_judged_take_their_share_of_the_pairs_with_them():
    every, logged = biased_log()
    keys = {"dataset": logged, "algorithm": Three, "propensities": every, "split": "random"}
    metrics = bench.run(available=pd.DataFrame({"item": range(50)}), **keys).metrics
    assert metrics["ips_mae"] == pytest.approx((every["rating"] - 3).abs().mean(), rel=0.1)


def test_final_lists_are_trained_on_them_too():
    every, logged = biased_log()
    keys = {"dataset": logged, "propensities": every, "k": 3}
    bench.recommend(algorithm="mf_ips", output="alone.csv", **keys)
    bench.compare(algorithms=["mf_ips"], metrics="snips_mse", seeds=1, recommend={"output": "after.csv"}, **keys)
    alone = pd.read_csv("alone.csv")
    assert len(alone) == 300 * 3 and alone.equals(pd.read_csv("after.csv"))


def test_an_estimate_from_popularity_is_labelled_and_costs_no_training():
    bench.run(dataset="ratings.csv", algorithm="ease")
    result = bench.run(dataset="ratings.csv", algorithm="ease", propensities="popularity")
    assert result.reused and "estimated from popularity" in str(result)
    assert 0 < result.metrics["snips_recall@10"] != result.metrics["recall@10"]


def test_compare_tests_them_and_its_folder_reproduces(cli):
    every, logged = biased_log()
    logged.to_csv("logged.csv", index=False)
    every.to_csv("chances.csv", index=False)
    models = ["mf_ips", {"name": "mf_ips", "label": "naive", "weighted": False}]
    result = bench.compare(
        dataset="logged.csv", algorithms=models, propensities="chances.csv", metrics="snips_mse", seeds=1
    )
    assert result.tests["better"].item() == "mf_ips"
    assert set(bench.reproduce(paper=result.folder).cells["verdict"]) == {"exact"}


def test_tuning_goes_through_a_small_grid_by_folds(stored):
    grid = {"name": "ease", "_search_space_.regularization": [1, 10, 100]}
    keys = {"dataset": "ratings.csv", "propensities": "popularity", "objective": "snips_dcg", "validation_folds": 2}
    trials = bench.tune(algorithm=grid, trials=3, **keys).trials
    assert sorted(trials["regularization"]) == [1, 10, 100]
    folds = [run.metrics["snips_dcg@10"] for run in stored(trial="0")]
    assert len(set(folds)) == 2 and trials["value"][0] == pytest.approx(np.mean(folds))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"metrics": "ips_recall"}, "add propensities=FILE"),
        ({"algorithm": "mf_ips"}, "mf_ips needs propensities"),
        ({"propensities": "published"}, "comes without propensities"),
        ({"propensities": pd.DataFrame({"item": [0, 3], "propensity": [0.5, 0]})}, "row 2: .* is no propensity"),
        ({"propensities": pd.DataFrame({"item": [0, 0], "propensity": [0.5, 1]})}, "row 2: .* differs from"),
        ({"propensities": pd.DataFrame({"item": [0], "propensity": [0.5]})}, "has no propensity for"),
        ({"validation_folds": 2, "split": "global_time"}, "validates by time"),
    ],
)
def test_bad_input_is_refused(keys, message):
    with pytest.raises(bench.InputError, match=message):
        bench.tune(**{"dataset": generated_ratings(), "algorithm": "svd", "trials": 1} | keys)


def test_coat_has_its_authors_figures(real_data):
    keys = {"dataset": "coat", "split": "published", "repeats": True, "propensities": "published"}
    result = bench.run(algorithm=Three, keep_model=True, **keys)
    train = result.model.train
    assert (train.ratings / train.propensities).sum() / 87_000 == pytest.approx(2.424, abs=0.001)
    assert result.counts["predicted_rows"] == 4_640 and result.metrics["ips_mae"] == pytest.approx(
        result.metrics["mae"]
    )
    assert (train.user_vectors.shape[1], train.item_vectors.shape[1]) == (14, 33)


def test_on_coat_weights_help_on_the_random_items(real_data):
    models = ["mf_ips", {"name": "mf_ips", "label": "naive", "weighted": False}]
    keys = {"dataset": "coat", "split": "published", "repeats": True, "propensities": "published"}
    assert bench.compare(algorithms=models, metrics="mse", seeds=1, **keys).tests["better"].item() == "mf_ips"
