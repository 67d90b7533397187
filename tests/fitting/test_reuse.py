"""Nothing is trained twice, and nothing stale is reused."""

import inspect
import runpy
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from pprint import pformat

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bench
from bench.data.interactions import Interactions
from bench.evaluation.of_fit import evaluate_fit
from bench.fitting.key import model_digest
from bench.metrics import ranking
from bench.support import source_digests as tracing
from tests.helpers import MOST_RATED, algorithm, generated_ratings, signed_model, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("workspace")]


def run(*overrides, **options):
    return bench.run("dataset=ratings.csv", "algorithm=als", "metrics=[ndcg,rmse]", *overrides, **options)


def test_what_is_no_part_of_the_key(stored):
    first = run()
    assert not first.reused and run().run_id == first.run_id
    shutil.copy("ratings.csv", "moved.csv")
    for override in (
        "k=100",
        "convention=paper",
        "metrics=all",
        "relevance_threshold=4",
        "dataset=moved.csv",
        "threads=1",
    ):
        again = run(override)
        assert again.reused and (again.run_id != first.run_id or override == "threads=1"), override
    assert len(stored(kind="fit")) == 1


def test_what_is_part_of_the_key():
    run()
    for override in ("seed=0", "split.seed=0", "algorithm.factors=3", "dataset.min_rating=2", "force=true", "k=101"):
        assert not run(override).reused, override
    generated_ratings(seed=1).to_csv("ratings.csv", index=False)
    assert not run().reused


def test_a_deterministic_model_ignores_the_seed():
    run("algorithm=ease", "metrics=ndcg")
    assert run("algorithm=ease", "metrics=ndcg", "seed=7").reused


def test_threads_are_part_of_the_key_where_they_change_the_result():
    assert not run("algorithm=ease", "metrics=ndcg", "threads=1").reused
    assert not run("algorithm=ease", "metrics=ndcg", "threads=2").reused
    assert run("algorithm=ease", "metrics=ndcg", "threads=1").reused


def test_a_setting_that_names_a_file_counts_by_content():
    Path("my_model.py").write_text(MOST_RATED + "\n    def __init__(self, path): pass\n")

    def reused(name, content):
        Path(name).write_text(content)
        return bench.run("dataset=ratings.csv", "algorithm=my_model.py:MostRated", f"algorithm.path={name}").reused

    assert not reused("a.txt", "1")
    assert reused("a.txt", "1")
    assert not reused("b.txt", "1")
    assert not reused("a.txt", "2")


@pytest.mark.parametrize("where", ["top", "in_fit"])
def test_an_upgrade_of_a_library_that_it_loads_retrains(monkeypatch, where):
    write({"model.py": signed_model("1", **{where: "import tabulate"})})
    assert [run("algorithm=model.py:Signed", "metrics=ndcg").reused for _ in range(2)] == [False, True]
    version = tracing.library_version
    monkeypatch.setattr(tracing, "library_version", lambda name: "99" if name == "tabulate" else version(name))
    assert not run("algorithm=model.py:Signed", "metrics=ndcg").reused


def test_an_edited_metric_is_computed_again_without_training():
    def first_is_even(remainder):
        Path("mine.py").write_text(
            f"def even(recommended, relevant, k):\n    return (int(recommended[0]) % 2 == {remainder}) * k\n"
        )
        return run("metrics=[mine.py:even,ranking]", "k=1")

    first, second = first_is_even(0), first_is_even(1)
    assert second.reused and first.metrics["even@1"] + second.metrics["even@1"] == pytest.approx(1)
    assert first.metrics["even@1"] != second.metrics["even@1"] and "ndcg@1" in first.metrics


def test_a_class_in_memory_is_never_reused():
    model = runpy.run_path("my_model.py")["MostRated"]
    results = [bench.run(dataset=pd.read_csv("ratings.csv"), algorithm=model) for _ in range(2)]
    assert [result.reused for result in results] == [False, False]
    assert results[0].metrics == bench.run(dataset="ratings.csv").metrics


def test_what_mlflow_holds():
    from mlflow import MlflowClient

    result = run()
    client = MlflowClient(f"sqlite:///{Path('results/mlflow.db').resolve()}")
    evaluation = client.get_run(result.run_id)
    data, fit = evaluation.data, client.get_run(evaluation.data.tags["fit_run_id"])
    assert data.metrics["ndcg_at_10"] == result.metrics["ndcg@10"] == pytest.approx(result.per_user["ndcg@10"].mean())
    assert {
        "time/train_seconds",
        "time/predict_seconds",
        "time/recommend_seconds",
        "memory/peak_mb",
    } <= data.metrics.keys()
    assert fit.data.params.items() <= data.params.items() and data.params["algorithm.factors"] == "10"
    assert {"version.numba", "hardware", "dataset", "algorithm", "seed"} <= data.tags.keys()
    assert evaluation.inputs.dataset_inputs[0].dataset.digest == data.params["data_digest"][:12]
    assert len(client.get_metric_history(fit.info.run_id, "epoch/training_rmse")) == 20
    bench.write_report()
    contexts = [data_input.tags[0].value for data_input in fit.inputs.dataset_inputs if data_input.tags]
    assert sorted(contexts) == ["testing", "training"]
    names = {artifact.path for artifact in client.list_artifacts(result.run_id)}
    assert {"config.json", "lists.parquet", "per_user.parquet", "sample_lists.json", "metrics-by-k.png"} <= names
    assert sorted(path.name for path in Path().iterdir()) == ["my_model.py", "ratings.csv", "results"]


@pytest.mark.parametrize(
    "edited", ["elsewhere/far_helper.py", "vectors/a.txt"], ids=["a module on sys.path", "a default folder"]
)
def test_an_edit_of_a_file_that_no_setting_names_retrains(monkeypatch, edited):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    imports = "import os, sys\nsys.path.insert(0, os.path.abspath('elsewhere'))\nimport far_helper\n"
    constructor = "\n    def __init__(self, folder='vectors', mark='.'): pass\n"
    write({"elsewhere/far_helper.py": "", "vectors/a.txt": "", "my_model.py": imports + MOST_RATED + constructor})

    def reused():
        return bench.run("dataset=ratings.csv", "algorithm=my_model.py:MostRated", "metrics=ndcg").reused

    assert [reused(), reused()] == [False, True]
    Path(edited).write_text("EDITED = 1")
    assert not reused()


@pytest.mark.parametrize(
    ("function", "is_trained"),
    [(ranking.ndcg, False), (evaluate_fit, False), (Interactions.take, True)],
    ids=["a metric", "what the metrics are shown", "what a model is shown"],
)
def test_an_edit_of_our_source_redoes_what_it_decides(monkeypatch, function, is_trained):
    first = run()
    edited = Path(inspect.getfile(function)).read_bytes()
    digest_of = tracing.syntax_digest
    with monkeypatch.context() as patch:
        patch.setattr(tracing, "syntax_digest", lambda source: "edited" if source == edited else digest_of(source))
        tracing.source_of.cache_clear()
        again = run()
    tracing.source_of.cache_clear()
    assert again.reused != is_trained and again.run_id != first.run_id


_TEXTS = st.sampled_from(["bpr", "warp", "1", "true", "null", ""])
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | st.sampled_from([0.5, 1.0]) | _TEXTS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_TEXTS | st.just(1), inner, max_size=2),
    max_leaves=3,
)


@pytest.fixture
def plug_in(workspace):
    return algorithm("my_model.py:MostRated")


@given(values=st.lists(_VALUES, min_size=10, max_size=10, unique_by=lambda value: pformat(value)))
def test_different_settings_have_different_keys(plug_in, values):
    for name in ("bpr", "warp", "1"):
        Path(name).mkdir(exist_ok=True)
    keys = [model_digest(replace(plug_in, settings={"loss": value})) for value in [*values, values[0]]]
    assert len(set(keys)) == len(values) and keys[0] == keys[-1]


def test_one_fit_serves_both_orders_of_ties():
    options = {"dataset": "ratings.csv", "algorithm": "popularity", "metrics": ["ndcg", "r_precision"], "k": 3}
    seeded = bench.run(**options, keep_model=True)
    by_id = bench.run(**options, ties="id")
    unseen = seeded.model.recommend(1, k=100)
    counts = dict(zip(unseen["item"], unseen["score"], strict=True))
    expected = sorted(counts, key=lambda item: (-counts[item], int(item)))[:3]
    assert by_id.reused and by_id.metrics != seeded.metrics
    assert list(by_id.recommendations.query("user == '1'")["item"]) == expected
