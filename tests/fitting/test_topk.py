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


@pytest.mark.slow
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
    for (user, item), score, rank, place in zip(
        np.transpose(held), ranked.held_scores, ranked.held_ranks, ranked.held_places, strict=True
    ):
        assert score == scores[user, item]
        assert rank == stats.rankdata(-scores[user, ~seen[user]])[(~seen[user, :item]).sum()]
        assert place == orders[user].index(item) + 1 if item in orders[user] else np.isnan(place)


@pytest.mark.parametrize("is_seeded", [False, True])
@given(seed=st.integers(0, 10**6))
def test_the_code_for_devices_agrees_when_run_on_the_cpu(is_seeded, seed):
    scores, seen, held = case(seed, 40)
    seen = sparse.csr_matrix(seen)
    ties = seeded_ties(seed, 40) if is_seeded else None
    expected = topk.rank_items(lambda rows: scores[rows], seen, 30, np.arange(9), held, ties=ties)
    on_device = topk.rank_items(lambda rows: scores[rows], seen, 30, np.arange(0), held, ties=ties)  # still blank
    rank_on_device(torch.tensor(scores), np.arange(9), seen, on_device, ties)
    for name in ("lists", "scores", "held_scores", "held_ranks", "held_places"):
        np.testing.assert_array_equal(getattr(on_device, name), getattr(expected, name))


USERS, ITEMS = 135_000, 4_600


@pytest.fixture(scope="module")
def lists_of():
    """The lists of the first users of a large data set."""
    scores = np.random.default_rng(0).random((97, ITEMS), dtype=np.float32)
    seen = sparse.csr_matrix((USERS, ITEMS), dtype=bool)

    def lists(users, threads):
        return topk.rank_items(lambda rows: scores[rows % 97], seen, 10, np.arange(users), threads=threads).lists

    lists(1, threads=1)  # compiling would count as memory
    return lists


@pytest.fixture(scope="module")
def of_everyone(lists_of):
    """All lists, made by two threads, and the peak of memory."""
    tracemalloc.start()
    lists = lists_of(USERS, threads=2)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return lists, peak


@pytest.mark.slow
def test_memory_follows_the_batch(of_everyone):
    _, peak = of_everyone
    assert peak < 60e6 < USERS * ITEMS


def test_threads_change_no_list(lists_of, of_everyone):
    lists, _ = of_everyone
    assert np.array_equal(lists[:500], lists_of(500, threads=1)[:500])


def test_the_size_of_a_batch_changes_no_list(lists_of, monkeypatch):
    expected = lists_of(500, threads=1)
    monkeypatch.setattr(topk, "SCORES_AT_ONCE", 1)
    assert np.array_equal(lists_of(500, threads=1), expected)


@pytest.mark.parametrize("place", [0, 50, 99])
def test_a_nan_anywhere_is_an_error(place):
    scores = -np.arange(100.0)[None]
    scores[0, place] = np.nan
    with pytest.raises(RunError, match="NaN"):
        topk.rank_items(lambda _: scores, sparse.csr_matrix((1, 100), dtype=bool), 3, np.arange(1))


def ranked_both_ways(returned, dense, seed, depth, is_seeded):
    """Every array of a ranking, from scores as they are returned and from the same made dense."""
    generator = np.random.default_rng(seed)
    seen = sparse.csr_matrix(generator.random(dense.shape) < 0.2)
    held_out = tuple(part.astype(np.int32) for part in np.nonzero(generator.random(dense.shape) < 0.5))
    keys = {"negatives": sparse.csr_matrix(generator.random(dense.shape) < 0.3), "by_id_too": True, "threads": 2}
    keys["ties"] = seeded_ties(seed, dense.shape[1]) if is_seeded else None
    for score in (returned, dense.__getitem__):
        ranked = topk.rank_items(score, seen, depth, np.arange(1, 9), held_out, **keys)
        yield [*ranked.targets, ranked.negative_scores]


any_ranking = given(
    seed=st.integers(0, 10**6), items=st.integers(2, 90), depth=st.integers(1, 9), is_seeded=st.booleans()
)


@pytest.mark.slow
@any_ranking
def test_sparse_scores_rank_as_dense_ones(seed, items, depth, is_seeded):
    generator = np.random.default_rng(seed)
    values = generator.choice([-np.inf, np.inf, -1, 0, 1, 2, 3, *generator.random(9)], (9, items))
    scores = sparse.csr_matrix(generator.random(values.shape) < 0.6, dtype=np.float64)
    scores.data = values[scores.nonzero()]  # some entries are 0
    for found, expected in zip(
        *ranked_both_ways(scores.__getitem__, scores.toarray(), seed, depth, is_seeded), strict=True
    ):
        np.testing.assert_array_equal(found, expected)


@pytest.mark.slow
@any_ranking
def test_one_row_ranks_as_a_copy_for_each_user(seed, items, depth, is_seeded):
    row = np.random.default_rng(seed).choice([-np.inf, np.inf, -1, 0, 1, 2, 3], items)
    for found, expected in zip(
        *ranked_both_ways(lambda _: row, np.tile(row, (9, 1)), seed, depth, is_seeded), strict=True
    ):
        np.testing.assert_array_equal(found, expected)


NOTHING_SEEN = sparse.csr_matrix((3, 4), dtype=bool)


def test_two_entries_of_one_item_add_up():
    scores = sparse.csr_matrix(([2.0, 3.0, 2.0], [0, 1, 0], [0, 3]), (1, 4))
    assert topk.rank_items(lambda _: scores, NOTHING_SEEN, 1, np.arange(1)).lists[0].tolist() == [0]


@pytest.mark.parametrize("scores", [sparse.csr_matrix([[np.nan, 1, 2, 3]] * 3), np.array([np.nan, 1, 2, 3])])
def test_a_nan_among_sparse_or_shared_scores_is_an_error(scores):
    with pytest.raises(RunError, match="NaN"):
        topk.rank_items(lambda _: scores, NOTHING_SEEN, 1, np.arange(3))


def test_the_row_of_only_one_user_is_not_taken_for_everyones():
    with pytest.raises(RunError, match="another for other users"):
        topk.rank_items(lambda users: np.eye(4)[users[0]], NOTHING_SEEN, 1, np.arange(3))
