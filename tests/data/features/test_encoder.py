from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bench
from bench.data.features.encoder import Encoder
from tests.helpers import generated_items

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(find_spec("sentence_transformers") is None, reason="needs the extra called encoder"),
]

NAME = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def folder():
    """The model in the hub's cache, fetched as a user would."""
    from huggingface_hub import snapshot_download

    try:
        return snapshot_download(NAME, allow_patterns=["*.json", "*.txt", "model.safetensors"])
    except Exception as error:
        pytest.skip(f"needs {NAME} from the Hugging Face hub: {error}")


def test_its_vectors_are_the_librarys(folder):
    from sentence_transformers import SentenceTransformer

    texts = ["A tale of two cities", "", "Moby Dick", "A tale of two cities"]
    expected = SentenceTransformer(folder).encode(texts, normalize_embeddings=True)
    expected[1] = 0
    assert Encoder(folder).encode(texts, "titles") == pytest.approx(expected, abs=1e-5)


def test_a_damaged_file_of_vectors_is_made_again(folder):
    first = Encoder(NAME).encode(["Emma"], "titles")
    (stored,) = Path("cache/encoded").iterdir()
    stored.write_bytes(stored.read_bytes()[:200])
    assert np.array_equal(Encoder(NAME).encode(["Emma"], "titles"), first)


def test_texts_are_encoded_once_for_all_commands(folder, cli):
    generated_items().to_csv("items.csv", index=False)
    data = ("dataset=ratings.csv", "dataset.items=items.csv", f"dataset.encoder={NAME}", "metrics=ndcg", "format=json")
    assert "Encoding" not in cli("run", *data, "algorithm=content", "dry_run=true").err
    first = cli("compare", *data, "algorithms=[content,{name:content,label:tfidf,text:tfidf}]")
    assert first.err.count("Encoding 40 texts") == 1
    assert len({row["mean"] for row in first.json["results"]}) == 2
    assert "Encoding" not in cli("tune", *data, "algorithm=hybrid", "trials=2", "split=held_out_items").err


def test_nothing_is_downloaded_where_that_is_forbidden(workspace):
    dataset = {"path": "ratings.csv", "items": generated_items(), "encoder": "nobody/has-this-model"}
    with pytest.raises(bench.InputError, match="RECSYS_BENCH_DOWNLOAD forbids"):
        bench.run(dataset=dataset, algorithm="content")


def test_an_encoder_without_text_is_refused(workspace):
    items = pd.DataFrame({"item": [0, 3], "price": [1, 2]})
    with pytest.raises(bench.InputError, match="nothing to encode"):
        bench.run(dataset={"path": "ratings.csv", "items": items, "encoder": NAME}, algorithm="content")


def test_asking_for_an_encoder_that_is_not_there_is_refused(workspace):
    with pytest.raises(bench.InputError, match=r"needs dataset\.encoder"):
        bench.run(
            "algorithm.text=encoder", dataset={"path": "ratings.csv", "items": generated_items()}, algorithm="content"
        )


def test_a_short_name_is_the_same_encoder_and_other_names_are_others(folder):
    assert Encoder("all-MiniLM-L6-v2").digest == Encoder(NAME).digest
    assert Encoder("not-downloaded").digest != Encoder("neither-is-this").digest
