"""Every offline metric against its oracle, and its properties."""

import math
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk

from bench.config.composer import Composer
from bench.metrics import measures
from bench.metrics.classification import candidate_roc
from bench.metrics.conventions import BY_NAME
from bench.metrics.evidence import Evidence
from bench.metrics.outputs import Outputs
from bench.metrics.registry import offline_metrics
from bench.metrics.settings import DISTANCES, MEASURES, MetricOptions
from bench.protocols.split import Split
from tests.helpers import load, pairs, score
from tests.metrics.oracles import ITEMS, USERS, K, World, oracle

# Those of repeats have their hand calculation in test_backtest.py.
FUNCTIONS = {
    name: function
    for name, function in BY_NAME["standard"].functions.items()
    if "repeats" not in offline_metrics()[name].needs
}


def ours(evidence):
    return {name: function(evidence).value for name, function in FUNCTIONS.items()}


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_every_metric_agrees_with_its_oracle(seed, ties):
    assert ours(World(seed, ties).evidence()) == pytest.approx(oracle(seed, ties), abs=1e-9)


def test_the_suite_of_all_is_the_registry():
    assert sorted(Composer().group("metrics", "all")["optional"]) == sorted(offline_metrics())


RANGES = {
    "0 and up": (0, math.inf),
    "up to 1": (-math.inf, 1),
    "0 to 1 under cosine": (0, 1),
    "0 to 1": (0, 1),
    "-1 to 1": (-1, 1),
    "0 to log2(items)": (0, math.log2(ITEMS)),
    "0 to log2(training rows)": (0, math.log2(USERS * ITEMS)),
    "0 to 1 + 1/2 + ... + 1/k": (0, sum(1 / rank for rank in range(1, K + 1))),
}
any_world = given(seed=st.integers(0, 10**6), ties=st.booleans(), threshold=st.sampled_from([None, 3]))


@any_world
def test_values_lie_in_their_range(seed, ties, threshold):
    for name, value in ours(World(seed, ties).evidence(relevance_threshold=threshold)).items():
        low, high = RANGES[offline_metrics()[name].range]
        assert low - 1e-9 <= value <= high + 1e-9, name


@any_world
def test_values_are_the_mean_of_the_users(seed, ties, threshold):
    evidence = World(seed, ties).evidence(relevance_threshold=threshold)
    for name, function in FUNCTIONS.items():
        result = function(evidence)
        assert offline_metrics()[name].of_all_lists == (result.per_user is None and result.pseudo_values is None), name
        for user_values in (result.per_user, result.pseudo_values):
            if user_values is not None:
                assert np.nanmean(user_values) == pytest.approx(result.value), name


@given(seed=st.integers(0, 10**6), ties=st.booleans())
def test_row_order_changes_nothing(seed, ties):
    world = World(seed, ties)
    assert ours(world.evidence(shuffle=1)) == pytest.approx(ours(world.evidence()))


@pytest.mark.slow
@given(seed=st.integers(0, 10**6), users=st.permutations("abcdefg"), items=st.permutations(range(5, 5 + ITEMS)))
def test_renaming_ids_changes_nothing(seed, users, items):
    world = World(seed)
    expected = ours(world.evidence())
    assert ours(world.evidence(users)) == pytest.approx(expected)
    renamed = ours(world.evidence(users, items))
    for name in ("serendipity", "long_tail_share"):  # items tie in popularity here, and those ties go by id
        del renamed[name], expected[name]
    assert renamed == pytest.approx(expected)


def test_renaming_items_of_distinct_popularity_changes_nothing():
    def values(a, b, c, d):
        train = pairs({"v": f"{a} {b} {c} {d}", "w": f"{a} {b} {c}", "x": f"{a} {b}", "u": a})
        return score({"u": f"{b} {d}"}, {"u": f"{d} {b}"}, train=train, k=2, metrics=["serendipity", "long_tail_share"])

    assert values(*"ABCD") == values(*"ZCYA") == {"serendipity@2": 0.5, "long_tail_share@2": 1}


@pytest.mark.parametrize("measure", MEASURES)
def test_diversity_under_each_measure(measure):
    world = World(0)
    vectors = world.train.T
    of_users = [
        [getattr(measures, measure)(a, b) for a, b in combinations(vectors[world.ranking(user)[:K]], 2)]
        for user in world.users
    ]
    value = ours(world.evidence(options=MetricOptions(diversity_measure=measure)))["diversity"]
    assert value == pytest.approx(np.mean(of_users) if measure in DISTANCES else 1 - np.mean(of_users))


def test_the_roc_curve_is_the_mean_of_the_users():
    world, grid = World(1), np.linspace(0.001, 0.999, 37)
    curves = []
    for user in world.users:
        false, true, _ = sk.roc_curve(world.test[user, world.ranking(user)], world.scores[user, world.ranking(user)])
        curves.append(true[np.searchsorted(false, grid, side="right") - 1])
    np.testing.assert_allclose(candidate_roc(world.evidence()).curve(grid), np.mean(curves, axis=0))


def test_pseudo_values_give_the_error_of_a_jackknife():
    generator = np.random.default_rng(0)
    test = load(
        pd.DataFrame(
            {
                "user": generator.integers(300, size=2_000),
                "item": np.arange(2_000),
                "rating": generator.normal(size=2_000),
            }
        )
    )
    predictions = test.ratings + generator.normal(size=2_000)
    for name, direct in (("rmse", sk.root_mean_squared_error), ("r2", sk.r2_score)):
        pseudo = BY_NAME["standard"].functions[name](Evidence(test, Outputs(predictions=predictions), 1)).pseudo_values
        without = [
            direct(test.ratings[test.users != user], predictions[test.users != user]) for user in range(len(pseudo))
        ]
        assert stats.sem(pseudo) == pytest.approx(np.std(without) * np.sqrt(len(pseudo) - 1), rel=0.02)


def test_undefined_cases_are_counted():
    test = load(pairs({"u": "A B", "v": "A"}).assign(rating=[0, 2, 4]))
    outputs = Outputs(np.array([[0], [-1]], np.int32), predictions=np.array([1, 1, np.nan]))
    evidence = Evidence(test, outputs, 2, Split(test, test, exclude_seen=False))
    results = {name: BY_NAME["standard"].functions[name](evidence) for name in ("mape", "mae", "diversity", "ndcg")}
    undefined = {name: result.undefined for name, result in results.items()}
    assert undefined == {"mape": 2, "mae": 1, "diversity": 2, "ndcg": 1}
    assert (results["mape"].value, results["diversity"].value) == (50, 0)


def test_the_split_says_which_items_are_candidates():
    class AllRecommendable(Split):
        recommendable = np.ones(4, dtype=bool)

    data = load(pairs({"u": "A B", "v": "C D"}))
    train, test = data.take(np.array([0, 2])), data.take(np.array([1, 3]))
    outputs = Outputs(np.array([[1], [0]], np.int32))  # B, which has no training row, for u; and A for v

    def measured(name, split):
        return BY_NAME["standard"].functions[name](Evidence(test, outputs, 1, split))

    assert measured("informedness", Split(train, test)).undefined == 2
    assert measured("informedness", AllRecommendable(train, test)).per_user.tolist() == [1, -1 / 2]


@pytest.mark.parametrize("name", ["catalog_coverage", "genre_diversity"])
def test_a_catalogue_serves_in_place_of_training_data(name):
    catalog = pd.DataFrame({"item": list("ABBCD"), "category": ["x", "x", "y", "z", "z"]})
    metrics = {"name": name, "diversity_measure": "jaccard"}
    assert score({"u": "A"}, {"u": "A B"}, catalog=catalog, metrics=metrics) == {f"{name}@10": 0.5}


def recall_of_three_users(**options):
    truth = pairs({"u": "A B", "v": "A", "w": "A"}).assign(rating=[5, 1, 1, 5])
    return score(truth, {"u": "A", "v": "A"}, **options)["recall@10"]


def test_the_mean_is_over_all_tested_users():
    assert recall_of_three_users() == pytest.approx(1.5 / 3)


def test_a_threshold_narrows_the_mean():
    assert recall_of_three_users(relevance_threshold=4) == 0.5


def test_warm_only_narrows_the_mean():
    assert recall_of_three_users(warm_only=True, train=pairs({"u": "Z", "v": "Z"})) == 0.75
