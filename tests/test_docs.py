"""The commands and code that the docs show are run, on small generated stand-ins for the data."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import bench
from bench.metrics.settings import MEASURES
from perf.generate import events
from tests.helpers import ROOT, generated_ratings

PAGES = sorted([ROOT / "README.md", *(ROOT / "docs").glob("*.md")])
_SMALL_BUDGETS = {"compare": ["seeds=2"], "tune": ["trials=2"]}


_FIGURES = {
    **dict.fromkeys(("run", "tune", "evaluate"), lambda document: [own or 0 for own in document["metrics"].values()]),
    "compare": lambda document: [row["mean"] for row in document["results"]],
    "reproduce": lambda document: [cell["value"] or 0 for cell in document["cells"]],
    "similarity": lambda document: document["auc"].values(),
    "abtest": lambda document: [mean or 0 for own in document["outcomes"] for mean in own["means"].values()],
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = (line for block in blocks(page, "sh") for line in block.splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("recsys-bench ")]


@pytest.fixture
def stand_ins(workspace, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", "examples")
    ratings = generated_ratings()
    for folder in ("ml-100k", "ml-latest-small"):
        Path(folder).mkdir()
    ratings.to_csv("ml-100k/u.data", sep="\t", header=False, index=False)
    ratings.to_csv("ml-latest-small/ratings.csv", index=False)
    graph = sparse.random(60, 60, 0.1, "csr", random_state=0)
    np.savez(
        "amazon_electronics_photo.npz",
        adj_data=graph.data,
        adj_indices=graph.indices,
        adj_indptr=graph.indptr,
        adj_shape=graph.shape,
    )
    files = {
        "train": ratings[::2],
        "test": ratings[1::2],
        "lists": ratings,
        "other": ratings[::3],
        "predicted": ratings,
    }
    for name, frame in files.items():
        frame.to_csv(f"{name}.csv", index=False)
    monkeypatch.setenv("RECSYS_BENCH_DATA", str(tmp_path))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands(page) or blocks(page, "python")], ids=lambda page: page.name
)
def test_what_a_page_shows_runs(page, stand_ins, cli, capsys):
    for arguments in commands(page):
        is_tuned = any(argument.startswith(("trials=", "study=")) for argument in arguments)
        budgets = [*_SMALL_BUDGETS.get(arguments[0], []), *["trials=1"] * is_tuned]
        finished = cli(*arguments, *budgets, *["format=json"] * ("--cfg" not in arguments))
        if arguments[0] in _FIGURES and not {"--cfg", "dry_run=true"} & set(arguments):
            for document in finished.json if "-m" in arguments else [finished.json]:
                assert any(np.isfinite(value) and value for value in _FIGURES[arguments[0]](document)), arguments
    for block in blocks(page, "python"):
        Path("shown.py").write_text(block)
        capsys.readouterr()
        classes = [own for own in runpy.run_path("shown.py").values() if isinstance(own, type) and hasattr(own, "fit")]
        assert classes or re.search(r"0\.\d\d", capsys.readouterr().out)
        for own in classes:
            assert bench.run(algorithm=own, metrics="ndcg").metrics["ndcg@10"] > 0


def test_the_example_of_own_data(workspace, capsys):
    means = runpy.run_path(str(ROOT / "examples/own_data.py"))["result"].results.groupby("algorithm")["mean"].min()
    assert means["ease"] > means["popularity"] and "hit_rate@10" in capsys.readouterr().out


def test_the_torch_example_stops_early(stand_ins, stored):
    model = "examples/torch_model.py:Autoencoder"
    assert bench.run("split.validation=true", "algorithm.epochs=9999", algorithm=model).metrics["ndcg@10"] > 0.2
    assert stored(kind="fit")[0].values["epoch/validation"] > 0


def test_the_page_of_metrics_is_current():
    assert runpy.run_path(str(ROOT / "docs/generate.py"))["metrics_page"]() == (ROOT / "docs/metrics.md").read_text()


def test_every_name_from_the_literature_is_computed(stand_ins):
    named = set(
        re.findall(r"`([\w@]+)`", (ROOT / "docs/metrics.md").read_text().partition("## The literature's names")[2])
    )
    Path("catalog.csv").write_text("item,genre\n0,a\n3,b\n")
    values = bench.run(algorithm="svd", metrics="all", catalog="catalog.csv").metrics
    values |= bench.abtest(path=events(20_000, 100)).means["control"].to_dict()
    values |= {name: getattr(bench.measures, name)([1, 2, 0], [2, 1, 1]) for name in MEASURES}
    assert len(named) > 60 and [name for name in named if not np.isfinite(values[name])] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
