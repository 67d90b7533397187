"""A call from Python leaves the caller's process as it found it."""

import json
import os
import subprocess
import sys

import pytest

from tests.helpers import ROOT

pytestmark = pytest.mark.slow

SCRIPT = """
import csv, json, logging, os, random, sys
import numpy as np, optuna, psutil, torch
import bench

def state():
    loggers = [logging.getLogger(name) for name in ("", "bench", "optuna", "alembic")]
    return {
        "generators": str([random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()]),
        "torch": [torch.get_num_threads(), torch.get_deterministic_debug_mode()],
        "loggers": [[logger.level, logger.propagate, len(logger.handlers)] for logger in loggers],
        "environment": dict(os.environ),
        "imports": [os.getcwd(), sys.path[:], "my_model" in sys.modules],
        "limit": csv.field_size_limit(),
        "processes": len(psutil.Process().children()),
    }

class InMemory:
    def fit(self, train):
        self.items = train.shape[1]
    def score(self, users):
        return torch.rand(len(users), self.items) + np.random.random() + random.random()

before, small = state(), {"dataset": "ratings.csv", "metrics": "ndcg"}
bench.compare(algorithms=[InMemory, "my_model.py:MostRated", "ease"], seeds=1, trials=2, **small)
bench.run(algorithm="my_model.py:MostRated", keep_model=True, **small).model.recommend(1)
print(json.dumps([before, state(), logging.getLogger("bench").propagate]))
"""


def test_a_call_changes_no_global_state(workspace):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW")}
    finished = subprocess.run(
        [sys.executable, "-c", SCRIPT], env=environment | {"PYTHONPATH": str(ROOT)}, capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stderr
    before, after, propagates = json.loads(finished.stdout)
    assert after == before and propagates
