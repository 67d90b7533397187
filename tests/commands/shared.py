"""What the tests of several commands share."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from tests.helpers import MOST_RATED, generated_ratings

SMALL = {"dataset": "ratings.csv", "metrics": "ndcg"}
COUNTS = "np.tile(self.counts, (len(users), 1))"


def plug_in(score=COUNTS, more="", name="mine.py"):
    """Write MostRated with another expression for its scores and with more lines in its class, and give its name."""
    Path(name).write_text(MOST_RATED.replace(COUNTS, score) + more)
    return f"{name}:MostRated"


def products():
    """Generated products on a ring, each with five that were also bought."""
    generator = np.random.default_rng(0)
    for number in range(120):
        near = [f"B{(number + step) % 120:09d}" for step in generator.choice(np.arange(1, 9), 5, replace=False)]
        yield f"B{number:09d}", near


@contextmanager
def workspace_for_a_module(tmp_path_factory, empty_workspace):
    """Like the fixture `workspace`, for a costly result that several tests look at. It gives the workspace's folder."""
    folder = tmp_path_factory.mktemp("module")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        patch.setenv("RECSYS_BENCH_DOWNLOAD", "none")
        patch.setenv("RECSYS_BENCH_CACHE", str(folder / "cache"))
        generated_ratings().to_csv("ratings.csv", index=False)
        Path("my_model.py").write_text(MOST_RATED)
        yield shutil.copytree(empty_workspace, folder / "results")
