"""Any paper is a file."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import bench
from bench.support.locations import config_names
from tests.helpers import MOST_RATED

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
PLUG_IN_ROWS = HEADER + "1,ratings.csv,my_model.py:MostRated,recall@10,0.900\n"


def paper(rows, text=PAPER):
    Path("elsewhere").mkdir(exist_ok=True)
    for name in ("ratings.csv", "my_model.py"):
        shutil.copy(name, "elsewhere")
    Path("elsewhere/mine.yaml").write_text(text)
    Path("elsewhere/published.csv").write_text(rows)
    return "paper=elsewhere/mine.yaml"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("row", "verdict"),
    [("ease-100,ndcg@5,{right:.3f}", "exact"), ("my_model.py:MostRated,recall@10,0.900", "differs")],
)
def test_a_value_gets_its_verdict_from_the_data_beside_the_file(cli, row, verdict):
    right = bench.run(
        "split.seed=1", "algorithm.regularization=100", dataset="ratings.csv", split="per_user", algorithm="ease", k=5
    )
    argument = paper(f"{HEADER}1,ratings.csv,{row.format(right=right.metrics['ndcg@5'])}\n")
    Path("ratings.csv").unlink()
    (cell,) = cli("reproduce", argument, "format=json").json["cells"]
    assert (cell["table"], cell["verdict"]) == (1, verdict)


@pytest.mark.slow
def test_the_code_that_a_file_runs_is_announced(cli):
    error = cli("reproduce", paper(PLUG_IN_ROWS)).err
    assert re.search(r"will import and run this code, with whatever it imports: \S+elsewhere/my_model.py\n", error)


@pytest.mark.slow
def test_the_report_outlives_the_file(cli, workspace):
    cli("reproduce", paper(PLUG_IN_ROWS))
    shutil.rmtree("elsewhere")
    assert "Baselines on my data" in bench.write_report().path.read_text()
    assert "differs" in (workspace / "tables/mine/table-1.md").read_text()


@pytest.mark.slow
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


def test_a_file_cannot_choose_the_workspace(cli):
    argument = paper(PLUG_IN_ROWS, PAPER + "    workspace: other\n")
    assert "a key of the command" in cli("reproduce", argument, status=2).err


@pytest.mark.slow
def test_a_dry_run_imports_none_of_a_files_code(cli):
    Path("my_model.py").write_text("open('imported', 'w')\n" + MOST_RATED)
    assert "would import and run" in cli("reproduce", paper(PLUG_IN_ROWS), "dry_run=true").err
    assert not Path("imported").exists()


@pytest.mark.parametrize("name", config_names("paper"))
def test_every_built_in_paper_is_listed(cli, name):
    assert name in cli("list", "format=json").json["papers"]


@pytest.mark.slow
@pytest.mark.parametrize("name", config_names("paper"))
def test_a_built_in_paper_without_its_data_is_not_run(cli, name):
    cells = cli("reproduce", f"paper={name}", "format=json", status=1).json["cells"]
    assert {cell["verdict"] for cell in cells} == {"not-run"}


@pytest.mark.slow
def test_sampled_negatives_against_print(real_data):
    cells = bench.reproduce(paper="dacrema2021", algorithms=["ease"]).cells.set_index("metric")
    assert (cells["value"] - cells["published"]).abs().max() < 0.0002
    assert cells.loc["hit_rate@10", "full_ranking"] == pytest.approx(0.1075, abs=2e-4)


@pytest.mark.slow
def test_a_failed_run_leaves_no_older_verdict_standing(cli, workspace):
    argument = paper(HEADER + "1,ratings.csv,my_model.py:MostRated,ndcg@10,0.1\n")
    cli("reproduce", argument)
    Path("elsewhere/my_model.py").write_text(MOST_RATED.replace("self.counts = ", "self.counts = 1 / 0 * "))
    cli("reproduce", argument, status=1)
    assert pd.read_csv(workspace / "tables/mine/cells.csv")["verdict"].tolist() == ["not-run"]


def test_no_code_runs_that_was_not_listed(cli):
    argument = paper(HEADER + "1,ratings.csv,popularity,ndcg@10,0.1\n", PAPER + "    for_the_report: ['mine.py:f']\n")
    assert "under the table's metrics" in cli("reproduce", argument, status=2).err


def test_a_study_takes_no_other_file_of_the_same_name(cli):
    Path("study.yaml").write_text("dataset: {path: /not/there/ratings.csv}\nalgorithms: [ease]\n")
    assert "No such file" in cli("compare", "study=study.yaml", status=2).err
