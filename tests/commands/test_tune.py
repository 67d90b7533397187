from pathlib import Path

import pytest

import bench
from tests.commands.shared import COUNTS, SMALL, plug_in
from tests.helpers import MOST_RATED, generated_ratings, pairs

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("workspace")]

FLAKY = """
import os

class Flaky(MostRated):
    search_space = {"level": {"low": 0.0, "high": 1.0}}

    def __init__(self, level=0.0):
        self.level = level

    def score(self, users):
        assert not self.level or os.path.exists("mended")
        return super().score(users) * (1 if self.level else -1)
"""


def test_the_test_rows_do_not_change_what_tune_picks():
    def tuned(test):
        split = {"name": "files", "train": generated_ratings(), "test": pairs(test)}
        return bench.tune(split=split, algorithm={"name": "ials", "epochs": 3}, trials=3, metrics="ndcg", force=True)

    first = tuned({"1": "1000 6", "2": "3 9 15"})
    second = tuned({"1": "new", "newcomer": "3", "3": "0 6 12 18 24"})
    assert first.best == second.best
    assert first.trials.equals(second.trials)
    assert first.trials["value"].nunique() > 1
    assert first.metrics != second.metrics


def test_a_study_resumes(stored):
    short, longer = (bench.tune(algorithm="rp3beta", trials=trials, **SMALL).to_dict() for trials in (2, 6))
    assert [trial["reused"] for trial in longer["trials"]] == [True] * 2 + [False] * 4
    assert longer["study_run_id"] == short["study_run_id"]
    assert longer["validation"]["ndcg@10"] == max(trial["value"] for trial in longer["trials"])
    parents = [run.tags["mlflow.parentRunId"] for run in stored(experiment="tune", kind="evaluation")]
    assert parents == [short["study_run_id"]] * 6


def test_a_given_setting_is_not_tuned(stored):
    result = bench.tune("algorithm=rp3beta", "algorithm.beta=0", trials=3, **SMALL)
    assert sorted(result.best) == ["alpha", "neighbors"]
    assert [run.params["algorithm.beta"] for run in stored(experiment="tune", kind="evaluation")] == ["0.0"] * 3


def test_a_shorter_study_leaves_a_longer_one_whole(stored):
    longer, shorter = (bench.tune(algorithm="ease", trials=trials, **SMALL).to_dict() for trials in (5, 2))
    trials_of = {run.run_id: run.values["count/trials"] for run in stored(kind="study")}
    assert trials_of[longer["study_run_id"]] == 5
    assert trials_of[shorter["study_run_id"]] == 2


def test_a_study_is_rewritten_when_a_failed_trial_succeeds(stored):
    Path("my_model.py").write_text(MOST_RATED + FLAKY)
    options = {"algorithm": "my_model.py:Flaky", "trials": 2} | SMALL
    assert bench.tune(**options).best == {"level": 0}
    Path("mended").touch()
    level = bench.tune(**options).best["level"]
    assert level > 0
    assert [run.tags["best.level"] for run in stored(kind="study")] == [str(level)]


def test_a_plug_in_with_a_search_space_is_tuned_beside_an_untuned_model():
    more = "    search_space = {'sign': [-1, 1]}\n    def __init__(self, sign=1): self.sign = sign\n"
    model = plug_in(f"self.sign * {COUNTS}", more + "    deterministic = True\n")
    options = {"trials": 4, "metrics": "average_popularity", "objective": "average_popularity"}
    result = bench.compare(dataset="ratings.csv", algorithms=[model, "popularity"], **options)
    chosen = [(row["settings"], row["budget"]) for row in result.to_dict()["algorithms"]]
    assert chosen == [({"sign": -1}, 4), ({}, 0)]
    assert "popularity (untuned)" in str(result)


def test_tune_trains_with_what_it_shows(stored):
    more = "    search_space = {'share': {'low': 0, 'high': 1}}\n    def __init__(self, share=0.5): pass\n"
    trials = bench.tune(algorithm=plug_in(more=more), trials=3, **SMALL).trials
    trained = {float(run.params["algorithm.share"]) for run in stored(experiment="tune", kind="evaluation")}
    assert trials["share"][0] == 0.5
    assert trained == set(trials["share"])


def test_every_fit_of_a_study_gets_validate(stored):
    source = MOST_RATED.replace("train):", "train, log, validate):")
    source = source.replace("axis=0)", "axis=0)\n        log(1, score=validate())")
    source += "    search_space = {'patience': [2]}\n    def __init__(self, patience=2): pass\n"
    Path("mine.py").write_text(source)
    bench.tune(algorithm="mine.py:MostRated", trials=1, **SMALL)
    assert [run.values["epoch/score"] > 0 for run in stored(kind="fit")] == [True, True]


def test_tune_tests_its_objective():
    assert "hit_rate@10" in bench.tune(algorithm="ease", trials=1, objective="hit_rate", **SMALL).metrics
