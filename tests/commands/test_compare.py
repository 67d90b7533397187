import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bench
from bench.tracking.opening import open_store
from tests.commands.shared import SMALL, plug_in
from tests.helpers import in_a_new_folder

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("workspace")]

MINE = "my_model.py:MostRated"


@pytest.fixture(scope="module")
def four_models(tmp_path_factory, empty_workspace):
    """A plug-in that equals `popularity`, against three built-ins over two seeds."""
    with in_a_new_folder(tmp_path_factory, empty_workspace):
        algorithms = ["ease", MINE, "popularity", {"name": "als", "label": "small", "factors": 2}]
        result = bench.compare(dataset="ratings.csv", algorithms=algorithms, seeds=2, k=[5, 10])
        with open_store("results") as store:
            evaluations = store.search("FINISHED", experiment="compare", kind="evaluation")
        return SimpleNamespace(
            result=result,
            folder=Path(result.folder).resolve(),
            evaluations=evaluations,
            rows=result.results.query("metric == 'ndcg@10'").set_index("algorithm"),
            tests=result.tests.query("metric == 'ndcg@10'").set_index(["a", "b"]),
            by_user={name: bench.run(algorithm=name, **SMALL).per_user["ndcg@10"] for name in ("ease", "popularity")},
        )


def test_a_plug_in_ties_with_the_built_in_that_it_copies(four_models):
    assert four_models.rows["mean"][MINE] == pytest.approx(four_models.rows["mean"]["popularity"])
    assert four_models.tests["p"][MINE, "popularity"] == 1


def test_only_models_that_use_their_seed_count_several(four_models):
    assert four_models.rows["seeds"].to_dict() == {"ease": 1, MINE: 1, "popularity": 1, "small": 2}


def test_only_models_that_predict_get_rating_metrics(four_models):
    assert four_models.result.results.query("metric == 'rmse'")["algorithm"].tolist() == ["small"]


def test_deterministic_models_get_the_paired_t_test(four_models):
    ease, popularity = (values.dropna() for values in four_models.by_user.values())
    assert four_models.tests["p"]["ease", "popularity"] == pytest.approx(stats.ttest_rel(ease, popularity).pvalue)


def test_holm_corrects_for_all_six_pairs(four_models):
    tests = four_models.tests
    assert len(tests) == 6
    assert tests["p_adjusted"].min() == pytest.approx(6 * tests["p"].min())


def test_the_groups_of_users_average_to_the_whole(four_models):
    groups = four_models.result.breakdowns.query("algorithm == 'ease' and by == 'user activity'")
    (overall,) = four_models.result.results.query("algorithm == 'ease' and metric == 'ndcg@5'")["mean"]
    assert np.average(groups["mean"], weights=groups["users"]) == pytest.approx(overall)


def test_each_evaluation_is_a_child_of_the_comparison(four_models):
    assert [run.tags["mlflow.parentRunId"] for run in four_models.evaluations] == [four_models.result.run_id] * 6


def test_the_folder_holds_the_table_and_the_tests(four_models):
    assert "^bc" in (four_models.folder / "comparison.md").read_text()
    assert len(pd.read_csv(four_models.folder / "tests.csv")) == len(four_models.result.tests)


@pytest.mark.parametrize(("seeds", "covered"), [(1, "users only"), (2, "users and the noise between seeds")])
def test_few_seeds_are_said_in_the_saved_table_and_in_a_warning(cli, seeds, covered):
    finished = cli("compare", "dataset=ratings.csv", "algorithms=[random,popularity]", f"seeds={seeds}", "format=json")
    assert f"cover the sampling of {covered}" in Path(finished.json["folder"], "comparison.md").read_text()
    assert "fewer than 5 seeds" in finished.err


def test_the_models_that_did_not_fail_are_tested_against_the_reference(cli):
    Path("bad.py").write_text("import not_installed_anywhere\n")
    arguments = ("dataset=ratings.csv", "algorithms=[ease,bad.py:Model,popularity,random]", "reference=popularity")
    finished = cli("compare", *arguments, "seeds=1", "metrics=ndcg", "format=json", status=1)
    tested = [(test["a"], test["b"]) for test in finished.json["tests"]]
    assert tested == [("ease", "popularity"), ("random", "popularity")]
    assert "No module named 'not_installed_anywhere'" in finished.err


def test_the_error_of_a_comparison_holds_the_other_results():
    with pytest.raises(bench.RunError, match="ZeroDivisionError") as raised:
        bench.compare(algorithms=["ease", plug_in("1 / 0"), "popularity"], seeds=1, **SMALL)
    assert raised.value.result.results["algorithm"].tolist() == ["ease", "popularity"]


def test_no_interval_is_shown_where_none_was_estimated():
    metrics = ["catalog_coverage", "ndcg"]
    result = bench.compare(dataset="ratings.csv", algorithms=["ease", "popularity"], metrics=metrics)
    assert result.results["low"].isna().tolist() == [True, True, False, False]


def test_the_text_and_the_report_state_the_protocol(workspace):
    Path("deep/folder").mkdir(parents=True)
    models = [plug_in(name="deep/folder/mine.py"), "ease"]
    protocol = ("split.validation=true", "dataset.core=2")
    result = bench.compare(*protocol, dataset="ratings.csv", algorithms=models, k=[5, 10], seeds=1)
    for text in (str(result), (workspace / "report.html").read_text()):
        assert re.search("Split per_item .*validation rows, not trained on; filters core=2", text)
        assert "Paired tests of ndcg@10" in text
        assert "more metrics" in text
        assert "deep/folder" not in text


def test_dataset_beside_datasets_is_an_error(cli):
    assert "not both" in cli("compare", "dataset=ml-1m", "datasets=[ratings.csv]", "algorithms=[ease]", status=2).err
