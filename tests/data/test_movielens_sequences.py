"""The authors' ML-1M file behind `klenitskiy2023`, and what stands in for it."""

from pathlib import Path

import pytest
import yaml

import bench
from bench.data.sources import movielens_sequences
from bench.data.sources.movielens_sequences import MovieLensSequences
from bench.support.locations import CONF
from tests.helpers import generated_ratings

ROWS = "1 30\n1 10\n1 20\n2 20\n2 30\n2 10\n"
GIT_ID_OF_ROWS = "404ad7a1fa5bdd413cdfe7baa495b0dfb035a9c4"  # from `git hash-object`


def load(**settings):
    return MovieLensSequences(name="ml-1m-sequences", reader="movielens_sequences", **settings).load()


@pytest.mark.slow
def test_the_download_keeps_its_row_order(mirror):
    (mirror / "ml-1m.txt").write_text(ROWS)
    data = load(stand_in=True).interactions
    assert [data.item_ids[items].tolist() for items in data.sequences] == [["30", "10", "20"], ["20", "30", "10"]]


def test_only_the_file_with_the_authors_git_id_counts_as_theirs(mirror, monkeypatch):
    (mirror / "ml-1m.txt").write_text(ROWS)
    assert load().provenance.difference == "this ml-1m.txt is not the authors' file"
    monkeypatch.setattr(movielens_sequences, "_GIT_ID_PREFIX", GIT_ID_OF_ROWS[:8])
    assert load().provenance.difference is None


@pytest.mark.parametrize("stand_in", [False, True])
def test_without_any_file_the_error_names_the_authors(stand_in):
    with pytest.raises(bench.InputError, match=r"sasrec-bert4rec-recsys23.*ml-1m\.txt"):
        load(stand_in=stand_in)


@pytest.mark.slow
def test_without_the_authors_file_the_papers_cells_are_measured_and_not_comparable(monkeypatch):
    Path("data/ml-1m").mkdir(parents=True)
    lines = ("::".join(map(str, row)) for row in generated_ratings().astype(int).itertuples(index=False))
    Path("data/ml-1m/ratings.dat").write_text("\n".join(lines))
    monkeypatch.setenv("RECSYS_BENCH_DATA", "data")
    paper = yaml.safe_load((CONF / "paper/klenitskiy2023.yaml").read_text())
    paper["published"] = str(CONF / "paper/klenitskiy2023.csv")
    paper["tables"][0]["on_dataset"] = {"ml-1m": {"sasrec": {"epochs": 1}}}
    Path("paper.yaml").write_text(yaml.safe_dump(paper))

    cells = bench.reproduce(paper="paper.yaml", datasets=["ml-1m"], algorithms=["sasrec"]).cells
    assert cells.verdict.tolist() == ["not-comparable"] * 2
    assert cells.value.notna().all() and cells.reason.str.contains("ml-1m.txt is not at hand").all()


@pytest.mark.slow
def test_the_stand_in_has_the_counts_of_the_authors_file(real_data):
    data = load(stand_in=True).interactions
    assert (len(data), *data.shape) == (999_611, 6_040, 3_416)
