"""Every comparison's folder is a paper file, which gives its numbers again elsewhere."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import bench
from tests.helpers import MOST_RATED, generated_ratings, in_a_new_folder

pytestmark = pytest.mark.slow

REPRODUCE = ("reproduce", "paper=review/paper.yaml", "format=json")


@pytest.fixture(scope="module")
def comparison(tmp_path_factory, empty_workspace):
    """With a plug-in that imports a helper, a user's metric, tuning and sampled candidates."""
    with in_a_new_folder(tmp_path_factory, empty_workspace):
        Path("helper.py").write_text("SIGN = 1\n")
        Path("my_model.py").write_text("from helper import SIGN\n" + MOST_RATED)
        Path("mine.py").write_text("def first(recommended, relevant):\n    return recommended[0] in relevant\n")
        comparison = bench.compare(
            dataset="ratings.csv",
            algorithms=["my_model.py:MostRated", {"name": "als", "label": "=small", "epochs": 2}, "ease"],
            seeds=2,
            trials=2,
            metrics=["ndcg", "novelty", "mine.py:first"],
            k=[5, 10],
            candidates={"name": "uniform", "count": 9},
        )
        for name in ("my_model.py", "helper.py", "mine.py", "ratings.csv"):
            Path(name).unlink()
        return comparison


@pytest.fixture
def review(comparison, workspace):
    """A copy of its folder, with neither its data nor its code beside it."""
    for name in ("my_model.py", "ratings.csv"):
        Path(name).unlink()
    return shutil.copytree(comparison.folder, Path("review"))


def test_the_folder_holds_no_data(comparison):
    assert not list(comparison.folder.rglob("ratings.csv"))


def test_missing_data_is_asked_for(review, cli):
    assert "Put it beside paper.yaml" in cli(*REPRODUCE, status=1).json["cells"][0]["reason"]


def test_the_same_data_gives_every_digit(review, comparison, cli):
    generated_ratings().to_csv(review / "ratings.csv", index=False)
    document = cli(*REPRODUCE, "strict=true").json
    assert document["verdicts"]["exact"] == len(comparison.results) == 18 and document["other_versions"] == []


def test_other_data_is_not_comparable(review, cli):
    generated_ratings(seed=1).to_csv(review / "ratings.csv", index=False)
    cells = cli(*REPRODUCE, "algorithms=[ease]").json["cells"]
    assert {(cell["verdict"], "is not the data" in cell["reason"]) for cell in cells} == {("not-comparable", True)}


def test_other_versions_are_named(review, cli):
    generated_ratings().to_csv(review / "ratings.csv", index=False)
    paper = review / "paper.yaml"
    paper.write_text(re.sub(r"numpy: .*", "numpy: '1.0'", paper.read_text()))
    assert cli(*REPRODUCE, "algorithms=[ease]").json["other_versions"] == [f"numpy {np.__version__} here and 1.0 there"]


def test_folds_that_were_tuned_reproduce_with_copied_data(workspace):
    result = bench.compare(
        dataset=generated_ratings(),
        algorithms=["ease"],
        split="kfold",
        splits=2,
        trials=2,
        metrics="ndcg",
        copy_data=True,
    )
    assert bench.reproduce(paper=result.folder / "paper.yaml").verdicts["exact"] == 1
    assert "the mean of 2 such splits" in next(workspace.glob("tables/*/*.md")).read_text()


def test_a_folder_reproduces_with_settings_that_are_hard_to_write_down(cli):
    """A user's config, choices that are NumPy's numbers, a folder of weights, and a label like a number."""
    Path("weights/first").mkdir(parents=True)
    Path("weights/first/sign.txt").write_text("1")
    Path("my_model.py").write_text(
        MOST_RATED + "\nclass Tuned(MostRated):\n    search_space = {'scale': list(np.logspace(0, 1, 2))}\n"
        "    def __init__(self, weights, scale=1.0):\n        open(f'{weights}/sign.txt').close()\n"
    )
    Path("configs/algorithm").mkdir(parents=True)
    Path("configs/algorithm/slim.yaml").write_text("defaults: [ease, _self_]\nregularization: 3\n")
    models = [{"name": "my_model.py:Tuned", "label": "1e3", "weights": "weights/first"}, "slim"]
    options = {"trials": 1, "split": "kfold", "splits": 2, "seeds": 1, "copy_data": True, "config_dir": "configs"}
    result = bench.compare(dataset="ratings.csv", algorithms=models, metrics="ndcg", **options)
    shutil.move(result.folder, "review")
    shutil.rmtree("weights")
    assert cli("reproduce", "paper=review/paper.yaml", "format=json").json["verdicts"]["exact"] == 2
