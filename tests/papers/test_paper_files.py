"""Any paper is a file, and every comparison is one."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bench
from bench.config.composer import Composer
from bench.papers.reading import read_paper
from bench.support.locations import config_names
from tests.helpers import MOST_RATED, generated_ratings

pytestmark = pytest.mark.usefixtures("workspace")


PAPER = """title: Baselines on my data
published: published.csv
tables:
  - table: 1
    datasets: [ratings.csv]
    split: {name: per_user, seed: 1}
    seeds: 1
    algorithms: [popularity, {name: ease, label: ease-100, regularization: 100}, "my_model.py:MostRated"]
"""
HEADER = "table,dataset,subject,metric,published\n"


def paper(rows, text=PAPER):
    Path("elsewhere").mkdir(exist_ok=True)
    for name in ("ratings.csv", "my_model.py"):
        shutil.copy(name, "elsewhere")
    Path("elsewhere/mine.yaml").write_text(text)
    Path("elsewhere/published.csv").write_text(rows)
    return "paper=elsewhere/mine.yaml"


def test_a_right_and_a_wrong_value(cli, workspace):
    right = bench.run(
        "split.seed=1", "algorithm.regularization=100", dataset="ratings.csv", split="per_user", algorithm="ease", k=5
    )
    rows = f"1,ratings.csv,ease-100,ndcg@5,{right.metrics['ndcg@5']:.3f}\n"
    rows += "1,ratings.csv,my_model.py:MostRated,recall@10,0.900\n"
    argument = paper(HEADER + rows)
    Path("ratings.csv").unlink()
    finished = cli("reproduce", argument, "format=json")
    assert [(cell["table"], cell["verdict"]) for cell in finished.json["cells"]] == [(1, "exact"), (1, "differs")]
    assert re.search(r"will import and run this code: \S+elsewhere/my_model.py\n", finished.err)
    shutil.rmtree("elsewhere")
    assert "Baselines on my data" in bench.write_report().path.read_text()
    assert "differs" in (workspace / "tables/mine/table-1.md").read_text()


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2,ratings.csv,popularity,ndcg@10,0.1", "Unknown table '2'"),
        ("1,rating.csv,popularity,ndcg@10,0.1", "Did you mean 'ratings.csv'"),
        ("1,ratings.csv,ease,ndcg@10,0.1", "Did you mean 'ease-100'"),
        ("1,ratings.csv,popularity,ndgc@10,0.1", "Did you mean 'ndcg'"),
        ("1,ratings.csv,popularity,recall,0.1", "needs its cut-off"),
        ("1,ratings.csv,popularity,rmse,0.1", "needs predicted ratings"),
        ("1,ratings.csv,popularity,ndcg@10,0.2", "comes twice"),
        ("1,ratings.csv,popularity,map@10,high", "is not a number"),
    ],
)
def test_a_row_that_matches_nothing_is_named_before_any_training(cli, stored, row, cause):
    error = cli("reproduce", paper(f"{HEADER}1,ratings.csv,popularity,ndcg@10,0.1\n{row}\n"), status=2).err
    assert "published.csv, line 3" in error and cause in error and not stored(None)


def test_a_file_cannot_choose_the_workspace_and_a_dry_run_imports_none_of_its_code(cli):
    rows = HEADER + "1,ratings.csv,my_model.py:MostRated,ndcg@10,0.1\n"
    assert "a key of the command" in cli("reproduce", paper(rows, PAPER + "    workspace: other\n"), status=2).err
    Path("my_model.py").write_text("open('imported', 'w')\n" + MOST_RATED)
    assert "would import and run" in cli("reproduce", paper(rows), "dry_run=true").err and not Path("imported").exists()


def test_a_spreadsheets_csv_and_the_unit_of_the_last_digit():
    rows = "Our values;;;;\nTable;Dataset;Subject;Metric;Published\n" + "".join(
        f"1;ratings.csv;popularity;NDCG@{k};{value}\n" for k, value in enumerate(["0,50", "44,5%", "1,2e-3", "-"], 1)
    )
    cells = read_paper(paper(rows).removeprefix("paper="), Composer()).tables[0].cells
    assert [(cell.value, cell.unit) for cell in cells[:3]] == [(0.5, 0.01), (0.445, 0.001), (0.0012, 0.0001)]
    assert cells[3].value is None and cells[0].metric == "ndcg@1"


def test_a_comparisons_folder_reproduces_elsewhere(cli):
    Path("helper.py").write_text("SIGN = 1\n")
    Path("my_model.py").write_text("from helper import SIGN\n" + MOST_RATED)
    Path("own.py").write_text("def first(recommended, relevant):\n    return recommended[0] in relevant\n")
    models = ["my_model.py:MostRated", {"name": "als", "label": "=small", "epochs": 2}, "ease"]
    options = {
        "metrics": ["ndcg", "novelty", "own.py:first"],
        "k": [5, 10],
        "candidates": {"name": "uniform", "count": 9},
    }
    result = bench.compare(dataset="ratings.csv", algorithms=models, seeds=2, trials=2, **options)
    assert not list(result.folder.rglob("ratings.csv"))
    shutil.move(result.folder, "review")
    for name in ("my_model.py", "helper.py", "own.py"):
        Path(name).unlink()
    check = ("reproduce", "paper=review/paper.yaml", "format=json")
    Path("ratings.csv").rename("hidden.csv")
    assert "Put it beside paper.yaml" in cli(*check, status=1).json["cells"][0]["reason"]
    shutil.copy("hidden.csv", "review/ratings.csv")
    document = cli(*check, "workspace=empty", "strict=true").json
    assert document["verdicts"]["exact"] == len(result.results) == 18 and document["other_versions"] == []

    generated_ratings(seed=1).to_csv("review/ratings.csv", index=False)
    Path("review/paper.yaml").write_text(re.sub(r"numpy: .*", "numpy: '1.0'", Path("review/paper.yaml").read_text()))
    other = cli(*check, "algorithms=[ease]").json
    assert {(cell["verdict"], "is not the data" in cell["reason"]) for cell in other["cells"]} == {
        ("not-comparable", True)
    }
    assert other["other_versions"] == [f"numpy {np.__version__} here and 1.0 there"]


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


@pytest.mark.parametrize("name", config_names("paper"))
def test_every_built_in_paper_is_listed_and_sound(cli, name):
    assert name in cli("list", "format=json").json["papers"]
    assert {cell["verdict"] for cell in cli("reproduce", f"paper={name}", "format=json", status=1).json["cells"]} == {
        "not-run"
    }


def test_sampled_negatives_against_print(real_data):
    cells = bench.reproduce(paper="dacrema2021", algorithms=["ease"]).cells.set_index("metric")
    assert (cells["value"] - cells["published"]).abs().max() < 0.0002
    assert cells.loc["hit_rate@10", "full_ranking"] == pytest.approx(0.1075, abs=2e-4)


def test_a_failed_run_leaves_no_older_verdict_standing(cli, workspace):
    argument = paper(HEADER + "1,ratings.csv,my_model.py:MostRated,ndcg@10,0.1\n")
    cli("reproduce", argument)
    Path("elsewhere/my_model.py").write_text(MOST_RATED.replace("self.counts = ", "self.counts = 1 / 0 * "))
    cli("reproduce", argument, status=1)
    assert pd.read_csv(workspace / "tables/mine/cells.csv")["verdict"].tolist() == ["not-run"]


def test_no_code_runs_that_was_not_listed_and_a_study_takes_no_other_file(cli):
    argument = paper(HEADER + "1,ratings.csv,popularity,ndcg@10,0.1\n", PAPER + "    for_the_report: ['own.py:f']\n")
    assert "named under the table's metrics" in cli("reproduce", argument, status=2).err
    Path("study.yaml").write_text("dataset: {path: /not/there/ratings.csv}\nalgorithms: [ease]\n")
    assert "No such file" in cli("compare", "study=study.yaml", status=2).err


def test_a_folder_reproduces_with_own_configs_numpy_choices_a_folder_of_weights_and_a_numeric_label(cli):
    Path("weights/first").mkdir(parents=True)
    Path("weights/first/sign.txt").write_text("1")
    Path("my_model.py").write_text(
        MOST_RATED + "\nclass Tuned(MostRated):\n    search_space = {'scale': list(np.logspace(0, 1, 2))}\n"
        "    def __init__(self, weights, scale=1.0):\n        open(f'{weights}/sign.txt').close()\n"
    )
    Path("own/algorithm").mkdir(parents=True)
    Path("own/algorithm/slim.yaml").write_text("defaults: [ease, _self_]\nregularization: 3\n")
    models = [{"name": "my_model.py:Tuned", "label": "1e3", "weights": "weights/first"}, "slim"]
    options = {"trials": 1, "split": "kfold", "splits": 2, "seeds": 1, "copy_data": True, "config_dir": "own"}
    result = bench.compare(dataset="ratings.csv", algorithms=models, metrics="ndcg", **options)
    shutil.move(result.folder, "review")
    shutil.rmtree("weights")
    assert cli("reproduce", "paper=review/paper.yaml", "format=json").json["verdicts"]["exact"] == 2
