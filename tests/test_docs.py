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
from perf.generate import events, impressions
from tests.helpers import ROOT, generated_items, generated_ratings, generated_users

pytestmark = pytest.mark.slow

PAGES = sorted([ROOT / "README.md", *(ROOT / "docs").rglob("*.md")])
_SMALL_BUDGETS = {"compare": ["seeds=2"], "tune": ["trials=2"]}


def figures(command, document):
    """The numbers that a command's JSON reports as its result."""
    match command:
        case "run" | "tune" | "evaluate":
            return list(document["metrics"].values())
        case "compare":
            return [row["mean"] for row in document["results"]]
        case "reproduce":
            return [cell["value"] for cell in document["cells"]]
        case "similarity":
            return list(document["auc"].values())
        case "recommend":
            return [document["counts"]["rows"]]
        case "offpolicy":
            return [row["value"] for row in document["estimates"]]
        case "abtest":
            return [mean for outcome in document["outcomes"] for mean in outcome["means"].values()]
    return None


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def save_its_files(page):
    """Those that the page tells its reader to save."""
    shown = re.findall(r"Save this as `(.+?)`:\n\n```\w+\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    for name, content in shown:
        Path(name).write_text(content)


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
    genre_flags = np.eye(19, dtype=int)[np.arange(40) % 2].astype(str)
    films = [
        f"{film.item}|{film.title}||||{'|'.join(genre_flags[film.Index])}" for film in generated_items().itertuples()
    ]
    Path("ml-100k/u.item").write_text("\n".join(films))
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
        "items": generated_items(),
        "users": generated_users(),
        "other": ratings[::3],
        "predicted": ratings.rename(columns={"rating": "prediction"}),
    }
    files["impressions"], files["policy"] = impressions(3_000, 100, items=5)
    for name, frame in files.items():
        frame.to_csv(f"{name}.csv", index=False)
    for name in ("train", "test"):
        lines = [" ".join(map(str, [user, *items])) for user, items in files[name].groupby("user")["item"]]
        Path(f"{name}.txt").write_text("\n".join(lines))
    monkeypatch.setenv("RECSYS_BENCH_DATA", str(tmp_path))


def with_small_budgets(arguments):
    arguments = [*arguments, *_SMALL_BUDGETS.get(arguments[0], [])]
    if any(argument.startswith(("trials=", "study=")) for argument in arguments) and "study=shop.yaml" not in arguments:
        arguments.append("trials=1")
    return arguments


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_of_a_page_run(page, stand_ins, cli):
    save_its_files(page)
    for arguments in commands(page):
        if "--cfg" in arguments or "dry_run=true" in arguments:
            assert cli(*arguments).out
            continue
        printed = cli(*with_small_budgets(arguments), "format=json").json
        for document in printed if "-m" in arguments else [printed]:
            numbers = figures(arguments[0], document)
            assert numbers is None or any(number and np.isfinite(number) for number in numbers), arguments


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_the_python_of_a_page_runs(page, stand_ins, capsys):
    for block in blocks(page, "python"):
        Path("shown.py").write_text(block)
        capsys.readouterr()
        defined = runpy.run_path("shown.py").values()
        models = [value for value in defined if isinstance(value, type) and hasattr(value, "fit")]
        assert models or re.search(r"0\.\d\d", capsys.readouterr().out)
        for model in models:
            assert bench.run(algorithm=model, metrics="ndcg").metrics["ndcg@10"] > 0


def test_the_example_of_own_data(workspace, capsys):
    means = runpy.run_path(str(ROOT / "examples/own_data.py"))["result"].results.groupby("algorithm")["mean"].min()
    assert means["ease"] > means["popularity"] and "hit_rate@10" in capsys.readouterr().out


def test_the_torch_example_stops_early(stand_ins, stored):
    model = "examples/torch_model.py:Autoencoder"
    assert bench.run("split.validation=true", "algorithm.epochs=9999", algorithm=model).metrics["ndcg@10"] > 0.2
    assert stored(kind="fit")[0].values["epoch/validation"] > 0


def test_the_generated_pages_are_current_and_explain_every_key():
    for page, text in runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]().items():
        assert text == page.read_text(), "run `make docs`"
        without_a_meaning = re.findall(r"^(?:\| `[^`]*` )+\|  \|.*", text, re.MULTILINE)
        assert not without_a_meaning


def test_every_name_from_the_literature_is_computed(stand_ins):
    named = set(
        re.findall(r"`([\w@]+)`", (ROOT / "docs/metrics.md").read_text().partition("## The literature's names")[2])
    )
    Path("catalog.csv").write_text("item,genre\n0,a\n3,b\n")
    values = bench.run(algorithm="svd", metrics="all", catalog="catalog.csv").metrics
    values |= bench.abtest(path=events(20_000, 100)).means["control"].to_dict()
    values |= {name: getattr(bench.measures, name)([1, 2, 0], [2, 1, 1]) for name in MEASURES}
    assert len(named) > 60 and [name for name in named if not np.isfinite(values[name])] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
