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
        centres, targets = (
            generator.integers(30, size=20, dtype=np.int32),
            generator.integers(30, size=(20, 4), dtype=np.int32),
        )
        dots = (centre(torch.tensor(centres))[:, None] * context(torch.tensor(targets))).sum(dim=2).clamp(-10, 10)
        loss = -torch.nn.functional.logsigmoid(dots * torch.tensor([1, -1, -1, -1])).sum(dim=1).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        assert model.step(centres, targets, 0.025) == pytest.approx(loss.item(), rel=1e-4)
    np.testing.assert_allclose(model.centre[:, VECTOR], centre.weight.detach(), atol=2e-4)
    np.testing.assert_allclose(model.context[:, VECTOR], context.weight.detach(), atol=2e-4)


def test_walks_follow_edges_in_proportion_to_weight():
    walks = random_walks(graph_of([0, 2], [1, 0], [1, 3]), 4_000, 3, np.random.default_rng(0))
    assert np.bincount(walks[:, 0]).tolist() == [4_000] * 3
    assert (walks[walks[:, 0] != 0, 1] == 0).all()
    assert (walks[walks[:, 0] == 0, 1] == 2).mean() == pytest.approx(0.75, abs=0.02)


def test_pairs_lie_within_the_window_and_differ():
    walks = np.array([[0, 1, 0, 2]], dtype=np.int32)
    centres, targets = examples(walks, Sampler.of(walks, 3, 1.0), 2, 5, 0)
    assert list(zip(centres, targets[:, 0], strict=True)) == [
        (0, 1),
        (1, 0),
        (1, 0),
        (1, 2),
        (0, 1),
        (0, 2),
        (2, 1),
        (2, 0),
    ]
    assert (targets[:, 1:] != targets[:, :1]).all()


def test_negatives_and_subsampling_follow_the_frequencies():
    sampler = Sampler.of(np.repeat([0, 1, 2, 3], [81, 16, 1, 2])[None], 5, 0.01)
    assert sampler.keep[0] == pytest.approx((9 + 1) / 81)
    _, targets = examples(np.array([[2, 3]], dtype=np.int32), sampler, 1, 20_000, 0)
    np.testing.assert_allclose(
        np.bincount(targets[0, 1:], minlength=5) / 20_000, np.array([27, 8, 1, 0, 0]) / 36, atol=0.01
    )


def test_held_out_pairs():
    generator = np.random.default_rng(0)
    graph = graph_of(generator.integers(50, size=300), generator.integers(50, size=300), np.ones(300))
    held = hold_out(graph, 0.33, 1)
    edges, kept = (set(zip(part.sources, part.targets, strict=True)) for part in (graph, held.train))
    scored = [tuple(sorted(pair)) for pair in zip(held.left, held.right, strict=True)]
    assert len(scored) == 2 * int(0.33 * len(graph)) == 2 * (len(edges) - len(kept))
    assert [pair in edges for pair in scored] == held.is_edge.tolist()
    assert kept.isdisjoint(scored)
    with pytest.raises(InputError, match="too few non-edges"):
        hold_out(graph_of(*np.triu_indices(5, 1), np.ones(10)), 0.33, 1)
