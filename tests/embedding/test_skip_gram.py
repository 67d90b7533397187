import numpy as np
import pytest
import torch

from bench.data.graph import Graph
from bench.data.ids import Ids
from bench.embedding.pairs import hold_out
from bench.embedding.sampling import Sampler, examples
from bench.embedding.step import VECTOR, SkipGram
from bench.embedding.walks import random_walks
from bench.support.errors import InputError


def graph_of(sources, targets, weights):
    nodes = np.arange(max(*sources, *targets) + 1)
    return Graph.from_links(Ids(np.array(sources), nodes), Ids(np.array(targets), nodes), np.array(weights, float))


@pytest.mark.slow
@pytest.mark.parametrize("scale", [0.1, 1.5], ids=["small dots", "clamped dots"])
def test_the_step_against_autograd_and_sparse_adam(scale):
    generator = np.random.default_rng(0)
    model = SkipGram(30, 16, generator)
    model.centre[:, VECTOR], model.context[:, VECTOR] = generator.normal(0, scale, (2, 30, 16))
    centre, context = (
        torch.nn.Embedding.from_pretrained(torch.tensor(table[:, VECTOR]), freeze=False, sparse=True)
        for table in (model.centre, model.context)
    )
    optimizer = torch.optim.SparseAdam([centre.weight, context.weight], lr=0.025)
    for _ in range(6):
        centres = generator.integers(30, size=20, dtype=np.int32)
        targets = generator.integers(30, size=(20, 4), dtype=np.int32)
        dots = (centre(torch.tensor(centres))[:, None] * context(torch.tensor(targets))).sum(dim=2).clamp(-10, 10)
        loss = -torch.nn.functional.logsigmoid(dots * torch.tensor([1, -1, -1, -1])).sum(dim=1).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        assert model.step(centres, targets, 0.025) == pytest.approx(loss.item(), rel=1e-4)
    np.testing.assert_allclose(model.centre[:, VECTOR], centre.weight.detach(), atol=2e-4)
    np.testing.assert_allclose(model.context[:, VECTOR], context.weight.detach(), atol=2e-4)


@pytest.fixture(scope="module")
def walks():
    """Node 0 is linked to node 1 with weight 1, and to node 2 with weight 3."""
    return random_walks(graph_of([0, 2], [1, 0], [1, 3]), 4_000, 3, np.random.default_rng(0))


@pytest.mark.slow
def test_every_node_starts_as_many_walks(walks):
    assert np.bincount(walks[:, 0]).tolist() == [4_000] * 3


def test_walks_follow_edges_in_proportion_to_weight(walks):
    assert (walks[walks[:, 0] != 0, 1] == 0).all()
    assert (walks[walks[:, 0] == 0, 1] == 2).mean() == pytest.approx(0.75, abs=0.02)


def examples_of_one_walk():
    walk = np.array([[0, 1, 0, 2]], dtype=np.int32)
    return examples(walk, Sampler.of(walk, 3, 1.0), 2, 5, 0)


@pytest.mark.slow
def test_contexts_are_the_other_nodes_within_the_window():
    centres, targets = examples_of_one_walk()
    pairs = list(zip(centres, targets[:, 0], strict=True))
    assert pairs == [(0, 1), (1, 0), (1, 0), (1, 2), (0, 1), (0, 2), (2, 1), (2, 0)]


def test_no_negative_is_the_context():
    _, targets = examples_of_one_walk()
    assert (targets[:, 1:] != targets[:, :1]).all()


@pytest.fixture(scope="module")
def sampler():
    """Of five nodes that are visited 81, 16, 1, 2 and 0 times."""
    return Sampler.of(np.repeat([0, 1, 2, 3], [81, 16, 1, 2])[None], 5, 0.01)


def test_a_frequent_node_is_subsampled(sampler):
    assert sampler.keep[0] == pytest.approx((9 + 1) / 81)


def test_negatives_follow_the_frequencies(sampler):
    _, targets = examples(np.array([[2, 3]], dtype=np.int32), sampler, 1, 20_000, 0)
    shares = np.bincount(targets[0, 1:], minlength=5) / 20_000
    np.testing.assert_allclose(shares, np.array([27, 8, 1, 0, 0]) / 36, atol=0.01)


def edges_of(graph):
    return set(zip(graph.sources, graph.targets, strict=True))


def scored_pairs(held_out):
    return [tuple(sorted(pair)) for pair in zip(held_out.left, held_out.right, strict=True)]


@pytest.fixture(scope="module")
def graph():
    generator = np.random.default_rng(0)
    return graph_of(generator.integers(50, size=300), generator.integers(50, size=300), np.ones(300))


@pytest.fixture(scope="module")
def held_out(graph):
    return hold_out(graph, 0.33, 1)


def test_a_share_of_the_edges_is_scored_beside_as_many_non_edges(graph, held_out):
    removed = len(edges_of(graph)) - len(edges_of(held_out.train))
    assert len(scored_pairs(held_out)) == 2 * int(0.33 * len(graph)) == 2 * removed


def test_scored_pairs_are_labelled_by_the_whole_graph(graph, held_out):
    edges = edges_of(graph)
    assert [pair in edges for pair in scored_pairs(held_out)] == held_out.is_edge.tolist()


def test_no_scored_pair_is_trained_on(held_out):
    assert edges_of(held_out.train).isdisjoint(scored_pairs(held_out))


def test_a_complete_graph_is_refused():
    with pytest.raises(InputError, match="too few non-edges"):
        hold_out(graph_of(*np.triu_indices(5, 1), np.ones(10)), 0.33, 1)
