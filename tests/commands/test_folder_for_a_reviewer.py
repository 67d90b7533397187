"""A comparison's folder reproduces elsewhere, and holds no path of its author's."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import bench
from tests.helpers import MOST_RATED, write

pytestmark = pytest.mark.slow

WEIGHTED = f"""
import sys, pathlib
sys.path.insert(0, str(pathlib.Path(__file__).parent / "src"))
{MOST_RATED}
class Weighted(MostRated):
    deterministic = True

    def __init__(self, weights, folder):
        self.weights = np.loadtxt(weights) * np.loadtxt(f"{{folder}}/more.txt")

    def score(self, users):
        import net
        return net.SIGN * np.loadtxt("beside.txt") * self.weights * super().score(users)
"""


@pytest.fixture
def compare(workspace, tmp_path):
    write({"models/weighted.py": WEIGHTED, "models/src/net.py": "SIGN = -1", "models/unused.py": ""})
    write({"private/weights.txt": "2", "vectors/more.txt": "3", "beside.txt": "4"})
    pd.DataFrame({"user": range(1, 61), "item": 3, "rank": 1}).to_csv("private/lists.csv", index=False)
    shutil.move("ratings.csv", "private")
    model = {"name": f"{tmp_path}/models/weighted.py:Weighted", "folder": "vectors"}
    models = [model | {"weights": f"{tmp_path}/private/weights.txt"}, f"{tmp_path}/private/lists.csv"]
    data = tmp_path / "private/ratings.csv"
    return lambda **options: bench.compare(dataset=data, algorithms=models, metrics="ndcg", **options)


def test_it_reproduces_without_the_authors_files(compare, tmp_path, monkeypatch):
    result = compare(copy_data=True)
    assert "Check it anywhere" in str(result)
    shutil.copytree(result.folder, "reviewer/folder")
    for folder in ("models", "private", "vectors"):
        shutil.rmtree(folder)
    monkeypatch.chdir("reviewer")
    assert bench.reproduce(paper="folder/paper.yaml", workspace=tmp_path / "results").verdicts["exact"] == 2


def test_it_holds_no_path_and_no_data_of_the_authors(compare, tmp_path):
    result = compare()
    files = [file for file in result.folder.rglob("*") if file.is_file()]
    assert [file.name for file in files if tmp_path.name.encode() in file.read_bytes()] == []
    assert not {"ratings.csv", "unused.py"} & {file.name for file in files}
    assert "anywhere" not in str(result) and "put these into that folder: ratings.csv" in str(result)


def test_the_author_can_check_it_without_a_copy_of_the_data(compare):
    assert bench.reproduce(paper=compare().folder / "paper.yaml").verdicts["exact"] == 2


def test_a_hidden_file_that_a_model_reads_is_not_copied(workspace):
    write({"my_model.py": f"{MOST_RATED}\nopen('.env').read()", ".env": "TOKEN=secret"})
    result = bench.compare(dataset="ratings.csv", algorithms=["my_model.py:MostRated"], seeds=1, copy_data=True)
    assert not list(Path(result.folder).rglob(".env")) and "plugins/1/.env" in str(result)
