"""Nothing is computed twice, and poor trials are not trained to their end."""

from pathlib import Path
from types import SimpleNamespace

import pytest

import bench
from bench.tracking.mlflow_store import MlflowStore
from tests.execution.scenarios import SMALL, in_new_workspace, stored_runs
from tests.helpers import MOST_RATED

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def comparisons(tmp_path_factory, empty_workspace):
    """One comparison: at first, repeated, after an edit of its plug-in, and after some of its runs were deleted."""
    options = {"algorithms": ["ease", "my_model.py:MostRated"], "seeds": 2, "trials": 2, **SMALL}
    with in_new_workspace(tmp_path_factory, empty_workspace):
        first = bench.compare(**options)
        runs_at_first = len(stored_runs(None))
        repeated = bench.compare(**options)
        added_runs = len(stored_runs(None)) - runs_at_first
        Path("my_model.py").write_text(MOST_RATED.replace("np.tile", "-np.tile"))
        edited = bench.compare(**options)
        bench.runs(id=edited.to_dict()["algorithms"][0]["run_ids"], delete=True, confirm=True)
        rebuilt = bench.compare(**options)
    return SimpleNamespace(first=first, repeated=repeated, added_runs=added_runs, edited=edited, rebuilt=rebuilt)


def test_a_repeated_comparison_is_the_stored_one(comparisons):
    assert comparisons.repeated.to_dict() == comparisons.first.to_dict()
    assert comparisons.added_runs == 0


def test_a_comparison_follows_an_edit_of_its_plug_in(comparisons):
    assert comparisons.edited.results["mean"][1] != comparisons.first.results["mean"][1]


def test_a_comparison_is_made_anew_once_a_run_of_it_is_deleted(comparisons):
    assert comparisons.rebuilt.run_id not in (comparisons.first.run_id, comparisons.edited.run_id)


def test_an_unchanged_plot_is_not_drawn_again(workspace, monkeypatch):
    bench.run(**SMALL)
    page = bench.write_report().path.read_text()
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", None)
    assert "<img" in page
    assert bench.write_report().path.read_text() == page


@pytest.fixture(scope="module")
def pruning(tmp_path_factory, empty_workspace):
    """Six trials of ten epochs, with pruning."""
    with in_new_workspace(tmp_path_factory, empty_workspace):
        result = bench.compare(algorithms=[{"name": "als", "epochs": 10}], trials=6, prune=True, seeds=1, **SMALL)
        (study,) = stored_runs(kind="study")
        trials = stored_runs(experiment="tune", kind="evaluation")
        return SimpleNamespace(text=str(result), study=study, trials=trials, pruned=int(study.values["count/pruned"]))


def test_pruning_drops_the_worse_trials_early(pruning):
    assert 0 < pruning.pruned < 6
    epochs = sorted(trial.params["algorithm.epochs"] for trial in pruning.trials)
    assert epochs == ["10"] * (6 - pruning.pruned) + ["2"] * 6


def test_the_table_counts_the_pruned_trials(pruning):
    assert f"6 ({pruning.pruned} pruned)" in pruning.text


def test_a_study_records_how_it_searched(pruning):
    assert pruning.study.tags["version.optuna"]
    assert pruning.study.params["sampler.n_startup_trials"] == "8"
    assert "factors=" in pruning.study.tags["best"]


@pytest.mark.slow
def test_a_new_comparison_reads_no_curve_of_an_earlier_one(workspace, monkeypatch):
    first = bench.compare(dataset="ratings.csv", algorithms=["ease", "popularity"])
    figures = (workspace / "report.html").read_text().count("<figure>")
    history, read = MlflowStore.history, set()
    monkeypatch.setattr(
        MlflowStore, "history", lambda store, run, name: read.add(run.run_id) or history(store, run, name)
    )
    bench.compare(dataset="ratings.csv", algorithms=["itemknn", "popularity"])
    earlier = {run_id for model in first.to_dict()["algorithms"] for run_id in model["run_ids"]}
    assert read and not read & earlier and (workspace / "report.html").read_text().count("<figure>") == 2 * figures
