"""Other libraries' classes by name, against those libraries run in their own way."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import bench
from bench.data.split import Split
from bench.locations import PACKAGE
from tests.helpers import algorithm, fit, generated_ratings, load, paper_split, rows_of

WORKING = yaml.safe_load((PACKAGE / "algorithms/libraries/working.yaml").read_text())
_SHORT = ("n_epochs", "max_iter", "num_epochs", "iterations")


@pytest.mark.parametrize("name", [f"{module}:{name}" for module, names in WORKING.items() for name in names])
def test_every_listed_class_runs(name, small_split):
    settings = {key: 2 for key in algorithm(name).settings if key in _SHORT}
    split = (
        paper_split(load(generated_ratings(40, 120))) if name.endswith("RecVAE") else small_split
    )  # it logs a top 100
    outputs, _ = fit(name, split, **settings)
    assert (outputs.lists[:, 0] >= 0).all() and np.isfinite(outputs.held_scores).any()


@pytest.mark.parametrize("module", ["surprise", "cornac.models"])
def test_every_other_class_says_what_it_lacks(module):
    library = import_module(module)
    base = getattr(library, "AlgoBase", None) or library.Recommender
    for name, own in vars(library).items():
        if isinstance(own, type) and issubclass(own, base) and name not in WORKING[module]:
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
    expected = [own.est for own in model.test(test.itertuples(index=False))]
    assert fit(f"surprise:{name}", split, **settings)[0].predictions == pytest.approx(expected)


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

    rated, model = (small_split.train.matrix > 0).astype(float), BM25Recommender(K=10)
    model.fit(rated, show_progress=False)
    outputs = fit("implicit.nearest_neighbours:BM25Recommender", small_split, K=10)[0]
    assert outputs.list_scores[5, :3] == pytest.approx(model.recommend(5, rated[5], 3)[1])


def test_a_users_subclass_and_a_misspelt_setting(cli):
    Path("own.py").write_text(
        "import surprise\nclass Three(surprise.AlgoBase):\n    def estimate(self, user, item):\n        return 3\n"
    )
    assert cli("run", "dataset=ratings.csv", "algorithm=own.py:Three", "metrics=mae", "format=json").json["metrics"][
        "mae"
    ] == pytest.approx(1.5, abs=0.15)
    assert "Did you mean 'n_factors'" in cli("run", "algorithm=surprise:SVD", "algorithm.nfactors=3", status=2).err
