"""Published data sets on disk are read, and told from changed copies."""

import shutil
import zipfile
from pathlib import Path

import pytest

from bench.data.sources.movielens import MovieLens
from bench.support.errors import InputError


def movielens(name):
    return MovieLens(name=name, reader="movielens").load()


@pytest.mark.slow
def test_the_split_of_the_ncf_paper(real_data, cli):
    ncf = cli("data", "dataset=ncf-ml-1m", "split=published", "candidates=file", "format=json").json
    assert (ncf["train_rows"], ncf["test_rows"], ncf["cold_items"], ncf["difference"]) == (994_169, 6_040, 2, None)


def test_amazon_beauty_as_sequences(real_data, cli):
    beauty = cli("data", "dataset=beauty", "split=next_item", "format=json").json
    assert (beauty["rows"], beauty["users"], beauty["items"], beauty["difference"]) == (353_962, 40_226, 54_542, None)


@pytest.mark.slow
def test_the_real_files_are_recognised(real_data):
    dataset = movielens("ml-100k")
    data, provenance = dataset.interactions, dataset.provenance
    assert (len(data), *data.shape, provenance.difference) == (100_000, 943, 1_682, None)
    assert data.item_features.loc[0].tolist() == ["Toy Story (1995)", "Animation|Children's|Comedy"]
    assert data.item_features["title"].str.contains("Misérables").any()
    assert movielens("ml-1m").provenance.difference is None
    assert movielens("ml-latest-small").interactions.shape == (610, 9_724)


def test_a_changed_rating_is_noticed_also_inside_an_archive(real_data, monkeypatch, tmp_path, capsys):
    with zipfile.ZipFile("ml-100k.zip", "w") as archive:
        archive.writestr("ml-100k/u.data", (real_data / "ml-100k/u.data").read_text().replace("\t3\t", "\t4\t", 1))
    monkeypatch.setenv("RECSYS_BENCH_DATA", str(tmp_path))
    provenance = movielens("ml-100k").provenance
    assert provenance.difference and not provenance.only_timestamps_differ
    assert "It is used as it is" in capsys.readouterr().err


def test_the_format_of_ml_10m(real_data, monkeypatch, tmp_path):
    Path("ml-10M100K").mkdir()
    shutil.copy(real_data / "samples/movielens/ml-10m-ratings.head.dat", "ml-10M100K/ratings.dat")
    shutil.copy(real_data / "samples/movielens/ml-10m-movies.dat", "ml-10M100K/movies.dat")
    monkeypatch.setenv("RECSYS_BENCH_DATA", str(tmp_path))
    dataset = movielens("ml-10m")
    data, provenance = dataset.interactions, dataset.provenance
    assert 3.5 in data.ratings and data.timestamps[0] == 838985046 and provenance.difference
    assert data.item_features.loc[data.items[0], "title"] == "Boomerang (1992)"


def test_a_corrupt_archive_is_named(monkeypatch, tmp_path):
    Path("ml-1m.zip").write_text("not an archive")
    monkeypatch.setenv("RECSYS_BENCH_DATA", str(tmp_path))
    with pytest.raises(InputError, match=r"ml-1m\.zip is damaged"):
        movielens("ml-1m")
