"""The one suite that every built-in algorithm passes."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bench
from bench.metrics import ranking
from bench.metrics.evidence import Evidence
from bench.protocols.split import Split
from bench.support.locations import config_names
from tests.helpers import (
    MOST_RATED,
    algorithm,
    fit,
    generated_items,
    generated_ratings,
    generated_users,
    load,
    paper_split,
    with_propensities,
)

pytestmark = pytest.mark.slow

_BIVAE = {"epochs": 40, "factors": 8, "hidden": 16, "learning_rate": 0.02}
QUICK = {
    "als": {"factors": 2},
    "mf_ips": {"factors": 2, "regularization": 0.5, "iterations": 30},
    "svd": {"factors": 4, "epochs": 60, "learning_rate": 0.02},
    "bpr": {"factors": 8, "epochs": 60, "learning_rate": 0.05},
    "ncf": {"epochs": 15, "learning_rate": 0.03, "negatives": 1, "batch_size": 256},
    "bivae": _BIVAE,
    "bivae_cornac": _BIVAE,
    "lightgcn": {"epochs": 15, "learning_rate": 0.02, "batch_size": 50},
    "lightgcn_pyg": {"epochs": 6, "learning_rate": 0.02, "batch_size": 50},
    "ials": {"factors": 2, "regularization": 1},
    "ials_implicit": {"factors": 2, "regularization": 1},
    "gfcf": {"factors": 2},
    "userknn": {"neighbors": 10, "shrinkage": 5},
    "itemknn": {"neighbors": 10, "shrinkage": 5},
    "rp3beta": {"neighbors": 10},
    "puresvd": {"factors": 2},
    "multvae": {"epochs": 30, "factors": 4, "hidden": 16, "learning_rate": 0.02, "anneal_steps": 10},
    "content": {"neighbors": 15, "shrinkage": 1},
    "hybrid": {"neighbors": 15, "shrinkage": 1},
    "two_tower": {"epochs": 20, "factors": 8, "learning_rate": 0.02},
    "sasrec": {"epochs": 30, "factors": 8, "learning_rate": 0.02},
}
_NEEDS_EXTRA = pytest.mark.skipif(find_spec("recommenders") is None, reason="`make parity` runs it with the extra")
NAMES = [
    pytest.param(name, marks=_NEEDS_EXTRA if name == "sar_recommenders" else ()) for name in config_names("algorithm")
]


@pytest.fixture(scope="module")
def small_split():
    return paper_split(with_propensities(load(generated_ratings(), users=generated_users(), items=generated_items())))


def brief(name):
    """Settings with which a fit is short."""
    return QUICK.get(name, {}) | ({"epochs": 2} if "epochs" in algorithm(name).settings else {})


@pytest.mark.parametrize("name", NAMES)
def test_the_shipped_suite(name):
    checks = bench.check_algorithm({"name": name} | brief(name)).checks
    assert len(checks) == 10 and set(checks.values()) == {None}


@pytest.mark.parametrize(
    ("fault", "check"),
    [
        ("self.counts = train.matrix.getnnz(axis=1)", "takes more items than users"),
        ("self.counts = np.random.default_rng().random(train.shape[1])", "repeats under one seed"),
        (
            "self.counts = train.item_counts; type(self).score_histories = lambda _, batch: "
            "batch.matrix.toarray() * batch.shape[0]",
            "scores histories",
        ),
    ],
)
def test_the_suite_fails_a_faulty_model(fault, check):
    source = MOST_RATED.replace("self.counts = train.matrix.getnnz(axis=0)", fault)
    Path("faulty.py").write_text(source + "    score_histories = lambda self, batch: self.score(batch.sequences)\n")
    with pytest.raises(bench.RunError, match=check):
        bench.check_algorithm("faulty.py:MostRated")


@pytest.mark.parametrize("name", NAMES)
def test_a_short_list_holds_just_the_unseen_items(name):
    rows = [(1, 0, 5), (1, 12, 0), (2, 12, 3), (2, 23, 4), (2, 79, 1), (3, 80, 2), (3, 0, 4), (1, 23, 5)]
    data = load(pd.DataFrame(rows, columns=["user", "item", "rating"]), items=generated_items())
    data = with_propensities(data)
    split = Split(data.take(np.arange(7)), data.take(np.array([7])))
    before = data.take(np.arange(7)).digest
    outputs, _ = fit(name, split, **brief(name))
    listed = [sorted(int(data.item_ids[item]) for item in row if item >= 0) for row in outputs.lists]
    assert listed == [[23, 79, 80], [0, 80], [12, 23, 79]]
    assert split.train.take(np.arange(7)).digest == before


@pytest.mark.parametrize(
    "name", [name for name in NAMES if name.values[0] not in ("random", "popularity", "personal_popularity", "markov")]
)
def test_it_finds_the_two_camps(name, small_split):
    lists = fit(name, small_split, **QUICK.get(name, {}))[0].lists[:, :3]
    assert (lists % 2 == np.arange(len(lists))[:, None] % 2).mean() > 0.85


@pytest.fixture(scope="module")
def scores_of(small_split):
    """The held-out scores of a brief fit. That without changes is made only once."""
    unchanged = {}

    def scores(name, **changes):
        if changes:
            return fit(name, small_split, **brief(name) | changes)[0].held_scores
        if name not in unchanged:
            unchanged[name] = fit(name, small_split, **brief(name))[0].held_scores
        return unchanged[name]

    return scores


def another_value(name, setting, value):
    chosen = {
        "similarity": "jaccard",
        "layers": [8, 4] if name == "ncf" else 1,
        "rating_scale": [3, 3.1],
        "batch_size": 16,
        "neighbors": 3,
        "shrink": "denominator",
        "neighbors_of": "voter" if name == "userknn" else "scored",
        "loss": "bce",
        "precision": "double",
        "weighting": "tfidf",
        "max_length": 3,
        "dropout": 0.3,
        "factors": 6,
    }
    if isinstance(value, bool):
        return not value
    if setting in chosen:
        return chosen[setting]
    return value + 1 if isinstance(value, int) else value * 2 + 0.01


@pytest.mark.parametrize("name", NAMES)
def test_the_seed_changes_the_scores_unless_it_is_deterministic(name, scores_of):
    assert np.array_equal(scores_of(name, seed=1), scores_of(name)) == algorithm(name).abilities.deterministic


@pytest.mark.parametrize("name", NAMES)
def test_each_setting_changes_the_scores(name, scores_of):
    for setting, value in algorithm(name, **brief(name)).settings.items():
        if setting not in ("patience", "text"):  # they need a validation part, or an encoder
            changed = scores_of(name, **{setting: another_value(name, setting, value)})
            assert not np.array_equal(changed, scores_of(name)), setting


@pytest.mark.parametrize("name", NAMES)
def test_threads_change_nothing_where_that_is_claimed(name, small_split):
    runs = [fit(name, small_split, threads=threads, **brief(name))[0].held_scores for threads in (2, 2, 1)]
    assert np.array_equal(runs[0], runs[1])
    assert np.array_equal(runs[0], runs[2]) or not algorithm(name).abilities.thread_independent


@pytest.mark.parametrize("name", ["ncf", "bivae", "lightgcn", "multvae", "sasrec", "two_tower"])
def test_early_stopping_keeps_the_best_epoch(name):
    split = paper_split(load(generated_ratings(), items=generated_items()), validation=True)
    settings = QUICK[name] | {"epochs": 500}
    stopped, contents = fit(name, split, patience=3, **settings)
    best_epoch, best = max(contents.curves["epoch/validation"], key=lambda point: point[1])
    assert len(contents.curves["epoch/loss"]) == best_epoch + 3 < 500
    assert np.array_equal(stopped.lists, fit(name, split, patience=None, **settings | {"epochs": best_epoch})[0].lists)
    on_validation = fit(name, Split(split.train, split.validation), **settings | {"epochs": best_epoch})[0]
    assert ranking.ndcg(Evidence(split.validation, on_validation, 10)).value == pytest.approx(best)
