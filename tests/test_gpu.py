"""Each torch model and the top-k on a GPU, against the CPU, on generated data. `make test-gpu` runs these."""

import os

import numpy as np
import pytest
import torch
from scipy import sparse

from bench.fitting import topk
from bench.fitting.fit_task import FitTask
from bench.fitting.machine import require_device
from bench.fitting.ties import TieOrder
from bench.metrics.evidence import Evidence
from bench.metrics.ranking import ndcg
from bench.support.locations import config_names
from tests.algorithms.test_contract import QUICK
from tests.helpers import algorithm, generated_items, generated_ratings, generated_users, load, paper_split

DEVICE = os.environ.get("RECSYS_BENCH_TEST_DEVICE")
TORCH_MODELS = ["bivae", "lightgcn", "lightgcn_pyg", "multvae", "ncf", "sasrec", "two_tower"]

needs_a_gpu = pytest.mark.skipif(DEVICE is None, reason="needs a GPU; `make test-gpu` runs it")


@pytest.mark.slow
def test_no_model_that_takes_a_device_is_left_out():
    names = [name for name in config_names("algorithm") if name != "sar_recommenders"]
    assert sorted(name for name in names if "device" in algorithm(name).constructor.from_the_run) == TORCH_MODELS


@needs_a_gpu
@pytest.mark.parametrize("name", TORCH_MODELS)
def test_a_model_learns_as_much_as_on_the_cpu(name):
    """A GPU draws other random numbers, so the two fits differ as two seeds do."""
    require_device(DEVICE)
    split = paper_split(load(generated_ratings(200), users=generated_users(200), items=generated_items()))
    values = []
    for device in ("cpu", DEVICE):
        task = FitTask(algorithm(name, **QUICK[name]), 0, device, 1, 10)
        contents = task.compute(split, 1)
        assert contents.error is None, contents.error
        values.append(ndcg(Evidence(split.test, task.decode(contents.artifacts, split), 10)).value)
    assert values[1] == pytest.approx(values[0], abs=0.08) and values[1] > 0.35
    assert DEVICE == "cpu" or torch.cuda.max_memory_allocated(DEVICE) > 0


@needs_a_gpu
@pytest.mark.parametrize("dtype", [torch.float16, torch.float32, torch.float64])
@pytest.mark.parametrize("is_seeded", [False, True])
def test_lists_and_ranks_equal_those_of_the_cpu(is_seeded, dtype):
    require_device(DEVICE)
    generator = np.random.default_rng(0)
    scores = torch.tensor(generator.choice([-np.inf, *range(50)], (700, 3_000)), dtype=dtype)
    seen = sparse.csr_matrix(generator.random(scores.shape) < 0.1)
    held_out = tuple(part.astype(np.int32) for part in np.nonzero(generator.random(scores.shape) < 0.01))
    ties = TieOrder.of(np.arange(700), np.arange(3_000), 1) if is_seeded else None
    expected, actual = (
        topk.rank_items(moved.__getitem__, seen, 100, np.arange(700), held_out, ties=ties, by_id_too=True)
        for moved in (scores, scores.to(DEVICE))
    )
    for found, wanted in zip(actual.targets, expected.targets, strict=True):
        np.testing.assert_array_equal(found, wanted)
