"""Other libraries' classes by name, against those libraries run in their own way."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import bench
from bench.protocols.split import Split
from bench.support.locations import PACKAGE
from tests.helpers import algorithm, fit, generated_ratings, load, paper_split, rows_of

pytestmark = pytest.mark.slow

WORKING = yaml.safe_load((PACKAGE / "algorithms/libraries/working.yaml").read_text())
AT_CHANCE_BY_DESIGN = ("surprise:NormalPredictor", "cornac.models:GlobalAvg")
_NCF = {"num_epochs": 3, "lr": 0.03}
QUICK = {
    "cornac.models:BiVAECF": {"n_epochs": 20, "learning_rate": 0.02},
    "cornac.models:GMF": _NCF,
    "cornac.models:IBPR": {"max_iter": 10},
    "cornac.models:MLP": _NCF,
    "cornac.models:NeuMF": _NCF,
    "cornac.models:RecVAE": {"n_epochs": 3, "hidden_dim": 16, "latent_dim": 4, "lr": 0.03},
    "cornac.models:VAECF": {"n_epochs": 20, "learning_rate": 0.02},
    "implicit.als:AlternatingLeastSquares": {"factors": 2},
}


@pytest.fixture(scope="module")
def planted_split():
    """A quarter of the items are good: rated more often and higher. Most users' lists should start with them."""
    generator = np.random.default_rng(0)
    is_good = generator.permutation(60) < 15
    user, item = np.nonzero(generator.random((80, 60)) < np.where(is_good, 0.6, 0.08))
    rating = np.where(is_good[item], 4, 1) + generator.integers(0, 2, len(user))
    return paper_split(load(pd.DataFrame({"user": user, "item": item, "rating": rating})))


def share_ranked_below(outputs, split):
    """The mean share of a user's other candidates that rank below a held-out item that they liked. Chance is 0.5."""
    is_liked = split.test.ratings >= 4
    candidates = outputs.candidates[split.test.users[is_liked]]
    return np.nanmean((candidates - outputs.held_ranks[is_liked]) / (candidates - 1))


@pytest.mark.parametrize("name", [f"{module}:{name}" for module, names in WORKING.items() for name in names])
def test_every_listed_class_beats_chance(name, planted_split, small_split):
    # ItemKNN averages a user's ratings of similar items, so it finds camps of taste and not an item's quality.
    split = small_split if name == "cornac.models:ItemKNN" else planted_split
    share = share_ranked_below(fit(name, split, **QUICK.get(name, {}))[0], split)
    assert share == pytest.approx(0.5, abs=0.06) if name in AT_CHANCE_BY_DESIGN else share > 0.6


def test_online_ibpr_is_refused_with_its_fault():
    with pytest.raises(bench.InputError, match="never trains its item factors"):
        algorithm("cornac.models:OnlineIBPR")


@pytest.mark.parametrize("module", ["surprise", "cornac.models"])
def test_every_other_class_says_what_it_lacks(module):
    library = import_module(module)
    base = getattr(library, "AlgoBase", None) or library.Recommender
    for name, member in vars(library).items():
        if isinstance(member, type) and issubclass(member, base) and name not in WORKING[module]:
            with pytest.raises(bench.InputError, match=r"needs|lacks|is no model"):
                algorithm(f"{module}:{name}")


def frames(split):
    return [
        pd.DataFrame(rows_of(part), columns=["user", "item", "rating", "timestamp"]).iloc[:, :3]
        for part in (split.train, split.test)
    ]


@pytest.mark.parametrize(
    ("name", "settings"), [("KNNBaseline", {"sim_options": {"user_based": False}}), ("SVD", {"n_factors": 3})]
)
def test_surprise_gives_its_own_predictions_also_for_an_unknown_item(name, settings):
    import surprise

    data = load(
        pd.concat(
            [generated_ratings(), pd.DataFrame({"user": [1], "item": [999], "rating": [3], "timestamp": [1.6e9]})]
        )
    )
    split = Split(data.take(np.random.default_rng(0).permutation(len(data) - 50)), data.take(np.arange(-50, 0)))
    train, test = frames(split)
    model = getattr(surprise, name)(**settings, **{"random_state": 0} if name == "SVD" else {"verbose": False})
    model.fit(surprise.Dataset.load_from_df(train, surprise.Reader()).build_full_trainset())
    expected = [prediction.est for prediction in model.test(test.itertuples(index=False))]
    assert fit(f"surprise:{name}", split, **settings)[0].predictions == pytest.approx(expected)


def test_svd_predicts_as_surprise_also_for_unknown_users_and_items():
    data = load(generated_ratings())
    is_held_out = (data.users < 3) | (data.items < 3) | (np.arange(len(data)) % 10 == 0)
    split = Split(data.take(np.flatnonzero(~is_held_out)), data.take(np.flatnonzero(is_held_out)))
    expected = fit("surprise:SVD", split, n_factors=3, n_epochs=5)[0].predictions
    assert np.isfinite(expected).all()
    assert fit("svd", split, factors=3, epochs=5)[0].predictions == pytest.approx(expected, abs=1e-12)


def test_cornac_gives_its_own_scores(small_split):
    import cornac

    train, test = frames(small_split)
    dataset = cornac.data.Dataset.from_uir(list(train.itertuples(index=False)), seed=0)
    model = cornac.models.MF(k=3, seed=0).fit(dataset)
    expected = [
        model.score(dataset.uid_map[user], dataset.iid_map[item]) for user, item, _ in test.itertuples(index=False)
    ]
    assert fit("cornac.models:MF", small_split, k=3)[0].held_scores == pytest.approx(expected, abs=1e-5)


def test_implicit_gives_its_own_scores(small_split):
    from implicit.nearest_neighbours import BM25Recommender

    rated = (small_split.train.matrix > 0).astype(float)
    model = BM25Recommender(K=10)
    model.fit(rated, show_progress=False)
    outputs = fit("implicit.nearest_neighbours:BM25Recommender", small_split, K=10)[0]
    assert outputs.list_scores[5, :3] == pytest.approx(model.recommend(5, rated[5], 3)[1])


def test_a_users_subclass_runs(cli):
    Path("mine.py").write_text(
        "import surprise\nclass Three(surprise.AlgoBase):\n    def estimate(self, user, item):\n        return 3\n"
    )
    finished = cli("run", "dataset=ratings.csv", "algorithm=mine.py:Three", "metrics=mae", "format=json")
    assert finished.json["metrics"]["mae"] == pytest.approx(1.5, abs=0.15)


def test_a_misspelt_setting_gets_the_nearest_name(cli):
    assert "Did you mean 'n_factors'" in cli("run", "algorithm=surprise:SVD", "algorithm.nfactors=3", status=2).err
