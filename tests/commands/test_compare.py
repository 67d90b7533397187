from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bench
from bench.studies.search_space import search_space
from bench.support.locations import config_names
from tests.helpers import MOST_RATED, algorithm, generated_ratings, pairs

pytestmark = pytest.mark.usefixtures("workspace")


def test_a_plug_in_against_built_ins(cli, stored):
    algorithms = "algorithms=[ease,my_model.py:MostRated,popularity,{name:als,label:small,factors:2}]"
    finished = cli("compare", "dataset=ratings.csv", algorithms, "seeds=2", "k=[5,10]", "format=json")
    document = finished.json
    results = {row["algorithm"]: row for row in document["results"] if row["metric"] == "ndcg@10"}
    assert results["my_model.py:MostRated"]["mean"] == pytest.approx(results["popularity"]["mean"])
    assert [row["seeds"] for row in results.values()] == [1, 2, 1, 2] and "fewer than 5 seeds" in finished.err
    assert [row["algorithm"] for row in document["results"] if row["metric"] == "rmse"] == ["small"]
    tests = {(test["a"], test["b"]): test for test in document["tests"] if test["metric"] == "ndcg@10"}
    assert len(tests) == 6 and tests["my_model.py:MostRated", "popularity"]["p"] == 1
    by_user = [
        bench.run(dataset="ratings.csv", algorithm=name).per_user["ndcg@10"].dropna() for name in ("ease", "popularity")
    ]
    assert tests["ease", "popularity"]["p"] == pytest.approx(stats.ttest_rel(*by_user).pvalue)
    assert min(test["p_adjusted"] for test in tests.values()) == pytest.approx(
        6 * min(test["p"] for test in tests.values())
    )
    groups = pd.DataFrame(document["breakdowns"]).query("algorithm == 'ease' and by == 'user activity'")
    overall = next(
        row["mean"] for row in document["results"] if (row["algorithm"], row["metric"]) == ("ease", "ndcg@5")
    )
    assert np.average(groups["mean"], weights=groups["users"]) == pytest.approx(overall)
    assert [record.tags["mlflow.parentRunId"] for record in stored(experiment="compare", kind="evaluation")] == [
        document["run_id"]
    ] * 6
    assert "^bc" in Path(document["folder"], "comparison.md").read_text()
    assert len(pd.read_csv(Path(document["folder"], "tests.csv"))) == len(document["tests"])


@pytest.mark.parametrize(("seeds", "covered"), [(1, "users only"), (2, "users and the noise between seeds")])
def test_the_saved_table_says_what_its_intervals_cover(cli, seeds, covered):
    finished = cli("compare", "dataset=ratings.csv", "algorithms=[random,popularity]", f"seeds={seeds}", "format=json")
    assert f"cover the sampling of {covered}" in Path(finished.json["folder"], "comparison.md").read_text()


def test_a_reference_and_a_model_that_fails(cli):
    Path("bad.py").write_text("import not_installed_anywhere\n")
    algorithms = "algorithms=[ease,bad.py:Model,popularity,random]"
    finished = cli(
        "compare",
        "dataset=ratings.csv",
        algorithms,
        "reference=popularity",
        "seeds=1",
        "metrics=ndcg",
        "format=json",
        status=1,
    )
    assert [(test["a"], test["b"]) for test in finished.json["tests"]] == [
        ("ease", "popularity"),
        ("random", "popularity"),
    ]
    assert "No module named 'not_installed_anywhere'" in finished.err


def test_labelled_files_are_compared_alike():
    truth = pairs({str(user): "A" for user in range(6)})
    first, second = (
        pairs({str(user): "A B" if user < good else "B A" for user in range(6)}, "rank") for good in (5, 1)
    )
    (test,) = bench.evaluate(
        truth=truth, recommendations={"mine": first, "theirs": second}, metrics="mrr"
    ).comparison.tests.itertuples()
    assert (test.a, test.wins, test.ties, test.losses) == ("mine", 4, 2, 0)
    assert test.p == pytest.approx(stats.ttest_1samp([0, 0.5, 0.5, 0.5, 0.5, 0], 0).pvalue)
    side_by_side = bench.evaluate(truth=truth, recommendations=first, convention="all").conventions
    assert side_by_side.loc["precision@10", ["standard", "lenskit"]].tolist() == pytest.approx([0.1, 0.5])


def test_the_test_rows_do_not_change_what_tune_picks():
    train = generated_ratings()

    def tuned(test):
        options = {"algorithm": {"name": "ials", "epochs": 3}, "trials": 3, "metrics": "ndcg", "force": True}
        return bench.tune(split={"name": "files", "train": train, "test": test}, **options)

    first, second = (
        tuned(pairs({"1": "1000 6", "2": "3 9 15"})),
        tuned(pairs({"1": "new", "newcomer": "3", "3": "0 6 12 18 24"})),
    )
    assert first.best == second.best and first.trials.equals(second.trials)
    assert first.trials["value"].nunique() > 1 and first.metrics != second.metrics


def test_a_study_resumes_and_leaves_given_settings_alone(stored):
    def tuned(trials):
        return bench.tune(
            "algorithm=rp3beta", "algorithm.beta=0", dataset="ratings.csv", trials=trials, metrics="ndcg"
        ).to_dict()

    short, longer = tuned(2), tuned(10)
    assert [trial["reused"] for trial in longer["trials"]] == [True] * 2 + [False] * 8
    assert sorted(longer["best"]) == ["alpha", "neighbors"] and longer["study_run_id"] == short["study_run_id"]
    assert longer["validation"]["ndcg@10"] == max(trial["value"] for trial in longer["trials"])
    trials = stored(experiment="tune", kind="evaluation")
    assert [(record.tags["mlflow.parentRunId"], record.params["algorithm.beta"]) for record in trials] == [
        (short["study_run_id"], "0.0")
    ] * 10


def test_a_plug_in_brings_its_own_space_and_untuned_rows_are_marked():
    extra = "\n    search_space = {'sign': [-1, 1]}\n    deterministic = True\n"
    extra += "    def __init__(self, sign=1): self.sign = sign\n"
    Path("my_model.py").write_text(MOST_RATED.replace("np.tile", "self.sign * np.tile") + extra)
    options = {"trials": 4, "metrics": "average_popularity", "objective": "average_popularity"}
    result = bench.compare(dataset="ratings.csv", algorithms=["my_model.py:MostRated", "popularity"], **options)
    assert [(own["settings"], own["budget"]) for own in result.to_dict()["algorithms"]] == [({"sign": -1}, 4), ({}, 0)]
    assert "popularity (untuned)" in str(result)


@pytest.mark.parametrize("name", sorted(set(config_names("algorithm")) - {"random", "popularity", "sar_recommenders"}))
def test_each_search_space_holds_the_defaults(name):
    space = search_space(own := algorithm(name))
    assert space and all(bounds.admits(own.settings[setting]) for setting, bounds in space.items())


def test_own_configs_go_into_lists_and_win_over_later_built_ins(capsys):
    for name, text in {
        "algorithm/mine": "defaults: [ease, _self_]\nregularization: 3",
        "algorithm/sasrec": "_target_: my_model.py:MostRated",
        "dataset/beauty": "defaults: [file, _self_]\npath: ratings.csv",
        "metrics/suite": "defaults: [_options, _self_]\nnames: [ndcg]",
    }.items():
        Path("own", name).parent.mkdir(parents=True, exist_ok=True)
        Path(f"own/{name}.yaml").write_text(text)
    options = {"config_dir": "own", "metrics": ["suite"]}
    means = bench.compare(datasets=["beauty"], algorithms=["mine", "sasrec"], seeds=1, **options).results["mean"]
    assert "sasrec.yaml is used in place of the built-in" in capsys.readouterr().err
    for mean, own, same in zip(
        means, ("mine", "sasrec"), ({"name": "ease", "regularization": 3}, "popularity"), strict=True
    ):
        expected = bench.run(dataset="ratings.csv", algorithm=same, metrics="ndcg").metrics
        assert (
            bench.run(dataset="beauty", algorithm=own, **options).metrics
            == expected
            == {"ndcg@10": pytest.approx(mean)}
        )


def test_a_study_is_rewritten_when_a_failed_trial_succeeds(stored):
    Path("my_model.py").write_text(
        MOST_RATED + "\nimport os\nclass Flaky(MostRated):\n    search_space = {'level': {'low': 0.0, 'high': 1.0}}\n"
        "    def __init__(self, level=0.0):\n        self.level = level\n"
        "    def score(self, users):\n        assert not self.level or os.path.exists('mended')\n"
        "        return super().score(users) * (1 if self.level else -1)\n"
    )
    options = {"dataset": "ratings.csv", "algorithm": "my_model.py:Flaky", "trials": 2, "metrics": "ndcg"}
    assert bench.tune(**options).best == {"level": 0}
    Path("mended").touch()
    level = bench.tune(**options).best["level"]
    assert level > 0 and [own.tags["best.level"] for own in stored(kind="study")] == [str(level)]
