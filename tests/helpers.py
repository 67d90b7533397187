"""Generated data and small builders that the tests share."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from bench.config.composer import Composer
from bench.data.sources.ratings_file import RatingsFile
from bench.fitting.fit_task import FitTask
from bench.plugins.importing import borrowing
from bench.plugins.resolving import resolve_model
from bench.plugins.settings import ModelSettings
from bench.protocols.splits.per_item import PerItem
from perf.in_memory import evaluator

ROOT = Path(__file__).parent.parent
MOST_RATED = """
import numpy as np

class MostRated:
    def fit(self, train):
        self.counts = train.matrix.getnnz(axis=0)

    def score(self, users):
        return np.tile(self.counts, (len(users), 1))
"""


def signed_model(sign, top="", in_fit="pass"):
    """The source of Signed, which is MostRated times the value of the expression `sign`."""
    return f"""{top}
{MOST_RATED}
class Signed(MostRated):
    def fit(self, train):
        super().fit(train)
        {in_fit}
        self.counts = self.counts * ({sign})
"""


def write(files):
    """Texts by their paths."""
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def generated_ratings(users=60, items=40, seed=0):
    """Two camps of users, each of which rates its own half of the items more often and higher."""
    generator = np.random.default_rng(seed)
    is_their_half = np.arange(users)[:, None] % 2 == np.arange(items) % 2
    user, item = np.nonzero(generator.random((users, items)) < np.where(is_their_half, 0.6, 0.08))
    rating = np.where(is_their_half[user, item], 4, 1) + generator.integers(0, 2, len(user))
    timestamp = 1_600_000_000 + generator.integers(0, 30, len(user)) * 86_400
    return pd.DataFrame({"user": user + 1, "item": item * 3, "rating": rating.astype(float), "timestamp": timestamp})


def generated_items(items=40):
    """Features for `generated_ratings`. The genre and the title say which camp likes an item."""
    numbers = np.arange(items)
    titles = [f"{('Sailing boat', 'Apple pie')[number % 2]} number {number + 10}" for number in numbers]
    genres = [f"{('sea', 'food')[number % 2]}|kind {number % 5}" for number in numbers]
    return pd.DataFrame({"item": numbers * 3, "title": titles, "genres": genres})


def generated_users(users=60):
    """Features for `generated_ratings`."""
    numbers = np.arange(users)
    countries = np.resize(["Chile", "Ghana", "Nepal"], users)
    return pd.DataFrame({"user": numbers + 1, "camp": np.resize(["sailors", "cooks"], users), "country": countries})


def load(source, **settings):
    """The interactions of a file or a frame, merged and filtered."""
    return RatingsFile(name="file", reader="ratings_file", path=source, **settings).load().interactions


def with_propensities(data):
    """Generated ones."""
    return replace(data, propensities=np.random.default_rng(0).uniform(0.2, 0.6, len(data)))


def rows_of(data):
    """Interactions as a list of (user, item, rating, timestamp)."""
    return list(zip(data.user_ids[data.users], data.item_ids[data.items], data.ratings, data.timestamps, strict=True))


def score_array(scores):
    """What a model's `score` returned, which may be sparse."""
    return scores.toarray() if sparse.issparse(scores) else np.asarray(scores)


def paper_split(data, **settings):
    return PerItem(seed=42, test_share=0.25, **settings).apply(data)


def algorithm(name, **settings):
    """The `Model` that `algorithm=NAME` gives."""
    return resolve_model(ModelSettings.of(Composer().group("algorithm", {"name": name} | settings)))


def fit(name, split, seed=0, threads=1, **settings):
    """One fit without MLflow: its outputs, and what it recorded."""
    task = FitTask(algorithm(name, **settings), seed, "cpu", threads, 100)
    with borrowing(task.model.code, {}):
        contents = task.compute(split, threads)
    assert contents.error is None, contents.error
    return task.decode(contents.artifacts, split), contents


def pairs(by_user, column=None):
    """{"u": "A B"} as a frame. With `column`, each user's items are numbered from 1 in it."""
    rows = [(user, item, place) for user, items in by_user.items() for place, item in enumerate(items.split(), 1)]
    frame = pd.DataFrame(rows, columns=["user", "item", column or "place"])
    return frame if column else frame[["user", "item"]]


def score(truth, lists=None, **options):
    """What `evaluate` computes, from frames or from {"u": "A B"}."""
    truth = pairs(truth) if isinstance(truth, dict) else truth
    lists = pairs(lists, "rank") if isinstance(lists, dict) else lists
    return evaluator(truth=truth, recommendations=lists, **options)()


@contextmanager
def in_a_new_folder(tmp_path_factory, empty_workspace):
    """For fixtures of a module: what the fixture `workspace` gives a test. Data sets are looked for in the folder."""
    folder = tmp_path_factory.mktemp("module")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        for name, value in (("DATA", "."), ("DOWNLOAD", "none"), ("CACHE", "cache")):
            patch.setenv(f"RECSYS_BENCH_{name}", value)
        shutil.copytree(empty_workspace, "results")
        generated_ratings().to_csv("ratings.csv", index=False)
        Path("my_model.py").write_text(MOST_RATED)
        yield folder


def start(*arguments, **options):
    """The command in a process of its own."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.Popen([sys.executable, "-m", "bench", *map(str, arguments)], env=environment, **pipes | options)
