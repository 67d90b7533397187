"""The libraries' adapters, called directly: seeds, devices, validation, and the methods that a subclass overrides."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import cornac
import numpy as np
import pytest
import surprise
import torch
from cornac.models import Recommender
from implicit.cpu.als import AlternatingLeastSquares
from implicit.nearest_neighbours import CosineRecommender

import bench
from bench.algorithms.libraries import cornac as cornac_adapter
from bench.algorithms.libraries import implicit as implicit_adapter
from bench.algorithms.libraries import surprise as surprise_adapter
from tests.algorithms.test_libraries import WORKING
from tests.helpers import ROOT, fit, generated_ratings, load, paper_split

ADAPTERS = {"cornac": cornac_adapter, "implicit": implicit_adapter, "surprise": surprise_adapter}
FIRST_FIT = """
import sys
from cornac.models import IBPR
from bench.algorithms.libraries.cornac import adapt
from tests.helpers import generated_ratings, load

class Mine(IBPR):
    pass

train = load(generated_ratings())
assert "torch" not in sys.modules
for seed in (1, 1, 2):
    model = adapt(Mine)(seed=seed, max_iter=1)
    model.fit(train)
    print(model.score(train.users[:1]).sum())
"""


@pytest.fixture(scope="module")
def parts():
    """Training and validation rows, shuffled so that the libraries' indices differ from ours."""
    data = load(generated_ratings())
    order = np.random.default_rng(0).permutation(len(data))
    return data.take(order[100:]), data.take(order[:100])


@pytest.fixture(scope="module")
def train(parts):
    return parts[0]


def adapted(target):
    packages = {base.__module__.partition(".")[0] for base in target.__mro__}
    return next(adapter for library, adapter in ADAPTERS.items() if library in packages).adapt(target)


def fitted(target, train, **settings):
    model = adapted(target)(seed=0, **settings)
    model.fit(train)
    return model


def unseen_in_order(scores, train, user):
    seen = train.items[train.users == user]
    return [item for item in np.argsort(-scores, kind="stable") if item not in seen and scores[item] > -np.inf]


@pytest.mark.slow
def test_the_seed_decides_the_first_fit_of_a_process():
    first, again, other = subprocess.check_output([sys.executable, "-c", FIRST_FIT], cwd=ROOT).split()
    assert first == again != other


@pytest.mark.parametrize("name", WORKING["cornac.models"])
def test_a_class_names_torch_if_its_source_imports_it(name):
    target = getattr(cornac.models, name)
    folder = Path(sys.modules[target.__module__].__file__).parent
    imports_torch = any(re.search(r"(import|from) torch", path.read_text()) for path in folder.glob("*.py"))
    subclass = type("Mine", (target,), {})
    assert adapted(target).libraries == adapted(subclass).libraries == (("torch",) if imports_torch else ())


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("GMF", {"num_epochs": 1}),
        ("MF", {"backend": "pytorch", "max_iter": 1}),
        ("VAECF", {"n_epochs": 1}),
        ("RecVAE", {"n_epochs": 1, "hidden_dim": 4, "latent_dim": 2}),
    ],
)
def test_no_gpu_is_taken_unasked(name, settings, train, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert fitted(getattr(cornac.models, name), train, **settings).model.device.type == "cpu"
    assert torch.cuda.is_available()


def test_use_gpu_cannot_contradict_the_runs_device():
    with pytest.raises(bench.RunError, match="device=cuda"):
        adapted(cornac.models.VAECF)(seed=0, use_gpu=True)


def test_a_subclass_that_takes_a_device_gets_the_runs():
    class Mine(cornac.models.MostPop):
        def __init__(self, device="cuda"):
            super().__init__()
            self.device = device

    assert adapted(Mine)(seed=0, device="cpu").model.device == "cpu"


def test_only_classes_that_can_use_validation_take_it():
    classes = {name: adapted(getattr(cornac.models, name)) for name in WORKING["cornac.models"]}
    taking = {name for name, adapter in classes.items() if "validation" in inspect.signature(adapter.fit).parameters}
    assert {name: classes[name].stops_early_with for name in taking} == dict.fromkeys(
        ("GMF", "MLP", "NeuMF"), "early_stopping"
    )


def test_a_subclass_gets_the_validation_rows_as_its_val_set(parts):
    class Mine(cornac.models.MostPop):
        def fit(self, train_set, val_set=None):
            columns = zip(*val_set.uir_tuple, strict=True)
            self.rows = [(train_set.user_ids[user], train_set.item_ids[item], rating) for user, item, rating in columns]
            return super().fit(train_set, val_set)

    train, validation = parts
    model = adapted(Mine)(seed=0)
    model.fit(train, validation)
    columns = (validation.user_ids[validation.users], validation.item_ids[validation.items], validation.ratings)
    assert model.model.rows == list(zip(*columns, strict=True))


def test_a_fit_limited_to_the_stopped_epoch_repeats_the_one_that_stopped_early(parts):
    settings = {"seed": 0, "num_epochs": 200, "early_stopping": {"min_delta": 1.0, "patience": 2}}
    stopped, repeated = adapted(cornac.models.GMF)(**settings), adapted(cornac.models.GMF)(**settings)
    stopped.fit(*parts)
    assert stopped.stopped_epoch == 3  # no epoch can gain 1.0 of nDCG on the first
    repeated.limit_epochs(stopped.stopped_epoch)
    repeated.fit(parts[0], None)
    assert np.array_equal(stopped.score(np.arange(5)), repeated.score(np.arange(5)))


class LeastPopularFirst(cornac.models.MostPop):
    def rank(self, user_idx, item_indices=None, k=-1, **kwargs):
        ranked, scores = super().rank(user_idx, item_indices)
        return ranked[::-1], scores


class TopThreeById(Recommender):
    """It has no `score`, and its list depends on the candidates."""

    def __init__(self):
        super().__init__(name="by id")

    def rank(self, user_idx, item_indices=None, k=-1, **kwargs):
        return sorted(item_indices, key=lambda item: int(self.item_ids[item]))[:3], np.zeros(len(item_indices))


def test_a_subclass_of_cornac_is_ranked_by_its_rank(train):
    scores = fitted(LeastPopularFirst, train).score(np.array([4]))[0]
    assert train.item_counts[np.argsort(-scores)].tolist() == sorted(train.item_counts)


def test_rank_chooses_among_the_unseen_items_as_in_cornac(train):
    scores = fitted(TopThreeById, train).score(np.arange(10))
    for user in range(10):
        assert unseen_in_order(scores[user], train, user) == unseen_in_order(np.zeros(train.shape[1]), train, user)[:3]


class ItemMeans(Recommender):
    def __init__(self):
        super().__init__(name="item means")

    def fit(self, train_set, val_set=None):
        self.means = train_set.matrix.sum(axis=0).A1 / train_set.matrix.getnnz(axis=0)
        return super().fit(train_set, val_set)


class IgnoresTheItem(ItemMeans):
    def score(self, user_idx, item_idx=None):
        return self.means


class TakesNoItem(ItemMeans):
    def score(self, user_idx):
        return self.means


class ExpectsKnownItems(ItemMeans):
    def score(self, user_idx, item_idx=None):
        return self.means if item_idx is None else self.means[item_idx]


@pytest.mark.parametrize("target", [IgnoresTheItem, TakesNoItem, ExpectsKnownItems])
def test_each_item_gets_its_prediction_and_an_unknown_one_the_default(target, train):
    means = train.frame.groupby("item").rating.mean()
    predictions = fitted(target, train).predict(np.array([0, 1, -1, 2]), np.array([5, 8, 9, -1]))
    assert predictions == pytest.approx([means[5], means[8], means[9], train.ratings.mean()])


@pytest.mark.parametrize("name", ["MF", "BaselineOnly"])
def test_cornacs_rating_models_use_their_fallback_for_unknown_users_and_items(name, train):
    adapter = fitted(getattr(cornac.models, name), train)
    model = adapter.model
    item_bias = model.i_biases[model.iid_map[train.item_ids[5]]]
    expected = [train.ratings.mean() + item_bias, train.ratings.mean(), train.ratings.mean()]
    assert adapter.predicts_unknown
    assert adapter.predict(np.array([-1, 3, -1]), np.array([5, -1, -1])) == pytest.approx(expected)


def test_a_ranking_model_predicts_once_a_subclass_gives_it_rate(train):
    class Mine(cornac.models.MostPop):
        def rate(self, user_idx, item_idx, clipping=True):
            return 2.5

    assert fitted(Mine, train).predict(np.array([0]), np.array([1])).tolist() == [2.5]


def test_a_subclass_of_surprise_predicts_by_its_test(train):
    class Mine(surprise.BaselineOnly):
        def test(self, testset, verbose=False):
            return [prediction._replace(est=2.5) for prediction in super().test(testset)]

    assert fitted(Mine, train).predict(np.array([0]), np.array([1])).tolist() == [2.5]


def test_a_subclass_of_implicit_is_ranked_as_its_recommend_orders(train):
    class Reversed(AlternatingLeastSquares):
        def recommend(self, *arguments, **options):
            items, scores = super().recommend(*arguments, **options)
            return items[..., ::-1], scores[..., ::-1]

    stock = fitted(AlternatingLeastSquares, train, factors=2).score(np.array([0]))[0]
    mine = fitted(Reversed, train, factors=2).score(np.array([0]))[0]
    assert np.argsort(-mine).tolist() == np.argsort(stock).tolist()


def test_a_subclass_of_implicit_is_scored_by_its_user_factor(train):
    class Negated(AlternatingLeastSquares):
        def _user_factor(self, *arguments, **options):
            return -super()._user_factor(*arguments, **options)

    stock = fitted(AlternatingLeastSquares, train, factors=2).score(np.array([0, 1]))
    assert fitted(Negated, train, factors=2).score(np.array([0, 1])) == pytest.approx(-stock, abs=1e-5)


@pytest.mark.parametrize("stock", [cornac.models.MostPop, surprise.BaselineOnly, CosineRecommender])
@pytest.mark.parametrize("claim", ["deterministic", "thread_independent", "single_threaded"])
def test_a_claim_holds_only_for_the_subclass_that_states_it(stock, claim):
    silent, stating = type("Silent", (stock,), {}), type("Stating", (stock,), {claim: True})
    heir = type("Heir", (stating,), {})
    assert [getattr(adapted(target), claim) for target in (silent, stating, heir)] == [False, True, False]


@pytest.mark.slow
def test_a_subclass_keeps_the_default_that_it_gives_its_base():
    Path("mine.py").write_text(
        "import surprise\n"
        "class Mine(surprise.SVD):\n"
        "    def __init__(self, **settings):\n"
        "        super().__init__(**{'n_factors': 2, 'n_epochs': 1} | settings)\n"
    )
    split = paper_split(load(generated_ratings()))
    expected = fit("surprise:SVD", split, n_factors=2, n_epochs=1)[0].predictions
    assert np.array_equal(fit("mine.py:Mine", split)[0].predictions, expected)
