"""Nothing is computed twice, single threads share the cores, and curves arrive while a fit runs."""

import time
from pathlib import Path

import pytest

import bench
from bench.execution.executors import local
from bench.tracking.opening import open_store
from tests.helpers import MOST_RATED, start

pytestmark = pytest.mark.usefixtures("workspace")


SMALL = {"dataset": "ratings.csv", "metrics": "ndcg"}


def test_a_repeated_comparison_is_the_stored_one_until_a_part_changes_or_goes(stored):
    options = {"algorithms": ["ease", "my_model.py:MostRated"], "seeds": 2, "trials": 2, **SMALL}
    first, runs = bench.compare(**options), len(stored(None))
    assert bench.compare(**options).to_dict() == first.to_dict() and len(stored(None)) == runs
    Path("my_model.py").write_text(MOST_RATED.replace("np.tile", "-np.tile"))
    edited = bench.compare(**options)
    assert edited.results["mean"][1] != first.results["mean"][1]
    bench.runs(id=edited.to_dict()["algorithms"][0]["run_ids"], delete=True, confirm=True)
    assert bench.compare(**options).run_id not in (first.run_id, edited.run_id)


def test_an_unchanged_plot_is_not_drawn_again(monkeypatch):
    bench.run(**SMALL)
    page = bench.write_report().path.read_text()
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", None)
    assert bench.write_report().path.read_text() == page and "<img" in page


def test_fits_side_by_side_give_the_same_digits_and_a_crash_fails_alone(monkeypatch, stored):
    monkeypatch.setattr(local, "_WORTH_A_PROCESS", 0)
    monkeypatch.setattr(local, "cores", lambda: 2)
    crash = "    single_threaded = True\n    def __init__(self):\n        import os\n        os._exit(1)\n"
    Path("my_model.py").write_text(MOST_RATED + crash)
    models = [{"name": name, "epochs": 3} for name in ("svd", "bpr")]
    options = {"seeds": 2, "threads": 2, "force": True, **SMALL}
    with pytest.raises(bench.RunError, match="killed 2 workers") as raised:
        bench.compare(algorithms=[*models, {"name": "my_model.py:MostRated"}], **options)
    assert {own.tags["side_by_side"] for own in stored(kind="fit")} == {"2"}
    assert raised.value.result.results.equals(bench.compare(algorithms=models, executor="serial", **options).results)


def test_a_killed_fit_leaves_its_curve(stored):
    source = MOST_RATED.replace(
        "train):",
        "train, log):\n        log(1, loss=0.5)\n        log(2, loss=0.25)\n        __import__('time').sleep(300)",
    )
    Path("my_model.py").write_text(source)
    with start("run", "dataset=ratings.csv", "algorithm=my_model.py:MostRated") as process:
        while not any("epoch/loss" in own.values for own in stored("RUNNING")):
            assert process.poll() is None
            time.sleep(0.5)
        process.kill()
    with open_store("results") as store:
        (record,) = store.search(None)
        assert record.status == "KILLED" and store.history(record, "epoch/loss") == [(1, 0.5), (2, 0.25)]


def test_pruning_drops_the_worse_trials_early_and_is_recorded(stored):
    result = bench.compare(algorithms=[{"name": "als", "epochs": 10}], trials=6, prune=True, seeds=1, **SMALL)
    (study,), epochs = (
        stored(kind="study"),
        [own.params["algorithm.epochs"] for own in stored(experiment="tune", kind="evaluation")],
    )
    pruned = int(study.values["count/pruned"])
    assert (
        0 < pruned < 6 and sorted(epochs) == ["10"] * (6 - pruned) + ["2"] * 6 and f"6 ({pruned} pruned)" in str(result)
    )
    assert (
        study.tags["version.optuna"]
        and study.params["sampler.n_startup_trials"] == "8"
        and "factors=" in study.tags["best"]
    )
