import json
from pathlib import Path

import pytest

import bench
from tests.helpers import MOST_RATED, start

pytestmark = pytest.mark.slow

RUN = ("run", "dataset=ratings.csv", "algorithm=my_model.py:MostRated")
SCORE = "np.tile(self.counts, (len(users), 1))"


@pytest.mark.parametrize(
    ("old", "new", "status", "message"),
    [
        (SCORE, SCORE + ".T", 1, "score returned the shape (40, 60), where (len(users), number of items) is (60, 40)"),
        (SCORE, SCORE + " * np.nan", 1, "score returned NaN"),
        (SCORE, "None", 1, "score returned NoneType"),
        ("def score", "def scores", 2, "has no score method"),
        ("class MostRated", "class MostRate", 2, "Did you mean 'MostRate'"),
        ("class MostRated:", "class MostRated", 2, "is not valid Python"),
        ("    def fit", "    def __init__(self, size): pass\n    def fit", 2, "needs the setting size"),
    ],
)
def test_a_fault_is_named_plainly(cli, old, new, status, message):
    Path("my_model.py").write_text(MOST_RATED.replace(old, new))
    error = cli(*RUN, status=status).err
    assert message in error and "Traceback" not in error


def test_what_a_plug_in_gets(cli, stored):
    Path("my_model.py").write_text("""
import random, numpy as np, torch
print("imported")

class MostRated:
    def __init__(self, size, seed, device):
        assert (size, seed, device) == ([1, 2], 0, "cpu")

    def fit(self, train, log, validate):
        print("fitting")
        assert list(train.frame) == ["user", "item", "rating", "timestamp"] and train.user_ids[0] == "1"
        self.scores = torch.rand(train.matrix.shape, requires_grad=True)
        drawn = random.random() + np.random.random()
        log(1, drawn=drawn, loss=self.scores.sum(), validated=validate())
        train.matrix.data[:] = 0

    def score(self, users):
        return self.scores[users]

    def predict(self, users, items):
        return np.full(len(users), 3)
""")
    arguments = (*RUN, "algorithm.size=[1,2]", "seed=0", "force=true", "format=json")
    first, second = cli(*arguments).json, cli(*arguments).json
    assert first["metrics"] == second["metrics"] and first["metrics"]["mae"] > 1
    logged, again = (record.section("epoch") for record in stored(kind="fit"))
    assert logged == again and 0 < logged["validated"] < 1


def test_modules_and_config_folders(cli):
    Path("package").mkdir()
    Path("package/__init__.py").write_text("from .base import MostRated as Base\n")
    Path("package/base.py").write_text(MOST_RATED)
    Path("package/models.py").write_text(
        "from . import Base\nclass Model(Base):\n    def __init__(self, size=0): pass\n"
    )
    Path("configs/algorithm").mkdir(parents=True)
    Path("configs/algorithm/mine.yaml").write_text("_target_: package.models.Model\nsize: 3\n")
    choices = "algorithm=package.models:Model,package/models.py:Model,mine,popularity"
    results = cli(
        "run", "-m", "--config-dir", "configs", "dataset=ratings.csv", choices, "metrics=ndcg", "format=json"
    ).json
    assert len({result["metrics"]["ndcg@10"] for result in results}) == 1


def test_a_paper_with_the_name_of_a_built_in_is_refused(cli):
    Path("configs/paper").mkdir(parents=True)
    Path("configs/paper/surprise.yaml").touch()
    assert "has a built-in's name" in cli("run", "--config-dir", "configs", status=2).err


@pytest.mark.parametrize(
    ("scores", "extra", "message"),
    [
        ("np.random.default_rng().random((len(users), len(self.counts)))", "", "gave different lists"),
        (
            "np.random.random((len(users), len(self.counts)))",
            "\n    deterministic = True",
            "is deterministic if it says so",
        ),
        (SCORE + " * len(users)", "", "depend on who else is in the batch"),
    ],
)
def test_the_contract_suite_catches(workspace, scores, extra, message):
    bench.check_algorithm("my_model.py:MostRated")
    Path("my_model.py").write_text(MOST_RATED.replace(SCORE, scores) + extra)
    with pytest.raises(bench.RunError, match=message):
        bench.check_algorithm("my_model.py:MostRated")


def test_what_a_c_library_prints_stays_out_of_the_json(workspace):
    Path("my_model.py").write_text("import os\nos.write(1, b'noise')\n" + MOST_RATED)
    out, err = start(*RUN, "format=json").communicate()
    assert json.loads(out)["metrics"]["ndcg@10"] > 0 and "noise" in err
