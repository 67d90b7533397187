"""The report says what is so, and answers a reader's first questions."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import bench
from bench.report import page
from tests.helpers import MOST_RATED, ROOT, generated_ratings

pytestmark = pytest.mark.usefixtures("workspace")


SMALL = {"dataset": "ratings.csv", "metrics": "ndcg"}


def delete(*run_ids):
    from mlflow import MlflowClient

    for run_id in run_ids:
        MlflowClient(f"sqlite:///{Path('results/mlflow.db').resolve()}").delete_run(run_id)


@pytest.mark.parametrize("seed", [0, 1])
def test_no_number_of_a_deleted_run_stays(seed, workspace, monkeypatch, stored):
    Path("ml-100k").mkdir()
    generated_ratings(seed=3).to_csv("ml-100k/u.data", sep="\t", header=False, index=False)
    monkeypatch.setenv("RECSYS_BENCH_DATA", ".")
    bench.reproduce(tables=[9], algorithms=["sar", "als", "svd"])
    bench.compare(algorithms=["ease", "itemknn", "puresvd", "popularity"], **SMALL)
    bench.tune("split.seed=5", algorithm="rp3beta", trials=3, **SMALL)
    for split_seed in (6, 7):
        bench.run(f"split.seed={split_seed}", algorithm="ease", **SMALL)
    bench.write_report(export=["latex"])
    evaluations = sorted(stored(kind="evaluation"), key=lambda own: own.name + own.params["split.seed"])
    going = [own for own, draw in zip(evaluations, np.random.default_rng(seed).random(99), strict=False) if draw < 0.5]
    delete(*(own.run_id for own in going))
    drawn, image = [], page.as_image
    monkeypatch.setattr(
        page, "as_image", lambda plot, *rest, **more: drawn.append(repr(plot.draw.args)) or image(plot, *rest, **more)
    )
    shutil.rmtree(workspace / ".plots")
    report = bench.write_report(export=["latex"])
    files = [report.path, *workspace.glob("tables/*.*"), *workspace.glob("export/*.tex")]
    text = " ".join([*(re.sub(r'src="data:[^"]+', "", path.read_text()) for path in files), *drawn])
    kept = {own.metrics["ndcg@10"] for own in evaluations if own not in going}
    gone = {own.metrics["ndcg@10"] for own in going} - kept
    assert len(gone) > 2 and [own for own in going if own.run_id in text] == []
    assert [value for value in gone if f"{value:.4f}" in re.findall(r"0\.\d+", text) or str(value)[:12] in text] == []
    assert any(f"{value:.4f}" in text for value in kept)


def test_a_deleted_standard_run_is_not_shown_as_the_same(workspace, monkeypatch, stored):
    Path("ml-100k").mkdir()
    generated_ratings().to_csv("ml-100k/u.data", sep="\t", header=False, index=False)
    monkeypatch.setenv("RECSYS_BENCH_DATA", ".")
    bench.reproduce(tables=[9, 10], algorithms=["sar"])
    delete(stored(convention="standard")[0].run_id)
    text = bench.write_report().path.read_text()
    assert ">no run<" in text and "ml-1m.zip is not on disk" in text


def test_the_first_questions(cli, workspace):
    Path("bad.py").write_text(MOST_RATED.replace("self.counts = ", "self.counts = 1 / 0 * "))
    cli("run", "-m", "dataset=ratings.csv", "algorithm=ease", "algorithm.regularization=1,10")
    cli("compare", "dataset=ratings.csv", "algorithms=[ease,popularity,bad.py:MostRated]", "seeds=1", status=1)
    bench.compare(algorithms=["popularity", "my_model.py:MostRated"], seeds=1, **SMALL)
    tuned = bench.tune(algorithm="ease", trials=2, **SMALL)
    log = ROOT / "examples/generated_events.csv"
    bench.abtest(path=log, outcomes=["ctr", "churn@1"])
    bench.abtest(path=log, outcomes="ctr", change_date="2024-01-15")
    text = bench.write_report().path.read_text()
    for part in (
        "ease on ratings.csv (regularization=1)",
        "ease is ahead of popularity on ndcg@10",
        "Nobody is clearly ahead",
        "MostRated takes no part",
        "ZeroDivisionError",
        f"The best of 2 trials is regularization={tuned.best['regularization']:.4g}",
        "Before and after 2024-01-15",
        "Lower is better",
        f"/runs/{tuned.to_dict()['fit_run_id']}?workflowType=machine_learning",
    ):
        assert part in text
    assert "(regularization=10)" in " ".join(bench.runs(kind="fit")["name"])
