"""New items and users, and `available`, as a plug-in and a user meet them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bench
from bench.cli.main import main
from tests.helpers import ROOT, generated_items, generated_ratings, generated_users, load, pairs

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("workspace")]

DATASET = {"path": "ratings.csv", "items": generated_items(), "users": generated_users()}
TRAIN = pairs({"u": "B D", "v": "B"})
TABLES = {
    "name": "file",
    "items": pd.DataFrame({"item": list("EABCD"), "price": [5, 1, 2, 3, 4]}),
    "users": pd.DataFrame({"user": list("wauv"), "age": [4, 1, 2, 3]}),
}


def dearest(shown):
    """A class that recommends the dearest items, and adds each `train` that it gets to the list `shown`."""

    class Dearest:
        scores_new_items = scores_new_users = True

        def fit(self, train):
            shown.append(train)
            self.prices = train.item_features["price"].fillna(0).to_numpy()

        def score(self, users):
            return np.tile(self.prices, (len(users), 1))

    return Dearest


def run_on_files(test, algorithm, **options):
    split = {"name": "files", "train": TRAIN, "test": pairs(test)}
    return bench.run(
        dataset=TABLES, split=split, algorithm=algorithm, metrics=["recall", "catalog_coverage"], **options
    )


def lists_of(result):
    return result.recommendations.groupby("user")["item"].agg("".join).to_dict()


@pytest.mark.parametrize("test", [{"u": "A"}, {"u": "C unlisted", "w": "E", "stranger": "B"}])
def test_new_ids_come_last_from_the_tables_whatever_is_held_out(test):
    shown = []
    run_on_files(test, dearest(shown))
    (train,) = shown
    assert "".join(train.item_ids) == "BDACE"
    assert "".join(train.user_ids) == "uvaw"
    assert train.matrix.toarray().tolist() == [[1, 1, 0, 0, 0], [1, 0, 0, 0, 0], [0] * 5, [0] * 5]
    assert train.item_features["price"].tolist() == [2, 4, 1, 3, 5]
    assert train.user_features["age"].tolist() == [2, 3, 1, 4]
    assert train.item_vectors.toarray().ravel() == pytest.approx(np.array([-1, 1, -2, 0, 2]) / 2**0.5)
    assert train.user_vectors.shape == (4, 1)


def test_new_items_are_listed_and_new_users_served():
    result = run_on_files({"u": "C unlisted", "w": "E"}, dearest([]))
    assert lists_of(result) == {"u": "ECA", "v": "EDCA", "w": "EDCBA"}
    assert result.metrics == {"recall@10": 0.75, "catalog_coverage@10": 1}
    assert "fallback_users" not in result.counts


def test_a_model_that_does_not_ask_for_them_gets_no_new_items():
    assert lists_of(run_on_files({"v": "A D"}, "popularity")) == {"v": "D"}


def test_equal_scores_go_by_id_among_new_and_known_items_alike():
    class Constant(dearest([])):
        def score(self, users):
            return np.zeros((len(users), len(self.prices)))

    assert lists_of(run_on_files({"v": "A"}, Constant, ties="id"))["v"] == "ACDE"


def test_only_available_items_are_listed_or_relevant():
    result = run_on_files({"u": "A C E", "v": "E"}, dearest([]), available=pd.DataFrame({"item": list("CDF")}))
    assert lists_of(result) == {"u": "CF", "v": "DCF"}
    assert result.metrics["recall@10"] == 1
    assert (result.counts["users"], result.counts["unavailable_rows"]) == (1, 3)


@pytest.mark.parametrize("candidates", ["all", "uniform", "popular"])
def test_available_holds_under_every_choice_of_candidates(candidates):
    available = pd.DataFrame({"item": np.arange(0, 120, 9)})
    result = bench.run(dataset="ratings.csv", algorithm="ease", available=available, candidates=candidates, k=20)
    assert set(result.recommendations["item"]) == set(available["item"].astype(str))


def test_a_file_without_a_tested_item_is_refused():
    with pytest.raises(bench.InputError, match="No item of available"):
        bench.run(dataset="ratings.csv", available=pd.DataFrame({"item": ["none of them"]}))


def test_held_out_items_never_train_and_are_the_only_candidates(cli):
    cli(
        "data", "dataset=ratings.csv", "split=held_out_items", "split.items=0.25", "split.validation=true", "export=out"
    )
    train, validation, test, available = (
        set(pd.read_csv(f"out/{name}.csv")["item"]) for name in ("train", "validation", "test", "available")
    )
    assert [len(items) for items in (train, validation, test, train | validation | test)] == [22, 8, 10, 40]
    assert available == test
    split = {"name": "held_out_items", "items": 0.25, "validation": True}
    listed = bench.run(dataset=DATASET, split=split, algorithm="content").recommendations["item"]
    assert set(listed.astype(int)) == test


def test_the_models_with_features_beat_random_on_new_items():
    algorithms = ["random", "content", "hybrid", {"name": "two_tower", "learning_rate": 0.03}]
    options = {"reference": "random", "seeds": 2, "metrics": "ndcg", "k": 3}
    tests = bench.compare(dataset=DATASET, split="held_out_items", algorithms=algorithms, **options).tests
    assert tests["better"].tolist() == ["content", "hybrid", "two_tower"]


@pytest.mark.parametrize(
    ("algorithm", "cause"), [("ease", "cannot score new items"), ("content", "Give dataset.items=FILE")]
)
def test_an_unsuited_model_is_refused_before_anything_trains(cli, stored, algorithm, cause):
    arguments = ("dataset=ratings.csv", "split=held_out_items", f"algorithms=[random,{algorithm}]")
    assert cause in cli("compare", *arguments, status=2).err
    assert not stored(None)


def test_trials_are_as_cold_as_the_test_and_know_nothing_of_it():
    shown = []
    model = dearest(shown)
    model.search_space, model.__init__ = {"unused": [1]}, lambda self, unused=1: None
    prices = generated_items().assign(price=np.arange(40))[:30]  # the other ten have no features
    result = bench.tune(dataset=DATASET | {"items": prices}, split="held_out_items", algorithm=model, trials=1)
    trial, final = shown
    tested = set(result.recommendations["item"])
    assert [np.count_nonzero(train.item_counts) for train in (trial, final)] == [26, 32]
    assert len(tested) == 8
    assert tested & set(trial.item_ids) == tested & set(prices["item"].astype(str)) != tested
    assert result.trials["value"][0] > 0


def test_other_features_train_again_only_the_models_that_read_them():
    other = DATASET | {"users": generated_users().assign(camp="one")}
    for name, is_reused in (("ease", True), ("two_tower", False)):
        bench.run(dataset=DATASET, algorithm=name, metrics="ndcg")
        assert bench.run(dataset=other, algorithm=name, metrics="ndcg").reused == is_reused


def test_a_comparisons_folder_reproduces_with_its_tables():
    generated_items().to_csv("items.csv", index=False)
    generated_users().to_csv("users.csv", index=False)
    generated_items()[5:].to_csv("stock.csv", index=False)
    keys = (
        "dataset.items=items.csv",
        "dataset.users=users.csv",
        "dataset.item_columns=[genres]",
        "available=stock.csv",
    )
    options = {"split": "held_out_items", "seeds": 1, "metrics": "ndcg", "copy_data": True}
    folder = bench.compare(*keys, dataset="ratings.csv", algorithms=["random", "content"], **options).folder
    for name in ("items.csv", "users.csv", "stock.csv"):
        Path(name).unlink()
    assert bench.reproduce(paper=folder / "paper.yaml").cells["verdict"].tolist() == ["exact", "exact"]


def test_a_kept_model_recommends_a_new_item():
    ratings = generated_ratings().query("item != 6")
    model = bench.run(dataset=DATASET | {"path": ratings}, algorithm="content", keep_model=True).model
    assert "6" in set(model.recommend(history=[0, 12], k=19)["item"])


def test_the_example_of_features_passes_the_contract_and_is_short():
    example = ROOT / "examples/similar_features.py"
    assert set(bench.check_algorithm(f"{example}:SimilarFeatures").checks.values()) == {None}
    assert len(example.read_text().splitlines()) < 25


def test_table_18_is_within_its_tolerance(real_data):
    cells = bench.reproduce(paper="dacrema2021", tables=[18], algorithms=["content-jaccard"]).cells
    assert (cells["value"] - cells["published"]).abs().max() < 0.002
    assert len(cells) == 6


RATINGS = generated_ratings()
IS_TEST = (RATINGS["item"] < 30) | (RATINGS.index % 5 == 0)
WITH_TEN_NEW_ITEMS = {
    "dataset": {"name": "file", "items": generated_items()},
    "split": {"name": "files", "train": RATINGS[~IS_TEST], "test": RATINGS[IS_TEST]},
}


class Mean:
    deterministic = True

    def fit(self, train):
        self.is_new, self.mean = train.item_counts == 0, train.ratings.mean()

    def score(self, users):
        return np.tile(self.is_new, (len(users), 1))

    def predict(self, users, items):
        return np.full(len(users), self.mean)


class NewFirst(Mean):
    scores_new_items = True


def test_being_new_gives_no_item_away_among_sampled_candidates():
    options = {"candidates": {"name": "uniform", "count": 10}, "metrics": "precision", "k": 1} | WITH_TEN_NEW_ITEMS
    assert bench.run(algorithm=NewFirst, **options).metrics == bench.run(algorithm=Mean, **options).metrics


def test_predictions_for_new_items_count_only_if_every_model_gives_them():
    first, second = bench.compare(algorithms=[Mean, NewFirst], metrics="rmse", seeds=1, **WITH_TEN_NEW_ITEMS).results[
        "mean"
    ]
    assert first == second


def test_a_file_of_lists_keeps_its_new_items():
    run = bench.run(algorithm="content", metrics="ndcg", **WITH_TEN_NEW_ITEMS)
    run.recommendations.to_csv("lists.csv", index=False)
    assert bench.run(algorithm="lists.csv", metrics="ndcg", **WITH_TEN_NEW_ITEMS).metrics == run.metrics


def test_an_export_of_new_items_can_be_tuned_on(cli):
    generated_items().to_csv("items.csv", index=False)
    protocol = ("dataset=ratings.csv", "dataset.items=items.csv", "split=held_out_items", "split.validation=true")
    cli("data", *protocol, "export=out")
    parts = [f"split.{name}=out/{name}.csv" for name in ("train", "validation", "test")]
    exported = ("split=files", *parts, "available=out/available.csv", "dataset.items=out/items.csv")
    ours, theirs = (bench.tune(*keys, algorithm="content", trials=1, metrics="ndcg") for keys in (protocol, exported))
    assert theirs.trials["value"][0] == pytest.approx(ours.trials["value"][0])
    assert theirs.metrics == pytest.approx(ours.metrics)


@pytest.mark.parametrize("layout", ["csv", "parquet"])
def test_exported_features_give_the_same_vectors(layout):
    numbers = np.arange(40)
    items = pd.DataFrame({"item": numbers * 3, "labels": [["a b", str(number % 3)] for number in numbers]})
    items["vector"], items["zip"] = np.c_[numbers / 7, -numbers].tolist(), np.resize(["02134", "10115"], 40)
    items["released"] = pd.to_datetime(numbers, unit="D")
    items.to_parquet("items.parquet")
    kinds = {"labels": "list", "vector": "vector", "zip": "category", "released": "number"}
    assert (
        main(["data", "dataset=ratings.csv", "dataset.items=items.parquet", "export=out", f"export_format={layout}"])
        == 0
    )
    given, exported = (load("ratings.csv", items=name) for name in ("items.parquet", f"out/items.{layout}"))
    assert given.item_table.kinds == kinds
    assert given.item_features["zip"][0] == "02134"
    assert np.array_equal(given.item_vectors.toarray(), exported.item_vectors.toarray())


def test_a_kept_model_serves_a_user_who_is_only_in_the_table():
    model = bench.run(dataset=DATASET | {"users": generated_users(61)}, algorithm="two_tower", keep_model=True).model
    assert model.recommend([61, 1], k=2)["user"].tolist() == ["1", "1", "61", "61"]


def test_diversity_by_users_is_undefined_among_new_items():
    metrics = bench.run(
        dataset=DATASET, split="held_out_items", algorithm="content", metrics=["ndcg", "diversity"]
    ).metrics
    assert np.isnan(metrics["diversity@10"])
