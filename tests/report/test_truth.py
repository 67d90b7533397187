"""The report says what is so, and answers a reader's first questions."""

import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import bench
from bench.cli.main import main
from bench.report.drawing import as_image
from tests.helpers import MOST_RATED, ROOT, in_a_new_folder
from tests.tracking.users import write_generated_ml_100k

pytestmark = pytest.mark.slow

SMALL = {"dataset": "ratings.csv", "metrics": "ndcg"}


def delete(*run_ids):
    from mlflow import MlflowClient

    for run_id in run_ids:
        MlflowClient(f"sqlite:///{Path('results/mlflow.db').resolve()}").delete_run(run_id)


@pytest.mark.parametrize("seed", [0, 1])
def test_no_number_of_a_deleted_run_stays(seed, workspace, monkeypatch, stored):
    write_generated_ml_100k(seed=3)
    monkeypatch.setenv("RECSYS_BENCH_DATA", ".")
    bench.reproduce(tables=[9], algorithms=["sar", "als", "svd"])
    bench.compare(algorithms=["ease", "itemknn", "puresvd", "popularity"], **SMALL)
    bench.tune("split.seed=5", algorithm="rp3beta", trials=3, **SMALL)
    for split_seed in (6, 7):
        bench.run(f"split.seed={split_seed}", algorithm="ease", **SMALL)
    bench.write_report(export=["latex"])
    evaluations = sorted(stored(kind="evaluation"), key=lambda run: run.name + run.params["split.seed"])
    going = [run for run, draw in zip(evaluations, np.random.default_rng(seed).random(99), strict=False) if draw < 0.5]
    delete(*(run.run_id for run in going))
    drawn = []

    def draw_and_note(plot, *arguments, **options):
        drawn.append(repr(plot.draw.args))
        return as_image(plot, *arguments, **options)

    monkeypatch.setattr("bench.report.figures.as_image", draw_and_note)
    shutil.rmtree(workspace / ".plots")
    report = bench.write_report(export=["latex"])
    files = [report.path, *workspace.glob("tables/*.*"), *workspace.glob("export/*.tex")]
    text = " ".join([*(re.sub(r'src="data:[^"]+', "", path.read_text()) for path in files), *drawn])
    kept = {run.metrics["ndcg@10"] for run in evaluations if run not in going}
    gone = {run.metrics["ndcg@10"] for run in going} - kept
    assert len(gone) > 2 and [run for run in going if run.run_id in text] == []
    assert [value for value in gone if f"{value:.4f}" in re.findall(r"0\.\d+", text) or str(value)[:12] in text] == []
    assert any(f"{value:.4f}" in text for value in kept)


def test_a_deleted_standard_run_is_not_shown_as_the_same(workspace, monkeypatch, stored):
    write_generated_ml_100k()
    monkeypatch.setenv("RECSYS_BENCH_DATA", ".")
    bench.reproduce(tables=[9, 10], algorithms=["sar"])
    delete(stored(convention="standard")[0].run_id)
    text = bench.write_report().path.read_text()
    assert ">no run<" in text and "ml-1m.zip is not on disk" in text


@pytest.fixture(scope="module")
def busy(tmp_path_factory, empty_workspace):
    """The page and the fits of a workspace in which many commands have run."""
    with in_a_new_folder(tmp_path_factory, empty_workspace):
        Path("bad.py").write_text(MOST_RATED.replace("self.counts = ", "self.counts = 1 / 0 * "))
        assert main(["run", "-m", "dataset=ratings.csv", "algorithm=ease", "algorithm.regularization=1,10"]) == 0
        assert main(["compare", "dataset=ratings.csv", "algorithms=[ease,popularity,bad.py:MostRated]", "seeds=1"]) == 1
        bench.compare(algorithms=["popularity", "my_model.py:MostRated"], seeds=1, **SMALL)
        tuned = bench.tune(algorithm="ease", trials=2, **SMALL)
        log = ROOT / "examples/generated_events.csv"
        bench.abtest(path=log, outcomes=["ctr", "churn@1"])
        bench.abtest(path=log, outcomes="ctr", change_date="2024-01-15")
        return SimpleNamespace(page=bench.write_report().path.read_text(), tuned=tuned, fits=bench.runs(kind="fit"))


@pytest.mark.parametrize(
    "answer",
    [
        "ease on ratings.csv (regularization=1)",
        "ease is ahead of popularity on ndcg@10",
        "Nobody is clearly ahead",
        "MostRated takes no part",
        "ZeroDivisionError",
        "Before and after 2024-01-15",
        "Lower is better",
    ],
)
def test_the_page_answers_a_first_question(busy, answer):
    assert answer in busy.page


def test_the_page_names_the_best_trial(busy):
    assert f"The best of 2 trials is regularization={busy.tuned.best['regularization']:.4g}" in busy.page


def test_the_page_links_to_the_tuned_fit(busy):
    assert f"/runs/{busy.tuned.to_dict()['fit_run_id']}?workflowType=machine_learning" in busy.page


def test_fits_of_a_sweep_are_named_by_their_settings(busy):
    assert "(regularization=10)" in " ".join(busy.fits["name"])
