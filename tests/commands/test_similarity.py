from pathlib import Path

import pytest

import bench
from tests.commands.shared import products

pytestmark = pytest.mark.slow

PHOTO = {"cosine": 0.9548, "adjusted_cosine": 0.9546, "pearson": 0.9547, "euclidean": 0.0463, "manhattan": 0.0548}
PHOTO |= {"chebyshev": 0.0593, "hamming": 0.2318, "jaccard": 0.8502, "spearman": -0.7858}


def test_amazon_photo_lies_within_the_tolerances(real_data, workspace):
    result = bench.similarity(convention="paper")
    allowed = {"jaccard": 0.05, "pearson": 0.05, "hamming": 0.12}
    assert result.auc == {name: pytest.approx(value, abs=allowed.get(name, 0.02)) for name, value in PHOTO.items()}
    assert result.training_loss == pytest.approx(1.1917, abs=0.05)


def test_similarity_on_a_file_of_edges_is_seeded_whatever_the_threads(cli):
    Path("edges.csv").write_text(
        "source,target\n" + "".join(f"{asin},{other}\n" for asin, near in products() for other in near)
    )
    arguments = ("similarity", "-m", "dataset=edges", "dataset.path=edges.csv", "seed=0,1", "force=true", "format=json")
    one, two = ([result["auc"] for result in cli(*arguments, f"threads={threads}").json] for threads in (1, 2))
    assert one == two
    assert one[0] != one[1]
