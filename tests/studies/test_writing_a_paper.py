"""Sensitivity, ablations and data sets with their own parts, each held against single runs."""

import runpy
from pathlib import Path

import pytest

import bench
from tests.helpers import generated_ratings, write

pytestmark = pytest.mark.slow

SMALL = {"dataset": "ratings.csv", "metrics": "ndcg"}
LAYERS = """
import numpy as np

class Layers:
    deterministic = True

    def __init__(self, power=1.0, sizes=(2, 3), bands=None):
        self.power = power

    def fit(self, train):
        self.counts = train.matrix.getnnz(axis=0) * self.power

    def score(self, users):
        return self.counts[None]
"""


def means(comparison):
    return {(row.dataset, row.algorithm): row.mean for row in comparison.results.itertuples()}


def settings_by_label(comparison):
    return {model["algorithm"]: model["settings"] for model in comparison.to_dict()["algorithms"]}


def test_a_list_of_values_gives_a_row_for_each_and_a_plot(workspace):
    comparison = bench.compare(algorithms=[{"name": "ease", "regularization": [1000, 1]}, "popularity"], **SMALL)
    for value in (1, 1000):
        alone = bench.run(algorithm={"name": "ease", "regularization": value}, **SMALL).metrics["ndcg@10"]
        assert means(comparison)["ratings.csv", f"ease (regularization={value})"] == alone
    assert (
        "nDCG@10 against regularization on ratings.csv, with 95% intervals" in (workspace / "report.html").read_text()
    )
    assert bench.reproduce(paper=comparison.folder).verdicts["exact"] == 3


@pytest.mark.parametrize(
    ("entry", "rows"),
    [
        ({"power": [1, -1]}, 2),
        ({"power": [1, -1], "sizes": [[1], [1, 2]], "vary": ["power", "sizes"]}, 4),
        ({"name": "svd", "rating_scale": [1, 5]}, 1),
        ({"name": "ncf", "layers": [[8, 4], [16, 8]], "patience": [1, 2, 3]}, 6),
        ({"sizes": [4, 5, 6]}, 1),
        ({"bands": [1, 2]}, 1),
        ({"bands": [1, 2], "vary": "bands"}, 2),
        ({"power": [1, -1], "vary": False}, 1),
    ],
)
def test_a_list_that_could_be_one_value_stays_one(entry, rows, workspace):
    write({"layers.py": LAYERS})
    planned = bench.compare(algorithms=[{"name": "layers.py:Layers", **entry}], seeds=1, dry_run=True, **SMALL)
    assert len(planned.train) == rows


def test_an_ablation_takes_the_full_models_tuned_settings(workspace, stored):
    algorithms = [
        {"name": "rp3beta", "label": "full", "neighbors": 7},
        {"label": "no penalty", "settings_from": "full", "beta": 0},
    ]
    comparison = bench.compare(algorithms=algorithms, trials=6, force=True, **SMALL)
    full, ablation = settings_by_label(comparison).values()
    tuned = bench.tune(algorithm={"name": "rp3beta", "neighbors": 7}, trials=6, **SMALL).best
    assert tuned.items() <= full.items() and full["beta"] != 0 and ablation == full | {"beta": 0}
    assert len(stored(kind="study")) == 1
    assert "those of full" in str(comparison) and "(untuned)" not in str(comparison)


def test_an_ablation_over_several_splits_is_reproduced(workspace):
    algorithms = ["rp3beta", {"label": "no penalty", "settings_from": "rp3beta", "beta": 0}]
    comparison = bench.compare(algorithms=algorithms, trials=3, splits=2, split="per_user", **SMALL)
    full, ablation = (model["settings_by_split"] for model in comparison.to_dict()["algorithms"])
    assert ablation == [settings | {"beta": 0} for settings in full]
    assert bench.reproduce(paper=comparison.folder).verdicts["exact"] == 2


@pytest.mark.parametrize(
    ("entry", "message"),
    [({"settings_from": "eas"}, "Did you mean 'ease'"), ({"settings_from": "ease", "trials": 2}, "takes no trials")],
)
def test_a_bad_ablation_is_refused(entry, message, workspace):
    with pytest.raises(bench.InputError, match=message):
        bench.compare(algorithms=["ease", {"label": "other", **entry}], **SMALL)


def write_parts(folder, seed):
    """As LightGCN's files: a line for each user, and then their items."""
    ratings = generated_ratings(seed=seed)
    Path(folder).mkdir(exist_ok=True)
    for name, rows in (("train", ratings[ratings.index % 4 > 0]), ("test", ratings[::4])):
        lines = [" ".join(map(str, [user, *items])) for user, items in rows.groupby("user")["item"]]
        Path(folder, f"{name}.txt").write_text("\n".join(lines) + "\n")
    return {"train": f"{folder}/train.txt", "test": f"{folder}/test.txt"}


def test_each_data_set_brings_its_own_parts_and_settings(workspace):
    first, second = write_parts("books", 1), write_parts("films", 2)
    comparison = bench.compare(
        datasets=[first, second, {"path": "ratings.csv", "split": "per_user"}],
        algorithms=["ease"],
        on_dataset={"films": {"ease": {"regularization": 2}}},
        metrics="ndcg",
    )
    runs = {
        "books": bench.run(split=first, algorithm="ease"),
        "films": bench.run(split=second, algorithm={"name": "ease", "regularization": 2}),
        "ratings.csv": bench.run(split="per_user", algorithm="ease", **SMALL),
    }
    assert means(comparison) == {(title, "ease"): run.metrics["ndcg@10"] for title, run in runs.items()}
    assert bench.reproduce(paper=comparison.folder).verdicts["exact"] == 3


@pytest.mark.parametrize(
    "data",
    [
        "datasets: [{label: Books, train: train.txt, test: test.txt}]",
        "datasets: [{train: train.txt, test: test.txt}]",
        "dataset: {train: train.txt, test: test.txt}",
        "split: {train: train.txt, test: test.txt}",
        "split: {name: files, train: train.txt, test: test.txt}",
    ],
)
def test_a_paper_file_for_two_parts_runs_as_first_written(data, workspace):
    parts = write_parts("paper", 1)
    values = bench.run(split=parts, algorithm="ease", metrics=["hit_rate", "ndcg"], k=20).metrics
    rows = [f"1,Books,EASE,HR@20,{values['hit_rate@20']:.4f}", f"1,Books,EASE,NDCG@20,{values['ndcg@20']:.4f}"]
    write(
        {
            "paper/paper.yaml": f"title: T\npublished: p.csv\ntables: [{{table: 1, {data}, algorithms: [ease]}}]\n",
            "paper/p.csv": "\n".join(["table,dataset,subject,metric,published", *rows]),
        }
    )
    assert bench.reproduce(paper="paper/paper.yaml").cells["verdict"].tolist() == ["exact", "exact"]


def test_a_printed_model_without_code_is_not_run(workspace):
    table = "{table: 1, datasets: [ratings.csv], algorithms: [ease, {name: 'theirs.py:Model', label: Theirs}]}"
    rows = [f"1,ratings.csv,{subject},ndcg@10,0.9000" for subject in ("ease", "Theirs", "NGCF")]
    write(
        {
            "paper.yaml": f"title: T\npublished: p.csv\ntables: [{table}]\n",
            "p.csv": "\n".join(["table,dataset,subject,metric,published", *rows]),
        }
    )
    cells = bench.reproduce(paper="paper.yaml").cells.set_index("subject")
    assert cells["verdict"].tolist() == ["differs", "not-run", "not-run"]
    assert "theirs.py" in cells.loc["Theirs", "reason"] and "no entry" in cells.loc["NGCF", "reason"]


GATED = """
class Full:
    deterministic = True

    def __init__(self, size, gate=True, file="a.txt"):
        self.sign = 1 if gate else -1

    def fit(self, train):
        self.counts = train.matrix.getnnz(axis=0) * self.sign

    def score(self, users):
        return self.counts[None]

class NoGate(Full):
    def __init__(self, size, gate=False):
        super().__init__(size, gate)
"""


def test_an_ablation_of_another_class_keeps_its_own_defaults(workspace):
    write({"gated.py": GATED})
    algorithms = [{"name": "gated.py:Full", "size": 3}, {"name": "gated.py:NoGate", "settings_from": "Full"}]
    assert settings_by_label(bench.compare(algorithms=algorithms, seeds=1, **SMALL))["gated.py:NoGate"] == {
        "size": 3,
        "gate": False,
    }


def test_an_ablation_of_a_class_that_is_passed_as_an_object(workspace):
    write({"gated.py": GATED})
    algorithms = [
        {"name": runpy.run_path("gated.py")["Full"], "size": 3},
        {"label": "off", "settings_from": "Full", "gate": False},
    ]
    full, ablation = bench.compare(algorithms=algorithms, **SMALL).results["mean"]
    assert ablation < full == bench.run(algorithm="popularity", **SMALL).metrics["ndcg@10"]


def test_a_list_of_files_puts_no_path_into_a_label(workspace):
    write({"gated.py": GATED, "a.txt": "a", "b.txt": "b"})
    files = [str(Path(name).resolve()) for name in ("a.txt", "b.txt")]
    comparison = bench.compare(algorithms=[{"name": "gated.py:Full", "size": 3, "file": files}], **SMALL)
    assert comparison.results["algorithm"].tolist() == ["Full (file=a.txt)", "Full (file=b.txt)"]
    assert str(Path.cwd()) not in (comparison.folder / "paper.yaml").read_text()


def test_the_studys_seed_reaches_a_data_sets_own_split(workspace):
    keys = {"datasets": [{"path": "ratings.csv", "split": "per_user"}], "algorithms": ["ease"], "metrics": "ndcg"}
    alone = bench.run("split.seed=7", split="per_user", algorithm="ease", **SMALL).metrics["ndcg@10"]
    assert bench.compare("split.seed=7", **keys).results["mean"].tolist() == [alone]
    with pytest.raises(bench.InputError, match="split=kfold would have no effect"):
        bench.compare(split="kfold", **keys)


def test_the_table_says_where_a_model_was_not_tuned(workspace):
    datasets = [{"path": "ratings.csv", "label": label} for label in ("first", "second")]
    fixed = {"second": {"ease": {"regularization": 5}}}
    comparison = bench.compare(
        datasets=datasets, algorithms=["ease", "puresvd"], trials=2, on_dataset=fixed, metrics="ndcg"
    )
    assert "ease (untuned on second)" in (comparison.folder / "table.tex").read_text()
