"""A small random world, and every offline metric on it by other means, one user at a time."""

import math
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial import distance
from sklearn import metrics as sk

from bench.data.features.table import FeatureTable
from bench.fitting.fitted_model import FittedModel
from bench.metrics.evidence import Evidence
from bench.metrics.outputs import Outputs
from bench.protocols.split import Split
from tests.helpers import load

SCIPY_MEASURES = {
    "cosine": lambda a, b: 1 - distance.cosine(a, b),
    "adjusted_cosine": lambda a, b: 1 - distance.correlation(a, b),
    "pearson": lambda a, b: stats.pearsonr(a, b).statistic,
    "spearman": lambda a, b: stats.spearmanr(a, b).statistic,
    "jaccard": lambda a, b: 1 - distance.jaccard(a > 0, b > 0),
    "hamming": lambda a, b: len(a) * distance.hamming(a > 0, b > 0),
    "euclidean": distance.euclidean,
    "manhattan": distance.cityblock,
    "chebyshev": distance.chebyshev,
}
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
        self.propensities = generator.uniform(0.05, 1, (USERS, ITEMS))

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
        data = replace(
            data,
            item_table=FeatureTable("item", pd.DataFrame({"genres": genres}, index=item_names.astype(str))),
            propensities=self.propensities[users, items],
        )
        split = Split(
            data.take(np.flatnonzero(self.train[users, items])), data.take(np.flatnonzero(self.test[users, items]))
        )
        scores = self.scores[np.argsort(user_names)][:, np.argsort(item_names)]

        class Model:
            def score(self, rows):
                return scores[rows]

        ranked = FittedModel(Model(), split, 1).rank(split, 100, True)
        outputs = Outputs(**vars(ranked) | {"predictions": scores[split.test.users, split.test.items]})
        return Evidence(split.test, outputs, K, split, **settings)


def of_one_user(world, user):
    ranking = world.ranking(user)
    counts = world.train.sum(axis=0)
    ratings = world.ratings[user]
    scores = world.scores[user]
    top = ranking[:K]
    held = np.flatnonzero(world.test[user])
    history = np.flatnonzero(world.train[user])
    truth = world.test[user, ranking]
    chosen = np.isin(ranking, top)
    hit_ranks = [rank for rank, item in enumerate(top, 1) if item in held]
    in_order = [-np.arange(len(ranking))]
    vectors = world.train.T.astype(float)
    precisions = sum(number / rank for number, rank in enumerate(hit_ranks, 1))
    liked = ratings[held] >= 4
    varied = len(set(ratings[held])) > 1 and len(set(scores[held])) > 1
    preferences = [(a, b) for a in held for b in held if ratings[a] > ratings[b]]
    weights = 1 / world.propensities[user]
    weighted_hits = sum(weights[top[rank - 1]] for rank in hit_ranks)
    weighted_dcg = sum(weights[top[rank - 1]] / math.log2(1 + rank) for rank in hit_ranks)
    return {
        "ips_recall": weighted_hits / len(held),
        "snips_recall": weighted_hits / weights[held].sum(),
        "ips_dcg": weighted_dcg,
        "snips_dcg": weighted_dcg / weights[held].sum(),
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
        "unexpectedness": distance.cdist(vectors[top], vectors[history], "cosine").mean(),
    }


@cache
def oracle(seed, ties):
    world = World(seed, ties)
    values = pd.DataFrame([of_one_user(world, user) for user in world.users]).astype(float).mean().to_dict()
    true, predicted = world.ratings[world.test], world.scores[world.test]
    p, r = values["precision"], values["recall"]
    lists = [world.ranking(user)[:K] for user in range(USERS)]
    listed = Counter(item for top in lists for item in top)
    exposure = np.array([listed[item] for item in range(ITEMS)])
    of_items = [
        (world.ratings - world.scores)[world.test[:, item], item] for item in np.flatnonzero(world.test.any(axis=0))
    ]
    weights = 1 / world.propensities[world.test]
    weighted_share = weights.sum() / (USERS * ITEMS)
    return values | {
        "snips_mae": sk.mean_absolute_error(true, predicted, sample_weight=weights),
        "snips_mse": sk.mean_squared_error(true, predicted, sample_weight=weights),
        "snips_rmse": sk.root_mean_squared_error(true, predicted, sample_weight=weights),
        "ips_mae": sk.mean_absolute_error(true, predicted, sample_weight=weights) * weighted_share,
        "ips_mse": sk.mean_squared_error(true, predicted, sample_weight=weights) * weighted_share,
        "ips_rmse": sk.root_mean_squared_error(true, predicted, sample_weight=weights) * weighted_share**0.5,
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
