import logging
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bench
from tests.commands.shared import COUNTS, SMALL, plug_in
from tests.helpers import MOST_RATED, generated_ratings

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("workspace")]

ITEM_COUNTS = "train.matrix.getnnz(axis=0)"


class Constant:
    def fit(self, train):
        self.items = train.shape[1]

    def score(self, users):
        return np.zeros((len(users), self.items))


def test_a_word_that_names_a_folder_counts_as_a_word():
    model = plug_in(f"self.sign * {COUNTS}", "    def __init__(self, loss): self.sign = 1 if loss == 'bpr' else -1\n")
    for name in ("bpr", "warp"):
        Path(name).mkdir()
    first, second = (bench.run(f"algorithm.loss={loss}", algorithm=model, **SMALL) for loss in ("bpr", "warp"))
    assert not second.reused
    assert first.metrics != second.metrics


def test_lists_with_ties_are_counted():
    counts = bench.run(algorithm=Constant, **SMALL).counts
    assert counts["tied_lists"] == counts["users"]
    assert bench.run(algorithm="ease", **SMALL).counts["tied_lists"] == 0


def test_ties_go_by_the_seed_of_the_split():
    first, again, other = (
        bench.run(f"split.seed={seed}", algorithm=Constant, **SMALL).recommendations for seed in (1, 1, 2)
    )
    assert first.equals(again)
    assert not first.equals(other)
    assert first["item"].value_counts().max() < 30
    assert first["item"].nunique() == 40


def test_a_masked_score_is_never_recommended():
    model = plug_in(f"np.ma.masked_where(np.tile(np.arange(len(self.counts)) > 2, (len(users), 1)), {COUNTS})")
    assert set(bench.run(algorithm=model, **SMALL).recommendations["item"]) == {"0", "3", "6"}


def test_stored_scores_keep_their_digits():
    large = bench.run(algorithm=plug_in(f"{COUNTS} + 10**9"), **SMALL).recommendations
    assert (large["score"] - 10**9).tolist() == bench.run(**SMALL).recommendations["score"].tolist()


def test_a_file_of_item_features_reaches_the_model_and_the_sample_of_lists(workspace):
    items = pd.DataFrame({"item": np.arange(40) * 3, "title": "Generated", "price": np.arange(40) / 2})
    items.to_csv("items.csv", index=False)
    Path("my_model.py").write_text(MOST_RATED.replace(ITEM_COUNTS, "train.item_features['price'].to_numpy()"))
    result = bench.run("dataset.items=items.csv", algorithm="my_model.py:MostRated", **SMALL)
    assert result.recommendations["score"].max() == 19.5
    assert "Generated" in next(workspace.rglob("sample_lists.json")).read_text()


def test_a_metric_gets_all_that_it_can_ask_for():
    Path("mine.py").write_text(
        "def mine(recommended, relevant, ratings, train):\n"
        "    return len(recommended) * len(train.item_ids) * (set(ratings) == relevant)\n"
    )
    assert bench.run("metrics=[mine.py:mine@3]", dataset="ratings.csv").metrics == {"mine@3": 3 * 40}


def test_a_metric_is_told_that_ids_are_text(capsys):
    def has_three(recommended, relevant):
        return 3 in recommended

    bench.run(dataset=generated_ratings(), metrics=has_three)
    assert "gets ids as text" in capsys.readouterr().err


def test_compiling_is_timed_apart_from_training():
    kernel = f"__import__('numba').njit(lambda x: x + 1)({ITEM_COUNTS})"
    Path("mine.py").write_text(MOST_RATED.replace(ITEM_COUNTS, kernel))
    assert bench.run(algorithm="mine.py:MostRated", **SMALL).to_dict()["costs"]["compile_seconds"] > 0


def test_als_says_that_it_diverged():
    ratings = generated_ratings()
    with pytest.raises(bench.RunError, match="diverged"):
        bench.run(dataset=ratings.assign(rating=ratings["rating"] * 1e30), algorithm="als")


def test_a_plug_in_leaves_sys_path_as_it_was(monkeypatch):
    monkeypatch.setattr(sys, "path", [str(Path.cwd()), *sys.path])
    before = sys.path.copy()
    bench.run(algorithm="my_model.py:MostRated", **SMALL)
    assert sys.path == before


def test_logging_silences_the_messages(capsys):
    logger = logging.getLogger("bench")
    logger.setLevel(logging.ERROR)
    try:
        bench.run(**SMALL)
    finally:
        logger.setLevel(logging.INFO)
    assert capsys.readouterr().err == ""


def test_check_fails_a_model_that_needs_item_features():
    Path("mine.py").write_text(MOST_RATED.replace(ITEM_COUNTS, "train.item_features['genres'].str.len()"))
    with pytest.raises(bench.RunError, match="without item features"):
        bench.check_algorithm("mine.py:MostRated")
