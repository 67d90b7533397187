import tracemalloc

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

from bench.fitting import topk
from bench.fitting.ties import TieOrder
from bench.fitting.topk_torch import rank_on_device
from bench.support.errors import RunError


def case(seed, items):
    generator = np.random.default_rng(seed)
    scores = generator.choice([-np.inf, np.inf, *range(8)], (9, items)).astype(np.float32)
    seen = generator.random(scores.shape) < 0.3
    return (
        scores,
        seen,
        tuple(part.astype(np.int32) for part in np.nonzero(~seen & (generator.random(scores.shape) < 0.3))),
    )


def seeded_ties(seed, items):
    return TieOrder.of(np.arange(9), np.arange(items), seed)


@pytest.mark.parametrize("is_seeded", [False, True])
@given(seed=st.integers(0, 10**6), items=st.integers(1, 150), depth=st.integers(1, 20))
def test_lists_and_ranks_against_a_full_sort(is_seeded, seed, items, depth):
    scores, seen, held = case(seed, items)
    ties = seeded_ties(seed, items) if is_seeded else None
    ranked = topk.rank_items(lambda users: scores[users], sparse.csr_matrix(seen), depth, np.arange(9), held, ties=ties)
    users, columns = np.indices(scores.shape)
    keys = ties.keys(users, columns) if is_seeded else columns
    orders = [
        [item for item in np.lexsort((row_keys, -row)) if not is_seen[item] and row[item] > -np.inf]
        for row, row_keys, is_seen in zip(scores, keys, seen, strict=True)
    ]
    assert [row[row >= 0].tolist() for row in ranked.lists] == [order[:depth] for order in orders]
    for (user, item), (score, rank, place) in zip(np.transpose(held), ranked.held.T, strict=True):
        assert score == scores[user, item]
        assert rank == stats.rankdata(-scores[user, ~seen[user]])[(~seen[user, :item]).sum()]
        assert place == orders[user].index(item) + 1 if item in orders[user] else np.isnan(place)


@pytest.mark.parametrize("is_seeded", [False, True])
@given(seed=st.integers(0, 10**6))
def test_the_code_for_devices_agrees_when_run_on_the_cpu(is_seeded, seed):
    scores, seen, held = case(seed, 40)
    seen, ties = sparse.csr_matrix(seen), seeded_ties(seed, 40) if is_seeded else None
    expected, found = (
        topk.rank_items(lambda rows: scores[rows], seen, 30, np.arange(size), held, ties=ties) for size in (9, 0)
    )
    rank_on_device(torch.tensor(scores), np.arange(9), seen, found, ties)
    for name in ("lists", "scores", "held"):
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name))


def test_memory_follows_the_batch_and_the_result_does_not(monkeypatch):
    users, items = 135_000, 4_600
    scores, seen = (
        np.random.default_rng(0).random((97, items), dtype=np.float32),
        sparse.csr_matrix((users, items), dtype=bool),
    )

    def lists(count, threads):
        return topk.rank_items(lambda rows: scores[rows % 97], seen, 10, np.arange(count), threads=threads).lists

    few = lists(500, 1)
    tracemalloc.start()
    everyone, peak = lists(users, 2), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6 < users * items
    monkeypatch.setattr(topk, "SCORES_AT_ONCE", 1)
    assert np.array_equal(everyone[:500], few[:500]) and np.array_equal(lists(500, 1), few)


@pytest.mark.parametrize("place", [0, 50, 99])
def test_a_nan_anywhere_is_an_error(place):
    scores = -np.arange(100.0)[None]
    scores[0, place] = np.nan
    with pytest.raises(RunError, match="NaN"):
        topk.rank_items(lambda _: scores, sparse.csr_matrix((1, 100), dtype=bool), 3, np.arange(1))
