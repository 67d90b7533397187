"""Every offline metric against an oracle that works on one user at a time, and its properties."""

import math
from collections import Counter
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from scipy.spatial import distance
from sklearn import metrics as sk

from bench.config.composer import Composer
from bench.fitting.fitted_model import FittedModel
from bench.metrics import measures
from bench.metrics.classification import candidate_roc
from bench.metrics.conventions import BY_NAME
from bench.metrics.evidence import Evidence
from bench.metrics.outputs import Outputs
from bench.metrics.registry import offline_metrics
from bench.metrics.settings import DISTANCES, MEASURES, MetricOptions
from bench.protocols.split import Split
from tests.helpers import load, pairs, score

K, USERS, ITEMS, GENRES = 4, 7, 14, 3


class World:
    """Random ratings, a mask of the training pairs, and scores. Every user and item has a training row."""

    def __init__(self, seed, ties=False):
        generator = np.random.default_rng(seed)
        self.ratings = generator.integers(1, 6, (USERS, ITEMS)).astype(float)
        self.train = (generator.random((USERS, ITEMS)) < 0.2) | (np.arange(ITEMS) % USERS == np.arange(USERS)[:, None])
        self.test = ~self.train & (generator.random((USERS, ITEMS)) < 0.45)
        self.scores = generator.uniform(1, 5, (USERS, ITEMS)).round(0 if ties else 12)
        self.genres = generator.random((ITEMS, GENRES)) < 0.6
        self.genres[:, 0] |= ~self.genres.any(axis=1)
        self.users = np.flatnonzero(self.test.any(axis=1))

    def ranking(self, user, scores=None):
        order = np.argsort(-(self.scores[user] if scores is None else scores), kind="stable")
        return [item for item in order if not self.train[user, item]]

    def evidence(self, user_names=range(USERS), item_names=range(ITEMS), shuffle=0, **settings):
        users, items = np.random.default_rng(shuffle).permutation(np.argwhere(self.train | self.test)).T
        user_names, item_names = np.array(user_names), np.array(item_names)
        data = load(
            pd.DataFrame({"user": user_names[users], "item": item_names[items], "rating": self.ratings[users, items]})
        )
        genres = ["|".join(map(str, np.flatnonzero(row))) for row in self.genres]
        data = data.with_features(pd.DataFrame({"title": "", "genres": genres}, index=item_names.astype(str)))
        split = Split(
            data.take(np.flatnonzero(self.train[users, items])), data.take(np.flatnonzero(self.test[users, items]))
        )
        scores = self.scores[np.argsort(user_names)][:, np.argsort(item_names)]

        class Model:
            def score(self, rows):
                return scores[rows]

        ranked = FittedModel(Model(), split, 1).rank(split, 100, True)
        outputs = Outputs(**vars(ranked) | {"predictions": scores[split.test.users, split.test.items]})
        return Evidence(split.test, outputs, K, split.train, split.seen, **settings)


def ours(evidence):
    return {name: function(evidence).value for name, function in BY_NAME["standard"].functions.items()}


def of_one_user(world, user):
    ranking, counts, ratings, scores = (
        world.ranking(user),
        world.train.sum(axis=0),
        world.ratings[user],
        world.scores[user],
    )
    top, held, own = ranking[:K], np.flatnonzero(world.test[user]), np.flatnonzero(world.train[user])
    truth, chosen, hit_ranks = (
        world.test[user, ranking],
        np.isin(ranking, top),
        [r for r, item in enumerate(top, 1) if item in held],
    )
    in_order, vectors = [-np.arange(len(ranking))], world.train.T.astype(float)
    precisions = sum(number / rank for number, rank in enumerate(hit_ranks, 1))
    liked, varied = ratings[held] >= 4, len(set(ratings[held])) > 1 and len(set(scores[held])) > 1
    preferences = [(a, b) for a in held for b in held if ratings[a] > ratings[b]]
    return {
        "precision": len(hit_ranks) / K,
        "recall": sk.recall_score(truth, chosen),
        "ndcg": sk.ndcg_score([truth], in_order, k=K),
        "graded_ndcg": sk.ndcg_score([truth * (2 ** ratings[ranking] - 1)], in_order, k=K),
        "map": precisions / len(held),
        "map_capped": precisions / min(K, len(held)),
        "mrr": 1 / hit_ranks[0] if hit_ranks else 0,
        "arhr": sum(1 / rank for rank in hit_ranks),
        "r_precision": truth[: len(held)].mean(),
        "r_score": sum(max(ratings[top[rank - 1]] - 3, 0) / 2 ** ((rank - 1) / 4) for rank in hit_ranks),
        "hit_rate": bool(hit_ranks),
        "mcc": sk.matthews_corrcoef(truth, chosen),
        "informedness": sk.balanced_accuracy_score(truth, chosen, adjusted=True),
        "kappa": sk.cohen_kappa_score(truth, chosen),
        "auc": sk.roc_auc_score(truth, scores[ranking]),
        "rating_auc": sk.roc_auc_score(liked, scores[held]) if len(set(liked)) == 2 else np.nan,
        "kendall_tau": stats.kendalltau(ratings[held], scores[held]).statistic if varied else np.nan,
        "spearman_rho": stats.spearmanr(ratings[held], scores[held]).statistic if varied else np.nan,
        "ndpm": np.mean([(scores[a] < scores[b]) + (scores[a] == scores[b]) / 2 for a, b in preferences] or [np.nan]),
        "user_rmse": sk.root_mean_squared_error(ratings[held], scores[held]),
        "user_mae": sk.mean_absolute_error(ratings[held], scores[held]),
        "novelty": np.mean(1 - counts[top] / counts.max()),
        "self_information": np.mean(-np.log2(counts[top] / counts.sum())),
        "average_popularity": counts[top].mean(),
        "long_tail_share": 1 - np.isin(top, np.argsort(-counts, kind="stable")[: math.ceil(0.2 * ITEMS)]).mean(),
        "diversity": distance.pdist(vectors[top], "cosine").mean(),
        "genre_diversity": distance.pdist(world.genres[top].astype(float), "cosine").mean(),
        "serendipity": len(set(top) & set(held) - set(world.ranking(user, counts)[:K])) / len(top),
        "unexpectedness": distance.cdist(vectors[top], vectors[own], "cosine").mean(),
    }


@cache
def oracle(seed, ties):
    world = World(seed, ties)
    values = pd.DataFrame([of_one_user(world, user) for user in world.users]).astype(float).mean().to_dict()
    true, predicted, p, r = world.ratings[world.test], world.scores[world.test], values["precision"], values["recall"]
    lists = [world.ranking(user)[:K] for user in range(USERS)]
    listed = Counter(item for top in lists for item in top)
    exposure = np.array([listed[item] for item in range(ITEMS)])
    of_items = [
        (world.ratings - world.scores)[world.test[:, item], item] for item in np.flatnonzero(world.test.any(axis=0))
    ]
    return values | {
        "average_precision": p,
        "average_recall": r,
        "f1": stats.hmean([p, r]),
        "f_beta": stats.hmean([p, r], weights=[1, 0.5**2]),
        "rmse": sk.root_mean_squared_error(true, predicted),
        "mae": sk.mean_absolute_error(true, predicted),
        "mse": sk.mean_squared_error(true, predicted),
        "mape": 100 * sk.mean_absolute_percentage_error(true, predicted),
        "r2": sk.r2_score(true, predicted),
        "explained_variance": sk.explained_variance_score(true, predicted),
        "item_rmse": np.mean([np.sqrt(np.mean(errors**2)) for errors in of_items]),
        "item_mae": np.mean([np.abs(errors).mean() for errors in of_items]),
        "catalog_coverage": len(listed) / ITEMS,
        "distributional_coverage": stats.entropy(exposure, base=2),
        "gini": np.abs(exposure[:, None] - exposure).mean() / (2 * exposure.mean()),
        "personalization": 1 - np.mean([len(set(a) & set(b)) / K for a, b in combinations(lists, 2)]),
    }


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_every_metric_agrees_with_its_oracle(seed, ties):
    assert ours(World(seed, ties).evidence()) == pytest.approx(oracle(seed, ties), abs=1e-9)


def test_the_suite_of_all_is_the_registry():
    assert sorted(Composer().group("metrics", "all")["optional"]) == sorted(offline_metrics())


def bounds(text):
    known = {
        "0 and up": (0, math.inf),
        "up to 1": (-math.inf, 1),
        "0 to 1 under cosine": (0, 1),
        "0 to 1": (0, 1),
        "-1 to 1": (-1, 1),
    }
    known |= {"0 to log2(items)": (0, math.log2(ITEMS)), "0 to log2(training rows)": (0, math.log2(USERS * ITEMS))}
    return (known | {"0 to 1 + 1/2 + ... + 1/k": (0, sum(1 / rank for rank in range(1, K + 1)))})[text]


@given(seed=st.integers(0, 10**6), ties=st.booleans(), threshold=st.sampled_from([None, 3]))
def test_values_lie_in_their_range_and_are_the_mean_of_the_users(seed, ties, threshold):
    evidence = World(seed, ties).evidence(relevance_threshold=threshold)
    for name, function in BY_NAME["standard"].functions.items():
        result, (low, high) = function(evidence), bounds(offline_metrics()[name].range)
        assert low - 1e-9 <= result.value <= high + 1e-9, name
        for values in (values for values in (result.per_user, result.pseudo_values) if values is not None):
            assert np.nanmean(values) == pytest.approx(result.value), name


@given(seed=st.integers(0, 10**6), ties=st.booleans())
def test_row_order_changes_nothing(seed, ties):
    world = World(seed, ties)
    assert ours(world.evidence(shuffle=1)) == pytest.approx(ours(world.evidence()))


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
    evidence = Evidence(
        test,
        Outputs(np.array([[0], [-1]], np.int32), predictions=np.array([1, 1, np.nan])),
        2,
        test,
        sparse.csr_matrix((2, 2), dtype=bool),
    )
    found = {name: BY_NAME["standard"].functions[name](evidence) for name in ("mape", "mae", "diversity", "ndcg")}
    assert {name: result.undefined for name, result in found.items()} == {
        "mape": 2,
        "mae": 1,
        "diversity": 2,
        "ndcg": 1,
    }
    assert (found["mape"].value, found["diversity"].value) == (50, 0)


def test_a_catalogue_gives_the_universe_and_the_categories():
    catalog = pd.DataFrame({"item": list("ABBCD"), "category": ["x", "x", "y", "z", "z"]})
    options = {"name": ["catalog_coverage", "genre_diversity"], "diversity_measure": "jaccard"}
    assert score({"u": "A"}, {"u": "A B"}, catalog=catalog, metrics=options) == {
        "catalog_coverage@10": 0.5,
        "genre_diversity@10": 0.5,
    }


def test_a_threshold_and_warm_users_narrow_the_mean():
    truth, lists = pairs({"u": "A B", "v": "A", "w": "A"}).assign(rating=[5, 1, 1, 5]), {"u": "A", "v": "A"}
    assert score(truth, lists)["recall@10"] == pytest.approx(1.5 / 3)
    assert score(truth, lists, relevance_threshold=4)["recall@10"] == 0.5
    assert score(truth, lists, warm_only=True, train=pairs({"u": "Z", "v": "Z"}))["recall@10"] == 0.75
